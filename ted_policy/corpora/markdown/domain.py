"""An old domain in Rasa 3's syntax, completed by what the stories use."""

from __future__ import annotations

from typing import Any, Collection, Iterable, Iterator

from ted_policy.corpora.dialogue import E2E
from ted_policy.corpora.fields import expect, field
from ted_policy.corpora.markdown.forms import Form, FormEvidence, read_forms
from ted_policy.corpora.markdown.nlu import retrieval_intents
from ted_policy.corpora.markdown.responses import converted_response
from ted_policy.corpora.markdown.slots import HIDDEN, converted_slot, inferred_slot
from ted_policy.corpora.markdown.stories import renamed_action
from ted_policy.corpora.markdown.usage import Usage
from ted_policy.corpora.project.contents import Project, slot_mappings, stand_in_response
from ted_policy.corpora.project.escaping import DEFAULT_ACTIONS
from ted_policy.errors import InputError

SECTIONS = frozenset(
    {"intents", "entities", "slots", "templates", "responses", "actions", "action_names", "forms"}
)
_SETTINGS = frozenset({"config", "session_config", "version"})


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
