"""The steps of a fit. Each keeps its results in one folder, so that an interrupted fit resumes."""

from __future__ import annotations

import argparse
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Callable, Collection

from benchmarks.harness.common import ROOT
from fitting import lessons
from fitting.catalogue import HERE, SHARED, Source, sources
from fitting.jobs import run_all
from fitting.lessons import Lesson
from fitting.playing import Player
from fitting.projects import read_project
from fitting.ranking import Rows, fit_ranker, lesson_rows
from fitting.roles import RoleRows, fit_roles, role_rows
from ted_policy.guard.trees import Weights, load_weights
from ted_policy.support.fingerprints import PACKAGE, fingerprint

SCRIPTED_SIZES = (5, 10, 10, 20, 40, 100)  # numbers of stories, each drawn with its own seed


class Workshop:
    def __init__(self, description: str | None) -> None:
        """Read the command line."""
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--shared", type=Path, default=SHARED, help="default: %(default)s")
        parser.add_argument("--out", type=Path, help="where results are kept; by default in runs/")
        parser.add_argument("--show", action="store_true", help="print each wrong conversation")
        self.arguments = parser.parse_args()
        if not (self.arguments.shared / "public-bots").is_dir():
            parser.error(f"{self.arguments.shared} lacks public-bots; fitting/README.md lists them")
        inputs = fingerprint(
            *sorted([*HERE.rglob("*.py"), *HERE.rglob("*.txt"), *PACKAGE.rglob("*.py")])
        )
        self.out: Path = self.arguments.out or ROOT / "runs" / "fit" / inputs[:12]
        self.sources = sources(self.arguments.shared)
        self.fitted = [source for source in self.sources if source.fold is not None]

    def run(self, step: str, jobs: dict[str, Callable[[], Any]]) -> dict[str, Any]:
        return run_all(jobs, self.out / step)

    def roles(self, left_out: Collection[Source] = ()) -> Weights:
        """Return the shipped weights, with the roles fitted anew."""
        rows = [self._role_rows[source.name] for source in self.fitted if source not in left_out]
        return Weights(*fit_roles(rows), load_weights().ranker)

    def ranker_rows(self, roles: dict[int | None, Weights]) -> dict[str, list[Rows]]:
        """Return each bot's rows, with roles that were fitted without that bot, as a user's are."""
        jobs = {
            source.name: partial(_rows, self.lessons[source.name], roles[source.fold])
            for source in self.fitted
        }
        return self.run("rows", jobs)

    def weights(
        self, roles: Weights, rows: dict[str, list[Rows]], left_out: Collection[Source] = ()
    ) -> Weights:
        kept = [
            each for source in self.fitted if source not in left_out for each in rows[source.name]
        ]
        return roles._replace(ranker=fit_ranker(kept))

    def fold(self, number: int | None) -> list[Source]:
        return [source for source in self.fitted if source.fold == number]

    @cached_property
    def lessons(self) -> dict[str, dict[str, Lesson]]:
        """By bot and kind. The bots' networks are trained with the shipped roles."""
        archives = self.out / "archives"
        return self.run("lessons", {s.name: partial(_lessons, s, archives) for s in self.sources})

    @cached_property
    def _role_rows(self) -> dict[str, RoleRows]:
        return self.run("roles", {s.name: partial(_role_rows, s) for s in self.fitted})


def _role_rows(source: Source) -> RoleRows:
    bot = read_project(source).bot
    return role_rows(source.name, bot.stories, bot.rules, bot.kinds)


def _lessons(source: Source, archives: Path) -> dict[str, Lesson]:
    found: dict[str, Lesson | None] = {}
    for seed, size in enumerate(SCRIPTED_SIZES if source.group == "scripted" else [0]):
        project = read_project(source, size, seed)
        # Memoization would take some decisions away from the teacher.
        alone = project._replace(policies=[p for p in project.policies if "Memo" not in p["name"]])
        player = Player(alone, archives / f"{source.name}-{seed}.tar.gz")
        kind = "generated" if source.group == "generated" else "perturbed"
        found[f"{kind} {seed}"] = lessons.from_perturbed_stories(alone, player.model, source.name)
        found[f"conversations {seed}"] = lessons.from_conversations(alone, player)
    for fold in range(lessons.STORY_FOLDS if source.group == "public" else 0):
        found[f"held-out {fold}"] = lessons.from_held_out_stories(read_project(source), fold)
    return {kind: lesson for kind, lesson in found.items() if lesson}


def _rows(own: dict[str, Lesson], weights: Weights) -> list[Rows]:
    return list(filter(None, (lesson_rows(kind, own[kind], weights) for kind in own)))
