"""Brings a stored policy of an earlier format version up to today's."""

from __future__ import annotations

from dataclasses import asdict

from ted_policy.storage import StoredModel
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.packing import pack_stories
from ted_policy.stories.states import LISTEN, State, Story


def migrate(stored: StoredModel, kinds: ActionKinds | None = None) -> StoredModel:
    """Return the model with all of today's parts. `kinds` is used if it `needs_domain`."""
    document, arrays = dict(stored.document), dict(stored.arrays)
    # Version 1 kept only the rules' intents, and no stories for `UnlikelyIntentPolicy`.
    messages = [State(LISTEN, intent) for intent in document.get("rule_intents", ())]
    arrays.setdefault("rules", pack_stories([Story((State(), m), (None, None)) for m in messages]))
    arrays.setdefault("stories", pack_stories([]))
    if needs_domain(stored):
        document["action_kinds"] = asdict(kinds) if kinds else document.get("action_kinds", {})
    return StoredModel(document, arrays)


def needs_domain(stored: StoredModel) -> bool:
    """Return whether the model is older than version 3, which first kept all kinds of action."""
    return "shows" not in stored.document.get("action_kinds", {})
