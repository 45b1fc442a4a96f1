"""The shortest way to a gap's place that follows the stories at every step before it."""

from __future__ import annotations

from itertools import islice
from typing import Collection, Iterator, List, Sequence

from ted_policy.guard import Situation
from ted_policy.stories.states import BY_RULE, LISTEN, Slots, State
from ted_policy.tools.review.known import KnownBot
from ted_policy.tools.review.replaying import LOOP, Beat

MAX_TURNS = 20  # before the gap, that a draft may keep of a real conversation

Beats = List[Beat]


def shortest_path(
    bot: KnownBot, beats: Sequence[Beat], initial: Slots, kept: Collection[str] = ()
) -> Beats | None:
    """The last turn, after what is needed of a story's beginning or of the real turns.

    The slots in `kept` stay as they were.
    None if the conversation had left the stories earlier, so that a draft would teach a guess.
    """
    opening, *turns = _turns(_without_follow_ups(bot, beats))
    if not turns:
        return None
    *_, goal = bot.follow([beat.state for beat in beats])
    if bot.is_open(goal):
        return whole_path(bot, beats)  # the graph binds nothing here, so any cut would pass
    wanted, start = _outline(bot, goal, kept), [Beat(State(slots=initial))]

    def reaches(parts: Sequence[Beats]) -> bool:
        path = _joined(parts)
        *_, here = bot.follow([beat.state for beat in path])
        return _outline(bot, here, kept) == wanted and follows_stories(bot, path)

    *earlier, last = turns
    prefixes = map(_turns, _story_prefixes(bot, last[0].state, goal))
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
        paths += [_joined([*parts, last])] if parts else []
    return min(paths, key=len, default=None)


def as_opening(beats: Sequence[Beat], initial: Slots) -> Beats:
    """The last message alone. One that begins a story is welcome at any question."""
    start, message = State(slots=initial), beats[-1]
    state = message.state._replace(slots=initial, loop="")
    return [Beat(start), Beat(state, said=message.said)]


def whole_path(bot: KnownBot, beats: Sequence[Beat]) -> Beats | None:
    """The real conversation, if it follows the stories up to its last state."""
    path = _without_follow_ups(bot, beats)
    return path if follows_stories(bot, path) else None


def follows_stories(bot: KnownBot, path: Sequence[Beat]) -> bool:
    states, guard = [beat.state for beat in path], bot.guard
    return all(
        following.action in guard.written(at)
        or (state.cue, following.action) in bot.ruled
        or (following.marks & BY_RULE and following.action == state.loop)
        or (guard.recorded.applies(at.situation) and bot.shows(state.cue, following.action))
        or following.action in bot.supported(guard.decide(at))
        for state, following, at in islice(zip(states, states[1:], guard.follow(states)), 1, None)
    )


def beats_of(states: Sequence[State]) -> Beats:
    """A story says only what has changed."""
    beats = []
    for before, state in zip([states[0], *states], states):
        changed = {name for name, _ in set(before.slots) ^ set(state.slots)}
        beats.append(
            Beat(state, frozenset(changed | ({LOOP} if before.loop != state.loop else set())))
        )
    return beats


def then(before: State, beat: Beat) -> Beat:
    """The beat after another history: only what it sets itself stays as it was."""
    kept = [slot for slot in before.slots if slot[0] not in beat.sets]
    slots = tuple(sorted([*kept, *(slot for slot in beat.state.slots if slot[0] in beat.sets)]))
    has_loop = LOOP in beat.sets or beat.state.action == beat.state.loop
    loop = beat.state.loop if has_loop else before.loop
    return beat._replace(state=beat.state._replace(slots=slots, loop=loop))


def _outline(bot: KnownBot, here: Situation, kept: Collection[str]) -> tuple:
    """What must stay the same: the place, the way through its task, and the stories' verdict."""
    verdict, task = bot.verdict(here), here.task
    way = (
        task.intent,
        task.given,
        sorted(dict(task.answers).items()),
        here.repeats,
        here.corrected,
    )
    is_in_task = here.question or here.reply
    place = here.question, here.message, here.reply, here.state.loop, here.reply and here.waiting
    slots = [slot for slot in here.state.slots if slot[0] in kept]
    # With no question open, a story could teach that the bot's last words decide, and not a slot.
    # An answer keeps its prompt too, since as a story's first message it would become a request.
    needs_prompt = kept or here.said.intent in bot.graph.roles.answer_intents
    prompt = here.prompt if needs_prompt and not is_in_task else None
    return place, slots, prompt, way if is_in_task else None, verdict.action


def _turns(beats: Sequence[Beat]) -> list[Beats]:
    """The first is whatever comes before the first message."""
    turns: list[Beats] = [[]]
    for beat in beats:
        turns += [[]] * beat.state.follows_message
        turns[-1].append(beat)
    return turns


def _joined(parts: Sequence[Beats]) -> Beats:
    first, *rest = (beat for part in parts for beat in part)
    path = [first]
    for beat in rest:
        path.append(then(path[-1].state, beat))
    return path


def _cuts(parts: list[Beats]) -> Iterator[list[Beats]]:
    """Without one run of turns, the longest first."""
    for length in range(len(parts) - 1, 0, -1):
        for start in range(1, len(parts) - length + 1):
            yield parts[:start] + parts[start + length :]


def _story_prefixes(bot: KnownBot, message: State, goal: Situation) -> Iterator[Beats]:
    """Those after which the goal's question is open, the shortest first."""
    pauses = [edge for edge in bot.graph.edges if edge.step.action == LISTEN]
    for edge in sorted(pauses, key=lambda edge: edge.step.position):
        if bot.advance(edge.situation, message).question == goal.question:
            yield beats_of(edge.step.story.states[: edge.step.position + 1])


def _without_follow_ups(bot: KnownBot, beats: Sequence[Beat]) -> Beats:
    """As the graph reads them: what a follow-up sets belongs to the action that triggered it."""
    path: Beats = []
    for beat, here in zip(beats, bot.follow([beat.state for beat in beats])):
        if here.state.action != beat.state.action:
            beat = Beat(here.state, beat.sets | path.pop().sets, beat.said)
        path.append(beat)
    return path
