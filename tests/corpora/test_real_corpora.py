import json
from collections import Counter

import pytest

from ted_policy.corpora import read_corpus
from ted_policy.corpora.markdown.bot import read_markdown_bot


@pytest.mark.parametrize(
    ("format", "name", "options", "sizes"),
    [
        ("m2m", "m2m/sim-M", {}, {"train": 384, "dev": 120, "test": 264}),
        ("babi", "dialog-babi", {"task": 6}, {"train": 1618, "dev": 500, "test": 1117}),
        ("dstc2", "dstc2/simplified", {}, {"train": 2264, "dev": 324, "test": 647}),
        ("dstc2", "dstc2/official-sample.tar.gz", {}, {"train": 144, "dev": 34}),
    ],
)
def test_published_sizes(shared, format, name, options, sizes):
    corpus = read_corpus(format, shared / "corpora" / name, **options)
    assert Counter(dialogue.split for dialogue in corpus.dialogues) == sizes


def test_multiwoz_labels_are_the_authors(shared):
    folder = shared / "corpora/multiwoz"
    ours = {d.id: d for d in read_corpus("multiwoz", folder / "2.1/test.json.zip").dialogues}
    theirs = read_markdown_bot(folder / "ted-paper-split", "e2e")
    acts = json.loads((folder / "ted-paper-split/e2e/action_map.json").read_text())
    assert all(label == "_".join(sorted(acts[text])) for text, label in theirs.label_map.items())
    agree = [
        turn.label == theirs.label_map[step["bot"]]
        for story in theirs.stories
        for turn, step in zip(
            ours[story.name[len("story_") :]].turns[1::2], (s for s in story.steps if "bot" in s)
        )
    ]
    # The authors keep one label for a text, where the corpus may give it several.
    assert len(agree) == 6747 and sum(agree) / len(agree) > 0.98
