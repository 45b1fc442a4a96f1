"""An old domain in Rasa 3's syntax, completed by what the stories use."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any, Collection, Iterable, Iterator

from ted_policy.corpora.dialogue import E2E
from ted_policy.corpora.fields import expect, field
from ted_policy.corpora.markdown.forms import Form, FormEvidence, read_forms
from ted_policy.corpora.markdown.nlu import retrieval_intents
from ted_policy.corpora.markdown.stories import renamed_action
from ted_policy.corpora.markdown.values import Usage
from ted_policy.corpora.project.contents import Project, slot_mappings, stand_in_response
from ted_policy.corpora.project.escaping import DEFAULT_ACTIONS
from ted_policy.errors import InputError

SECTIONS = frozenset(
    {"intents", "entities", "slots", "templates", "responses", "actions", "action_names", "forms"}
)
_SETTINGS = frozenset({"config", "session_config", "version"})

HIDDEN = {"type": "any", "influence_conversation": False}
_FEATURIZED = ("text", "bool", "categorical", "float", "list")
_MAX_CATEGORIES = 10

_KIND_OF_FIELD = {
    **dict.fromkeys(("text", "image", "channel", "button_type", "id"), str),
    **dict.fromkeys(("custom", "attachment"), dict),
    **dict.fromkeys(("buttons", "quick_replies", "elements"), list),
}


class DomainConverter:
    """Converts an old bot's domain. If it has none, `old` is None and all of it is inferred."""

    def __init__(self, project: Project, old: dict[str, Any] | None, name: str) -> None:
        self._project, self._notes = project, project.notes
        self._is_inferred = old is None
        self._old, self._name = old or {}, name
        self._used = Usage(project)
        self._retrieval_intents = retrieval_intents(project.nlu)

    def convert(self, evidence: FormEvidence, texts: dict[str, list[str]]) -> None:
        """Set the project's domain and rules. `texts` answer the retrieval intents."""
        for key in sorted(self._old.keys() - SECTIONS - _SETTINGS):
            self._notes[f"domain section '{key}' left out, which Rasa 3 lacks"] += 1
        if self._is_inferred:
            self._notes["no domain found, so it is inferred from the stories"] = 1
        forms = self._forms(evidence)
        intents = self._intents()
        entities, entity_names = self._entities()
        actions, responses = self._actions(forms, texts, evidence.classes)
        domain = {
            "intents": intents,
            "entities": entities,
            "slots": self._slots(entity_names, forms),
            "forms": {name: {"required_slots": form.slots} for name, form in forms.items()},
            "actions": actions,
            "responses": responses,
            "session_config": self._session(),
        }
        self._project.domain = {key: value for key, value in domain.items() if value}

    def _intents(self) -> list[Any]:
        declared = dict(self._named("intents"))
        intents: list[Any] = []
        for name, old in declared.items():
            settings = {}
            for key in ("use_entities", "ignore_entities"):
                if old.get(key, True) is not True and (old[key] or key == "use_entities"):
                    names = expect(old[key] or [], list, self._place("intent", name), f"'{key}'")
                    settings[key] = list(map(str, names))
            intents.append({name: settings} if settings else name)
            if old.get("triggers"):
                action = renamed_action(str(old["triggers"]), self._retrieval_intents)
                steps = [{"intent": name}, {"action": action}]
                self._project.rules.append({"rule": f"{name} triggers {action}", "steps": steps})
                self._used.actions.add(action)
        return intents + self._undeclared("intents", self._used.intents, declared)

    def _entities(self) -> tuple[list[Any], set[str]]:
        declared = list(dict(self._named("entities")))
        added = self._undeclared("entities", self._used.entities, declared)
        if self._is_inferred:
            return added, set(added)
        # Old Rasa hid undeclared entities and slots from the policies.
        hidden = [{name: {"influence_conversation": False}} for name in added]
        return [*declared, *hidden], {*declared, *added}

    def _forms(self, evidence: FormEvidence) -> dict[str, Form]:
        declared = dict(self._named("forms"))
        names = [*declared, *self._undeclared("forms", evidence.requested, declared)]
        questions = self._old_responses().keys() - self._used.actions
        slots = [*dict(self._named("slots")), *self._used.slot_values]
        askable = [slot for slot in dict.fromkeys(slots) if f"utter_ask_{slot}" in questions]
        forms = read_forms(names, evidence, askable, self._project)
        for form in forms:
            for mapping in (m for slot in form.slots for m in form.mappings.get(slot, ())):
                self._used.intents.update(mapping.get("intent", ()))
                self._used.entities.update([mapping["entity"]] if "entity" in mapping else ())
        return {form.name: form for form in forms}

    def _slots(self, entities: set[str], forms: dict[str, Form]) -> dict[str, Any]:
        config = field(self._old, "config", dict, self._name, optional=True)
        auto_fill = config.get("store_entities_as_slots", True)
        declared = dict(self._named("slots"))
        slots = {
            name: converted_slot(old, self._place("slot", name), self._notes)
            for name, old in declared.items()
        }
        used = {*self._used.slot_values, *(slot for form in forms.values() for slot in form.slots)}
        if forms:
            used.discard("requested_slot")  # Rasa adds it
        for name in self._undeclared("slots", used, declared):
            is_seen = self._is_inferred and name != "requested_slot"
            values = self._used.slot_values.get(name, [])
            slots[name] = inferred_slot(values, name in entities) if is_seen else dict(HIDDEN)
        for name, slot in slots.items():
            fills = auto_fill and name in entities and declared.get(name, {}).get("auto_fill", True)
            slot["mappings"] = self._mappings(name, name in entities, bool(fills), forms)
        return slots

    def _mappings(
        self, slot: str, is_entity: bool, auto_fills: bool, forms: dict[str, Form]
    ) -> list[dict[str, Any]]:
        """Return a slot's mappings, with those of the forms first.

        Rasa 3 uses the first mapping that fits, and in old Rasa a form had the last word.
        """
        general: list[dict[str, Any]] = slot_mappings(slot, auto_fills)
        mappings: list[dict[str, Any]] = []
        for form in forms.values():
            if slot not in form.slots or (
                auto_fills and form.mappings.get(slot, general) == general
            ):
                continue
            mappings += form.slot_mappings(slot, is_entity)
            if not is_entity and slot not in form.mappings:
                self._project.warn(
                    f"No entity is named {slot}, so {form.name} fills it with the whole answer"
                )
        return [*mappings, *general] if auto_fills else mappings or general

    def _old_responses(self) -> dict[str, Any]:
        return {
            **field(self._old, "templates", dict, self._name, optional=True),
            **field(self._old, "responses", dict, self._name, optional=True),
        }

    def _actions(
        self, forms: Collection[str], texts: dict[str, list[str]], coded: Collection[str]
    ) -> tuple[list[str], dict[str, Any]]:
        old = {**self._old_responses(), **texts}
        converted = {name: converted_response(value, self._notes) for name, value in old.items()}
        responses = {name: variants for name, variants in converted.items() if variants}
        if self._project.mode == E2E:  # its actions are texts, which Rasa finds in the stories
            return [], responses
        listed = [name for key in ("actions", "action_names") for name, _ in self._named(key)]
        declared = dict.fromkeys(renamed_action(name, self._retrieval_intents) for name in listed)
        answered = {*responses, *(name.partition("/")[0] for name in responses)}
        known = {*declared, *answered, *forms, *DEFAULT_ACTIONS}
        retrieved = [
            f"utter_{i['intent']}" for i in self._project.nlu if "/" in i.get("intent", "")
        ]
        actions = []
        for name in [
            *retrieved,
            *declared,
            *self._undeclared("actions", self._used.actions, known),
        ]:
            if name.startswith("utter_") and name not in answered and name not in forms:
                self._notes["responses with stand-in text, as the bot has none for them"] += 1
                responses[name] = stand_in_response(name)
                answered.update((name, name.partition("/")[0]))
            elif name in DEFAULT_ACTIONS and name not in coded:
                # Listing it sends it to the action server, and many list it with no code behind.
                self._notes[f"{name} is Rasa's own, as no Python class has that name"] = 1
            elif name not in responses and name not in forms:
                actions.append(name)
        return actions, responses

    def _session(self) -> dict[str, Any]:
        old = field(self._old, "session_config", dict, self._name, optional=True)
        minutes = old.get("session_expiration_time", 0)  # unless asked, old sessions never ended
        if type(minutes) not in (int, float) or not minutes >= 0:
            raise InputError(
                f"{self._name}: session_expiration_time should be a number of minutes."
            )
        carry_over = bool(old.get("carry_over_slots_to_new_session", True))
        return {"session_expiration_time": minutes, "carry_over_slots_to_new_session": carry_over}

    def _named(self, section: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield each name in a domain section with its settings, from a list or a mapping."""
        items = self._old.get(section) or []
        if isinstance(items, dict):
            items = [items]
        for item in expect(items, list, self._name, f"'{section}'"):
            if item is None or item == "" or isinstance(item, list):
                raise InputError(f"{self._name}: '{section}' holds an item that is not a name.")
            for name, settings in item.items() if isinstance(item, dict) else [(str(item), None)]:
                yield name, expect(settings or {}, dict, self._name, f"'{name}' in '{section}'")

    def _undeclared(self, kind: str, used: Iterable[str], declared: Iterable[str]) -> list[str]:
        names = sorted(set(used) - set(declared))
        if names and not self._is_inferred:
            self._notes[f"{kind} added that the domain did not declare"] += len(names)
        return names

    def _place(self, kind: str, name: str) -> str:
        return f"{self._name}, {kind} '{name}'"


def converted_slot(old: dict[str, Any], where: str, notes: Counter[str]) -> dict[str, Any]:
    kind = field(old, "type", str, where)
    if kind not in (*_FEATURIZED, "unfeaturized", "data", "any"):
        notes[f"slots of the custom type {kind} made unfeaturized"] += 1
    slot = dict(HIDDEN)
    if kind in _FEATURIZED:
        slot = {"type": kind, "influence_conversation": old.get("influence_conversation", True)}
    if kind == "categorical":
        slot["values"] = field(old, "values", list, where, optional=True)
    if kind == "float":
        low, high = old.get("min_value", 0.0), old.get("max_value", 1.0)
        if not (_is_number(low) and _is_number(high) and low < high):
            raise InputError(f"{where}: min_value and max_value should be numbers, in that order.")
        slot.update(min_value=low, max_value=high)
    if old.get("initial_value") is not None:
        slot["initial_value"] = old["initial_value"]
    return slot


def inferred_slot(values: list[Any], is_entity: bool) -> dict[str, Any]:
    values = [value for value in values if value is not None]
    kinds = set(map(type, values))
    slot: dict[str, Any] = {"type": "text"}
    if kinds == {bool}:
        slot = {"type": "bool"}
    elif kinds == {list}:
        slot = {"type": "list"}
    elif values and all(map(_is_number, values)) and min(values) < max(values):
        slot = {"type": "float", "min_value": min(values), "max_value": max(values)}
    elif kinds == {str} and not is_entity:
        # An action that sets one of a few words is choosing how the story goes on.
        categories = sorted({value.lower() for value in values})
        if 1 < len(categories) <= _MAX_CATEGORIES:
            slot = {"type": "categorical", "values": categories}
    return {**slot, "influence_conversation": True}


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def converted_response(old: Any, notes: Counter[str]) -> list[dict[str, Any]]:
    variants = old if isinstance(old, list) else [old]
    return [_variant(variant, notes) for variant in variants if variant is not None]


def _variant(old: Any, notes: Counter[str]) -> dict[str, Any]:
    if not isinstance(old, dict):
        return {"text": _text(old)}
    variant: dict[str, Any] = {}
    misfits = {}
    for key, value in old.items():
        kind = _KIND_OF_FIELD.get(key)
        if value is None:
            continue
        if kind is str and (_is_placeholder(value) or not isinstance(value, (dict, list))):
            variant[key] = _text(value)
        elif kind is dict and isinstance(value, dict):
            variant[key] = value
        elif kind is list and isinstance(value, list) and all(isinstance(v, dict) for v in value):
            variant[key] = value if key == "elements" else list(map(_button, value))
        else:
            misfits[key] = value
    if misfits:
        notes["response fields that Rasa 3 refuses, moved under 'custom'"] += len(misfits)
        variant["custom"] = {**variant.get("custom", {}), **misfits}
    if "custom" not in variant:
        variant.setdefault("text", "")
    return variant


def _button(old: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _text(value) if key in ("title", "payload") else value
        for key, value in old.items()
        if value is not None
    }


def _text(value: Any) -> str:
    return f"{{{next(iter(value))}}}" if _is_placeholder(value) else str(value)


def _is_placeholder(value: Any) -> bool:
    # Unquoted, "{name}" is a YAML mapping, though its author meant the slot.
    return isinstance(value, dict) and list(value.values()) == [None]
