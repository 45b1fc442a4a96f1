"""What a Rasa domain says about its actions."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Mapping

from rasa.shared.constants import REQUIRED_SLOTS_KEY
from rasa.shared.core import constants
from rasa.shared.core.domain import Domain
from rasa.shared.core.slots import BooleanSlot, CategoricalSlot

from ted_policy.importing.trackers import read_initial_slots
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.states import LISTEN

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
    """In training the domain's responses and forms are empty, so Rasa gives those separately."""
    texts = {text: [{"text": text}] for text in domain.action_texts}
    kinds = ActionKinds.of(
        {**(responses or domain.responses), **texts}, domain.form_names, HARMLESS
    )
    return replace(
        kinds,
        initial_slots=read_initial_slots(domain),
        required={
            name: list((form or {}).get(REQUIRED_SLOTS_KEY) or ())
            for name, form in (forms or domain.forms).items()
        },
        discrete=sorted(
            slot.name for slot in domain.slots if isinstance(slot, (BooleanSlot, CategoricalSlot))
        ),
    )
