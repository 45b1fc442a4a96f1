"""For each open gap a story and a test story, checked beside the bot's own before they are kept."""

from __future__ import annotations

import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from ted_policy.corpora.project.escaping import Escaper
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.findings import NOTE
from ted_policy.stories.states import State
from ted_policy.tools.check.linter import find_all
from ted_policy.tools.review import sign_kinds
from ted_policy.tools.review.known import KnownBot
from ted_policy.tools.review.listing import GapCase
from ted_policy.tools.review.paths import as_opening, shortest_path, then, whole_path
from ted_policy.tools.review.replaying import Beat, Featurizer
from ted_policy.tools.review.report import ListedGap
from ted_policy.tools.review.story_yaml import StoryWriter, Unwritable
from ted_policy.tools.review.suggesting import suggest_reply

# With one character outside ASCII in a file, Rasa leaves its backslashes alone.
_HEADER = """\
# Drafted by «ted-policy review». Each line marked SUGGESTION is a guess:
# write the right reply, here and in the {other}, before you train.
# If that reply asks a question, go on to the end of the task, or its answer is the next gap.
version: "3.1"

stories:"""
_ANYWHERE = "  # It came at several questions. A message that begins a story is welcome at any."


@dataclass
class Draft:
    gap: ListedGap
    story: list[str]  # lines
    test: list[str]


def draft_all(bot: KnownBot, cases: Sequence[GapCase], with_text: bool) -> list[Draft]:
    """Notes in each listed gap its draft's name and suggestion, or why it has none."""
    writer, drafts = StoryWriter(bot.domain, Escaper(Counter()), with_text), []
    initial = Featurizer(bot.domain).initial
    written: dict[tuple[State, ...], str] = {}
    for number, case in enumerate(cases, 1):
        gap, name = case.listed, f"gap {number}: {case.listed.title}"
        try:
            if case.kind == sign_kinds.ABANDONED:
                raise Unwritable("a story cannot make people answer, but other wording may")
            path = (
                as_opening(case.beats, initial)
                if case.is_anywhere
                else shortest_path(bot, case.beats, initial, gap.place["slots"])
            )
            if path is None:
                raise Unwritable("the example leaves the stories before it gets here")
            states = tuple(beat.state._replace(marks=0) for beat in path)
            if states in written:
                raise Unwritable(f"the draft '{written[states]}' has this very conversation")
            if _is_written(bot, states):
                raise Unwritable("a story has this very conversation, so change that story")
            reply = suggest_reply(bot, path, case.refused, case.proposed)
            if not reply:
                raise Unwritable("the domain has no other response to suggest")
            real = whole_path(bot, case.beats) or path
            remark = [f"  # Sender {writer.scalar(gap.sender)}"] * with_text
            story = [_ANYWHERE] * case.is_anywhere + writer.story(name, path, reply)
            test = writer.story(f"test of {name}", real, _after(real[-1].state, reply))
        except Unwritable as reason:
            gap.no_draft = str(reason)
            continue
        gap.draft = written[states] = name
        gap.suggestion = [beat.state.action for beat in reply]
        drafts.append(Draft(gap, remark + story, remark + test))
    return drafts


def sound_drafts(drafts: Sequence[Draft], read_with: Callable[[Path], Bot]) -> list[Draft]:
    """Those with which `check` finds no fault. `read_with` reads the bot and one more file."""
    drafts = list(drafts)
    while drafts:
        with tempfile.TemporaryDirectory(prefix="ted-policy-") as folder:
            file = Path(folder, "drafts.yml")
            file.write_text(stories_text(drafts), encoding="utf-8")
            bot = read_with(file)
            findings = [finding for finding in find_all(bot) if finding.severity != NOTE]
        faults = {}
        for finding in findings:
            places = [p for p in (finding.place, *finding.related) if p.file == str(file)]
            # Of two drafts that conflict, the one for the smaller gap goes.
            if places and (story := bot.written_at(max(places))):
                faults[story.name] = f"`ted-policy check` would report {finding.code} for it"
        if not faults:
            break
        for gap in (draft.gap for draft in drafts if draft.gap.draft in faults):
            gap.draft, gap.no_draft, gap.suggestion = None, faults[gap.draft or ""], []
        drafts = [draft for draft in drafts if draft.gap.draft]
    return drafts


def stories_text(drafts: Sequence[Draft]) -> str:
    return _file("test story", [draft.story for draft in drafts])


def tests_text(drafts: Sequence[Draft]) -> str:
    return _file("training story", [draft.test for draft in drafts])


def _file(other: str, stories: Sequence[Sequence[str]]) -> str:
    return _HEADER.format(other=other) + "\n" + "\n\n".join(map("\n".join, stories)) + "\n"


def _is_written(bot: KnownBot, states: Sequence[State]) -> bool:
    return bool(bot.guard.written(bot.guard.read(states)))


def _after(state: State, reply: Sequence[Beat]) -> list[Beat]:
    beats: list[Beat] = []
    for beat in reply:
        beats.append(then(beats[-1].state if beats else state, beat))
    return beats
