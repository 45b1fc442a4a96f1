"""Adds results up, with the versions' rows next to each other."""

from __future__ import annotations

from collections import Counter
from typing import Callable, Mapping, Sequence

from benchmarks.unseen.outcomes import FAULTS, RIGHT, describe

Results = Mapping[str, Sequence[dict]]  # by version


def print_failures(results: Results, turns: int) -> None:
    """Of the last version, which is this checkout unless only the release was measured."""
    for result in list(results.values())[-1]:
        for failure in result["failures"]:
            print(describe(failure, turns), end="\n\n")


def table(
    results: Results,
    keys: Sequence[str],
    unit: str,
    extras: Mapping[str, Callable[[Counter], object]],
) -> str:
    """A row for each value of the results' `keys`, then totals over the first of them."""
    groups: dict[tuple, dict[str, Counter]] = {}
    for total in (False, True):
        for version, runs in results.items():
            for run in runs:
                first, *rest = (run[key] for key in keys)
                group = groups.setdefault(("all" if total else first, *rest), {})
                group.setdefault(version, Counter()).update(
                    run["counts"], seconds=run["seconds"], training=run["training_seconds"]
                )

    rows = [[*keys, "version", unit, RIGHT, *FAULTS, *extras, "training s", "all s"]]
    for group, versions in groups.items():
        for version, counts in versions.items():
            scored = sum(counts[kind] for kind in (RIGHT, *FAULTS))
            cells = [*group, version, scored, share(counts[RIGHT], scored)]
            cells += [counts[kind] for kind in FAULTS] + [cell(counts) for cell in extras.values()]
            rows.append([*map(str, cells), f"{counts['training']:.0f}", f"{counts['seconds']:.0f}"])
    widths = [max(3, *map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.rjust, row, widths))} |" for row in rows)


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"
