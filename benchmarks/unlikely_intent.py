"""UnlikelyIntentPolicy beside UnexpecTEDIntentPolicy: `python -m benchmarks.unlikely_intent`.

A test story's message is expected. In its place, an intent that neither a training story nor a
test story has after the same action is unexpected.
"""

from __future__ import annotations

import random
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

from rasa.shared.core.constants import ACTION_UNLIKELY_INTENT_NAME
from rasa.shared.core.events import ActionExecuted, Event, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from sklearn.metrics import roc_auc_score

from benchmarks.common import EXAMPLE_BOT, add_folders, new_parser, parse_with_names
from benchmarks.perturbing import LISTEN, Conversation, read_known, read_tests
from benchmarks.policy_runs import RASA_DEFAULTS, Run, TrainedRuns
from ted_policy.evaluation.models import is_learned, load_model
from ted_policy.evaluation.rasa_logs import quiet_rasa
from ted_policy.support.tables import markdown_table

BOTS = (EXAMPLE_BOT, "financial-demo", "sara")
STOCK, OURS = "UnexpecTEDIntentPolicy", "ted_policy.UnlikelyIntentPolicy"
UNEXPECTED_A_PLACE = 5


@dataclass(frozen=True)
class IntentRun(Run):
    """The policy beside rules, with the keys of Rasa's default config."""

    def policies(self, folder: Path) -> list[dict]:
        keys = {key: RASA_DEFAULTS[key] for key in ("max_history", "epochs")}
        return [{"name": "RulePolicy"}, {"name": self.policy, "random_seed": self.seed, **keys}]


def queries(
    stories: Sequence[Conversation], tests: Sequence[Conversation]
) -> Iterator[tuple[list[Event], bool]]:
    """Conversations that end in a message, and whether that message is unexpected."""
    intents = sorted({exchange.message.intent_name for story in stories for exchange in story})
    shown = {
        (story[index - 1].last_action if index else "", exchange.message.intent_name)
        for story in (*stories, *tests)
        for index, exchange in enumerate(story)
    }
    chance = random.Random(0)
    for test in tests:
        events: list[Event] = []
        prompt = ""
        for exchange in test:
            events.append(ActionExecuted(LISTEN))
            if exchange.message.intent_name in intents:  # both policies pass over the others
                yield [*events, exchange.message], False
                unshown = [intent for intent in intents if (prompt, intent) not in shown]
                for intent in chance.sample(unshown, min(len(unshown), UNEXPECTED_A_PLACE)):
                    yield [*events, UserUttered(f"/{intent}", {"name": intent})], True
            events += [exchange.message, *exchange.events]
            prompt = exchange.last_action


def separation(run: Run, archive: Path, bot: Path) -> dict[str, float]:
    model = load_model(archive, is_learned)
    warning = model.domain.index_for_action(ACTION_UNLIKELY_INTENT_NAME)
    stories = read_known(bot / "data", model.domain, with_rules=False)
    truths, severities, flags = [], [], {False: [], True: []}
    for events, is_unexpected in queries(stories, read_tests(bot / "tests", model.domain)):
        tracker = DialogueStateTracker.from_events("user", events, model.domain.slots)
        (prediction,) = model.predict_each(tracker)
        flags[is_unexpected].append(prediction.probabilities[warning] > 0)
        severity = prediction.action_metadata["query_intent"]["severity"]
        if severity is not None:  # stock has no threshold for some intents
            truths.append(is_unexpected)
            severities.append(severity)
    return {
        "auc": float(roc_auc_score(truths, severities)),
        "expected": len(flags[False]),
        "expected flagged": int(sum(flags[False])),
        "unexpected": len(flags[True]),
        "unexpected flagged": int(sum(flags[True])),
    }


def main(argv: Sequence[str] | None = None) -> int:
    parser = new_parser("unlikely_intent", __doc__)
    add_folders(parser)
    arguments = parse_with_names(parser, BOTS, argv)
    quiet_rasa()
    store, rows = TrainedRuns(arguments.out, arguments.bots), []
    for bot in arguments.names:
        for policy in (STOCK, OURS):
            run = IntentRun(bot, policy, seed=0, augmentation=0)
            store.train(run, timed=True)
            found = store.measure(run, "separation", separation)
            flagged = [f"{found[f'{k} flagged']}/{found[k]}" for k in ("unexpected", "expected")]
            seconds = f"{store.policy_seconds(run):.1f} s"
            rows.append([bot, run.class_name, seconds, f"{found['auc']:.3f}", *flagged])
    header = ["Bot", "Policy", "Training", "AUC", "Unexpected flagged", "Expected flagged"]
    print(markdown_table(header, rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
