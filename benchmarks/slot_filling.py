"""Learning curves on simulated recordings of a bot whose replies depend on twelve slots.

The user gives values in any order and number. The bot asks for what is missing, confirms, books
and answers questions, and departs from its habits only now and then. The default policy and the
logistic regression of `ted-policy reproduce default` are scored on the same replies.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any, Iterator, Sequence

import yaml

from benchmarks.harness.common import new_parser
from ted_policy.corpora.project.writing import TEST_FILE, TRAIN_FILE
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.files import write_file
from ted_policy.support.wording import markdown_table

SIZES, TESTS = (5, 10, 25, 100, 500), 100
# Each task's required slots, in the order in which the bot asks, and then its optional ones.
TASKS = {
    "flight": (("origin", "destination", "day", "seats"), ("airline", "cabin")),
    "hotel": (("destination", "day", "nights", "rooms"), ("stars", "budget")),
    "car": (("origin", "day", "hour", "size"), ("budget",)),
}
SLOTS = sorted({slot for parts in TASKS.values() for part in parts for slot in part})
QUESTIONS = ("ask_price", "ask_address", "ask_terms")
WHIMS = 0.02  # how often the bot asks for another missing slot than the first

Step = dict


def conversation(chance: Random) -> Iterator[Step]:
    """Yield the steps of one conversation, which has one task or two."""
    filled: set[str] = set()
    for number in range(chance.choice((1, 1, 2))):
        if number:
            yield from ({"intent": "thank"}, {"action": "utter_anything_else"})
        yield from _task(chance.choice(list(TASKS)), filled, chance)
    yield from ({"intent": chance.choice(("bye", "thank+bye"))}, {"action": "utter_goodbye"})


def _task(task: str, filled: set[str], chance: Random) -> Iterator[Step]:
    required, optional = TASKS[task]

    def message(intent: str, *asked: str) -> Step:
        others = [slot for slot in (*required, *optional) if slot not in filled]
        given = {*asked, *(slot for slot in others if chance.random() < 0.2)}
        filled.update(given)
        return {"intent": intent, "entities": [{slot: "some"} for slot in sorted(given)]}

    yield message(f"find_{task}")
    while missing := [slot for slot in required if slot not in filled]:
        slot = chance.choice(missing) if chance.random() < WHIMS else missing[0]
        yield {"action": f"utter_ask_{slot}"}
        yield message("inform", slot)
    yield {"action": f"action_search_{task}"}
    yield {"action": f"utter_offer_{task}"}
    while chance.random() < 0.5:
        if chance.random() < 0.6:
            question = chance.choice(QUESTIONS)
            yield from ({"intent": question}, {"action": question.replace("ask", "utter")})
        else:
            yield from ({"intent": "other_offer"}, {"action": f"utter_offer_{task}"})
    yield from ({"intent": "select"}, {"action": f"utter_confirm_{task}"})
    while chance.random() < 0.2:
        yield message("deny+inform", chance.choice(required))
        yield {"action": f"utter_confirm_{task}"}
    yield from ({"intent": "affirm"}, {"action": f"action_book_{task}"})
    is_booked = chance.random() < 0.8
    yield {"slot_was_set": [{"result": "booked" if is_booked else "failed"}]}
    yield {"action": "utter_booked" if is_booked else "utter_failed"}


def project(size: int, seed: int) -> dict[str, Any]:
    """Return the files of a bot with `size` conversations to learn from."""
    splits = {}
    for file, count in ((TRAIN_FILE, size), (TEST_FILE, TESTS)):
        talks = [list(conversation(Random(f"{file} {seed} {n}"))) for n in range(count)]
        splits[file] = [{"story": f"talk {n}", "steps": steps} for n, steps in enumerate(talks)]
    steps = [step for stories in splits.values() for story in stories for step in story["steps"]]
    actions = sorted({step["action"] for step in steps if "action" in step})
    slots: dict[str, Any] = {
        slot: {"type": "text", "mappings": [{"type": "from_entity", "entity": slot}]}
        for slot in SLOTS
    }
    result = {"type": "categorical", "values": ["booked", "failed"], "mappings": []}
    domain = {
        "intents": sorted({step["intent"] for step in steps if "intent" in step}),
        "entities": SLOTS,
        "slots": {**slots, "result": result},
        "actions": [action for action in actions if action.startswith("action_")],
        "responses": {a: [{"text": a}] for a in actions if a.startswith("utter_")},
    }
    files = {"domain.yml": domain, **{file: {"stories": each} for file, each in splits.items()}}
    return {file: {"version": "3.1", **content} for file, content in files.items()}


def measure(size: int, seed: int, keys: dict[str, Any]) -> list[float]:
    """Return the share of right replies and the AUROC, of the policy and then of the baseline."""
    from sklearn.metrics import roc_auc_score

    from ted_policy.experiments.next_action.pinned import POLICY
    from ted_policy.experiments.next_action.runs import compete

    figures = []
    with tempfile.TemporaryDirectory() as folder:
        for file, content in project(size, seed).items():
            write_file(Path(folder, file), yaml.safe_dump(content, sort_keys=False))
        for model in (POLICY, "logistic regression"):
            tests = {"test": TEST_FILE}
            run = compete(Path(folder), f"{size} {seed}", model, None, None, tests, (), None, keys)
            _, is_right, confidences = zip(*run["steps"]["test"])
            auroc = 1.0 if all(is_right) else roc_auc_score(is_right, confidences)
            figures += [run["scores"]["test"]["reply_accuracy"], auroc]
    return figures


def _arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = new_parser("slot_filling", __doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--keys", type=json.loads, default={}, help="the policy's, as JSON")
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> None:
    arguments, rows = _arguments(argv), []
    quiet_rasa()
    for size in arguments.sizes:
        runs = [measure(size, seed, arguments.keys) for seed in arguments.seeds]
        ours, our_auroc, theirs, their_auroc = map(mean, zip(*runs))
        rows.append([size, f"{ours:.1%} / {theirs:.1%}", f"{our_auroc:.2f} / {their_auroc:.2f}"])
    print(markdown_table(["Conversations", "Replies right", "AUROC"], rows))


if __name__ == "__main__":
    main()
