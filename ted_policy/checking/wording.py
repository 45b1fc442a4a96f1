"""The phrases in which findings speak of a step."""

from __future__ import annotations

from ted_policy.checking.bot import WrittenBot
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN


def situation(step: StoryStep) -> str:
    state = step.story.states[step.position]
    if state.follows_message:
        return f"After /{state.intent}" if state.intent else f'After "{state.text}"'
    return f"After {state.action}" if state.action else "At the start"


def title(bot: WrittenBot, step: StoryStep) -> str:
    """Of the story that has the step's line. A path through checkpoints has several names."""
    written = bot.written_at(bot.line_before(step, True))
    return written.title if written else f"story '{step.story.name}'"


def doing(bot: WrittenBot, step: StoryStep, with_place: bool = False) -> str:
    place = f" ({bot.line_before(step, True)})" if with_place else ""
    verb = "waits for the user" if step.action == LISTEN else f"runs {step.action}"
    return f"{title(bot, step)}{place} {verb}"
