"""Why two stories that their writer meant to differ look the same to a policy."""

from __future__ import annotations

from typing import Any, Iterator, NamedTuple

from rasa.shared.core.constants import SHOULD_NOT_BE_SET
from rasa.shared.core.events import AllSlotsReset, SlotSet, UserUttered
from rasa.shared.core.slots import CategoricalSlot, FloatSlot, ListSlot, Slot, TextSlot

from ted_policy.checking.bot import WrittenBot
from ted_policy.checking.findings import Place
from ted_policy.stories.conflicts import StoryStep


class Difference(NamedTuple):
    """Something written in the stories that never reaches their states."""

    why: str
    fix: str
    place: Place | None  # in the domain


def hidden_difference(
    bot: WrittenBot, one: StoryStep, other: StoryStep, only_slots_of_other: bool = False
) -> Difference | None:
    """For two of the bot's own steps that look alike. What was written last comes first.

    A rule has no history of its own, and so can differ only in the slots that it names.
    """
    (mine, my_turns), (theirs, their_turns) = _facts(bot, one), _facts(bot, other)
    turns = {**their_turns, **my_turns}
    if only_slots_of_other:
        turns = {key: turn for key, turn in their_turns.items() if key[0] == "slot"}
    seen = {name for step in (one, other) for name, _ in step.story.states[step.position].slots}
    differing = [key for key in turns if mine.get(key) != theirs.get(key)]
    # Values differ from story to story anyway, so one that a policy sees in part comes last.
    differing.sort(key=lambda key: (-turns[key], key[0] != "slot", key[1] in seen))
    found = (_explained(bot, key, mine.get(key), theirs.get(key)) for key in differing)
    return next(found, None)


def _facts(bot: WrittenBot, step: StoryStep) -> tuple[dict[Any, Any], dict[Any, int]]:
    """The slots' values and each turn's entities and text, and the turn in which each came."""
    path, turn = bot.path(step.story), 0
    facts: dict[Any, Any] = {}
    turns: dict[Any, int] = {}
    for event in path.events[: path.actions[step.position]]:
        turn += isinstance(event, UserUttered)
        if isinstance(event, AllSlotsReset):
            facts = {key: value for key, value in facts.items() if key[0] != "slot"}
        for key, value in _facts_of(event, turn):
            facts[key], turns[key] = value, turn
    return facts, turns


def _facts_of(event: Any, turn: int) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(event, SlotSet):
        yield ("slot", event.key), None if event.value == SHOULD_NOT_BE_SET else event.value
    elif isinstance(event, UserUttered) and event.intent_name:
        for entity in event.entities:
            yield ("entity", entity.get("entity"), event.intent_name, turn), entity.get("value", "")
        if full_name := event.full_retrieval_intent_name:
            yield ("retrieval", event.intent_name, turn), full_name


def _explained(bot: WrittenBot, key: tuple[Any, ...], mine: Any, theirs: Any) -> Difference:
    kind, name = key[:2]
    values = f"{_shown(mine)} and {_shown(theirs)}"
    if kind == "retrieval":
        why = f"They differ in {values}, but a policy sees only the intent '{name}'."
        return Difference(why, "Make these two ordinary intents.", None)
    if kind == "slot":
        slot = next((slot for slot in bot.domain.slots if slot.name == name), None)
        why, fix = _slot_blindness(slot, name, mine, theirs)
        place = bot.declared["slots"].get(name)
        return Difference(f"They differ in the slot '{name}' ({values}), {why}.", fix, place)
    if mine is not None and theirs is not None:
        why = f"They differ in the value of the entity '{name}' ({values}), which no policy sees."
        fix = f"Fill a categorical slot from '{name}', with influence_conversation: true."
        return Difference(why, fix, bot.declared["entities"].get(name))
    why, intent = f"Only one has the entity '{name}'", key[2]
    if name not in bot.domain.entities:
        return Difference(f"{why}, which the domain lacks.", f"Add '{name}' to the entities.", None)
    fix = (
        f"Let '{intent}' use it: see its use_entities and ignore_entities, and the entity's "
        "influence_conversation."
    )
    place = bot.declared["intents"].get(intent)
    return Difference(f"{why}, which the intent '{intent}' ignores.", fix, place)


def _slot_blindness(slot: Slot | None, name: str, mine: Any, theirs: Any) -> tuple[str, str]:
    categorical = f"Make '{name}' a categorical slot that lists these values"
    if slot is None:
        return "which the domain lacks", f"Add '{name}' to the domain's slots."
    if slot.type_name == "any":
        return "and no policy sees a slot of type any", f"{categorical}."
    sees_no_value = isinstance(slot, (TextSlot, ListSlot))
    if not slot.influence_conversation:
        fix = f"Set influence_conversation: true on '{name}'."
        if sees_no_value and mine and theirs:
            fix = f"{categorical}, with influence_conversation: true."
        return "which has influence_conversation: false", fix
    if sees_no_value:
        return f"but a policy sees only whether a {slot.type_name} slot is set", f"{categorical}."
    if isinstance(slot, CategoricalSlot):
        why = "but case does not count, and values that it does not list all look alike"
        return why, f"Add the values to the values of '{name}'."
    if isinstance(slot, FloatSlot):
        why = f"but its values are cut to the range from {slot.min_value} to {slot.max_value}"
        return why, f"Widen min_value and max_value of '{name}'."
    return f"but a {slot.type_name} slot reads both alike", f"{categorical}."


def _shown(value: Any) -> str:
    return "unset" if value is None else repr(value)
