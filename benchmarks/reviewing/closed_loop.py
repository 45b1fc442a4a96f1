"""Improves scripted bots in rounds: by the top drafts, or by failed conversations picked at random.

Each round has new conversations, the same for both ways. They are first the measure, and then the
traffic from which stories are added. The random way is told which conversations failed, wrong
replies included, and adds them whole. The review sees only the trackers.
"""

from __future__ import annotations

import json
import logging
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path
from random import Random
from typing import Any, Iterator, Sequence

from benchmarks import common
from benchmarks.scripted.bots import BOTS
from benchmarks.scripted.project import draw
from ted_policy.support.tables import text_table

logger = logging.getLogger("benchmarks")

FIRST_STORIES, ADDED = 10, 5
WAYS = ("review", "random")


def improve(
    name: str, seed: int, rounds: int, size: int, keys: dict
) -> Iterator[tuple[str, int, Counter]]:
    """For each way and round, the failures and what had been added before them."""
    from benchmarks.reviewing.workshop import Workshop

    bot = BOTS[name]
    stories = dict.fromkeys(WAYS, draw(bot, FIRST_STORIES, f"stories {seed}"))
    added: dict[str, Counter] = {way: Counter() for way in WAYS}
    for number in range(rounds + 1):
        traffic = draw(bot, size, f"round {number} of {seed}")
        with tempfile.TemporaryDirectory() as folder:
            for way in WAYS:
                if number or way == WAYS[0]:  # both start from the same bot
                    shop = Workshop(
                        Path(folder, way), bot, stories[way], {"random_seed": seed, **keys}
                    )
                    failures, trackers = zip(*map(shop.talk, traffic, map(str, count())))
                failed = [turns for turns, failure in zip(traffic, failures) if failure]
                wrong = sum(f["kind"].startswith("wrong") for f in failures if f)
                yield way, number, Counter(added[way], played=size, failed=len(failed), wrong=wrong)
                if number == rounds:
                    continue
                if way == "random":
                    new = Random(f"{seed} {number}").sample(failed, min(ADDED, len(failed)))
                else:
                    new = _from_drafts(shop, bot, traffic, trackers, added[way])
                stories[way] = stories[way] + new
                added[way].update(stories=len(new), turns=sum(map(len, new)))


def _from_drafts(
    shop: Any, bot: Any, traffic: list, trackers: Sequence[dict], added: Counter
) -> list:
    from benchmarks.reviewing.builder import corrected

    report, drafts = shop.review(trackers, 2 * ADDED)
    new = []
    for gap in [gap for gap in report["gaps"] if gap["draft"]][:ADDED]:
        # Where a draft is no conversation of this bot, the builder writes out the gap's example.
        example = traffic[int(gap["sender"])][: len(gap["example"])]
        mended = corrected(bot, drafts[gap["draft"]], len(gap["suggestion"]))
        turns, was_right = mended or (example, False)
        added.update(suggested=int(was_right), rewritten=int(not mended))
        new.append(turns)
    return new


def main(argv: Sequence[str] | None = None) -> None:
    parser = common.new_parser("reviewing.closed_loop", __doc__)
    add = parser.add_argument
    add("--rounds", type=int, default=3, help=f"in each, up to {ADDED} stories are added")
    add("--conversations", type=int, default=100, help="in each round")
    add("--seeds", nargs="+", type=int, default=[1])
    add("--keys", type=json.loads, default={}, metavar="JSON", help="the policy's config keys")
    arguments = common.parse_with_names(parser, BOTS, argv)

    settings, rows = (arguments.rounds, arguments.conversations, arguments.keys), {}
    for name in arguments.names:
        for seed in arguments.seeds:
            for way, number, counts in improve(name, seed, *settings):
                logger.info("%s, %s, round %d: %s", name, way, number, dict(counts))
                for title in (name, "all"):
                    rows.setdefault((title == "all", title, way, number), Counter()).update(counts)
    columns = {
        "played": "played",
        "failed": "failed",
        "wrong": "of those, wrong replies",
        "stories": "stories added",
        "turns": "their turns",
        "suggested": "suggestion right",
        "rewritten": "rewritten",
    }
    body = [[*key[1:], *(rows[key][column] for column in columns)] for key in sorted(rows)]
    print(text_table(["bot", "way", "round", *columns.values()], body))
    print(f"\n{time.process_time():.0f} s of processor time")


if __name__ == "__main__":
    main()
