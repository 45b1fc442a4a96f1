"""What the linter reports: a fault, its place, and the edit that mends it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Iterable, NamedTuple

ERROR, WARNING, NOTE = SEVERITIES = ("error", "warning", "note")

# Users silence findings by these codes, so none may change. docs/editing-stories.md explains each.
CODES = {
    "story-conflict": ERROR,
    "rule-conflict": ERROR,
    "history-too-short": ERROR,
    "long-rule": ERROR,
    "incomplete-rule": ERROR,
    "unknown-action": ERROR,
    "config-error": ERROR,
    "unshown-action": ERROR,
    "requires-bypassed": ERROR,
    "withdrawn-action": ERROR,
    "skipped-file": ERROR,
    "interrupted-action": WARNING,
    "unshown-value": WARNING,
    "unreadable-test": WARNING,
    "swallowed-intent": WARNING,
    "config-unknown-key": WARNING,
    "config-unknown-name": WARNING,
    "unknown-name": WARNING,
    "dropped-story": WARNING,
    "unreachable-story": WARNING,
    "loose-checkpoint": WARNING,
    "misread-step": WARNING,
    "many-paths": WARNING,
    "memoized-answer": WARNING,
    "form-not-resumed": WARNING,
    "unused-intent": WARNING,
    "silence": WARNING,
    "borrowed-action": NOTE,
    "unused-response": NOTE,
    "duplicate-story": NOTE,
    "memoization-gap": NOTE,
    "close-call": NOTE,
    "unrepeatable-question": NOTE,
    "repair-proposal": NOTE,
    "corpus": NOTE,
    "fallback": NOTE,
}


class Place(NamedTuple):
    """A file and a line in it, counted from 1."""

    file: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class DomainEdit(NamedTuple):
    """Lets a slot influence the conversation or, with an intent, lets that intent use an entity."""

    name: str
    intent: str = ""


@dataclass(frozen=True)
class Finding:
    code: str
    place: Place
    message: str
    fix: str
    related: tuple[Place, ...] = ()  # such as the other side of a conflict
    # The actions and the "/intents" that it is about. With `code`, they outlast a moved line.
    subjects: tuple[str, ...] = ()
    test_case: str = ""  # a file for `ted-policy test` that fails while the fault stands
    edit: DomainEdit | None = None  # the fix, if it is an edit that can be tried

    @property
    def severity(self) -> str:
        return CODES[self.code]

    def describe(self) -> str:
        return f"{self.place}: {self.severity}: {self.message} [{self.code}]"

    def to_json(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": self.severity,
            **self.place._asdict(),
            "message": self.message,
            "fix": self.fix,
            "related": [place._asdict() for place in self.related],
            "subjects": list(self.subjects),
            "test_case": self.test_case or None,
        }


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Return each finding once, sorted by severity and then by place."""
    return sorted(
        set(findings), key=lambda f: (SEVERITIES.index(f.severity), f.place, f.code, f.message)
    )
