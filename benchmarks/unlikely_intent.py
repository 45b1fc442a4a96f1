"""UnlikelyIntentPolicy beside UnexpecTEDIntentPolicy: `python -m benchmarks.unlikely_intent`.

A test story's message is expected. In its place, an intent that neither a training story nor a
test story has after the same action is unexpected. With `--held-out`, ours alone is trained on two
thirds of a bot's stories, and the other third are the tests.
"""

from __future__ import annotations

import copy
import math
import random
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable, Iterator, Sequence, Tuple

from rasa.core.policies.policy import PolicyPrediction
from rasa.engine.graph import ExecutionContext, GraphSchema
from rasa.engine.storage.local_model_storage import LocalModelStorage
from rasa.engine.storage.resource import Resource
from rasa.shared.core.constants import ACTION_UNLIKELY_INTENT_NAME
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, Event, UserUttered
from rasa.shared.core.generator import TrainingDataGenerator
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import StoryGraph
from sklearn.metrics import roc_auc_score

from benchmarks.harness.common import EXAMPLE_BOT, add_folders, new_parser, parse_with_names
from benchmarks.harness.trained import RASA_DEFAULTS, Run, TrainedRuns
from benchmarks.held_out.folds import Paths, deal, without
from benchmarks.held_out.locations import bot_files
from benchmarks.perturbing import LISTEN, Conversation, conversation_of, read_known, read_tests
from ted_policy import UnlikelyIntentPolicy
from ted_policy.rasa_io.archives import is_learned, load_model
from ted_policy.rasa_io.loading import load_domain, load_story_steps
from ted_policy.rasa_io.output import muted_rasa, quiet_rasa
from ted_policy.support.wording import markdown_table

WITH_TESTS = (EXAMPLE_BOT, "financial-demo", "sara")
# The policy was tuned on the first five.
BOTS = (
    *(EXAMPLE_BOT, "sara", "redp", "helpdesk-assistant", "admissions-vi"),
    *("financial-demo", "perfectfit-checkpoints", "tais-pt", "courier-zh"),
)
STOCK, OURS = "UnexpecTEDIntentPolicy", "ted_policy.UnlikelyIntentPolicy"
UNEXPECTED_A_PLACE = 5
FOLDS = 3

Test = Tuple[Conversation, Sequence[bool]]  # and which of its messages count
Query = Tuple[Sequence[Event], bool]


@dataclass(frozen=True)
class IntentRun(Run):
    """The policy beside rules, with the keys of Rasa's default config."""

    def policies(self, folder: Path) -> list[dict]:
        keys = {key: RASA_DEFAULTS[key] for key in ("max_history", "epochs")}
        return [{"name": "RulePolicy"}, {"name": self.policy, "random_seed": self.seed, **keys}]


def queries(stories: Sequence[Conversation], tests: Sequence[Test]) -> Iterator[Query]:
    """Conversations that end in a message, and whether that message is unexpected."""
    intents = sorted({exchange.message.intent_name for story in stories for exchange in story})
    shown = {
        (story[index - 1].last_action if index else "", exchange.message.intent_name)
        for story in (*stories, *(test for test, _ in tests))
        for index, exchange in enumerate(story)
    }
    chance = random.Random(0)
    for test, counted in tests:
        events: list[Event] = []
        prompt = ""
        for exchange, counts in zip(test, counted):
            events.append(ActionExecuted(LISTEN))
            if counts and exchange.message.intent_name in intents:  # both pass over the others
                yield [*events, exchange.message], False
                unshown = [intent for intent in intents if (prompt, intent) not in shown]
                for intent in chance.sample(unshown, min(len(unshown), UNEXPECTED_A_PLACE)):
                    yield [*events, UserUttered(f"/{intent}", {"name": intent})], True
            events += [exchange.message, *exchange.events]
            prompt = exchange.last_action


def scores(
    predict: Callable[[DialogueStateTracker], PolicyPrediction],
    domain: Domain,
    asked: Iterable[Query],
) -> dict[str, float]:
    warning = domain.index_for_action(ACTION_UNLIKELY_INTENT_NAME)
    truths, severities, flags = [], [], {False: [], True: []}
    for events, is_unexpected in asked:
        prediction = predict(DialogueStateTracker.from_events("user", events, domain.slots))
        flags[is_unexpected].append(prediction.probabilities[warning] > 0)
        severity = (prediction.action_metadata or {}).get("query_intent", {}).get("severity")
        if severity is not None:  # stock has no threshold for some intents
            truths.append(is_unexpected)
            severities.append(severity)
    return {
        "auc": float(roc_auc_score(truths, severities)) if len(set(truths)) > 1 else math.nan,
        "expected": len(flags[False]),
        "expected flagged": int(sum(flags[False])),
        "unexpected": len(flags[True]),
        "unexpected flagged": int(sum(flags[True])),
    }


def separation(run: Run, archive: Path, bot: Path) -> dict[str, float]:
    model = load_model(archive, is_learned)
    stories = read_known(bot / "data", model.domain, with_rules=False)
    tests = [(test, [True] * len(test)) for test in read_tests(bot / "tests", model.domain)]
    return scores(lambda t: model.predict_each(t)[0], model.domain, queries(stories, tests))


def without_a_fold(bot: Path, fold: int) -> tuple[UnlikelyIntentPolicy, Domain, list[Query]]:
    """Our policy, trained as if the fold had not been written, and the fold's queries."""
    domain_path, data = bot_files(bot)
    with muted_rasa():
        domain = load_domain(domain_path)
        steps = load_story_steps(data, domain)
        held_out = deal(steps, FOLDS, seed=1)[fold]
        rest = StoryGraph(copy.deepcopy(without(steps, held_out)))
        trackers = TrainingDataGenerator(rest, domain, augmentation_factor=0).generate()
        paths = Paths(domain, steps)
    keys = {"max_history": RASA_DEFAULTS["max_history"], "random_seed": 0}
    with tempfile.TemporaryDirectory() as folder:
        policy = UnlikelyIntentPolicy.create(
            {**UnlikelyIntentPolicy.get_default_config(), **keys},
            LocalModelStorage(Path(folder)),
            Resource("policy"),
            ExecutionContext(GraphSchema({})),
        )
        policy.train(trackers, domain)
    tests = []
    for path in (path for story in held_out for path in paths.through(story, 1)):
        turns = [turn for turn in path.turns if isinstance(turn.events[0], UserUttered)]
        tracker = DialogueStateTracker("test", domain.slots)
        tracker.events.extend(event for turn in turns for event in turn.events)
        tests.append((conversation_of(tracker), [turn.scored for turn in turns]))
    stories = [conversation_of(tracker) for tracker in trackers if not tracker.is_rule_tracker]
    return policy, domain, list(queries(stories, tests))


def held_out_separation(bot: Path, fold: int) -> dict[str, float]:
    policy, domain, asked = without_a_fold(bot, fold)
    return scores(lambda t: policy.predict_action_probabilities(t, domain), domain, asked)


def main(argv: Sequence[str] | None = None) -> int:
    parser = new_parser("unlikely_intent", __doc__)
    add_folders(parser)
    parser.add_argument("--held-out", type=int, choices=range(1, FOLDS + 1), help="this third")
    parser.add_argument("--ours", action="store_true", help="do not train Rasa's policy")
    arguments = parse_with_names(parser, BOTS, argv)
    quiet_rasa()
    store, rows = TrainedRuns(arguments.out, arguments.bots), []
    for bot in (bot for bot in arguments.names if arguments.held_out or bot in WITH_TESTS):
        for policy in (OURS,) if arguments.held_out or arguments.ours else (STOCK, OURS):
            run, seconds = IntentRun(bot, policy, seed=0, augmentation=0), "-"
            if arguments.held_out:
                found = held_out_separation(run.folder(arguments.bots), arguments.held_out - 1)
            else:
                store.train(run, timed=True)
                found = store.measure(run, "separation", separation)
                seconds = f"{store.policy_seconds(run):.1f} s"
            flagged = [f"{found[f'{k} flagged']}/{found[k]}" for k in ("unexpected", "expected")]
            rows.append([bot, run.class_name, seconds, f"{found['auc']:.3f}", *flagged])
    header = ["Bot", "Policy", "Training", "AUC", "Unexpected flagged", "Expected flagged"]
    print(markdown_table(header, rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
