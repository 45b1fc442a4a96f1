"""The digressions that stories show, and where else each can safely be put."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterator, Optional, Sequence, Tuple

from ted_policy.stories.robustness.branches import Branches
from ted_policy.stories.robustness.roles import Roles
from ted_policy.stories.states import LISTEN, State, Story
from ted_policy.stories.turns import START, StoryTurn, returns_to_prompt

Step = Tuple[State, Optional[str]]
Segment = Tuple[Step, ...]  # whole turns, without slots

MAX_TURNS = 3
ANY_TOPIC = "*"


class Digressions:
    def __init__(self, roles: Roles, branches: Branches) -> None:
        self._roles = roles
        shown: dict[tuple[str, str, str], set[Segment]] = defaultdict(set)
        asides: dict[str, Segment] = {}
        for story, turns in zip(roles.stories, roles.turns):
            situations = list(branches.situations(story.states))
            topics = roles.topics_before(story.states)
            for first, last in self._returning(story, turns):
                # At a fork, something other than the message chose the reply.
                if not any(map(branches.is_fork, situations[first.start : last.end])):
                    before = story.states[first.start - 1]
                    place = (topics[first.start], before.action, before.loop)
                    shown[place].add(_segment(story, first, last))
            if turns and self._is_aside(story, turns[-1]):
                asides[turns[-1].intent] = _segment(story, turns[-1], turns[-1])
        self._shown = {place: sorted(s for s in shown[place] if _is_whole(s)) for place in shown}
        self._travelling = self._find_travelling()
        self._asides = [asides[intent] for intent in sorted(asides) if _is_whole(asides[intent])]

    def at(self, topic: str, before: State) -> list[Segment]:
        """Those shown at this prompt, and those that get one reply at every prompt shown."""
        prompt, roles = before.action, self._roles
        choices = list(self._shown.get((topic, prompt, before.loop), ()))
        if prompt in roles.closings or prompt in roles.preambles:
            return choices
        taken = {segment[0][0].intent for segment in choices}
        for segment in (*self._travelling[topic], *self._travelling[ANY_TOPIC]):
            message = segment[0][0]
            is_free = message.intent not in taken and (prompt, message.intent) not in roles.answers
            if is_free and bool(before.loop) == bool(message.loop):
                taken.add(message.intent)
                reply = [(state._replace(loop=before.loop), label) for state, label in segment[:-1]]
                choices.append((*reply[:-1], (reply[-1][0], prompt), (before, LISTEN)))
        return choices

    def asides_at(self, before: State) -> list[Segment]:
        """One-turn stories that a user may also bring up here, and then answer the prompt."""
        if before.loop or before.action in self._roles.closings:
            return []
        replies = self._roles.replies
        return [s for s in self._asides if before.action not in replies[s[0][0].intent]]

    def _returning(
        self, story: Story, turns: Sequence[StoryTurn]
    ) -> Iterator[tuple[StoryTurn, StoryTurn]]:
        """Runs of turns that come back to their prompt, at once or after "go on?" - "yes"."""
        roles = self._roles
        for index, first in enumerate(turns):
            if returns_to_prompt(story.states, first, first):
                # If the message can also move the story on, the stories may be counting it.
                if (first.prompt, first.intent, first.entities) not in roles.moving_on:
                    yield first, first
            elif first.intent and roles.agreement(first.intent) == 1:
                for last in turns[index + 1 : index + MAX_TURNS]:
                    if returns_to_prompt(story.states, first, last):
                        yield first, last
                        break

    def _find_travelling(self) -> dict[str, list[Segment]]:
        roles = self._roles
        counted = {intent for _, intent in roles.digressions & roles.answers}
        found: dict[tuple[str, str], list[Segment]] = defaultdict(list)
        for (topic, _, _), segments in sorted(self._shown.items()):
            for segment in segments:
                message = segment[0][0]
                is_one_turn = sum(state.follows_message for state, _ in segment) == 1
                if is_one_turn and message.intent and not message.entities:
                    found[topic, message.intent].append(segment)
                    found[ANY_TOPIC, message.intent].append(segment)
        travelling: dict[str, list[Segment]] = defaultdict(list)
        for (topic, intent), segments in found.items():
            replies = {tuple(label for _, label in segment[:-2]) for segment in segments}
            is_unanimous = roles.agreement(intent) == 1
            has_evidence = is_unanimous or (topic != ANY_TOPIC and len(segments) > 1)
            if len(replies) == 1 and has_evidence and intent not in counted:
                travelling[topic].append(segments[0])
        return travelling

    def _is_aside(self, story: Story, turn: StoryTurn) -> bool:
        roles = self._roles
        if turn.intent not in roles.asides or turn.intent in roles.digressing or turn.entities:
            return False
        contexts = {(state.slots, state.loop) for state in story.states[turn.start - 1 :]}
        replies = set().union(*roles.replies[turn.intent].values())
        is_alone = turn.prompt == START or turn.prompt in roles.preambles
        return is_alone and len(contexts) == len(replies) == 1 and not story.states[-1].loop


def _segment(story: Story, first: StoryTurn, last: StoryTurn) -> Segment:
    steps = zip(story.states[first.start : last.end], story.labels[first.start : last.end])
    return tuple((state.with_slots(()), label) for state, label in steps)


def _is_whole(segment: Segment) -> bool:
    return all(label for _, label in segment)
