"""How `ted-policy watch` words what it has to tell."""

from __future__ import annotations

from collections import Counter
from typing import Iterator, Sequence, TextIO

from ted_policy.checking.findings import ERROR, NOTE, SEVERITIES, counted
from ted_policy.cli.explain import step_lines
from ted_policy.cli.output import printable
from ted_policy.cli.steps import choice, short_path, shortened
from ted_policy.errors import TedPolicyError
from ted_policy.explanation.report import Report
from ted_policy.stories.states import LISTEN
from ted_policy.watching.chat import ChatExchange
from ted_policy.watching.news import FindingNews, StepNews, Verdict
from ted_policy.watching.session import Shown

_OPEN = "Up to the network"


class WatchPrinter:
    def __init__(self, out: TextIO, in_full: bool) -> None:
        self._out, self._in_full = out, in_full

    def __call__(self, shown: Shown) -> None:
        lines = [part for line in self._lines(shown) for part in line.split("\n")]
        if lines:
            print("\n".join(map(printable, lines)), file=self._out, flush=True)

    def _lines(self, shown: Shown) -> Iterator[str]:
        if isinstance(shown, FindingNews):
            yield from self._findings(shown)
        elif isinstance(shown, StepNews):
            yield from self._steps(shown)
        elif isinstance(shown, ChatExchange):
            yield from _exchange(shown)
        elif isinstance(shown, Report):
            yield from step_lines(shown, self._in_full)
        else:
            yield f"Error: {shown}" if isinstance(shown, TedPolicyError) else shown

    def _findings(self, news: FindingNews) -> Iterator[str]:
        """New ones in full, and errors for as long as they stand. Notes come only on request."""
        in_full = self._in_full or news.is_asked_for
        mended = [f for f in news.mended if in_full or f.severity != NOTE]
        yield from self._some([f"Mended: {f.message} [{f.code}]" for f in mended], in_full)
        new = [finding for finding in news.new if in_full or finding.severity != NOTE]
        yield from self._some([f"{f.describe()}\n  Fix: {f.fix}" for f in new], in_full)
        old = [f for f in news.standing if f.severity == ERROR and f not in news.new]
        yield from self._some([f"{f.place}: still an error [{f.code}]" for f in old], in_full)
        counts = Counter(finding.severity for finding in news.standing)
        found = [counted(counts[severity], severity) for severity in SEVERITIES if counts[severity]]
        yield f"Checked: {', '.join(found) or 'no findings'}."

    def _steps(self, news: StepNews) -> Iterator[str]:
        for title, verdicts in (
            ("Now right", news.now_right),
            ("Now wrong", news.now_wrong),
            (_OPEN, news.now_open),
        ):
            yield from self._some(list(_verdicts(title, verdicts)), self._in_full)
        if news.gone:
            yield f"Edited away: {counted(news.gone, 'wrong step')}."
        totals = [
            f"{wrong} of {counted(whole, f'{kind} story', f'{kind} stories')}"
            for kind, (wrong, whole) in (
                ("test", news.totals[True]),
                ("training", news.totals[False]),
            )
            if whole
        ]
        waiting = f" so far, with {counted(news.waiting, 'step')} left to the network"
        yield (
            f"{'Trained' if news.is_trained else 'Replayed'} in {news.seconds:.1f} s: "
            f"{' and '.join(totals) or 'no stories'} go wrong{waiting * bool(news.waiting)}."
        )

    def _some(self, rows: Sequence[str], in_full: bool) -> Iterator[str]:
        shown, more = shortened(rows, in_full)
        yield from [*shown, more.strip()] if more else shown


def _verdicts(title: str, verdicts: Sequence[Verdict]) -> Iterator[str]:
    """Once for a line, however many paths go through it."""
    by_line: dict[tuple[str, str], Verdict] = {}
    for verdict in verdicts:
        by_line.setdefault((verdict.place, verdict.step.predicted), verdict)
    for is_test, story, place, step in by_line.values():
        after = f", after {step.after}" if step.after else ""
        got = "" if step.is_right or title == _OPEN else f"\n  but got {choice(step)}"
        kind = "test story" if is_test else "story"
        yield f"{title}: {short_path(place)}: {kind} '{story}' has {step.expected}{after}{got}"


def _exchange(exchange: ChatExchange) -> Iterator[str]:
    if exchange.message:
        yield exchange.message
    said = [acted for acted in exchange.reply if acted.step.predicted != LISTEN]
    for step, texts in said or exchange.reply:
        yield f"  {choice(step)}"
        yield from (f'    "{text}"' for text in texts)
    for action in exchange.skipped:
        yield f"  {action} is not run here. 'help' says how to set its slots."
