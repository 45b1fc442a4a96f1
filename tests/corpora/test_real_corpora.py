import json
from collections import Counter

import pytest

from ted_policy.corpora import read_corpus
from ted_policy.corpora.markdown.bot import read_markdown_bot

pytestmark = pytest.mark.slow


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


def test_multiwoz_actions_are_the_authors(shared):
    folder = shared / "corpora/multiwoz"
    corpus = read_corpus("multiwoz", folder / "2.1/test.json.zip")
    ours = {f"story_{dialogue.id}": dialogue.turns[1::2] for dialogue in corpus.dialogues}
    agree = []
    for story in read_markdown_bot(folder / "ted-paper-split", "modular").stories:
        answers = []
        for step in story.steps:
            if "intent" in step:
                answers.append([])
            elif "action" in step and not step["action"].startswith("action_book"):
                answers[-1].append(step["action"])
        agree += [list(turn.acts) == sorted(a) for turn, a in zip(ours[story.name], answers)]
    assert (len(ours), len(agree), sum(agree)) == (927, 6747, 6730)


def test_every_text_of_the_authors_has_its_label(shared):
    folder = shared / "corpora/multiwoz/ted-paper-split"
    project = read_markdown_bot(folder, "e2e")
    acts = json.loads((folder / "e2e/action_map.json").read_text())
    texts = [step["bot"] for story in project.stories for step in story.steps if "bot" in step]
    assert len(texts) == 6747
    assert project.label_map == {text: "_".join(sorted(acts[text])) for text in texts}
