"""One ranked gap in words: its example, its nearest story and the present model's verdict."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Sequence

from ted_policy.stories.states import LISTEN
from ted_policy.tools.review import sign_kinds
from ted_policy.tools.review.gaps import Gap, GapPlace, Way
from ted_policy.tools.review.known import KnownBot
from ted_policy.tools.review.replaying import Beat, action_of, entities_of, intent_of
from ted_policy.tools.review.report import ExampleTurn, ListedGap, message_words
from ted_policy.tools.review.suggesting import nearest_step
from ted_policy.tools.review.verdicts import decide_again, replayed, still_fails
from ted_policy.tools.stores.conversation import EventDict

MOST_GUESSES = 3


@dataclass
class GapCase:
    """A listed gap with the example behind it, from which a draft is made."""

    listed: ListedGap
    kind: str
    beats: list[Beat]
    refused: str | None = None  # the action that went wrong
    proposed: str | None = None  # the network's own choice
    is_anywhere: bool = False  # the message comes at several questions, and answers none


def study(bot: KnownBot, gap: Gap) -> GapCase:
    """The example is the commonest way there on which the present model fails, if any."""
    way, step, fails = gap.commonest_ways[0], None, None
    if way.kind not in (*sign_kinds.OF_NLU, sign_kinds.ABANDONED):
        tried = ((way, decide_again(bot.model, way.session)) for way in gap.commonest_ways)
        failing = next(((w, s) for w, s in tried if still_fails(bot, w, s)), None)
        way, step = failing or (way, decide_again(bot.model, way.session))
        fails = failing is not None
    replay, listed = replayed(bot, way), _listed(bot, gap, way)
    case = GapCase(listed, way.kind, replay.beats())
    case.is_anywhere = _is_anywhere(bot, gap) and not replay.situation.message.entities
    if way.kind in sign_kinds.OF_NLU:
        return case
    here = replay.situation
    verdict = bot.verdict(here)
    nearest = (step and verdict.edge and verdict.edge.step) or nearest_step(bot, case.beats, here)
    if nearest:
        file = nearest.story.file.replace(os.getcwd() + os.sep, "", 1)
        listed.nearest_story = {"name": nearest.story.name, "file": file}
    if step:
        listed.still_fails, listed.now = fails, step.predicted
        uncovered = verdict.describe() if verdict.is_lost and not bot.is_open(here) else ""
        listed.reason = gap.reason or (fails and step.abstained) or way.reason or uncovered
        case.refused = None if way.kind in sign_kinds.DOUBTS else step.expected
        case.proposed = step.learned.action if step.learned else None
    return case


def _is_anywhere(bot: KnownBot, gap: Gap) -> bool:
    is_aside = len(gap.questions) > 1 and any(map(bot.wants_value, gap.questions))
    return is_aside and not gap.place.reply and bot.has_one_reply(gap.place.intent)


def _listed(bot: KnownBot, gap: Gap, way: Way) -> ListedGap:
    place, is_known = gap.place, bot.has_intent(gap.place.intent)
    if place.question is None and is_known and len(gap.questions) == 1:
        place = place._replace(question=next(iter(gap.questions)))
    return ListedGap(
        _title(place, way.kind, len(gap.questions) * is_known),
        {**place._asdict(), "slots": [name for name, _ in place.slots]},
        gap.conversations,
        gap.left,
        dict(gap.kinds.most_common()),
        way.sender,
        _turns(way.session),
        gap.wordings,
        dict(gap.guesses.most_common(MOST_GUESSES)),
    )


def _title(place: GapPlace, kind: str, questions: int) -> str:
    """`questions` counts those at which it came, if stories have the intent."""
    at = f"at {place.question}" if place.question else "with no question open"
    if kind == sign_kinds.ABANDONED:
        return f"No answer {at}"
    if kind in sign_kinds.OF_NLU:
        return f"Messages {at}"
    message = message_words(place.intent, place.entities)
    if not place.intent and place.question is not None:
        at = f"after {place.question}" if place.question else "at the start"
    names = ", ".join(name for name, _ in place.slots)
    if place.question is None and place.reply:
        return f"{place.reply[-1]} set {names} as in no story"
    if place.question is None:
        return (
            f"{message} at {questions} questions"
            if questions
            else f"{message}, which is in no story"
        )
    after = f", after {' and '.join(place.reply)}" * bool(place.reply)
    sets = (f" set {names}" if place.reply else f", with {names} as in no story") * bool(names)
    task = f" in /{place.task}" * (place.task not in ("", place.intent))
    choice = f", unsure of {place.choice}" * bool(place.choice)
    return f"{message} {at}{task}{after}{sets}{choice}"


def _turns(session: Sequence[EventDict]) -> list[ExampleTurn]:
    """As they happened, with the turns that Rasa later undid or hid."""
    turns = []
    for event in session:
        if event["event"] == "user":
            entities = sorted({entity["entity"] for entity in entities_of(event)})
            turns.append(ExampleTurn(event.get("text") or "", intent_of(event), entities))
        elif event["event"] == "action" and turns and action_of(event) != LISTEN:
            turns[-1].actions.append(action_of(event))
    return turns
