"""TransformerPolicy beside stock TEDPolicy: `python -m benchmarks.policy [ROWS...]`.

Each model is trained once, by the code of `ted-policy compare`, and serves every row. Finished
work is kept, so an interrupted call resumes. Ours is trained anew when its source has changed.
"""

from __future__ import annotations

import sys
from typing import Sequence

from benchmarks.harness.common import add_folders, new_parser
from benchmarks.harness.trained import TrainedRuns
from benchmarks.policy_report import report
from benchmarks.policy_rows import BOTS, KINDS, TIMED_KINDS, Row, all_rows
from ted_policy.errors import InputError, TedPolicyError, nearest
from ted_policy.rasa_io.output import quiet_rasa

GROUPS = {"timed": TIMED_KINDS, "untimed": tuple(k for k in KINDS if k not in TIMED_KINDS)}


def select(rows: Sequence[Row], words: Sequence[str]) -> list[Row]:
    """The rows of any named bot and of any named kind. Naming none of either means all."""
    choices = [*BOTS, *KINDS, *GROUPS]
    for word in words:
        if word not in choices:
            raise InputError(f"No row '{word}'. Did you mean '{nearest(word, choices)}'?")
    bots = [word for word in words if word in BOTS] or BOTS
    kinds = [kind for word in words if word not in BOTS for kind in GROUPS.get(word, [word])]
    chosen = [row for row in rows if row.bot in bots and row.kind in (kinds or KINDS)]
    if not chosen:
        raise InputError(f"No row is all of: {', '.join(words)}.")
    return chosen


def main(argv: Sequence[str] | None = None) -> int:
    parser = new_parser("policy", __doc__)
    parser.add_argument(
        "rows",
        nargs="*",
        metavar="ROWS",
        help=f"bots ({', '.join(BOTS)}) and kinds ({', '.join(KINDS)}). "
        f"'timed' stands for the kinds that need a quiet machine ({', '.join(TIMED_KINDS)}), "
        "and 'untimed' for the others",
    )
    add_folders(parser)
    parser.add_argument("--report", action="store_true", help="only print what is measured")
    parser.add_argument(
        "--stock-epochs", type=int, metavar="N", help="a smoke test: give every stock run N epochs"
    )
    arguments = parser.parse_args(argv)

    store = TrainedRuns(arguments.out, arguments.bots)
    try:
        rows = select(all_rows(arguments.stock_epochs), arguments.rows)
        for bot in {row.bot for row in rows}:
            if not (arguments.bots / bot).is_dir():
                raise InputError(f"{arguments.bots / bot}: no such bot. Use --bots.")
        quiet_rasa()
        if not arguments.report:
            # Timed rows go first, so that the other rows find their models trained.
            for row in sorted(rows, key=lambda row: row.kind not in TIMED_KINDS):
                row.measure(store)
        print(report(rows, store))
    except TedPolicyError as error:
        parser.exit(2, f"error: {error}\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
