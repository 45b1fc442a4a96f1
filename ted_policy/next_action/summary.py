"""What training reports when it ends."""

from __future__ import annotations

from dataclasses import dataclass, field

SHOWN_STEPS = 10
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
    unlearned: list[str] = field(default_factory=list)  # wrong steps that conflict with none
    unlearned_at: list[tuple[int, int]] = field(default_factory=list)  # by story and position
    verdict: str = ""  # in place of the count of wrong steps, where that is no measure

    def describe(self, policy: str) -> str:
        verdict = (
            self.verdict or f"It gets {self.wrong_steps:,} of {self.steps:,} story steps wrong."
        )
        text = (
            f"{policy} trained in {self.seconds:.1f} s, and stopped after {self.epochs} "
            f"epoch{'s' * (self.epochs != 1)} because {self.stop_reason}. {verdict}"
        )
        if self.is_corpus and not self.verdict:
            text += (
                "\nThe stories hold recorded conversations, in which some steps must stay wrong. "
                "Set 'data_kind: stories' to have every step learned."
            )
        return text

    def warning(self, policy: str) -> str | None:
        """Return a warning that names the stories that the policy cannot follow, or None."""
        lines = []
        for title, found in (("Conflict", self.conflicts), ("Not learned", self.unlearned)):
            lines += [f"  {title}: {step}" for step in found[:SHOWN_STEPS]]
            if len(found) > SHOWN_STEPS:
                lines.append(f"  ... and {len(found) - SHOWN_STEPS} more.")
        return "\n".join([f"{policy} cannot follow every story.", *lines]) if lines else None
