"""Fits the guard's weights, and writes them into the package."""

from __future__ import annotations

from fitting.catalogue import FOLDS
from fitting.workshop import Workshop
from ted_policy.guard.trees import SHIPPED


def main() -> None:
    workshop = Workshop(__doc__)
    roles = workshop.roles()
    roles.save(SHIPPED)  # the bots' networks are trained with these
    rows = workshop.ranker_rows({n: workshop.roles(workshop.fold(n)) for n in range(FOLDS)})
    workshop.weights(roles, rows).save(SHIPPED)
    print(f"Wrote {SHIPPED}, of {SHIPPED.stat().st_size:,} bytes.")


if __name__ == "__main__":
    main()
