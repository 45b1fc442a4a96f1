"""What training reports when it ends."""

from __future__ import annotations

from dataclasses import dataclass, field

SHOWN_CONFLICTS = 5
REACHED_MAX_EPOCHS = "it reached max_epochs"


@dataclass
class Summary:
    """How a training went. It is stored with the model."""

    seconds: float
    epochs: int
    seconds_per_epoch: float
    stop_reason: str
    steps: int
    wrong_steps: int
    is_corpus: bool = False
    conflicts: list[str] = field(default_factory=list)

    def describe(self, policy: str) -> str:
        lines = [
            f"{policy} trained in {self.seconds:.1f} s, and stopped after {self.epochs} "
            f"epoch{'s' * (self.epochs != 1)} because {self.stop_reason}. "
            f"It gets {self.wrong_steps:,} of {self.steps:,} story steps wrong."
        ]
        if self.is_corpus:
            lines.append(
                "The stories were treated as a corpus, in which some steps must stay wrong. "
                "Set 'data_kind: stories' to have every step learned."
            )
        lines += [f"  Conflict: {conflict}" for conflict in self.conflicts[:SHOWN_CONFLICTS]]
        if len(self.conflicts) > SHOWN_CONFLICTS:
            lines.append(f"  ... and {len(self.conflicts) - SHOWN_CONFLICTS} more conflicts.")
        return "\n".join(lines)
