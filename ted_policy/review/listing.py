"""One ranked gap in words: its example, its nearest story and the present model's verdict."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Sequence

from ted_policy.conversations.conversation import EventDict
from ted_policy.review import signs
from ted_policy.review.gaps import Gap, GapPlace, Way
from ted_policy.review.known import KnownBot
from ted_policy.review.replaying import (
    Beat,
    action_of,
    entities_of,
    intent_of,
)
from ted_policy.review.report import ExampleTurn, ListedGap, message_words
from ted_policy.review.suggesting import nearest_edge
from ted_policy.review.verdicts import decide_again, replayed, still_fails
from ted_policy.stories.states import LISTEN

MOST_GUESSES = 3


@dataclass
class GapCase:
    """A listed gap with the example behind it, from which a draft is made."""

    listed: ListedGap
    kind: str
    beats: list[Beat]
    refused: str | None = None  # the action that went wrong
    proposed: str | None = None  # the network's own choice


def study(bot: KnownBot, gap: Gap) -> GapCase:
    """The example is the commonest way there on which the present model fails, if any."""
    way, step, fails = gap.commonest_ways[0], None, None
    if way.kind not in (*signs.OF_NLU, signs.ABANDONED):
        tried = ((way, decide_again(bot.model, way.session)) for way in gap.commonest_ways)
        failing = next(((w, s) for w, s in tried if still_fails(bot, w, s)), None)
        way, step = failing or (way, decide_again(bot.model, way.session))
        fails = failing is not None
    replay, listed = replayed(bot, way), _listed(gap, way)
    case = GapCase(listed, way.kind, replay.beats())
    if way.kind in signs.OF_NLU:
        return case
    here = replay.situation
    support, edge = bot.aligner.support(here), nearest_edge(bot, here)
    nearest = (step and support.step) or (edge and edge.step)
    if nearest:
        file = nearest.story.file.replace(os.getcwd() + os.sep, "", 1)
        listed.nearest_story = {"name": nearest.story.name, "file": file}
    if step:
        listed.still_fails, listed.now = fails, step.predicted
        uncovered = "" if support.actions else support.reason
        listed.reason = (fails and step.abstained) or way.reason or uncovered
        case.refused = None if way.kind in signs.DOUBTS else step.expected
        case.proposed = step.learned.action if step.learned else None
    return case


def _listed(gap: Gap, way: Way) -> ListedGap:
    place = gap.place
    return ListedGap(
        _title(place, way.kind),
        {**place._asdict(), "slots": [name for name, _ in place.slots]},
        gap.conversations,
        gap.left,
        dict(gap.kinds.most_common()),
        way.sender,
        _turns(way.session),
        gap.wordings,
        dict(gap.guesses.most_common(MOST_GUESSES)),
    )


def _title(place: GapPlace, kind: str) -> str:
    at = f"at {place.question}" if place.question else "with no question open"
    if kind == signs.ABANDONED:
        return f"No answer {at}"
    if kind in signs.OF_NLU:
        return f"Messages {at}"
    message = message_words(place.intent, place.entities)
    if place.question is None:
        return f"{message}, which is in no story"
    after = f", after {' and '.join(place.reply)}" * bool(place.reply)
    sets = f" set {', '.join(name for name, _ in place.slots)}" * bool(place.slots)
    task = f" in /{place.task}" * (place.task not in ("", place.intent))
    return f"{message} {at}{task}{after}{sets}"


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
