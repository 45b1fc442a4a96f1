"""What a repair is given."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Sequence

from ted_policy.guard.situation import Situation
from ted_policy.guard.verdict import Network, Reason, TurnContext, Verdict
from ted_policy.stories.states import LISTEN

if TYPE_CHECKING:
    from ted_policy.guard.guard import Guard


class Turn(NamedTuple):
    guard: Guard
    here: Situation
    now: TurnContext
    verdict: Verdict  # so far
    network: Network | None

    def is_shown(self) -> bool:
        """Return whether a story has this very step: the same message, reply and questions."""
        graph = self.guard.graph
        own = _place(self.here._replace(said=graph.without_stray_entities(self.here.said)))
        return any(_place(edge.situation) == own for edge in graph.edges_after(self.here.state.cue))

    def is_learned(self) -> bool:
        """Return whether the network has chosen a response here, as people in recordings did."""
        guard, verdict = self.guard, self.verdict
        is_harmless = not (verdict.is_lost or guard.graph.kinds.is_custom(verdict.action))
        return is_harmless and guard.recorded.applies(self.here)

    def is_ending(self) -> bool:
        """Return whether the bot is about to listen, with no question of its own to wait on."""
        is_over = self.verdict.action == LISTEN and bool(self.here.reply)
        is_waiting = self.guard.graph.reader.awaits_answer(self.here)
        return is_over and not (
            is_waiting and self.guard.guarantees.is_question(self.here.state.action)
        )

    def may_ask(self, question: str) -> bool:
        """Return whether the action is worded as a question, and may be run once more."""
        guarantees = self.guard.guarantees
        return guarantees.is_question(question) and guarantees.may_ask_again(self.here, question)

    def repaired(self, action: str, reason: Reason) -> Verdict:
        return Verdict(action, reason, is_binding=True, repair=reason)

    def next_of(self, plan: Sequence[str], reason: Reason) -> Verdict:
        """Return the first of the actions that this turn has not run yet, or else listening."""
        return self.repaired(next((a for a in plan if a not in self.here.reply), LISTEN), reason)


def _place(here: Situation) -> tuple:
    return here.message, here.question, here.reply, here.reply and here.waiting
