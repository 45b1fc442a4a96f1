"""Steps that no written story binds: among recorded conversations, and after a text.

People choose differently in the same situation, and texts seldom recur, so there the network may
choose any response. A custom action must still have followed the same cue in the stories, and the
guarantees about fresh answers and looked-up slots hold in a form that suits a sample.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property, lru_cache
from typing import Collection

from ted_policy.guard.branches import Fork, find_forks, missed_fork
from ted_policy.guard.graph import StoryGraph
from ted_policy.guard.situation import Situation
from ted_policy.guard.verdict import Objection, Reason
from ted_policy.stories.recorded import is_text_only
from ted_policy.stories.states import LISTEN, Slots, State
from ted_policy.stories.text_evidence import sole_replies
from ted_policy.stories.turns import START, shown_turns, split_turns


class Recorded:
    """Says which actions the network may choose among."""

    def __init__(self, graph: StoryGraph) -> None:
        self._graph = graph
        # End to end, a cue can have tens of thousands of followers.
        self._anywhere = lru_cache(4096)(self._find_anywhere)
        self._forks = lru_cache(4096)(self._find_forks)

    def applies(self, here: Situation) -> bool:
        """Return whether the step is left to the network."""
        cues, cue = self._graph.recorded_cues, here.state.cue
        own = here.reply[0] if here.reply else here.question
        is_written = self._graph.edges_after(cue) and not cues.issuperset([cue, own])
        return bool(here.said.text or (cues and not is_written))

    def permitted(self, here: Situation) -> Collection[str] | None:
        """Return the actions that may run beside the responses, or None if nothing may."""
        graph, state = self._graph, here.state
        parts = set(state.intent.replace(",", "+").split("+"))  # as `affirm+inform` has two
        if state.cue not in graph.followers:
            return () if state.intent and parts <= self._intent_parts else None
        if not state.follows_message:
            return self._anywhere(state.cue, True)
        shown = [
            self._by_place.get((p, state.cue)) for p in (here.prompt, here.question or None, START)
        ]
        is_recorded = state.cue in graph.recorded_cues
        if self._is_answer(state) and not (here.question or shown[0]):
            return () if is_recorded else None  # people answer what no story shows being asked
        if state.intent and is_recorded:
            return self._anywhere(state.cue, False)
        return tuple(set().union(*filter(None, shown)))

    def objection(self, here: Situation, action: str) -> Objection | None:
        """Return what speaks against the network's choice, by the second or third guarantee."""
        is_custom = self._graph.kinds.is_custom
        if is_custom(action) and (unconfirmed := self._unconfirmed(here, action)):
            return unconfirmed
        names = here.task.looked_up if is_custom(action) else frozenset()
        if is_custom(here.state.action):
            names = names.union(here.state.detail.sets)
        forks = self._forks(here.state.cue, action, names) if names else ()
        fork = missed_fork(forks, dict(here.state.slots))
        return Objection(Reason.OTHER_VALUE, min(fork)) if fork else None

    def _unconfirmed(self, here: Situation, action: str) -> Objection | None:
        """Return an objection unless the message is the action's request, or answers its prompt."""
        said, shown = here.said, self._shown_before[action]
        is_strict = action in self._graph.settings.strict_actions
        prompts = {p for p, intents in shown.items() if said.text or said.intent in intents}
        if here.prompt in prompts or self._is_request(said, prompts, is_strict):
            return None
        if here.question == START or here.question not in prompts:
            return Objection(Reason.NO_QUESTION, action)
        asked_for = self._graph.roles.answers.get(here.question, {}).get(said.intent, set())
        if is_strict or asked_for.isdisjoint(said.entities):
            return Objection(Reason.STALE_ANSWER, action)
        return None

    def _is_request(self, message: State, prompts: set[str], is_strict: bool) -> bool:
        """Return whether the message needs none of the prompts after which it runs an action."""
        opens_a_story = START in prompts
        if message.text:
            return opens_a_story
        if self._is_answer(message):
            return opens_a_story and bool(message.entities)
        is_welcome = bool(prompts) and message.intent in self._graph.settings.anywhere_intents
        return not is_strict or opens_a_story or is_welcome

    def _is_answer(self, message: State) -> bool:
        return bool(message.intent) and message.intent in self._graph.roles.answer_intents

    def _find_forks(self, cue: str, action: str, names: frozenset[str]) -> list[Fork]:
        """Return where the named bool and categorical slots tell the action from its rivals."""
        names = names.intersection(self._graph.kinds.discrete)
        values = {
            label: {name: {dict(slots).get(name) for slots in seen} for name in names}
            for label, seen in self._slots_by_step[cue].items()
        }
        return find_forks(values.get(action, {}), values.values())

    @cached_property
    def _slots_by_step(self) -> dict[str, dict[str, set[Slots]]]:
        """The slots with which each action has followed each cue."""
        seen: dict[str, dict[str, set[Slots]]] = defaultdict(lambda: defaultdict(set))
        for story in self._graph.stories:
            for state, label in zip(story.states, story.labels):
                if label:
                    seen[state.cue][label].add(state.slots)
        return seen

    @cached_property
    def _shown_before(self) -> dict[str, dict[str, set[str]]]:
        """The intents of the turns in which each action runs, by their prompt."""
        intents: dict[str, dict[str, set[str]]] = defaultdict(dict)
        for prompt, intent, action in shown_turns(self._graph.stories):
            intents[action].setdefault(prompt or START, set()).add(intent)
        return intents

    @cached_property
    def after_any_answer(self) -> dict[str, str]:
        """The one response after each question, for a text such as a name, with no known word."""
        stories, kinds = self._graph.stories, self._graph.kinds
        return sole_replies(stories, kinds) if is_text_only(stories) else {}

    def _find_anywhere(self, cue: str, may_listen: bool) -> tuple[str, ...]:
        return tuple(self._graph.followers[cue].union([LISTEN] * may_listen))

    @cached_property
    def _intent_parts(self) -> set[str]:
        intents = self._graph.roles.entities
        return {part for intent in intents for part in intent.replace(",", "+").split("+")}

    @cached_property
    def _by_place(self) -> dict[tuple[str | None, str], set[str]]:
        """The first actions of the replies, by prompt and cue."""
        replies: dict[tuple[str | None, str], set[str]] = defaultdict(set)
        for story in self._graph.stories:
            for turn in split_turns(story.states):
                replies[turn.prompt or START, f"/{turn.intent}"].add(turn.first_action)
        return replies
