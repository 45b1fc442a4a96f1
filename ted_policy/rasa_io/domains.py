"""What a Rasa domain says about its actions and slots, which names it lacks, and edits to it."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import Any, Collection, Iterator, Mapping, NamedTuple

import numpy as np
from rasa.shared.constants import REQUIRED_SLOTS_KEY
from rasa.shared.core import constants
from rasa.shared.core.constants import RULE_SNIPPET_ACTION_NAME, SHOULD_NOT_BE_SET
from rasa.shared.core.domain import USED_ENTITIES_KEY, Domain
from rasa.shared.core.events import ActionExecuted, ActiveLoop, Event, SlotSet, UserUttered
from rasa.shared.core.slots import BooleanSlot, CategoricalSlot, FloatSlot, Slot

from ted_policy.next_action.settings import PolicySettings
from ted_policy.rasa_io.sessions import Featurizer
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.states import LISTEN, SlotValue

# Rasa's own actions that lose nothing and reach nothing outside the conversation.
HARMLESS = (
    LISTEN,
    constants.ACTION_DEACTIVATE_LOOP_NAME,
    constants.ACTION_DEFAULT_FALLBACK_NAME,
    constants.ACTION_DEFAULT_ASK_AFFIRMATION_NAME,
    constants.ACTION_DEFAULT_ASK_REPHRASE_NAME,
    constants.ACTION_TWO_STAGE_FALLBACK_NAME,
)


def read_action_kinds(
    domain: Domain,
    responses: Mapping[str, Any] | None = None,
    forms: Mapping[str, Any] | None = None,
) -> ActionKinds:
    """Return what the domain says about its actions.

    In training the domain's responses and forms are empty, so Rasa gives those separately.
    """
    texts = {text: [{"text": text}] for text in domain.action_texts}
    kinds = ActionKinds.of(
        {**(responses or domain.responses), **texts}, domain.form_names, HARMLESS
    )
    return replace(
        kinds,
        initial_slots={name: list(value) for name, value in Featurizer(domain).initial},
        required={
            name: list((form or {}).get(REQUIRED_SLOTS_KEY) or ())
            for name, form in (forms or domain.forms).items()
        },
        discrete=sorted(
            slot.name for slot in domain.slots if isinstance(slot, (BooleanSlot, CategoricalSlot))
        ),
    )


class UnknownName(NamedTuple):
    key: str
    kind: str
    name: str
    known: Collection[str]  # the domain's names of that kind


def unknown_config_names(settings: PolicySettings, domain: Domain) -> Iterator[UnknownName]:
    guard = settings.for_guard()
    patterns = guard.cancel, guard.repeat, guard.resume, guard.give_up
    known = {
        "intent": domain.intents,
        "action": domain.action_names_or_texts,
        "intent or action": [*domain.intents, *domain.action_names_or_texts],
        "slot": [slot.name for slot in domain.slots],
    }
    named: list[tuple[str, str, Collection[str]]] = [
        ("anywhere_intents", "intent", guard.anywhere_intents),
        ("strict_actions", "action", guard.strict_actions),
        ("repair", "intent", [intent for pattern in patterns for intent in pattern.intents]),
        ("repair", "action", [pattern.action for pattern in patterns if pattern.action]),
    ]
    for slots, names, otherwise in guard.requires:
        named += [("requires", "slot", slots), ("requires", "intent or action", names)]
        named.append(("requires", "action", [otherwise]))
    for key, kind, names in named:
        for name in names:
            if name not in known[kind]:
                yield UnknownName(key, kind, name, known[kind])


def domain_names(domain: Domain) -> dict[str, set[str]]:
    """Return the names that the domain has, by kind. A form is also an action."""
    actions = set(domain.action_names_or_texts)
    return {
        "intent": set(domain.intents),
        "entity": set(domain.entities),
        "slot": {slot.name for slot in domain.slots},
        "action": actions,
        "form": actions,
    }


def names_in(event: Event) -> Iterator[tuple[str, str]]:
    """Yield the kind and the name of each part of a domain that the event uses."""
    if isinstance(event, UserUttered) and event.intent_name:
        yield "intent", event.intent_name
        yield from (("entity", str(entity.get("entity"))) for entity in event.entities)
    elif isinstance(event, ActionExecuted) and event.action_name != RULE_SNIPPET_ACTION_NAME:
        yield "action", event.action_name or event.action_text
    elif isinstance(event, ActiveLoop) and event.name not in (None, SHOULD_NOT_BE_SET):
        yield "form", event.name
    elif isinstance(event, SlotSet):
        yield "slot", event.key


def describe_value(slot: Slot, features: SlotValue) -> str:
    """Return the words for a slot's features, such as "= electric" or "set"."""
    if isinstance(slot, CategoricalSlot):
        return f"= {slot.values[int(np.argmax(features))]}"
    if isinstance(slot, BooleanSlot):
        return f"= {str(bool(features[-1])).lower()}"
    if isinstance(slot, FloatSlot):
        return f"= {slot.min_value + features[-1] * (slot.max_value - slot.min_value):g}"
    return "set" if features == (1.0,) else f"with the features {list(features)}"


def edited_domain(domain: Domain, name: str, intent: str = "") -> Domain:
    """Return the domain with the slot made a feature or, given an intent, the entity used by it."""
    document = copy.deepcopy(domain.as_dict())
    if not intent:
        slot = document["slots"][name]
        slot["influence_conversation"] = slot["type"] != "any"
        return Domain.from_dict(document)
    used = {label.partition("#")[0] for label in domain.intent_config(intent)[USED_ENTITIES_KEY]}
    others = [i for i in document["intents"] if intent not in (i if isinstance(i, dict) else [i])]
    document["intents"] = [*others, {intent: {"use_entities": sorted({*used, name})}}]
    return Domain.from_dict(document)
