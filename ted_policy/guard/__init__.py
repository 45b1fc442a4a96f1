"""Decides a bot's next action from its stories. It needs neither Rasa nor TensorFlow.

`Guard` is the entry point. It reads a conversation into a `Situation`, lets a ranker that was
fitted on other bots weigh the story steps that resemble it, keeps the guarantees, and repairs
what no story covers. docs/how-it-decides.md explains all of these for builders.
"""

from ted_policy.guard.graph import Edge, StoryGraph
from ted_policy.guard.guard import Guard
from ted_policy.guard.settings import GuardSettings
from ted_policy.guard.situation import Position, Situation
from ted_policy.guard.verdict import Network, Reason, TurnContext, Verdict

__all__ = [
    "Edge",
    "Guard",
    "GuardSettings",
    "Network",
    "Position",
    "Reason",
    "Situation",
    "StoryGraph",
    "TurnContext",
    "Verdict",
]
