"""Staying on the story, beside stock TED: `python -m benchmarks.robustness [BOTS...]`.

The bot runs on its own outputs: a wrong action stays in its history. Ours is trained without
Rasa's augmentation and stock with it. Models are kept, and shared with `benchmarks.policy`.
"""

from __future__ import annotations

import argparse
import logging
import os
import sys
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Sequence

from rasa.shared.core.events import ActionExecuted, UserUtteranceReverted
from rasa.shared.core.generator import TrainingDataGenerator
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import StoryGraph

from benchmarks.perturbing import (
    LISTEN,
    Conversation,
    Exchange,
    Perturber,
    conversation_of,
    starts_with_message,
)
from benchmarks.policy_runs import OURS, STOCK, Run, RunStore
from ted_policy.evaluation.models import TrainedModel, load_model
from ted_policy.evaluation.rasa_logs import quiet_rasa
from ted_policy.evaluation.replay import advance, decide_as_if_forms_ran
from ted_policy.evaluation.scoring import Step
from ted_policy.evaluation.stories import read_stories
from ted_policy.evaluation.training_runs import TrainingJob
from ted_policy.importing import load_domain, load_story_steps
from ted_policy.tables import markdown_table

ROOT = Path(__file__).resolve().parent.parent
BOTS = ("example_bot", "redp", "sara", "financial-demo")
KINDS = ("topics", "entities", "slots", "digressions")
MAX_ACTIONS_A_TURN = 10


@dataclass(frozen=True)
class BesideRules(Run):
    """For the bots that have no config with stock TED in it."""

    @property
    def name(self) -> str:
        return f"{super().name}-rules"

    def job(self, bots: Path) -> TrainingJob:
        folder = ROOT / self.bot if self.bot == "example_bot" else bots / self.bot
        stock_keys = {"epochs": 100, "constrain_similarities": True} if self.policy == STOCK else {}
        policy = {"name": self.policy, "random_seed": self.seed, **stock_keys}
        config = {"policies": [{"name": "RulePolicy"}, policy]}
        return TrainingJob(
            folder, folder / "domain.yml", folder / "data", config, self.augmentation
        )


def answer(model: TrainedModel, tracker: DialogueStateTracker, exchange: Exchange) -> list[Step]:
    """Lets the bot answer. While it follows the story, the story supplies the actions' effects."""
    advance(tracker, ActionExecuted(LISTEN))
    advance(tracker, exchange.message)
    pending, steps = list(exchange.events), []
    while len(steps) < MAX_ACTIONS_A_TURN:
        while pending and not isinstance(pending[0], ActionExecuted):
            advance(tracker, pending.pop(0))
        expected = pending[0].action_name if pending else LISTEN
        step = decide_as_if_forms_ran(model, tracker, expected, None).step
        steps.append(step)
        if step.predicted == LISTEN:
            break
        advance(tracker, ActionExecuted(step.predicted))
        if step.fell_back and not step.is_right:
            advance(tracker, UserUtteranceReverted())
            break
        pending = pending[1:] if step.is_right else []
    return steps


def converse(model: TrainedModel, conversation: Conversation, first: int) -> list[Step]:
    """The steps from exchange `first` on. The earlier ones happen as written."""
    tracker = DialogueStateTracker("user", model.domain.slots)
    for exchange in conversation[:first]:
        for event in (ActionExecuted(LISTEN), exchange.message, *exchange.events):
            advance(tracker, event)
    return [step for exchange in conversation[first:] for step in answer(model, tracker, exchange)]


def measure(run: Run, archive: Path, bot: Path) -> dict[str, Any]:
    domain = load_domain(bot / "domain.yml")
    graph = StoryGraph(load_story_steps(bot / "data", domain))
    known = TrainingDataGenerator(graph, domain, augmentation_factor=0).generate()
    tests = [
        conversation_of(t) for t in read_stories(bot / "tests", domain) if starts_with_message(t)
    ]
    perturber = Perturber([conversation_of(tracker) for tracker in known], domain)
    perturbed, uncovered = list(perturber.perturbed(tests)), list(perturber.uncovered(tests))

    whole = load_model(archive)
    ensembles = {"rules alone": whole.without_memoization()}
    if len(whole.policies) > len(ensembles["rules alone"].policies):
        ensembles["own"] = whole
    results = {}
    for name, model in ensembles.items():
        counts: Counter[str] = Counter()
        for kind, conversation, first in [*(("plain", test, 0) for test in tests), *perturbed]:
            steps = converse(model, conversation, first)
            counts[f"{kind} steps"] += len(steps)
            counts[f"{kind} wrong"] += sum(not step.is_right for step in steps)
            counts[f"{kind} fallbacks"] += sum(s.fell_back and not s.is_right for s in steps)
        for kind, conversation in uncovered:
            counts[kind] += 1
            counts[f"{kind} fallbacks"] += converse(model, conversation, len(conversation) - 1)[
                0
            ].fell_back
        results[name] = dict(counts)
    return results


def table_rows(run: Run, results: dict[str, dict[str, int]]) -> list[list[str]]:
    def of(counts: dict[str, int], part: str, whole: str) -> str:
        return f"{counts.get(part, 0)}/{counts[whole]}" if counts.get(whole) else "-"

    return [
        [
            run.bot,
            ensemble,
            "ours" if run.policy == OURS else "stock",
            *(of(counts, f"{kind} wrong", f"{kind} steps") for kind in ("plain", *KINDS)),
            of(counts, "plain fallbacks", "plain steps"),
            *(of(counts, f"{kind} fallbacks", kind) for kind in ("foreign", "shuffled")),
        ]
        for ensemble, counts in results.items()
    ]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.robustness", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="BOTS", help=", ".join(BOTS))
    parser.add_argument("--bots", type=Path, default=ROOT.parent / "shared" / "bots")
    parser.add_argument("--out", type=Path, default=ROOT / "runs" / "bench", help="kept runs")
    parser.add_argument("--ours-only", action="store_true", help="stock takes hours on redp")
    arguments = parser.parse_args(argv)
    if set(arguments.names) - set(BOTS):
        parser.error(f"the bots are {', '.join(BOTS)}")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("benchmarks").setLevel(logging.INFO)
    quiet_rasa()

    store, rows = RunStore(arguments.out, arguments.bots), []
    for bot in arguments.names or BOTS:
        stock = (BesideRules if bot in ("example_bot", "redp") else Run)(bot, STOCK, seed=0)
        ours = replace(stock, policy=OURS, augmentation=0)
        for run in [ours] if arguments.ours_only else [stock, ours]:
            store.train(run, timed=False)
            folder = run.job(store.bots).bot_folder
            rows += table_rows(run, measure(run, store.archive(run), folder))
    wrong = [f"Wrong: {kind}" for kind in ("as written", *KINDS)]
    fallbacks = [f"Fallbacks: {kind}" for kind in ("as written", "foreign", "shuffled")]
    print(markdown_table(["Bot", "Ensemble", "Policy", *wrong, *fallbacks], rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
