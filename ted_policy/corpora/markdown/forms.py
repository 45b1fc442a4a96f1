"""A form's slots and their mappings, which have moved from Python code to the domain."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Collection, Iterator, Mapping, Sequence

from ted_policy.corpora.markdown.python_code import UNKNOWN, ActionClass, Call
from ted_policy.corpora.markdown.values import plain_data
from ted_policy.corpora.project.contents import Project
from ted_policy.corpora.project.escaping import Escaper

# The parameters of FormAction's helpers, in order.
_PARAMETERS = {
    "from_entity": ("entity", "intent", "not_intent", "role", "group"),
    "from_intent": ("value", "intent", "not_intent"),
    "from_trigger_intent": ("value", "intent", "not_intent"),
    "from_text": ("intent", "not_intent"),
}
_CODE_TO_PORT = ("submit", "validate", "request_next_slot", "extract_")


@dataclass
class Form:
    name: str
    slots: list[str] = field(default_factory=list)
    # By slot. One that is absent had the default: the entity of its own name.
    mappings: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def slot_mappings(self, slot: str, is_entity: bool) -> Iterator[dict[str, Any]]:
        """Yield a slot's mappings, each with the conditions under which the old form applied it."""
        default = {"type": "from_entity", "entity": slot} if is_entity else {"type": "from_text"}
        for mapping in self.mappings.get(slot, [default]):
            condition = {"active_loop": self.name}
            fills_unasked = mapping["type"] == "from_trigger_intent" or (
                mapping.get("entity") == slot or mapping.keys() & {"role", "group"}
            )
            if not fills_unasked:
                condition["requested_slot"] = slot
            yield {**mapping, "conditions": [condition]}


@dataclass
class FormEvidence:
    """Where to look for a form's slots, from the surest place to the least."""

    classes: Mapping[str, ActionClass]
    requested: Mapping[str, Collection[str]]  # by form, in the stories
    filled: Mapping[str, Collection[str]]  # by form, while it is active in a story


def read_forms(
    names: Sequence[str], evidence: FormEvidence, askable: Sequence[str], project: Project
) -> list[Form]:
    """Return the named forms, with their slots read from the code or else guessed.

    `askable` are the slots with a response `utter_ask_<slot>` that no story says.
    """
    forms = [_from_code(name, evidence.classes.get(name), project) for name in names]
    for form in forms:
        if not form.slots:
            filled = [slot for slot in evidence.filled.get(form.name, ()) if slot in askable]
            form.slots = list(dict.fromkeys([*evidence.requested.get(form.name, ()), *filled]))
            if form.slots:
                _guessed(form, "the stories", project)
    empty = [form for form in forms if not form.slots]
    if len(empty) == 1:  # only a form can have asked the questions that are left
        taken = {slot for form in forms for slot in form.slots}
        empty[0].slots = [slot for slot in askable if slot not in taken]
        if empty[0].slots:
            _guessed(empty[0], "the utter_ask_ responses", project)
    for form in empty:
        if not form.slots:
            project.warn(
                f"The form {form.name} asks nothing, as none of its slots were found. "
                "List them under its required_slots in domain.yml"
            )
    return forms


def _guessed(form: Form, source: str, project: Project) -> None:
    project.warn(
        f"The slots of the form {form.name} are taken from {source}: {', '.join(form.slots)}. "
        "Check them in domain.yml"
    )


def _from_code(name: str, code: ActionClass | None, project: Project) -> Form:
    form = Form(name)
    if code is None or "required_slots" not in code.methods:
        return form
    where, escape = code.file.path, Escaper(project.substitutions)
    first, *others = code.returned("required_slots") or [UNKNOWN]
    if _is_names(first) and all(other == first for other in others):
        form.slots = list(dict.fromkeys(first))
    else:
        form.slots = code.listed_texts("required_slots")
        if form.slots:
            project.warn(
                f"The form {name} chose its slots as it ran ({where}), and now asks for all of "
                f"them: {', '.join(form.slots)}"
            )
    form.slots = [escape.characters(slot) for slot in form.slots if slot]

    unread = []
    for table in code.returned("slot_mappings"):
        for slot, old in (table if isinstance(table, dict) else {UNKNOWN: None}).items():
            mappings = list(map(_mapping, old if isinstance(old, list) else [old]))
            if slot is UNKNOWN or None in mappings:
                unread.append("some slots" if slot is UNKNOWN else slot)
            if slot is not UNKNOWN and any(mappings):
                read = plain_data(list(filter(None, mappings)), escape, code.file.name)
                form.mappings.setdefault(slot, read)
    if unread:
        slots = ", ".join(dict.fromkeys(unread))
        project.warn(f"The form {name} computes the mappings of {slots} ({where}). Check them")
    left = [method for method in code.methods if method.startswith(_CODE_TO_PORT)]
    if left:
        project.warn(f"The form {name} has Python code to port ({where}): {', '.join(left)}")
    project.count_file(code.file, "forms", forms=1)
    return form


def _mapping(call: Any) -> dict[str, Any] | None:
    if not isinstance(call, Call) or call.name not in _PARAMETERS:
        return None
    parameters = _PARAMETERS[call.name]
    given = {**dict(zip(parameters, call.arguments)), **call.keywords}
    mapping: dict[str, Any] = {"type": call.name}
    for key in parameters:
        value = given.get(key)
        if key.endswith("intent"):
            value = [v for v in (value if isinstance(value, list) else [value]) if v] or None
        if value is None:
            continue
        if not (_is_literal(value) if key == "value" else _is_names(_as_list(key, value))):
            return None
        mapping[key] = value
    return mapping if call.name == "from_text" or parameters[0] in mapping else None


def _as_list(key: str, value: Any) -> Any:
    return value if key.endswith("intent") else [value]


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_literal(value: Any) -> bool:
    if isinstance(value, dict):
        return _is_literal([*value, *value.values()])
    if isinstance(value, list):
        return all(map(_is_literal, value))
    return value is not UNKNOWN and not isinstance(value, Call)
