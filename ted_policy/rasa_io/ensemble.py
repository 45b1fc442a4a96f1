"""What the other policies and the live tracker mean for our policy's decision."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Collection, NamedTuple, Sequence

from rasa.core.policies.memoization import MemoizationPolicy
from rasa.core.policies.rule_policy import RulePolicy
from rasa.engine.graph import GraphSchema
from rasa.shared.core import constants
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, ActionExecutionRejected, SlotSet
from rasa.shared.core.slots import BooleanSlot, CategoricalSlot, bool_from_any
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.guard import TurnContext
from ted_policy.guard.settings import Requirement
from ted_policy.stories.states import FALLBACK


class Ensemble(NamedTuple):
    """What the other policies of the config mean for ours."""

    threshold: float  # at or below which Rasa falls back
    fallback: str  # the action with which it does so
    rule_priority: float
    has_memoization: bool


def read_ensemble(schema: GraphSchema) -> Ensemble:
    """Return what the other policies mean for ours. Without a `RulePolicy`, its defaults hold."""
    nodes = schema.nodes.values()
    configs = [node.config for node in nodes if issubclass(node.uses, RulePolicy)]
    rules = {**RulePolicy.get_default_config(), **(configs[0] if configs else {})}
    return Ensemble(
        float(rules["core_fallback_threshold"]),
        rules["core_fallback_action_name"],
        rules["priority"],
        any(
            issubclass(node.uses, MemoizationPolicy) and not issubclass(node.uses, RulePolicy)
            for node in nodes
        ),
    )


def read_turn_context(
    tracker: DialogueStateTracker,
    domain: Domain,
    ensemble: Ensemble,
    requirements: Sequence[Requirement] = (),
) -> TurnContext:
    actions = (ActionExecuted, ActionExecutionRejected)
    latest = next((event for event in reversed(tracker.events) if isinstance(event, actions)), None)
    rejected = latest.action_name if isinstance(latest, ActionExecutionRejected) else None
    unmet = tuple(
        requirement
        for requirement in requirements
        if not all(_has_value(tracker, *pair) for pair in requirement.slots.items())
    )
    question = _form_question(tracker, domain) if rejected else ""
    return TurnContext(
        rejected,
        ensemble.threshold,
        question,
        unmet,
        FALLBACK in domain.user_actions,
        ensemble.has_memoization,
    )


def _has_value(tracker: DialogueStateTracker, name: str, wanted: Any) -> bool:
    """Return whether the slot has the wanted value, compared as Rasa featurizes it.

    So "true" fills a bool slot, and a category's case is ignored.
    """
    slot = tracker.slots.get(name)
    value = slot.value if slot else None
    if isinstance(slot, BooleanSlot) and value is not None:
        with suppress(ValueError, TypeError):
            value = bool_from_any(value)
    if isinstance(slot, CategoricalSlot):
        return str(value).lower() == str(wanted).lower()
    return value == wanted


def _form_question(tracker: DialogueStateTracker, domain: Domain) -> str:
    """Return the action with which the active form asks, by Rasa's order of names."""
    form, slot = tracker.active_loop_name, tracker.get_slot(constants.REQUESTED_SLOT)
    names = [
        f"{kind}_ask_{name}" for name in (f"{form}_{slot}", slot) for kind in ("action", "utter")
    ]
    return next((name for name in names if name in domain.action_names_or_texts), "")


def emptying(names: Collection[str], domain: Domain) -> list[SlotSet]:
    """Return the events that reset those of the named slots that an entity or a form fills.

    Any other slot is the business of the bot's own code.
    """
    asked = {name for form in domain.form_names for name in domain.required_slots_for_form(form)}
    return [
        SlotSet(slot.name, slot.initial_value)
        for slot in domain.slots
        if slot.name in names
        and (slot.name in asked or any("entity" in mapping for mapping in slot.mappings))
    ]


def latest_text(tracker: DialogueStateTracker) -> str:
    return (tracker.latest_message.text if tracker.latest_message else None) or ""
