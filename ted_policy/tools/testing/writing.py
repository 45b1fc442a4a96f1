"""Writes conversations as test cases, and results as JUnit XML."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from typing import Any, Iterable, Mapping, NamedTuple, Sequence
from xml.etree import ElementTree

from ted_policy.stories.states import FALLBACK, LISTEN
from ted_policy.support.yaml_writing import yaml_text
from ted_policy.tools.testing.cases import CaseResult

_DEFAULT_EVENTS = {
    "action_session_start": [{"event": "session_started"}, {"event": "action", "name": LISTEN}],
    FALLBACK: [{"event": "rewind"}],
    "action_restart": [{"event": "restart"}],
}
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class Script(NamedTuple):
    """A conversation that is to become a test case."""

    name: str
    steps: Sequence[Mapping[str, Any]]  # as they will stand in the file
    slots: Mapping[str, Any]  # set at the start
    stubs: Mapping[str, Mapping[str, Any]]


def user_step(message: str, ran: Iterable[str] = (), barred: Iterable[str] = ()) -> dict[str, Any]:
    """Return a step that asserts which actions run after the message, and which do not."""
    assertions = [{"action_executed": action} for action in ran]
    assertions += [{"action_not_executed": action} for action in barred]
    return {"user": message, **({"assertions": assertions} if assertions else {})}


def payload(intent: str, entities: Iterable[tuple[str, Any]] = ()) -> str:
    """Return the message that gives an intent and entities without NLU, as a button does."""
    values: dict[str, list[Any]] = defaultdict(list)
    for name, value in entities:
        values[name].append(value)
    given = {name: own[0] if len(own) == 1 else own for name, own in values.items()}
    return f"/{intent}" + (json.dumps(given, ensure_ascii=False, default=str) if given else "")


def slot_stub(slots: Mapping[str, Any]) -> dict[str, Any]:
    """Return the stub of an action that sets these slots."""
    return {"events": [{"event": "slot", "name": n, "value": v} for n, v in slots.items()]}


def idle_stub(action: str) -> dict[str, Any]:
    """Return the stub of an action that does nothing, or only what Rasa's own of its name does."""
    return {"events": _DEFAULT_EVENTS.get(action, [])}


def cases_text(scripts: Sequence[Script]) -> str:
    """Return a file that `ted-policy test` can run. Each script needs a name of its own."""
    document = {
        "fixtures": [
            {script.name: [{name: value} for name, value in script.slots.items()]}
            for script in scripts
            if script.slots
        ],
        "stub_custom_actions": {
            f"{script.name}::{action}": {"events": [], "responses": [], **stub}
            for script in scripts
            for action, stub in script.stubs.items()
        },
        "test_cases": [
            {
                "test_case": script.name,
                **({"fixtures": [script.name]} if script.slots else {}),
                "steps": list(script.steps),
            }
            for script in scripts
        ],
    }
    return yaml_text({key: value for key, value in document.items() if value})


def failure_lines(result: CaseResult) -> list[str]:
    """Return where and why a case failed, and its transcript up to there."""
    lines = [f"{result.place}: '{result.name}' failed: {result.failure}"]
    for speaker, text, note in result.transcript:
        lines.append(f"    {speaker:<4}  {text}" + (f"  ({note})" if note else ""))
    return lines


def junit_xml(results: Sequence[CaseResult]) -> bytes:
    def add(parent: ElementTree.Element, tag: str, **named: object) -> ElementTree.Element:
        return ElementTree.SubElement(parent, tag, {k: _xml_text(v) for k, v in named.items()})

    by_file = defaultdict(list)
    for result in results:
        by_file[result.place.file].append(result)
    root = ElementTree.Element("testsuites")
    for file, own in by_file.items():
        failures = sum(result.failure is not None for result in own)
        suite = add(root, "testsuite", name=file, tests=len(own), failures=failures, errors=0)
        for result in own:
            where = {"classname": file, "file": file, "line": result.place.line}
            case = add(suite, "testcase", name=result.name, time=f"{result.seconds:.3f}", **where)
            if result.failure:
                text = _xml_text("\n".join(failure_lines(result)))
                add(case, "failure", message=result.failure).text = text
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)


def _xml_text(value: object) -> str:
    """Return the value as text, with escapes for the characters that XML cannot hold."""
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], str(value))
