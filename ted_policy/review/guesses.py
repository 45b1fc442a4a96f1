"""Steps at which the bot goes on, and may be sure, though no story shows what decides there."""

from __future__ import annotations

from ted_policy.review.replaying import Beat
from ted_policy.stories.costs import is_flag
from ted_policy.stories.graph import StoryGraph
from ted_policy.stories.situations import ASK_AGAIN, RESUME, Situation
from ted_policy.stories.states import LISTEN, SlotValue


class Guesses:
    """A wrong reply leaves no trace in a log. These are the places where one is likely."""

    def __init__(self, graph: StoryGraph) -> None:
        self._values: dict[tuple[str, str], set[SlotValue | None]] = {}  # by action and slot
        self._tasks: dict[str, set[str]] = {}  # by action, where stories part after it
        for cue, node in graph.nodes.items():
            for name in node.new_slots:
                self._values[cue, name] = {edge.slots.get(name) for edge in node.edges}
            if len(node.sizes.keys() - {LISTEN, ASK_AGAIN, RESUME}) > 1:
                self._tasks[cue] = {edge.task for edge in node.edges}

    def why(self, beat: Beat, here: Situation) -> str:
        """Empty if the step is no guess."""
        action, task = here.state.action, here.task.intent
        if not here.reply or here.state.loop == action:
            return ""
        for name, value in here.state.slots if beat.sets else ():
            shown = self._values.get((action, name))
            if shown and name in beat.sets and value not in shown and is_flag(value):
                return f"no story shows this value of the slot '{name}' after '{action}'"
        if task not in self._tasks.get(action, (task,)):
            return f"stories part after '{action}', and none of them is about '{task}'"
        return ""
