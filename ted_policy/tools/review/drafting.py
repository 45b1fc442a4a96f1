"""Drafts a story and a test story for each open gap, and checks them beside the bot's own."""

from __future__ import annotations

import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from ted_policy.corpora.project.escaping import Escaper
from ted_policy.guard import Verdict
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.findings import NOTE
from ted_policy.stories.states import LISTEN, State
from ted_policy.support.files import write_file
from ted_policy.tools.check.linter import find_all
from ted_policy.tools.review.listing import GapCase
from ted_policy.tools.review.model import ReviewedModel
from ted_policy.tools.review.paths import (
    Deltas,
    StateDelta,
    apply_delta,
    as_opening,
    deltas_of,
    shortest_path,
    states_of,
    up_to_first_doubt,
)
from ted_policy.tools.review.report import Kind, ListedGap
from ted_policy.tools.review.story_yaml import StoryWriter, Unwritable

MAX_ACTIONS = 6  # in a suggested reply
# With one character outside ASCII in a file, Rasa leaves its backslashes alone.
_HEADER = """\
# Drafted by «ted-policy review». Finish each story, here and in the {other}.
# One that is commented out ends where the reply is not known: write it, then uncomment.
# A line marked SUGGESTION is the ranker's guess, so check it.
# If a reply asks a question, go on to the end of the task, or its answer is the next gap.
version: "3.1"
stories:"""
_ANYWHERE = "  # It came at several questions. A message that begins a story is welcome at any."


@dataclass
class Draft:
    """The lines of a story that would close a gap, and those of its test story."""

    gap: ListedGap
    story: list[str]  # lines
    test: list[str]


def draft_all(model: ReviewedModel, cases: Sequence[GapCase], with_text: bool) -> list[Draft]:
    """Return the gaps' drafts, and note on each listed gap its draft's name or why it has none."""
    writer, drafts = StoryWriter(model.domain, Escaper(Counter()), with_text), []
    written: dict[tuple[State, ...], str] = {}
    for number, case in enumerate(cases, 1):
        gap, name = case.listed, f"gap {number}: {case.listed.title}"
        try:
            real = up_to_first_doubt(model, case.path)
            path = _path(model, case) or real
            states = tuple(state.plain() for state in states_of(path))
            if states in written:
                raise Unwritable(f"the draft '{written[states]}' has this very conversation")
            if model.guard.written(model.guard.read(states)):
                raise Unwritable(_why_written(path is real and len(real) < len(case.path)))
            reply, is_open = _suggested_reply(model, path, case.logged)
            tested = real if len(real) == len(case.path) else path
            remarks = [f"  # Sender {writer.scalar(gap.sender)}"] if with_text else []
            story = writer.story(name, _followed_by(path, reply), is_open)
            test = writer.story(f"test of {name}", _followed_by(tested, reply), is_open)
        except Unwritable as reason:
            gap.no_draft = str(reason)
            continue
        gap.draft = written[states] = name
        gap.suggestion, gap.is_open = [delta.state.action for delta in reply], is_open
        hints = [_ANYWHERE] if case.is_anywhere else []
        drafts.append(Draft(gap, remarks + hints + story, remarks + test))
    return drafts


def _path(model: ReviewedModel, case: GapCase) -> Deltas | None:
    """Return a short way to the gap, or raise `Unwritable` if no story can close it."""
    if case.kind == Kind.ABANDONED:
        raise Unwritable("a story cannot make people answer, but other wording may")
    if case.listed.repair:
        raise Unwritable(f"this key under 'repair' closes it: {case.listed.repair}")
    if case.listed.still_fails is None:
        raise Unwritable("the stories end the turn there too, so let the action say something")
    if case.is_anywhere:
        return as_opening(model, case.path)
    return shortest_path(model, case.path, case.listed.place["slots"])


def _why_written(has_left_stories: bool) -> str:
    if has_left_stories:
        return "a story covers this, but the bot had stopped following it earlier in the example"
    return "a story has this very conversation, so change that story"


def _suggested_reply(model: ReviewedModel, path: Deltas, logged: str) -> tuple[Deltas, bool]:
    """Return the actions that the ranker is sure of, and whether the rest is left open.

    The action that went wrong in the conversation is never suggested.
    """
    reply: Deltas = []
    while len(reply) < MAX_ACTIONS:
        verdict = model.suggestion(states_of(_followed_by(path, reply)))
        if verdict is None or (verdict.action in (logged, LISTEN) and not reply):
            break
        if verdict.action == LISTEN:
            return reply, False
        reply.append(_with_effects(model, verdict)._replace(is_suggested=True))
    return reply, True


def _with_effects(model: ReviewedModel, verdict: Verdict) -> StateDelta:
    """Return the verdict's action with the slots and the form that it leaves in its story."""
    action, edge = verdict.action, verdict.edge
    if edge and edge.step.action == action:
        deltas = deltas_of(edge.step.story.states[edge.step.position :][:2])
        if len(deltas) == 2:
            return deltas[1]
    return StateDelta(State(action, loop=action if action in model.graph.kinds.forms else ""))


def _followed_by(path: Deltas, reply: Deltas) -> Deltas:
    whole = list(path)
    for delta in reply:
        whole.append(apply_delta(whole[-1].state, delta))
    return whole


def sound_drafts(drafts: Sequence[Draft], read_with: Callable[[Path], Bot]) -> list[Draft]:
    """Return the drafts in which `check` finds no fault.

    `read_with` reads the bot and one more file.
    """
    drafts = list(drafts)
    while drafts:
        with tempfile.TemporaryDirectory(prefix="ted-policy-") as folder:
            file = Path(folder, "drafts.yml")
            write_file(file, stories_text(drafts), is_private=True)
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
    """Return the YAML file of the drafted training stories."""
    return _file("test story", [draft.story for draft in drafts])


def tests_text(drafts: Sequence[Draft]) -> str:
    """Return the YAML file of the drafted test stories."""
    return _file("training story", [draft.test for draft in drafts])


def _file(other: str, stories: Sequence[Sequence[str]]) -> str:
    return _HEADER.format(other=other) + "\n" + "\n\n".join(map("\n".join, stories)) + "\n"
