"""A file that is read again after any edit must give what a first reading gives."""

import copy
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from rasa.shared.core.domain import Domain

from ted_policy.errors import InputError
from ted_policy.rasa_io.applied import event_identity
from ted_policy.rasa_io.story_files import place_of, read_written_stories
from ted_policy.tools.watch.story_memory import StoryMemory
from tests.tools.evaluate.bots import DOMAIN

CAFE = Domain.from_dict(DOMAIN)
GREETING = "- story: hello\n  steps:\n  - intent: greet\n  - action: utter_hello\n"
PIECES = [
    GREETING,
    GREETING.replace("utter_hello", "utter_sorry"),
    GREETING.replace("story:", "rule:"),
    GREETING.replace("steps:", "steps: &shared"),
    "- story: again\n  steps: *shared\n",
    "- story: either\n  steps:\n  - or:\n    - intent: greet\n\n# why\n    - intent: thank\n"
    "  - action: utter_hello\n  - checkpoint: end\n",
    "- story: split\n  steps:\n  - user: héllo\n  - intent: greet\n",
    "  - action: utter_noted\n",
    "rules:\n",
    "\n# a comment\n",
    "- story: [\n",
]


def outcome(read, file):
    try:
        stories, findings = read(str(file), CAFE)
    except InputError:
        return "refused"
    events = [
        [(event_identity(event), place_of(event)) for event in story.events] for story in stories
    ]
    return [(s.title, s.place, s.checkpoints, len(s.blocks)) for s in stories], events, findings


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.sampled_from(PIECES)), max_size=4),
    st.booleans(),
)
def test_any_edits_read_as_a_new_file_does(edits, has_crlf):
    memory, pieces = StoryMemory(), [PIECES[0], PIECES[5], PIECES[6]]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "stories.yml")
        for at, replaces, piece in [(0, False, ""), *edits]:
            pieces[at : at + replaces] = [piece]
            text = 'version: "3.1"\nstories:\n' + "".join(pieces)
            file.write_bytes((text.replace("\n", "\r\n") if has_crlf else text).encode())
            assert outcome(memory.read, file) == outcome(read_written_stories, file)


def test_only_an_edited_story_is_read_again_until_the_domain_changes(tmp_path):
    memory, file = StoryMemory(), tmp_path / "stories.yml"
    file.write_text(f"stories:\n{GREETING}{PIECES[5]}")
    before = memory.read(str(file), CAFE).stories
    file.write_text(f"stories:\n{GREETING}{PIECES[1]}")
    after = memory.read(str(file), CAFE).stories
    assert after[0] is before[0] and after[1].name == "hello"
    assert memory.read(str(file), Domain.empty()).stories[0] is not before[0]


def test_stories_are_kept_though_the_earlier_domain_was_changed_in_place(tmp_path):
    memory, file = StoryMemory(), tmp_path / "stories.yml"
    file.write_text(f"stories:\n{GREETING}")
    first, second = (Domain.from_dict(copy.deepcopy(DOMAIN)) for _ in range(2))
    (before,) = memory.read(str(file), first).stories
    first.as_dict()["intents"].append("added")
    assert memory.read(str(file), second).stories == [before]
