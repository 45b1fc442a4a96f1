"""The likely cause of a step, where the ensemble and the domain count as well as the stories."""

from __future__ import annotations

from ted_policy.errors import nearest
from ted_policy.evaluation.models import TrainedModel, is_memoization, is_rules
from ted_policy.evaluation.stepping import CIRCUIT_BREAKER, Moment
from ted_policy.explanation.causes import Cause, find_clash, find_gap
from ted_policy.explanation.nearest import StoryIndex
from ted_policy.next_action.decision import Decision
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN


def likely_cause(
    model: TrainedModel, index: StoryIndex, moment: Moment, here: StoryStep, ours: Decision
) -> Cause | None:
    """For a wrong step. Where the right action is unknown, for a fallback or a conflict."""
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
        return _rule(moment, here.action) if here.action else None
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
    return find_gap(index, here, ours.abstained) if here.action or is_lost else None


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
    """Steps at which Rasa asks no policy."""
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


def _rule(moment: Moment, expected: str) -> Cause:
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
