"""How many stories halve a scripted bot's failures: drafts, or failed conversations at random.

In each round the bot has new conversations, and gets up to five stories from them, one at a time.
After each it is trained, and plays conversations that no story comes from. The random way is told
which conversations failed, wrong replies included, and adds them whole, with the turns that would
have followed the failure. The review sees only the trackers.
"""

from __future__ import annotations

import logging
import tempfile
import time
from collections import Counter
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Iterator, List, Sequence

from benchmarks.harness import common
from benchmarks.reviewing.builder import corrected, finished
from benchmarks.scripted.bots import BOTS, HALF_OF
from benchmarks.scripted.program import Turn
from benchmarks.scripted.project import draw
from ted_policy.support.fingerprints import fingerprint
from ted_policy.support.sweeps import JobStore, job_key
from ted_policy.support.wording import text_table

if TYPE_CHECKING:
    from benchmarks.reviewing.workshop import Workshop

logger = logging.getLogger("benchmarks")

FIRST_STORIES, ADDED, ROUNDS, CONVERSATIONS = 10, 5, 3, 100
WAYS = ("review", "random")
COLUMNS = ("failed at first", "stories", "turns", "not halved", "drafts", "suggested", "right")

Turns = List[Turn]


class ClosedLoop:
    """One bot with one draw of stories. Both ways start from the same model and the same log."""

    def __init__(self, name: str, seed: int, folder: Path) -> None:
        self._bot, self._seed = BOTS[name], seed
        self._folders = (folder / str(number) for number in count())
        self._senders = map(str, count())
        self._stories = draw(self._bot, FIRST_STORIES, f"stories {seed}")
        self._first = self._train([])
        tests = draw(self._bot, CONVERSATIONS, f"test {seed}")
        failed = [self._fails(self._first, turns) for turns in tests]
        self._failed = sum(failed)
        # Those that failed come first, so that a bot that is not yet good enough soon shows it.
        self._tests = [t for _, t in sorted(zip(failed, tests), key=lambda pair: not pair[0])]
        self._first_log = self._log(self._first, 0)

    def halve(self, way: str) -> Counter[str]:
        shop, added, counts = self._first, [], Counter({"failed at first": self._failed})
        for number in range(ROUNDS if self._failed else 0):
            log = self._log(shop, number) if number else self._first_log
            if way == "review":
                new = self._from_drafts(shop, log, counts)
            else:
                failed = [turns for turns, failure, _ in log if failure]
                new = iter(Random(f"{self._seed} {number}").sample(failed, len(failed)))
            for turns in islice(new, ADDED):
                added.append(turns)
                counts.update(stories=1, turns=len(turns))
                shop = self._train(added)
                failures = (turns for turns in self._tests if self._fails(shop, turns))
                if next(islice(failures, self._failed // 2, None), None) is None:
                    return counts
        counts["not halved"] = int(bool(self._failed))
        return counts

    def _train(self, added: Sequence[Turns]) -> Workshop:
        from benchmarks.reviewing.workshop import Workshop

        stories, keys = [*self._stories, *added], {"random_seed": self._seed}
        return Workshop(next(self._folders), self._bot, stories, keys)

    def _fails(self, shop: Workshop, turns: Turns) -> bool:
        return shop.talk(turns, f"test {next(self._senders)}")[0] is not None

    def _log(self, shop: Workshop, number: int) -> list[tuple[Turns, dict | None, dict]]:
        traffic = draw(self._bot, CONVERSATIONS, f"round {number} of {self._seed}")
        return [(turns, *shop.talk(turns, f"{number} {n}")) for n, turns in enumerate(traffic)]

    def _from_drafts(
        self, shop: Workshop, log: Sequence[tuple], counts: Counter
    ) -> Iterator[Turns]:
        report, drafts = shop.review([tracker for *_, tracker in log], 2 * ADDED)
        written = []
        for gap in (gap for gap in report["gaps"] if gap["draft"]):
            mended = corrected(self._bot, drafts[gap["draft"]], len(gap["suggestion"]))
            # Where a draft is no conversation of this bot, the builder writes out its example.
            turns, was_right = mended or (_conversation_of(gap["example"], log), False)
            is_suggested = bool(gap["suggestion"])
            counts.update(drafts=1, suggested=is_suggested, right=is_suggested and was_right)
            written.append(turns)
        return (finished(self._bot, turns) for turns in written if turns)


def _conversation_of(example: Sequence[dict], log: Sequence[tuple]) -> Turns:
    """Return the start of a logged conversation with the example's intents, if there is one."""
    intents = [turn["intent"] for turn in example]
    starts = (turns[: len(intents)] for turns, *_ in log)
    return next((s for s in starts if [turn.message.intent for turn in s] == intents), [])


def measure(name: str, seed: int, kept: Path) -> dict[str, dict[str, int]]:
    """Each way's counts. They are kept until the code changes."""
    sources = [*common.ROOT.glob("benchmarks/**/*.py"), *common.ROOT.glob("ted_policy/**/*.py")]
    inputs = {"seed": seed, "code": fingerprint(*sorted(sources))}
    store, key = JobStore(kept), job_key(name, inputs)
    result = store.read([key]).get(key)
    if result is None:
        with tempfile.TemporaryDirectory() as folder:
            loop = ClosedLoop(name, seed, Path(folder))
            result = {way: loop.halve(way) for way in WAYS}
        store.write(key, inputs, result)
    return result


def main(argv: Sequence[str] | None = None) -> None:
    parser = common.new_parser("reviewing.closed_loop", __doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument(
        "--out", type=Path, default=common.ROOT / "runs" / "bench", help="kept runs"
    )
    arguments = common.parse_with_names(parser, BOTS, argv)

    rows: dict[tuple[bool, str, str], Counter] = {}
    for seed in arguments.seeds:
        for name in arguments.names:
            for way, counts in measure(name, seed, arguments.out / "closed_loop").items():
                logger.info("%s, seed %d, %s: %s", name, seed, way, counts)
                for title in (name, HALF_OF[name]):
                    rows.setdefault((title != name, title, way), Counter()).update(counts)
    body = [[*key[1:], *(rows[key][column] for column in COLUMNS)] for key in sorted(rows)]
    print(text_table(["bot", "way", *COLUMNS], body))
    print(f"\n{time.process_time():.0f} s of processor time")


if __name__ == "__main__":
    main()
