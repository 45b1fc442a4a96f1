"""Finds what most likely made a step go wrong, and what to edit."""

from __future__ import annotations

from itertools import islice, product
from typing import Sequence

from ted_policy.errors import nearest
from ted_policy.guard.verdict import Reason, Verdict
from ted_policy.next_action.decision import Decision
from ted_policy.rasa_io.archives import TrainedModel, is_memoization, is_rules
from ted_policy.stories.conflicts import StoryStep, history_to_tell_apart
from ted_policy.stories.nearest import StoryIndex
from ted_policy.stories.states import LISTEN, State
from ted_policy.stories.wording import describe_state
from ted_policy.tools.explain.report import Cause
from ted_policy.tools.stepping import CIRCUIT_BREAKER, Moment

PAIRS_COMPARED = 500  # checkpoints can repeat one step in thousands of stories


def likely_cause(
    model: TrainedModel, index: StoryIndex, moment: Moment, here: StoryStep, ours: Decision
) -> Cause | None:
    """Return the likeliest cause of a wrong step, or None if the step is right.

    Where the right action is unknown, only a fallback, a conflict or the like has a cause.
    """
    step = moment.step
    if here.action and step.is_right:
        return None
    certain = _unknown_name(model, moment, here.action) or _forced(moment, here.action)
    if certain:
        return certain
    winner = next((type(p.policy) for p in model.policies if p.name == step.policy), None)
    # Where nothing else offers more, the rule policy wins with its fallback.
    gave_up = step.fell_back and step.learned is not None
    if winner and is_rules(winner) and not gave_up:
        return _rule_cause(moment, here.action) if here.action else None
    clash = find_clash(index, here, ours.action if gave_up else step.predicted)
    if clash:
        return clash
    if gave_up and not ours.abstained and here.action in (ours.action, ""):
        return Cause(
            "threshold",
            f"{ours.action} had only {ours.confidence:.2f}, under the fallback threshold.",
            "Add a story like this one, or lower core_fallback_threshold in config.yml.",
        )
    if here.action and winner and is_memoization(winner):
        found = index.nearest(here.story.states, 1, step.predicted)
        source = "".join(
            f" Most likely that is this one: {index.located(near).describe()}." for near, _ in found
        )
        return Cause(
            "memoized",
            f"{step.policy} recalled a story that ends in the same way.{source}",
            f"Add a training story like this one, and raise the max_history of {step.policy} in "
            "config.yml if the two differ only further back.",
        )
    if here.action == ours.action and not ours.abstained:
        return Cause(
            "outvoted",
            f"{step.policy} outvoted the right action, which had {ours.confidence:.2f}.",
            f"Add a training story like this one, or remove {step.policy} from config.yml.",
        )
    is_lost = ours.abstained and (gave_up or step.abstained) and ours.action != LISTEN
    return (
        find_gap(index, here, ours.verdict if ours.abstained else None)
        if here.action or is_lost
        else None
    )


def _unknown_name(model: TrainedModel, moment: Moment, expected: str) -> Cause | None:
    message = moment.tracker.latest_message
    for kind, name, known in (
        ("action", expected, model.domain.action_names_or_texts),
        ("intent", message.intent_name if message else None, model.domain.intents),
    ):
        if name and name not in known:
            return Cause(
                "unknown_name",
                f"The {kind} '{name}' is not in the model's domain.",
                f"Correct it (the nearest is '{nearest(name, known)}'), "
                "or add it to the domain and to a story, and train again.",
            )
    return None


def _forced(moment: Moment, expected: str) -> Cause | None:
    """Return the cause of a step at which Rasa asks no policy, or None for any other step."""
    if moment.step.predicted == CIRCUIT_BREAKER:
        return Cause(
            "action_limit",
            "Rasa ends a turn that has too many actions.",
            "Shorten the turn, or raise the environment variable MAX_NUMBER_OF_PREDICTIONS.",
        )
    if expected and not moment.predictions:
        return Cause(
            "followup",
            f"An earlier event forces {moment.step.predicted} as the next action.",
            f"Put {moment.step.predicted} into the story here, or remove that event.",
        )
    return None


def _rule_cause(moment: Moment, expected: str) -> Cause:
    predicted, form = moment.step.predicted, moment.tracker.active_loop_name
    if form and moment.tracker.latest_action_name == form and predicted == LISTEN:
        return Cause(
            "rule",
            f"The form {form} is still active, so the bot waits for the user.",
            f"If the form is complete here, put 'active_loop: null' before {expected}.",
        )
    return Cause(
        "rule",
        f"A rule chose {predicted}, and rules beat stories.",
        f"If {expected} is right, give the rule that has {predicted} a condition, or turn it into "
        "stories. If not, correct this story.",
    )


def find_clash(index: StoryIndex, here: StoryStep, chosen: str) -> Cause | None:
    """Return a cause if stories that look like `here` disagree with each other or with it.

    They need look alike only to the policy. `here.action` is the right action, or empty if that is
    not known.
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


def find_gap(index: StoryIndex, here: StoryStep, lost: Verdict | None) -> Cause:
    """Return why a step without a clash went wrong: it was never taught, or never learned."""
    abstained = lost and lost.describe()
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
    is_about_slots = lost and lost.reason in (Reason.OTHER_VALUE, Reason.EMPTY_SLOT)
    if lost and intent and index.has_intent(intent) and not is_about_slots:
        fix += f" If /{intent} is welcome at any time, list it under anywhere_intents instead."
    reason = f", so the policy abstained: {abstained}" if abstained else ""
    return Cause("uncovered", f"No story covers this{reason}.", fix)


def _latest_turns(states: Sequence[State], depth: int) -> Sequence[State]:
    """Return the latest turn and the action that it answers, or all turns that `depth` reaches."""
    messages = [position for position, state in enumerate(states) if state.follows_message]
    if not messages:
        return states
    start = max(0, messages[-1] - 1)
    if len(states) - depth < start:
        start = max(
            (position for position in messages if position <= len(states) - depth), default=0
        )
    return states[start:]
