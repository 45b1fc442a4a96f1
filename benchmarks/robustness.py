"""Staying on the story, beside stock TED: `python -m benchmarks.robustness [BOTS...]`.

The bot runs on its own outputs: a wrong action stays in its history. Ours is trained without
Rasa's augmentation and stock with it. Models are kept, and shared with `benchmarks.policy`.
"""

from __future__ import annotations

import sys
from collections import Counter
from pathlib import Path
from typing import Any, Sequence

from rasa.shared.core.events import ActionExecuted, UserUtteranceReverted
from rasa.shared.core.trackers import DialogueStateTracker

from benchmarks.harness.common import EXAMPLE_BOT, add_folders, new_parser, parse_with_names
from benchmarks.harness.trained import OURS, STOCK, BesideRules, Run, TrainedRuns
from benchmarks.perturbing import LISTEN, Conversation, Exchange, Perturber, read_known, read_tests
from ted_policy.rasa_io.archives import TrainedModel, load_model
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.wording import markdown_table
from ted_policy.tools.results import StepResult
from ted_policy.tools.stepping import advance, decide_as_if_forms_ran

# Ours, and its peer. On redp, stock needs the whole history, and with Rasa's augmentation that
# takes many hours. There it is the accuracy benchmark's model, without augmentation.
PAIRS = {
    EXAMPLE_BOT: (
        BesideRules(EXAMPLE_BOT, OURS, seed=0, augmentation=0),
        BesideRules(EXAMPLE_BOT, STOCK, seed=0),
    ),
    "redp": (BesideRules("redp", OURS, seed=0), Run("redp", STOCK, epochs=100, seed=0)),
    **{
        bot: (Run(bot, OURS, seed=0, augmentation=0), Run(bot, STOCK, seed=0))
        for bot in ("sara", "financial-demo")
    },
}
KINDS = ("topics", "entities", "slots", "digressions")
MAX_ACTIONS_A_TURN = 10


def answer(
    model: TrainedModel, tracker: DialogueStateTracker, exchange: Exchange
) -> list[StepResult]:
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


def converse(model: TrainedModel, conversation: Conversation, first: int) -> list[StepResult]:
    """The steps from exchange `first` on. The earlier ones happen as written."""
    tracker = DialogueStateTracker("user", model.domain.slots)
    for exchange in conversation[:first]:
        for event in (ActionExecuted(LISTEN), exchange.message, *exchange.events):
            advance(tracker, event)
    return [step for exchange in conversation[first:] for step in answer(model, tracker, exchange)]


def measure(run: Run, archive: Path, bot: Path) -> dict[str, Any]:
    whole = load_model(archive)
    tests = read_tests(bot / "tests", whole.domain)
    perturber = Perturber(read_known(bot / "data", whole.domain), whole.domain)
    perturbed, uncovered = list(perturber.perturbed(tests)), list(perturber.uncovered(tests))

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
            first_step, *_ = converse(model, conversation, len(conversation) - 1)
            counts[f"{kind} fallbacks"] += first_step.fell_back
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
            "/".join(
                str(sum(counts.get(f"{kind} {count}", 0) for kind in ("plain", *KINDS)))
                for count in ("fallbacks", "steps")
            ),
            *(of(counts, f"{kind} fallbacks", kind) for kind in ("foreign", "shuffled")),
        ]
        for ensemble, counts in results.items()
    ]


def main(argv: Sequence[str] | None = None) -> int:
    parser = new_parser("robustness", __doc__)
    add_folders(parser)
    parser.add_argument("--ours-only", action="store_true", help="leave stock TED out")
    parser.add_argument("--timed", action="store_true", help="the machine is quiet: time training")
    arguments = parse_with_names(parser, PAIRS, argv)
    quiet_rasa()

    store, rows = TrainedRuns(arguments.out, arguments.bots), []
    for bot in arguments.names:
        ours, stock = PAIRS[bot]
        for run in [ours] if arguments.ours_only else [ours, stock]:
            store.train(run, timed=arguments.timed)
            results = store.measure(run, "robustness", measure)
            seconds = store.policy_seconds(run)
            rows += [
                [*row, f"{seconds:.1f}" if seconds else "-"] for row in table_rows(run, results)
            ]
    wrong = [f"Wrong: {kind}" for kind in ("as written", *KINDS)]
    fallbacks = [f"Fallbacks: {kind}" for kind in ("covered", "foreign", "shuffled")]
    print(markdown_table(["Bot", "Ensemble", "Policy", *wrong, *fallbacks, "Training s"], rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
