"""What has become right or wrong since the last save."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from typing import Hashable, Iterable, Iterator, NamedTuple, Sequence

from ted_policy.checking.findings import Finding
from ted_policy.evaluation.scoring import Step, StoryResult
from ted_policy.watching.guard_only import needs_network


class Verdict(NamedTuple):
    """One step of a test story or a training story."""

    is_test: bool
    story: str
    place: str
    step: Step


@dataclass(frozen=True)
class FindingNews:
    new: list[Finding]
    mended: list[Finding]
    standing: list[Finding]  # the new ones too
    is_asked_for: bool = False


@dataclass(frozen=True)
class StepNews:
    now_wrong: list[Verdict]
    now_right: list[Verdict]
    now_open: list[Verdict]  # those that have just been left to the network
    gone: int  # wrong steps that were edited away
    totals: dict[bool, tuple[int, int]]  # by `is_test`: the stories with a wrong step, and all
    waiting: int  # steps that only the network can decide
    is_trained: bool
    seconds: float = 0  # since the save


class Ledger:
    """Remembers the last verdict on each finding and step, by names that outlast a moved line."""

    def __init__(self) -> None:
        self._findings: dict[Hashable, Finding] = {}
        self.wrong: dict[Hashable, Verdict] = {}
        self._were_open: set[Hashable] = set()

    def enter_findings(self, findings: Sequence[Finding]) -> FindingNews:
        names = [
            (f.code, re.sub(r"\d+", "", f.message) if not f.subjects else f.subjects)
            for f in findings
        ]
        before, self._findings = self._findings, dict(zip(_numbered(names), findings))
        return FindingNews(
            [finding for name, finding in self._findings.items() if name not in before],
            [finding for name, finding in before.items() if name not in self._findings],
            list(findings),
        )

    def enter_steps(
        self,
        tests: Sequence[StoryResult],
        stories: Sequence[StoryResult],
        is_trained: bool,
    ) -> StepNews:
        """Until the network is trained, a step that needs it keeps its last verdict."""

        def is_open(step: Step) -> bool:
            return not is_trained and needs_network(step)

        wrong: dict[Hashable, Verdict] = {}
        right: dict[Hashable, Verdict] = {}
        waiting: dict[Hashable, Verdict] = {}
        totals = {}
        for is_test, results in ((True, tests), (False, stories)):
            failing = 0
            for result in results:
                names = _numbered((is_test, result.name, s.after, s.expected) for s in result.steps)
                for name, step, place in zip(names, result.steps, result.places):
                    if is_open(step):
                        waiting.setdefault(name, Verdict(is_test, result.name, place, step))
                    elif not step.is_right or name in self.wrong:
                        verdict = Verdict(is_test, result.name, place, step)
                        (right if step.is_right else wrong).setdefault(name, verdict)
                failing += any(not (step.is_right or is_open(step)) for step in result.steps)
            totals[is_test] = failing, len(results)
        before = self.wrong
        self.wrong = {**{name: before[name] for name in waiting.keys() & before}, **wrong}
        settled = [name for name in before if name not in self.wrong]
        now_open = [verdict for name, verdict in waiting.items() if name not in self._were_open]
        if not is_trained:
            self._were_open = set(waiting)
        return StepNews(
            [v for name, v in wrong.items() if name not in before or _differ(v, before[name])],
            [right[name] for name in settled if name in right],
            now_open,
            sum(name not in right for name in settled),
            totals,
            len(waiting),
            is_trained,
        )


def _differ(one: Verdict, other: Verdict) -> bool:
    return one.step.predicted != other.step.predicted


def _numbered(names: Iterable[Hashable]) -> Iterator[Hashable]:
    seen: Counter[Hashable] = Counter()
    for name in names:
        seen[name] += 1
        yield name, seen[name]
