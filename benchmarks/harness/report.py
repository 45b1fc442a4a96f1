"""Adds results up, with the policies' rows next to each other."""

from __future__ import annotations

from collections import Counter
from typing import Callable, Mapping, Sequence

from benchmarks.harness.outcomes import FAULTS, RIGHT, describe
from ted_policy.support.wording import markdown_table

Results = Mapping[str, Sequence[dict]]  # by policy


def print_failures(results: Results, turns: int) -> None:
    """Print our policy's failures, each with its last `turns` turns."""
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
        for policy, runs in results.items():
            for run in runs:
                first, *rest = (run[key] for key in keys)
                group = groups.setdefault(("all" if total else first, *rest), {})
                group.setdefault(policy, Counter()).update(
                    run["counts"], seconds=run["seconds"], training=run["training_seconds"]
                )

    rows = [[*keys, "policy", unit, RIGHT, *FAULTS, *extras, "training s", "all s"]]
    for group, policies in groups.items():
        for policy, counts in policies.items():
            scored = sum(counts[kind] for kind in (RIGHT, *FAULTS))
            cells = [*group, policy, scored, share(counts[RIGHT], scored)]
            cells += [counts[kind] for kind in FAULTS] + [cell(counts) for cell in extras.values()]
            rows.append([*map(str, cells), f"{counts['training']:.0f}", f"{counts['seconds']:.0f}"])
    return markdown_table(rows[0], rows[1:])


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"
