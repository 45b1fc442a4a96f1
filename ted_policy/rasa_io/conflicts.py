"""Stories that go on differently where a policy cannot tell them apart."""

from __future__ import annotations

from itertools import combinations
from typing import Any, Iterator, NamedTuple, Sequence

from rasa.shared.core.constants import SHOULD_NOT_BE_SET
from rasa.shared.core.events import AllSlotsReset, SlotSet, UserUttered
from rasa.shared.core.slots import CategoricalSlot, FloatSlot, ListSlot, Slot, TextSlot

from ted_policy.rasa_io.bot import Bot, doing, situation
from ted_policy.rasa_io.findings import DomainEdit, Finding, Place
from ted_policy.stories.conflicts import StepIndex, StoryStep, history_to_tell_apart
from ted_policy.stories.recorded import counted_as_recorded


def conflicts_between_stories(bot: Bot) -> Iterator[Finding]:
    """Yield one finding for each set of conflicting lines, however many paths lead to them."""
    whole = max((len(story.states) for story in bot.stories), default=0) + 1
    recorded = counted_as_recorded(bot.stories, bot.is_corpus)
    if recorded:
        message = (
            f"{len(recorded)} of {len(bot.stories)} stories count as recorded conversations, "
            "so their disagreements are no faults."
        )
        fix = "If they are written stories, set data_kind: stories on the policy."
        yield Finding("corpus", bot.line_before(StoryStep(recorded[0], 0)), message, fix)
    excused = set(map(id, recorded))
    conflicts = StepIndex([s for s in bot.stories if id(s) not in excused], whole).conflicts()
    seen = set()
    is_guarded = bot.config.has_learner and bot.config.settings.abstain
    for conflict in conflicts:
        if is_guarded and bot.guard.is_settled_by_values(conflict.steps):
            continue
        # The later line is likelier the new one.
        steps = sorted(conflict.steps, key=lambda s: bot.line_before(s, True), reverse=True)
        places = tuple(bot.line_before(step, True) for step in steps)
        if places not in seen:
            seen.add(places)
            yield _conflict(bot, steps)


def short_histories(bot: Bot) -> Iterator[Finding]:
    """Yield a finding where `max_history` is too short to tell stories apart.

    The guard reads the whole session, so `max_history` limits only what goes without it.
    """
    config = bot.config
    if bot.is_corpus or (config.has_learner and config.settings.abstain):
        yield from _memoization_gap(bot)
        return
    windows = {"memoization": config.memoization_history or 0} if config.memoization else {}
    if config.has_learner:
        windows["max_history"] = config.settings.history
    if not windows or not all(windows.values()):
        return
    key = max(reversed(list(windows)), key=windows.__getitem__)
    who = config.memoization if key == "memoization" else "With abstain: false, the policy"
    for one, other, needed in _cut_off(bot, windows[key]):
        message = (
            f"{situation(one)}, {doing(bot, one)}, but {doing(bot, other, True)}. {who} reads "
            f"only the last {windows[key]} states, and those are the same."
        )
        fix = f"Set max_history: {needed} or more, or keep what differs in a slot."
        related = (bot.line_before(other, True), *filter(None, [config.places.get(key)]))
        subjects = one.action, other.action
        yield Finding(
            "history-too-short", bot.line_before(one, True), message, fix, related, subjects
        )


def _conflict(bot: Bot, steps: Sequence[StoryStep]) -> Finding:
    first, *others = steps
    sides = ", and ".join(doing(bot, step, True) for step in others)
    hidden = next(filter(None, (hidden_difference(bot, first, step) for step in others)), None)
    why = hidden.why if hidden else "They are the same conversation up to there."
    fix = (
        hidden.fix
        if hidden
        else ("Give them one action, or tell them apart earlier by an intent, an entity or a slot.")
    )
    related = [*(bot.line_before(step, True) for step in others), hidden and hidden.place]
    return Finding(
        "story-conflict",
        bot.line_before(first, True),
        f"{situation(first)}, {doing(bot, first)}, but {sides}. {why}",
        fix,
        tuple(filter(None, related)),
        (first.story.states[first.position].cue, *sorted(step.action for step in steps)),
        edit=hidden.edit if hidden else None,
    )


def _memoization_gap(bot: Bot) -> Iterator[Finding]:
    config = bot.config
    history = config.memoization_history
    pairs = _cut_off(bot, history) if history and not bot.is_corpus else []
    if pairs:
        message = (
            f"With max_history: {history}, {config.memoization} cannot tell stories apart in "
            f"{len(pairs)} {'place' if len(pairs) == 1 else 'places'}, and leaves them to the "
            "learned policy."
        )
        fix = (
            f"Nothing is lost with our policy. max_history: {max(p[2] for p in pairs)} covers all."
        )
        related = tuple(sorted({bot.line_before(one, True) for one, *_ in pairs}))
        yield Finding("memoization-gap", config.places["memoization"], message, fix, related)


def _cut_off(bot: Bot, history: int) -> list[tuple[StoryStep, StoryStep, int]]:
    """Return the pairs of steps that differ only beyond `history`, and the history they need."""
    pairs: dict[object, tuple[StoryStep, StoryStep, int]] = {}
    for conflict in StepIndex(bot.stories, history).conflicts():
        for other, one in combinations(conflict.steps, 2):
            if needed := history_to_tell_apart(one, other):
                key = frozenset(bot.line_before(step, True) for step in (one, other))
                if key not in pairs or needed > pairs[key][2]:
                    pairs[key] = one, other, needed
    return list(pairs.values())


class Difference(NamedTuple):
    """Something written in the stories that never reaches their states."""

    why: str
    fix: str
    place: Place | None  # in the domain
    edit: DomainEdit | None = None


def hidden_difference(
    bot: Bot, one: StoryStep, other: StoryStep, only_slots_of_other: bool = False
) -> Difference | None:
    """Return the latest written difference between two of the bot's steps that look alike.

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


def _facts(bot: Bot, step: StoryStep) -> tuple[dict[Any, Any], dict[Any, int]]:
    """Return the slots' values and each turn's entities before a step, and the turn of each.

    A retrieval intent's full name counts too.
    """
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


def _explained(bot: Bot, key: tuple[Any, ...], mine: Any, theirs: Any) -> Difference:
    kind, name = key[:2]
    values = f"{_shown(mine)} and {_shown(theirs)}"
    if kind == "retrieval":
        why = f"They differ in {values}, but a policy sees only the intent '{name}'."
        return Difference(why, "Make these two ordinary intents.", None)
    if kind == "slot":
        slot = next((slot for slot in bot.domain.slots if slot.name == name), None)
        why, fix = _slot_blindness(slot, name, mine, theirs)
        place = bot.declared["slots"].get(name)
        edit = DomainEdit(name) if slot and not slot.influence_conversation else None
        return Difference(f"They differ in the slot '{name}' ({values}), {why}.", fix, place, edit)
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
    return Difference(
        f"{why}, which the intent '{intent}' ignores.", fix, place, DomainEdit(name, intent)
    )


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
