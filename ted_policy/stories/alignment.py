"""Lays a conversation against the story graph, and says which actions the stories support."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from typing import Collection, Iterator, NamedTuple, Sequence

from ted_policy.stories import moves, preconditions
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.costs import Costs, UnseenValue
from ted_policy.stories.graph import Edge, StoryGraph
from ted_policy.stories.requests import FOR_A_CUSTOM_ACTION, FOR_A_RESPONSE
from ted_policy.stories.situations import ACTIVE_FORM, ASK_AGAIN, RESUME, Situation
from ted_policy.stories.states import EXTERNAL, LISTEN, State
from ted_policy.stories.turns import START

MARGIN = 2  # nats; the network chooses among the actions that cost at most this more than the least
FORM_MAY_TAKE_IT = "the active form may take the message"
KEPT_STEPS = 8192
MANY_PLACES = 3  # past this, a corpus's places for an intent cannot be meant as a complete list


class Support(NamedTuple):
    """What the stories say about a step. Without actions, `reason` says why they cover none."""

    actions: tuple[str, ...]
    reason: str
    step: StoryStep | None = None  # the nearest story
    doubt: float = 0
    is_tie: bool = False  # the stories take each of the actions in just this situation
    is_open: bool = False  # they bind nothing here, so any response may be chosen as well
    is_mid_reply: bool = False  # the bot has asked nothing, and no story stops here
    is_sample: bool = False  # its one action is what some people did, and others might not

    def describe(self) -> str:
        return f"{self.reason}, as in '{self.step.story.name}'" if self.step else self.reason


@dataclass(eq=False)
class Walk:
    """Where some states lead."""

    situation: Situation
    prefix: int  # among the stories' beginnings; -1 once no story begins so


class Aligner:
    """A move offers edges, their costs say which fit, and their doubt says which may run."""

    def __init__(self, graph: StoryGraph, strict: Collection[str] = ()) -> None:
        self.graph, self._strict, self._costs = graph, strict, Costs(graph)
        self._reader, self._requests, self._kinds = graph.reader, graph.requests, graph.kinds
        self._slots = {name for name, _ in graph.slots}
        # A session is read again at each of its steps, and many sessions begin alike.
        self._start, self._step = Walk(Situation(), 0), lru_cache(KEPT_STEPS)(self._walk_on)
        self._after_message = lru_cache(4096)(partial(moves.after_message, graph))
        self._after_action = lru_cache(4096)(partial(moves.after_action, graph))
        # End to end, a message can have tens of thousands of replies.
        self._sightings = lru_cache(4096)(self._find_sightings)
        self._free_actions = lru_cache(4096)(self._find_free_actions)

    def supports(self, states: Sequence[State], positions: Sequence[int]) -> Iterator[Support]:
        """For each of `positions`, which ascend. `states` are a whole session."""
        walk, read = self._start, 0
        for position in positions:
            walk, read = reduce(self._step, states[read : position + 1], walk), position + 1
            written = self.graph.written[walk.prefix] if walk.prefix >= 0 else {}
            binds = bool(written) and self._binds(walk.situation)
            if binds or len(written) == 1:
                step = next(iter(written.values())).step
                yield Support(
                    tuple(written), "word for word", step, is_tie=True, is_sample=not binds
                )
            else:
                yield self._by_whole_reply(walk.situation)

    def _walk_on(self, walk: Walk, state: State) -> Walk:
        prefix = walk.prefix
        if prefix >= 0:
            slots = tuple(slot for slot in state.slots if slot[0] in self._slots)
            prefix = self.graph.prefixes.get((prefix, state._replace(slots=slots, marks=0)), -1)
        return Walk(self._reader.advance(walk.situation, state), prefix)

    def support(self, here: Situation) -> Support:
        state, message = here.state, here.message
        if message.text or not self._binds(here):
            return self._loosely(here)
        if state.follows_message:
            task = self._reader.owner(here)
            is_settled = task.answers and not here.task.question  # too late for a correction
            place = here.question, here.prompt, "" if is_settled else task.intent
            move = self._after_message(message, *place, here.corrects, bool(state.marks & EXTERNAL))
            return self._take(here, move) if move.offers else Support((), move.words)
        if not state.action or state.action == state.loop:
            return Support((LISTEN,), "it is the user's turn")
        question = None if here.is_request else here.question
        move = self._after_action(state.action, message.intent, here.reply, question)
        if not move.offers:
            return Support((self._end_of_turn(here, False, ()),), move.words)
        return self._take(here, move)

    def _binds(self, here: Situation) -> bool:
        """Written stories do, wherever a conversation is not among the recorded ones' steps."""
        recorded, cue = self.graph.recorded_cues, here.state.cue
        if not recorded:
            return True
        own = here.reply[0] if here.reply else here.question
        return cue in self.graph.nodes and not recorded.issuperset([cue, own])

    def _by_whole_reply(self, here: Situation) -> Support:
        """A message is judged by as much of its reply as can be foreseen, so none is cut short."""
        ahead = support = self.support(here)
        is_message = here.state.follows_message and not support.is_open
        while is_message and len(ahead.actions) == 1:
            (action,) = ahead.actions
            if not action.startswith("utter_") or action in here.reply:
                break  # what another action will set is not known yet
            state = State(action, slots=here.state.slots, loop=here.state.loop)
            here = self._reader.advance(here, state)
            ahead = self.support(here)
        if not support.actions and here.state.loop and is_message:
            # A form that has once refused a message is not offered the next by Rasa.
            return Support((here.state.loop,), FORM_MAY_TAKE_IT)
        if not support.actions and here.reply:
            stops = LISTEN in self.graph.followers.get(here.state.cue, ())
            return support._replace(is_mid_reply=not (stops or self._reader.ends_in_question(here)))
        return support if ahead.actions or ahead.is_open else ahead

    def _take(self, here: Situation, move: moves.Move) -> Support:
        on_path: Sequence[Edge] = ()
        costs = dict.fromkeys(move.offers, 0.0)
        if len(move.offers) > 1:
            node = self.graph.nodes[here.state.cue]
            facts = node.facts(here)
            on_path = [edge for edge in node.on_path(here, facts) if edge.label in move.offers]
            try:
                costs = self._costs(here, facts, move.offers, on_path)
            except UnseenValue as slot:
                branch = f"stories branch on the slot '{slot}' here"
                return Support((), f"{branch}, and none shows its present value")
        least, walked = min(costs.values()), {edge.label: edge for edge in on_path}
        labels = sorted((cost, label) for label, cost in costs.items() if cost <= least + MARGIN)
        best = labels[0][1]
        step = walked.get(best, move.offers[best].edges[0]).step
        ties = [walked.get(label) for _, label in labels]
        is_tie = all(ties) and len({edge.situation.prompt for edge in ties if edge}) == 1
        actions: dict[str, float] = {}
        for cost, label in labels:
            offer = move.offers[label]
            action = self._action(here, label, offer.edges)
            is_clear = len(labels) == 1 or cost < labels[1][0] or is_tie
            objection = self._objection(here, action, label, offer, is_clear)
            if objection and label == best:
                return Support((), objection, step)
            actions.update({} if objection else {action: offer.doubt})
        return Support(tuple(actions), move.words, step, max(actions.values()), is_tie)

    def _action(self, here: Situation, label: str, edges: Sequence[Edge]) -> str:
        """The action that a label stands for here."""
        if label == ACTIVE_FORM:
            return here.state.loop or (LISTEN if here.reply else "")
        if label == RESUME and self._is_part_of_reply(here, edges):
            return edges[0].step.action
        if label == ASK_AGAIN and (here.question or not here.reply):
            return here.question
        if here.reply and label in (LISTEN, RESUME, ASK_AGAIN):
            return self._end_of_turn(here, label == RESUME, edges)
        return label

    def _is_part_of_reply(self, here: Situation, edges: Sequence[Edge]) -> bool:
        """A closing "anything else?" is, unless a form or a real question waits."""
        requests, action, awaited = self._requests, edges[0].step.action, self._reader.awaited(here)
        if any(edge.step.action != action for edge in edges) or edges[0].situation.state.loop:
            return False
        is_closing = action in requests.endings and not requests.supplies.get(action)
        is_waiting = here.state.loop or (awaited and awaited.question in requests.answers)
        return (is_closing or action not in requests.answers) and not is_waiting

    def _end_of_turn(self, here: Situation, resumes: bool, edges: Sequence[Edge]) -> str:
        """The bot listens, unless it has a form or a question to come back to."""
        awaited, loop = self._reader.awaited(here), here.state.loop
        if self._reader.ends_in_question(here) and not (resumes and (awaited or loop)):
            return LISTEN
        if loop and (resumes or not any(edge.situation.state.loop for edge in edges)):
            return awaited.question if awaited and resumes else loop
        if not awaited or awaited.question in self._kinds.forms:
            return LISTEN
        question = awaited.question
        is_safe = question in self._requests.asked_again or self._kinds.asks.get(question)
        return question if is_safe and self.graph.resumes(question, here.task.intent) else LISTEN

    def _objection(
        self, here: Situation, action: str, label: str, offer: moves.Offer, is_clear: bool
    ) -> str | None:
        """Why an action may not run here, though a move leads to it."""
        if not action:
            return "the stories only ask their question again, and none is open"
        is_strict = action in self._strict
        if is_strict and not any(preconditions.is_just_so(edge, here) for edge in offer.edges):
            return f"'{action}' is a strict action, and no story has it just here"
        if action == LISTEN or not self._kinds.is_custom(action):
            return None
        if action != label:
            shown = {edge.step.action for edge in offer.edges} | self._requests.asked_again
            return None if action in shown else f"no story runs '{action}' again"
        if not is_clear or max(offer.doubt, self._doubt_of_turn(here)) > FOR_A_CUSTOM_ACTION:
            return f"the custom action '{action}' would be a guess here"
        unmet = preconditions.unmet(self.graph, here, action)
        return unmet and f"no story runs '{action}' {unmet}"

    def _doubt_of_turn(self, here: Situation) -> float:
        """A rule or a form may have taken the message on. Otherwise the stories must have."""
        is_ruled = here.message.intent in self._requests.rule_intents
        if not here.at_message or is_ruled or here.reply[0] in self._kinds.forms:
            return 0
        support = self.support(here.at_message)
        return support.doubt if here.reply[0] in support.actions else 1

    def _loosely(self, here: Situation) -> Support:
        """For a corpus and for texts: the network chooses, once the message has a place."""
        intent, requests, recorded = here.message.intent, self._requests, self.graph.recorded_cues
        actions = self.graph.followers.get(here.state.cue, set())
        if not here.state.follows_message:
            reason = "no story goes on from here"
            return Support(tuple({LISTEN, *actions}), reason, is_open=bool(actions))
        if intent and not actions and recorded and requests.has_words_of(intent):
            return Support((), "", is_open=True)  # as `affirm+inform` is made of two known ones
        if not actions or not (intent or here.message.text):
            return Support((), moves.unknown(intent))
        by_place, is_anywhere = self._sightings(intent)
        is_free = is_anywhere or bool(here.state.marks & EXTERNAL)
        free, listed = self._free_actions(here.state.cue, is_free)
        places = {here.prompt, here.question or None, START}
        shown_here = set().union(*(by_place.get(place, ()) for place in places))
        return Support(listed + tuple(shown_here - free), "", is_open=True)

    def _find_sightings(self, intent: str) -> tuple[dict[str | None, set[str]], bool]:
        """The intent's replies by place, and whether it may come in other places too."""
        by_place: dict[str | None, set[str]] = {}
        sightings, doubts = self._requests.by_intent[intent], self._requests.doubts
        for sighting in sightings:
            by_place.setdefault(sighting.place, set()).add(sighting.action)
        is_request = any(doubts[intent, s.action] <= FOR_A_RESPONSE for s in sightings)
        return by_place, is_request or len(by_place) >= MANY_PLACES

    def _find_free_actions(self, cue: str, is_free: bool) -> tuple[set[str], tuple[str, ...]]:
        """What may follow the message in any place, as a set and in a fixed order."""
        actions, recorded = self.graph.followers[cue], self.graph.recorded_cues
        free = actions & {LISTEN}
        if is_free and cue in recorded:
            free |= recorded.intersection(actions).difference(self._strict)
        return free, tuple(free)
