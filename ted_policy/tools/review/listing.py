"""Describes one gap: its example, its nearest story and the present model's verdict."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from rasa.shared.core.events import ActionExecuted, Event, UserUttered

from ted_policy.guard.situation import Situation
from ted_policy.rasa_io.applied import action_of
from ted_policy.rasa_io.replay_tracker import ReplayTracker
from ted_policy.rasa_io.sessions import SessionReader
from ted_policy.stories.states import LISTEN
from ted_policy.support.files import short_path
from ted_policy.tools.check.repairs import CANCELLING, REPEATING, says
from ted_policy.tools.replay import catch_up
from ted_policy.tools.results import StepResult
from ted_policy.tools.review.gaps import Gap, GapExample, GapKey
from ted_policy.tools.review.model import ReviewedModel
from ted_policy.tools.review.paths import StateDelta, live_path
from ted_policy.tools.review.report import ExampleTurn, Kind, ListedGap, message_words
from ted_policy.tools.review.signs import hides_text, is_unsure
from ted_policy.tools.stepping import decide
from ted_policy.tools.stores.events import as_event

MOST_GUESSES = 3


@dataclass
class GapCase:
    """A listed gap with the example behind it, from which a draft is made."""

    listed: ListedGap
    kind: str
    session: Sequence[Event]  # the example, up to and with the action that went wrong
    path: list[StateDelta]
    logged: str = ""  # the action that went wrong
    is_anywhere: bool = False  # the message comes at several questions, and answers none


def analyse_gap(model: ReviewedModel, gap: Gap, with_text: bool = False) -> GapCase:
    """Describe the gap by its commonest example on which the present model fails, if any does."""
    example, step, fails = gap.commonest_examples[0], None, None
    if example.kind not in (*Kind.OF_NLU, Kind.ABANDONED):
        tried = ((each, decide_again(model, each)) for each in gap.commonest_examples)
        failing = next((pair for pair in tried if _still_fails(model, *pair)), None)
        example, step = failing or (example, decide_again(model, example))
        fails = failing is not None
    reader, session = _read(model, example), list(map(as_event, example.session))
    listed, here = _listed(model, gap, example, session, with_text), reader.situation
    case = GapCase(listed, example.kind, session, live_path(reader))
    case.is_anywhere = _is_anywhere(model, gap) and not here.message.entities
    listed.repair = _repair_key(model, gap, here)
    if example.kind in Kind.OF_NLU:
        return case
    verdict = model.verdict(here)
    plain = [delta.state.plain() for delta in case.path]
    steps = (
        [verdict.edge.step]
        if step and verdict.edge
        else [n.step for n in model.index.nearest(plain, 1)]
    )
    for story, _ in steps:
        listed.nearest_story = {"name": story.name, "file": short_path(story.file)}
    if step:
        listed.still_fails, listed.now, case.logged = fails, step.predicted, step.expected
        is_uncovered = verdict.is_lost and not model.allows_any_response(here)
        reasons = [
            gap.reason,
            fails and step.abstained,
            example.reason,
            is_uncovered and verdict.describe(),
        ]
        listed.reason = next(
            (reason for reason in reasons if isinstance(reason, str) and reason), ""
        )
        if example.kind == Kind.SILENCE and here.reply and model.shows(here.state.cue, LISTEN):
            listed.reason, listed.still_fails = f"'{here.state.action}' sent no message", None
    return case


def decide_again(model: ReviewedModel, example: GapExample) -> StepResult:
    """Return the present model's choice in the place of the action that went wrong."""
    *history, action = map(as_event, example.session)
    tracker = ReplayTracker("review", model.domain.slots)
    catch_up(tracker, history, model.model.domain)
    return decide(model.model, tracker, action_of(action)).step


def _read(model: ReviewedModel, example: GapExample) -> SessionReader:
    """Return a reader that stands at the decision that went wrong."""
    events = list(map(as_event, example.session[: example.position]))
    while events and hides_text(events[-1]):
        events.pop()
    reader = SessionReader(model.domain, model.guard)
    reader.take(*events)
    return reader


def _still_fails(model: ReviewedModel, example: GapExample, step: StepResult) -> bool:
    if example.kind == Kind.INTERRUPTED:
        return step.predicted == step.expected
    if step.fell_back or step.abstained:
        return True
    here = _read(model, example).situation
    if example.kind == Kind.GUESS:
        return bool(model.guesses.why(here, step.predicted))
    if step.learned and is_unsure(model, here, step.learned.confidence):
        return True
    if step.predicted == LISTEN and example.kind in (Kind.FALLBACK, Kind.SILENCE):
        return not model.shows(here.state.cue, LISTEN)
    return step.predicted == step.expected and example.kind not in (Kind.UNSURE, Kind.CUT_SHORT)


def _repair_key(model: ReviewedModel, gap: Gap, here: Situation) -> str | None:
    """Return the `repair` key that would close the gap, if the config lacks it."""
    graph, intent = model.graph, here.said.intent
    if set(gap.kinds) <= set(Kind.OF_NLU):
        return (
            "give_up: {after: 3, action: ...}"
            if here.misses and not graph.settings.give_up.after
            else None
        )
    if not intent or here.reply or here.said.entities or Kind.ABANDONED in gap.kinds:
        return None
    words = [intent] if intent in graph.roles.answer_intents else [intent, *gap.wordings]
    if intent not in graph.settings.repeat.intents and says(REPEATING, words):
        return f"repeat: {{intents: [{intent}]}}"
    if intent not in graph.settings.cancel.intents and here.question and says(CANCELLING, words):
        return f"cancel: {{intents: [{intent}], action: ...}}"
    return None


def _is_anywhere(model: ReviewedModel, gap: Gap) -> bool:
    is_aside = len(gap.questions) > 1 and any(map(model.wants_value, gap.questions))
    return is_aside and not gap.key.reply and model.has_one_reply(gap.key.intent)


def _listed(
    model: ReviewedModel, gap: Gap, example: GapExample, session: Sequence[Event], with_text: bool
) -> ListedGap:
    key, is_known = gap.key, model.has_intent(gap.key.intent)
    if key.question is None and is_known and len(gap.questions) == 1:
        key = key._replace(question=next(iter(gap.questions)))
    return ListedGap(
        _title(key, example.kind, len(gap.questions) if is_known else 0),
        {**key._asdict(), "slots": [name for name, _ in key.slots]},
        gap.conversations,
        gap.left,
        dict(gap.kinds.most_common()),
        example.sender if with_text else None,
        _turns(session, with_text),
        gap.wordings if with_text else [],
        dict(gap.guesses.most_common(MOST_GUESSES)),
    )


def _title(key: GapKey, kind: str, questions: int) -> str:
    """Return the gap's title. `questions` counts those at which a story's intent came."""
    at = f"at {key.question}" if key.question else "with no question open"
    message = message_words(key.intent, key.entities)
    names = ", ".join(name for name, _ in key.slots)
    if kind == Kind.INTERRUPTED:
        return f"{key.choice} ran on {message} after an interruption"
    if kind == Kind.ABANDONED:
        return f"No answer {at}"
    if kind in Kind.OF_NLU:
        return f"Messages {at}"
    if key.question is None:
        if key.reply:
            return f"{key.reply[-1]} set {names} to a value that no story has"
        return (
            f"{message} at {questions} questions"
            if questions
            else f"{message}, which is in no story"
        )
    if not key.intent:
        at = f"after {key.question}" if key.question else "at the start"
    title = f"{message} {at}"
    if key.task not in ("", key.intent):
        title += f" in /{key.task}"
    if key.reply:
        title += f", after {' and '.join(key.reply)}"
    if names:
        title += f" set {names}" if key.reply else f", with {names} at a value that no story has"
    return f"{title}, unsure of {key.choice}" if key.choice else title


def _turns(session: Sequence[Event], with_text: bool) -> list[ExampleTurn]:
    """Return the turns as they happened, with those that Rasa later undid or hid."""
    turns = []
    for event in session:
        if isinstance(event, UserUttered):
            entities = sorted({entity["entity"] for entity in event.entities})
            text = (event.text or "") if with_text else ""
            turns.append(ExampleTurn(text, event.intent_name or "", entities))
        elif isinstance(event, ActionExecuted) and turns and action_of(event) != LISTEN:
            turns[-1].actions.append(action_of(event))
    return turns
