"""What in the training stories most likely made a step go wrong, and what to edit."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice, product
from typing import Sequence

from ted_policy.explanation.nearest import StoryIndex
from ted_policy.explanation.wording import describe_state
from ted_policy.stories.conflicts import StoryStep, history_to_tell_apart
from ted_policy.stories.states import LISTEN, State

PAIRS_COMPARED = 500  # checkpoints can repeat one step in thousands of stories


@dataclass(frozen=True)
class Cause:
    kind: str
    text: str
    fix: str


def find_clash(index: StoryIndex, here: StoryStep, chosen: str) -> Cause | None:
    """Stories that look like `here` to the policy, and disagree with each other or with it.

    `here.action` is the right action, or empty if that is not known.
    """
    same = index.same(here.story.states[: here.position + 1])
    wanted = here.action or chosen
    against = [step for step in same if step.action != wanted]
    against = [step for step in against if step.action == chosen] or against
    agreeing = [step for step in same if step.action == wanted]
    sides = agreeing or ([here] if here.action else [])
    pairs = list(islice(product(sides, against), PAIRS_COMPARED))
    if not pairs:
        return None
    needs = [history_to_tell_apart(*pair) for pair in pairs]
    if None in needs:
        one, other = (s if s is here else index.located(s) for s in pairs[needs.index(None)])
        return Cause(
            "conflict",
            f"Two stories conflict: after the same conversation, {one.describe()}, "
            f"but {other.describe()}.",
            f"Give both the same action after {describe_state(here.story.states[here.position])}. "
            "If both are right, set a slot earlier that tells them apart.",
        )
    needed = max(need or 0 for need in needs)
    one, other = (s if s is here else index.located(s) for s in pairs[needs.index(needed)])
    return Cause(
        "max_history",
        f"max_history: {index.history} is too short: {one.describe()}, but {other.describe()}, "
        f"and they differ only {needed} states back.",
        f"In config.yml, raise the policy's max_history to {needed} or remove it"
        + ("." if agreeing else ", and add a training story like this one."),
    )


def find_gap(index: StoryIndex, here: StoryStep, abstained: str | None) -> Cause:
    """Why a step without a clash went wrong: it was never taught, or never learned."""
    states = here.story.states[: here.position + 1]
    taught = [step for step in index.same(states) if step.action == here.action]
    if taught:
        story_step = index.located(taught[0]).describe()
        return Cause(
            "not_learned",
            f"The policy did not learn this step, though {story_step} here."
            + (f" It abstained: {abstained}." if abstained else ""),
            "In config.yml, remove the policy's max_epochs and set data_kind: stories.",
        )
    models = index.nearest(states, 1, here.action) if here.action else []
    # Quoting less than sets this step apart would ask for a story that is already there.
    depth = min(history_to_tell_apart(models[0].step, here) or 0, index.history) if models else 0
    recent = ", ".join(map(describe_state, _latest_turns(states, depth)))
    if depth:
        theirs, ours = (
            models[0].step.story.states[models[0].step.position + 1 - depth],
            states[-depth],
        )
        if theirs != ours == theirs.with_slots(ours.slots):
            recent += ", with the slots as they are here"
    fix = f"Add a story in which {here.action or 'the right action'} follows {recent}."
    if here.action == LISTEN:
        fix = f"Add a story in which the bot waits for the user after {recent}."
    elif models:
        story = index.located(models[0].step).story
        fix += f" '{story.name}' ({story.file}) is the nearest with that action."
    elif here.action:
        return Cause("uncovered", f"No story has the action {here.action}.", fix)
    intent = states[-1].intent
    if abstained and intent and index.has_intent(intent) and "slot" not in abstained:
        fix += f" If /{intent} is welcome at any time, list it under anywhere_intents instead."
    reason = f", so the policy abstained: {abstained}" if abstained else ""
    return Cause("uncovered", f"No story covers this{reason}.", fix)


def _latest_turns(states: Sequence[State], depth: int) -> Sequence[State]:
    """The latest turn with the action that it answers, or the whole turns that `depth` reaches."""
    messages = [position for position, state in enumerate(states) if state.follows_message]
    if not messages:
        return states
    start = max(0, messages[-1] - 1)
    if len(states) - depth < start:
        start = max(
            (position for position in messages if position <= len(states) - depth), default=0
        )
    return states[start:]
