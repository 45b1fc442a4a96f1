"""The whole training command on public bots, with the policies that `rasa init` gives.

Stock is `rasa train core`. Ours is `ted-policy train core`, with our two policies in the place of
`TEDPolicy` and `UnexpecTEDIntentPolicy`. The floor is `rasa train core` with `RulePolicy` alone and
no augmentation. Finished runs are kept, so an interrupted call resumes.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from benchmarks.harness.common import BOTS, add_folders, new_parser
from benchmarks.harness.trained import OURS, RASA_DEFAULTS, STOCK, TRAINING, Run, TrainedRuns
from ted_policy.errors import TedPolicyError
from ted_policy.rasa_io.training import TrainingJob
from ted_policy.support.wording import markdown_table

NAMES = ("air-quality", "massimo", "omdena", "tfg", "todo-list")
RULES = "RulePolicy"
INTENT_POLICIES = {STOCK: "UnexpecTEDIntentPolicy", OURS: "ted_policy.UnlikelyIntentPolicy"}


@dataclass(frozen=True)
class AsNewProject(Run):
    """A training with the policies of a new Rasa project, or with rules alone."""

    @property
    def name(self) -> str:
        return f"{super().name}-new-project"

    def policies(self, folder: Path) -> list[dict]:
        if self.policy == RULES:
            return [{"name": RULES}]
        intents = {"name": INTENT_POLICIES[self.policy], "max_history": 5, "epochs": 100}
        learned = [intents, {"name": self.policy, **RASA_DEFAULTS}]
        return [{"name": "MemoizationPolicy"}, {"name": RULES}, *learned]

    def job(self, bots: Path) -> TrainingJob:
        folder = self.folder(bots)
        return TrainingJob(
            folder,
            folder / "domain.yml",
            folder / "data",
            {"policies": self.policies(folder)},
            augmentation=0 if self.policy == RULES else None,
            is_ours=self.policy == OURS,
            is_validated=self.policy == OURS,
        )


def row(bot: str, store: TrainedRuns) -> list[str]:
    seconds = []
    for policy in (STOCK, RULES, OURS):
        run = AsNewProject(bot, policy)
        store.train(run, timed=True)
        seconds.append(store.timing(run, TRAINING, "command_seconds"))
    stock, floor, ours = seconds
    return [bot, *(f"{s:.1f} s" for s in seconds), f"{stock / ours:.1f}x", f"{ours / floor:.2f}"]


def main(argv: Sequence[str] | None = None) -> None:
    parser = new_parser("whole_command", __doc__)
    parser.add_argument("names", nargs="*", default=NAMES, metavar="BOT")
    add_folders(parser)
    parser.set_defaults(bots=BOTS.with_name("public-bots"))
    arguments = parser.parse_args(argv)
    for name in arguments.names:
        if not (arguments.bots / name).is_dir():
            parser.error(f"{arguments.bots / name}: no such bot. Use --bots.")
    store = TrainedRuns(arguments.out, arguments.bots)
    try:
        rows = [row(name, store) for name in arguments.names]
    except TedPolicyError as error:
        parser.exit(2, f"error: {error}\n")
    print(markdown_table(["Bot", "Stock", "Floor", "Ours", "Stock / ours", "Ours / floor"], rows))


if __name__ == "__main__":
    main()
