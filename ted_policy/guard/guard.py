"""The guard's entry point: a conversation goes in, and the next action comes out with a reason."""

from __future__ import annotations

from functools import lru_cache, reduce
from typing import Iterator, Sequence

from ted_policy.guard.graph import Edge, StoryGraph
from ted_policy.guard.guarantees import Guarantees
from ted_policy.guard.ranker import Candidate, Ranker
from ted_policy.guard.recorded import Recorded
from ted_policy.guard.repair import REPAIRS, Turn
from ted_policy.guard.situation import OFF_THE_STORIES, Position, Situation
from ted_policy.guard.verdict import Network, Objection, Reason, TurnContext, Verdict
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import APOLOGY, LISTEN, SPOKE, State

# Below these probabilities the bot falls back.
FOR_A_RESPONSE, FOR_A_CUSTOM_ACTION = 0.3, 0.5


class Guard:
    """Follows a story word for word if it can, and else asks the ranker, within the guarantees."""

    def __init__(self, graph: StoryGraph) -> None:
        self.graph, self.guarantees = graph, Guarantees(graph)
        self.ranker, self.recorded = Ranker(graph, self.guarantees), Recorded(graph)
        # A session is read again at each of its steps, and many sessions begin alike.
        self.start, self.advance = Position(Situation()), lru_cache(8192)(self._advance)

    def read(self, states: Sequence[State]) -> Position:
        return reduce(self.advance, states, self.start)

    def follow(self, states: Sequence[State]) -> Iterator[Position]:
        position = self.start
        for state in states:
            position = self.advance(position, state)
            yield position

    def decide(
        self, at: Position, now: TurnContext = TurnContext(), network: Network | None = None
    ) -> Verdict:
        """Return the next action. Without a network, the ranker goes by the stories alone."""
        verdict = self.by_stories(at, now, network)
        turn = Turn(self, at.situation, now, verdict, network)
        for repair in REPAIRS:
            turn = turn._replace(verdict=repair(turn) or turn.verdict)
        return self._runnable(turn.verdict, now)

    def needs_network(self, at: Position) -> bool:
        """Return False where the stories give the next action word for word."""
        return len(self.written(at)) != 1 or self.recorded.applies(at.situation)

    def is_settled_by_values(self, steps: Sequence[StoryStep]) -> bool:
        """Return whether entities' values tell apart steps that follow the same conversation."""
        sessions = [step.story.detailed_states()[: step.position + 1] for step in steps]
        verdicts = [self.decide(self.read(session)) for session in sessions]
        return all(verdict.reason is Reason.WORD_FOR_WORD for verdict in verdicts)

    def written(self, at: Position) -> dict[str, Edge]:
        """Return the stories' next steps, by action, if the conversation is one word for word."""
        return self.graph.written.get(at.prefix, {})

    def _advance(self, before: Position, state: State) -> Position:
        if state.detail.undone:
            own = state._replace(detail=state.detail._replace(undone=()))
            return reduce(self._advance, state.detail.undone, self.advance(before, own))
        earlier = before.situation
        here = self.graph.reader.advance(earlier, state)
        if here.cues is earlier.cues and here.reply:  # a follow-up action counts for nothing
            prefix = before.prefix if here.state.slots == earlier.state.slots else OFF_THE_STORIES
            return Position(here, prefix, before.last_prefix)
        prefix, last = before.prefix, before.last_prefix
        if state.follows_message:  # a miss that no story has does not take a conversation off it
            prefix = last = last if earlier.is_miss and prefix == OFF_THE_STORIES else prefix
        return Position(here, self.graph.prefix_after(prefix, here), last)

    def by_stories(self, at: Position, now: TurnContext, network: Network | None = None) -> Verdict:
        """Return the next action as it is before any repair."""
        here = at.situation
        written = {a: e for a, e in self.written(at).items() if a != now.rejected}
        is_recorded = self.recorded.applies(here)
        if written and (len(written) == 1 or not is_recorded):
            verdict = self._word_for_word(here, written, network)
            if is_recorded and network and not here.said.text:
                # It is what some people did, and others might not, so it has the learned odds.
                return verdict._replace(probability=network.probability(verdict.action))
            if network and network.trust and verdict.reason is Reason.WORD_FOR_WORD:
                doubt = network.trust * (1 - network.probability(verdict.action))
                return verdict._replace(probability=1 - doubt)
            return verdict
        if not here.state.action or here.state.action == here.state.loop:
            return Verdict(LISTEN, Reason.USERS_TURN)
        if is_recorded:
            return self._by_network(here, now, network)
        return self._by_ranker(here, network)

    def _word_for_word(
        self, here: Situation, written: dict[str, Edge], network: Network | None
    ) -> Verdict:
        guarantees = self.guarantees
        candidates = [
            Candidate(
                action,
                edge,
                (len(written) > 1 and guarantees.other_value(here, edge))
                or guarantees.hole(here, action)
                or guarantees.unconfirmed(here, edge),
            )
            for action, edge in written.items()
        ]
        allowed = [candidate.action for candidate in candidates if not candidate.objection]
        if not allowed:
            return self._refuse(here, candidates[0])
        choice = network.choose(allowed) if network and len(allowed) > 1 else None
        action, probability = choice or (allowed[0], 1 / len(allowed))
        reason = Reason.CONFLICT if len(allowed) > 1 else Reason.WORD_FOR_WORD
        is_binding = len(allowed) < len(written)
        return Verdict(action, reason, "", written[action], probability, is_binding=is_binding)

    def _by_network(self, here: Situation, now: TurnContext, network: Network | None) -> Verdict:
        if not now.is_readable:
            action = self.recorded.after_any_answer.get(here.prompt)
            if action and action not in self.graph.settings.strict_actions:
                return Verdict(action, Reason.RANKED)
            return self.lost(here, Objection(Reason.UNREADABLE))
        permitted = self.recorded.permitted(here)
        if permitted is None or network is None:
            return self.lost(here, _unknown(here))
        barred, first = self.guarantees.with_holes(here), None
        while choice := network.choose(permitted, True, barred):
            action, probability = choice
            if self.guarantees.loops(here, action):
                return self.lost(here, Objection(Reason.LOOP, action))
            objection = self.recorded.objection(here, action)
            if not objection:
                return Verdict(
                    action, Reason.NETWORK, "", None, probability, is_binding=bool(first)
                )
            is_stale = objection.reason is Reason.STALE_ANSWER
            if is_stale and self.guarantees.may_ask_again(here, here.question):
                return Verdict(here.question, *objection, is_binding=True)
            barred, first = [*barred, action], first or objection
        verdict = self.lost(here, first or _unknown(here))
        return verdict._replace(barred=barred, is_binding=bool(first))

    def _by_ranker(self, here: Situation, network: Network | None) -> Verdict:
        shortlist = self.ranker.shortlist(here)
        candidates, _, vetoed = shortlist
        # Memoization could choose a vetoed action where the conversation has had its prompt.
        prompted = [c for c in vetoed if c.edge and c.edge.situation.prompt in here.prompts]
        has_choice = any(c.edge or c.action != LISTEN for c in candidates)  # silence alone is none
        near = prompted if has_choice else vetoed
        verdict = self._refuse(here, near[0]) if near else self.lost(here, _unknown(here))
        barred = [candidate.action for candidate in vetoed]
        if not has_choice:
            return verdict._replace(barred=barred)
        odds = self.ranker.probabilities(
            shortlist, network.probability if network else None
        ).tolist()
        if network and network.trust:
            learned = [network.probability(candidate.action) for candidate in candidates]
            odds = [own + network.trust * (other - own) for own, other in zip(odds, learned)]
        ranked = sorted(zip(odds, candidates), key=lambda pair: pair[0])
        probability, best = ranked[-1]
        by_action = {c.action: p for p, c in ranked}
        if probability >= _threshold(best, sum(by_action.values())):
            verdict = Verdict(best.action, Reason.RANKED, "", best.edge, probability)
            verdict = self._refuse(here, best) if best.objection else verdict
        elif not near and best.edge:
            subject = f"'{best.action}', at {probability:.2f}"
            verdict = self.lost(here, Objection(Reason.UNSURE, subject))._replace(edge=best.edge)
        is_binding = bool(vetoed) if verdict.is_lost else bool(near)
        is_binding = is_binding or any(candidate.objection for candidate in candidates)
        allowed = {c.action: p for p, c in ranked if not c.objection}
        return verdict._replace(odds=allowed, barred=barred, is_binding=is_binding)

    def _refuse(self, here: Situation, candidate: Candidate) -> Verdict:
        """Ask again where an answer is only stale, and otherwise fall back."""
        objection, question = candidate.objection or _unknown(here), here.task.question
        verdict = self.lost(here, objection)
        if candidate.is_stale and self.guarantees.may_ask_again(here, question):
            verdict = Verdict(question, *objection)
        return verdict._replace(edge=candidate.edge, is_binding=True)

    def lost(self, here: Situation, why: Objection) -> Verdict:
        """Return what the bot does where no story applies.

        Rasa's fallback undoes the turn, so it comes only before any action has run. Later the
        bot sends the fallback's words, unless it has said enough or stories stop there too.
        """
        kinds, state, fallback = self.graph.kinds, here.state, self.graph.settings.fallback
        has_own_words = state.marks & SPOKE and kinds.is_custom(state.action)
        may_stop = (
            LISTEN in self.graph.followers.get(state.cue, [LISTEN])
            and state.action not in kinds.forms
        )
        is_said = here.is_miss or has_own_words or may_stop or here.has_asked
        action = APOLOGY if APOLOGY in kinds.asks and not is_said else LISTEN
        action = LISTEN if APOLOGY in here.reply else action
        return Verdict(fallback if state.follows_message else action, *why, is_lost=True)

    def _runnable(self, verdict: Verdict, now: TurnContext) -> Verdict:
        """Return the verdict, with a question or the fallback in place of a form that cannot run.

        Rasa will not run a form that has just refused the message.
        """
        if verdict.action != now.rejected:
            return verdict
        if now.form_question:
            return verdict._replace(action=now.form_question)
        return Verdict(self.graph.settings.fallback, Reason.REFUSED, verdict.action, is_lost=True)


def _threshold(candidate: Candidate, total: float) -> float:
    """Return the probability that a candidate needs. `total` is the sum over all candidates."""
    action, edge, objection = candidate
    if edge and action == LISTEN:
        return 0  # to end a turn as some story does is never worse than to apologise
    if edge and edge.custom and edge.step.action == action and not objection:
        return FOR_A_CUSTOM_ACTION * max(1, total)  # it must also stand out from its rivals
    return FOR_A_RESPONSE


def _unknown(here: Situation) -> Objection:
    if here.reply:
        return Objection(Reason.UNKNOWN, f"a way on from '{here.state.action}'")
    what = f"the intent '{here.said.intent}'" if here.said.intent else "such a message"
    place = here.question or here.prompt
    return Objection(Reason.UNKNOWN, f"{what} after '{place}'" if place else f"{what} at the start")
