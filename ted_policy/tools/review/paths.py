"""Finds a short conversation that leads to a gap, and has no guess of the bot's before it."""

from __future__ import annotations

from itertools import islice
from typing import Collection, Iterator, List, NamedTuple, Sequence

from rasa.shared.core.events import UserUttered

from ted_policy.guard import Situation
from ted_policy.rasa_io.sessions import Featurizer, SessionReader
from ted_policy.stories.states import BY_RULE, LISTEN, State
from ted_policy.tools.review.model import ReviewedModel

MAX_TURNS = 20  # before the gap, that a draft may keep of a real conversation


class StateDelta(NamedTuple):
    """A state, and what led to it from the one before, so that it can follow another history."""

    state: State
    slots: frozenset[str] = frozenset()  # those that were set, even if they kept their values
    sets_loop: bool = False
    message: UserUttered | None = None  # the real one, for a state that holds a message
    is_suggested: bool = False  # no story has its action just here, but the ranker is sure of it


Deltas = List[StateDelta]


def live_path(reader: SessionReader) -> Deltas:
    """Return the reader's session as a path.

    What a follow-up action sets goes to the action that triggered it.
    """
    assert reader.guard
    states = reader.states
    messages = [event for event in reader.applied if isinstance(event, UserUttered)]
    holders = [at for at, state in enumerate(states) if state.follows_message]
    said = dict(zip(reversed(holders), reversed(messages)))
    path: Deltas = []
    for number, (delta, at) in enumerate(zip(deltas_of(states), reader.guard.follow(states))):
        action = at.situation.state.action
        if path and action != delta.state.action:
            slots = (
                delta.slots | path.pop().slots if action == path[-1].state.action else delta.slots
            )
            delta = delta._replace(state=delta.state._replace(action=action), slots=slots)
        path.append(delta._replace(message=said.get(number)))
    return path


def deltas_of(states: Sequence[State]) -> Deltas:
    """Return the states as a story can have them, each with what it changes."""
    deltas = []
    for before, state in zip([states[0], *states], states):
        changed = {name for name, _ in set(before.slots) ^ set(state.slots)}
        plain = state.plain()._replace(marks=state.marks & BY_RULE)
        slots = frozenset(changed.union(state.detail.sets))
        deltas.append(StateDelta(plain, slots, before.loop != state.loop))
    return deltas


def apply_delta(before: State, delta: StateDelta) -> StateDelta:
    """Return the delta after another history. Only what it sets itself stays as it was."""
    kept = [slot for slot in before.slots if slot[0] not in delta.slots]
    slots = tuple(sorted([*kept, *(slot for slot in delta.state.slots if slot[0] in delta.slots)]))
    has_loop = delta.sets_loop or delta.state.action == delta.state.loop
    loop = delta.state.loop if has_loop else before.loop
    return delta._replace(state=delta.state._replace(slots=slots, loop=loop))


def states_of(path: Sequence[StateDelta]) -> list[State]:
    return [delta.state for delta in path]


def up_to_first_doubt(model: ReviewedModel, path: Sequence[StateDelta]) -> Deltas:
    """Return the path as far as its steps are a story's, a rule's or sure enough to suggest."""
    states, kept = states_of(path), list(path[:2])
    steps = zip(path, path[1:], model.guard.follow(states))
    for delta, following, at in islice(steps, 1, None):
        state, action = delta.state, following.state.action
        is_written = (
            action in model.guard.written(at)
            or (state.cue, action) in model.ruled
            or (following.state.marks & BY_RULE and state.loop in (action, state.action))
        )
        if not is_written:
            verdict = model.suggestion(states[: len(kept)])
            if verdict is None or verdict.action != action:
                break
        kept.append(following._replace(is_suggested=not is_written and action != LISTEN))
    return kept


def shortest_path(
    model: ReviewedModel, real: Sequence[StateDelta], kept: Collection[str] = ()
) -> Deltas | None:
    """Return the real last turn, after what it needs of a story's beginning or of the real turns.

    The slots in `kept` stay as they were. None means that every way there has a doubtful step.
    """
    opening, *turns = _turns(real)
    goal = model.guard.read(states_of(real)).situation
    if not turns or model.allows_any_response(goal):  # there, any cut would seem to do
        return None
    wanted = _outline(model, goal, kept)
    start = [StateDelta(State(slots=Featurizer.of(model.domain).initial))]

    def reaches(parts: Sequence[Deltas]) -> bool:
        path = _joined(parts)
        here = model.guard.read(states_of(path)).situation
        is_there = _outline(model, here, kept) == wanted
        return is_there and len(up_to_first_doubt(model, path)) == len(path)

    *earlier, last = turns
    prefixes = map(_turns, _story_prefixes(model, last[0].state, goal))
    tails = (
        [first, *earlier[len(earlier) - count :]]
        for count in range(min(len(earlier), MAX_TURNS) + 1)
        for first in (start, opening)
    )
    paths = []
    for candidates in (prefixes, tails):
        parts = next((parts for parts in candidates if reaches([*parts, last])), None)
        while parts and (fewer := next((p for p in _cuts(parts) if reaches([*p, last])), None)):
            parts = fewer
        if parts:
            paths.append(up_to_first_doubt(model, _joined([*parts, last])))
    return min(paths, key=len, default=None)


def as_opening(model: ReviewedModel, real: Sequence[StateDelta]) -> Deltas:
    """Return the last message alone. One that begins a story is welcome at any question."""
    start = State(slots=Featurizer.of(model.domain).initial)
    state = real[-1].state._replace(slots=start.slots, loop="")
    return [StateDelta(start), StateDelta(state, message=real[-1].message)]


def _outline(model: ReviewedModel, here: Situation, kept: Collection[str]) -> tuple:
    """Return what a shorter path must keep: the step, the way through its task, and the verdict."""
    verdict, task = model.verdict(here), here.task
    way = task.intent, task.given, sorted(dict(task.answers).items()), here.repeats, here.corrected
    is_in_task = here.question or here.reply
    step = here.question, here.message, here.reply, here.state.loop, here.reply and here.waiting
    slots = [slot for slot in here.state.slots if slot[0] in kept]
    # With no question open, a story could teach that the bot's last words decide, and not a slot.
    # An answer keeps its prompt too, since as a story's first message it would become a request.
    needs_prompt = kept or here.said.intent in model.graph.roles.answer_intents
    prompt = here.prompt if needs_prompt and not is_in_task else None
    return step, slots, prompt, way if is_in_task else None, verdict.action


def _turns(path: Sequence[StateDelta]) -> list[Deltas]:
    """Split a path at its messages. The first part is whatever comes before the first one."""
    turns: list[Deltas] = [[]]
    for delta in path:
        if delta.state.follows_message:
            turns.append([])
        turns[-1].append(delta)
    return turns


def _joined(parts: Sequence[Deltas]) -> Deltas:
    first, *rest = (delta for part in parts for delta in part)
    path = [first]
    for delta in rest:
        path.append(apply_delta(path[-1].state, delta))
    return path


def _cuts(parts: list[Deltas]) -> Iterator[list[Deltas]]:
    """Yield the parts without each run of turns, the longest run first."""
    for length in range(len(parts) - 1, 0, -1):
        for start in range(1, len(parts) - length + 1):
            yield parts[:start] + parts[start + length :]


def _story_prefixes(model: ReviewedModel, message: State, goal: Situation) -> Iterator[Deltas]:
    """Yield the beginnings of stories after which the goal's question is open, shortest first."""
    pauses = [edge for edge in model.graph.edges if edge.step.action == LISTEN]
    for edge in sorted(pauses, key=lambda edge: edge.step.position):
        if model.graph.reader.advance(edge.situation, message).question == goal.question:
            yield deltas_of(edge.step.story.states[: edge.step.position + 1])
