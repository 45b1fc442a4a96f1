"""What a reader left out, put right or could not check, so that none of it is silent."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

# The keys appear in the commands' JSON.
SKIPPED = {
    "damaged": "damaged conversations",
    "unreadable": "lines or files that name no conversation",
    "empty": "conversations in which nothing happened",
    "undated": "conversations without timestamps, which the period cannot select",
    "copy": "trackers that another tracker contains",
}
NOTED = {
    "reordered": "conversations that were put in order of time",
    "repeats": "conversations from which repeated events were dropped",
    "unchecked": "conversations whose timestamps cannot confirm their order and rule out repeats",
    "partial": "conversations that begin after their session did, and so may lack context",
}


@dataclass
class ReadingTally:
    """Counts by reason. Of each reason only the first case is kept, so this stays small."""

    read: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    noted: Counter[str] = field(default_factory=Counter)
    first: dict[str, str] = field(default_factory=dict)

    def add(self, reason: str, case: str) -> None:
        (self.skipped if reason in SKIPPED else self.noted)[reason] += 1
        self.first.setdefault(reason, case.rstrip("."))

    def sentences(self) -> list[str]:
        return [
            f"{verb} {wording[reason]}: {count:,}. The first is {self.first[reason]}."
            for verb, wording, counts in [
                ("Skipped", SKIPPED, self.skipped),
                ("Read", NOTED, self.noted),
            ]
            for reason, count in counts.items()
        ]
