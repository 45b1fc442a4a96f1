"""What has become right or wrong since the last save."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from typing import Hashable, Iterable, Iterator, NamedTuple, Sequence

from ted_policy.rasa_io.findings import Finding
from ted_policy.tools.results import StepResult, StoryResult
from ted_policy.tools.testing.cases import CaseResult
from ted_policy.tools.watch.preview import needs_network


class PlacedStep(NamedTuple):
    """One step of a test story or a training story."""

    is_test: bool
    story: str
    place: str
    step: StepResult


@dataclass(frozen=True)
class FindingChanges:
    """The findings that a save has brought, mended or left standing."""

    new: list[Finding]
    mended: list[Finding]
    standing: list[Finding]  # the new ones too
    is_asked_for: bool = False


@dataclass(frozen=True)
class StepChanges:
    """The story steps whose verdict has changed since the last replay, with totals."""

    now_wrong: list[PlacedStep]
    now_right: list[PlacedStep]
    now_undecided: list[PlacedStep]  # those that have just been left to the network
    gone: int  # wrong steps that were edited away
    totals: dict[bool, tuple[int, int]]  # by `is_test`: the stories with a wrong step, and all
    waiting: int  # steps that only the network can decide
    is_trained: bool
    seconds: float = 0  # since the save


@dataclass(frozen=True)
class CaseChanges:
    """The test cases whose result has changed since they were last played, with totals."""

    now_failing: list[CaseResult]
    now_passing: list[CaseResult]
    failing: int
    played: int
    skipped: int  # they have texts, and there is no model with NLU


class Results:
    """Remembers the last verdict on each finding and step, by names that outlast a moved line."""

    def __init__(self) -> None:
        self._findings: dict[Hashable, Finding] = {}
        self.wrong: dict[Hashable, PlacedStep] = {}
        self._were_undecided: set[Hashable] = set()
        self._failures: dict[tuple[str, str], str | None] = {}  # by a test case's file and name

    def enter_cases(self, results: Sequence[CaseResult], skipped: int) -> CaseChanges:
        """Record the results of the test cases, and return what has changed."""
        before = self._failures
        self._failures = {(r.place.file, r.name): r.failure for r in results}
        changed = [r for r in results if r.failure != before.get((r.place.file, r.name))]
        return CaseChanges(
            [result for result in changed if result.failure],
            [result for result in changed if not result.failure],
            sum(bool(result.failure) for result in results),
            len(results),
            skipped,
        )

    def enter_findings(self, findings: Sequence[Finding]) -> FindingChanges:
        """Record the findings, and return which are new and which are mended."""
        names = [
            (f.code, re.sub(r"\d+", "", f.message) if not f.subjects else f.subjects)
            for f in findings
        ]
        before, self._findings = self._findings, dict(zip(_numbered(names), findings))
        return FindingChanges(
            [finding for name, finding in self._findings.items() if name not in before],
            [finding for name, finding in before.items() if name not in self._findings],
            list(findings),
        )

    def enter_steps(
        self,
        tests: Sequence[StoryResult],
        stories: Sequence[StoryResult],
        is_trained: bool,
    ) -> StepChanges:
        """Record the replayed stories, and return which steps have become right or wrong.

        Until the network is trained, a step that needs it keeps its last verdict.
        """

        def is_undecided(step: StepResult) -> bool:
            return not is_trained and needs_network(step)

        wrong: dict[Hashable, PlacedStep] = {}
        right: dict[Hashable, PlacedStep] = {}
        waiting: dict[Hashable, PlacedStep] = {}
        totals = {}
        for is_test, results in ((True, tests), (False, stories)):
            failing = 0
            for result in results:
                names = _numbered((is_test, result.name, s.after, s.expected) for s in result.steps)
                for name, step, place in zip(names, result.steps, result.places):
                    if is_undecided(step):
                        waiting.setdefault(name, PlacedStep(is_test, result.name, place, step))
                    elif not step.is_right or name in self.wrong:
                        verdict = PlacedStep(is_test, result.name, place, step)
                        (right if step.is_right else wrong).setdefault(name, verdict)
                failing += any(not (step.is_right or is_undecided(step)) for step in result.steps)
            totals[is_test] = failing, len(results)
        before = self.wrong
        self.wrong = {**{name: before[name] for name in waiting.keys() & before}, **wrong}
        settled = [name for name in before if name not in self.wrong]
        now_undecided = [
            verdict for name, verdict in waiting.items() if name not in self._were_undecided
        ]
        if not is_trained:
            self._were_undecided = set(waiting)
        return StepChanges(
            [v for name, v in wrong.items() if name not in before or _differ(v, before[name])],
            [right[name] for name in settled if name in right],
            now_undecided,
            sum(name not in right for name in settled),
            totals,
            len(waiting),
            is_trained,
        )


def _differ(one: PlacedStep, other: PlacedStep) -> bool:
    return one.step.predicted != other.step.predicted


def _numbered(names: Iterable[Hashable]) -> Iterator[Hashable]:
    seen: Counter[Hashable] = Counter()
    for name in names:
        seen[name] += 1
        yield name, seen[name]
