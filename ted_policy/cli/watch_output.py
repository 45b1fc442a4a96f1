"""How `ted-policy watch` words what it has to tell, and the prompt that stays below that."""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import contextmanager, suppress
from typing import Callable, Iterator, Sequence, TextIO

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.patch_stdout import patch_stdout

from ted_policy.cli.explain import step_lines
from ted_policy.cli.output import choice, printable, shortened
from ted_policy.errors import TedPolicyError
from ted_policy.rasa_io.findings import ERROR, NOTE, SEVERITIES
from ted_policy.stories.states import LISTEN
from ted_policy.support.files import short_path
from ted_policy.support.wording import counted
from ted_policy.tools.explain.report import Report
from ted_policy.tools.testing.writing import failure_lines
from ted_policy.tools.watch.changes import CaseChanges, FindingChanges, PlacedStep, StepChanges
from ted_policy.tools.watch.session import Shown
from ted_policy.tools.watch.versions import ChatExchange

_OPEN = "Waiting for the network"


class WatchPrinter:
    """A callable that prints whatever a watch session has to show."""

    def __init__(self, out: TextIO, in_full: bool) -> None:
        self._out, self._in_full = out, in_full

    def __call__(self, shown: Shown) -> None:
        lines = [part for line in self._lines(shown) for part in line.split("\n")]
        if lines:
            print("\n".join(map(printable, lines)), file=self._out, flush=True)

    def _lines(self, shown: Shown) -> Iterator[str]:
        if isinstance(shown, FindingChanges):
            yield from self._findings(shown)
        elif isinstance(shown, StepChanges):
            yield from self._steps(shown)
        elif isinstance(shown, CaseChanges):
            yield from self._cases(shown)
        elif isinstance(shown, ChatExchange):
            yield from _exchange(shown)
        elif isinstance(shown, Report):
            yield from step_lines(shown, self._in_full)
        else:
            yield f"Error: {shown}" if isinstance(shown, TedPolicyError) else shown

    def _findings(self, changes: FindingChanges) -> Iterator[str]:
        """Yield lines for mended and new findings, and for errors as long as they stand.

        Notes are listed only on request.
        """
        in_full = self._in_full or changes.is_asked_for
        mended = [f for f in changes.mended if in_full or f.severity != NOTE]
        yield from self._some([f"Mended: {f.message} [{f.code}]" for f in mended], in_full)
        new = [finding for finding in changes.new if in_full or finding.severity != NOTE]
        yield from self._some([f"{f.describe()}\n  Fix: {f.fix}" for f in new], in_full)
        old = [f for f in changes.standing if f.severity == ERROR and f not in changes.new]
        yield from self._some([f"{f.place}: still an error [{f.code}]" for f in old], in_full)
        counts = Counter(finding.severity for finding in changes.standing)
        found = [counted(counts[severity], severity) for severity in SEVERITIES if counts[severity]]
        yield f"Checked: {', '.join(found) or 'no findings'}."

    def _steps(self, changes: StepChanges) -> Iterator[str]:
        for title, verdicts in (
            ("Now right", changes.now_right),
            ("Now wrong", changes.now_wrong),
            (_OPEN, changes.now_undecided),
        ):
            yield from self._some(list(_verdicts(title, verdicts)), self._in_full)
        if changes.gone:
            yield f"No longer in the stories: {counted(changes.gone, 'wrong step')}."
        totals = [
            f"{wrong} of {counted(whole, f'{kind} story', f'{kind} stories')}"
            for kind, (wrong, whole) in (
                ("test", changes.totals[True]),
                ("training", changes.totals[False]),
            )
            if whole
        ]
        waiting = f" so far, with {counted(changes.waiting, 'step')} left to the network"
        yield (
            f"{'Trained' if changes.is_trained else 'Replayed'} in {changes.seconds:.1f} s: "
            f"{' and '.join(totals) or 'no stories'} go wrong{waiting * bool(changes.waiting)}."
        )

    def _cases(self, changes: CaseChanges) -> Iterator[str]:
        passing = [f"Now passes: {r.place}: test case '{r.name}'" for r in changes.now_passing]
        failing = ["Now fails: " + "\n".join(failure_lines(r)) for r in changes.now_failing]
        yield from self._some([*passing, *failing], self._in_full)
        yield f"Played: {changes.failing} of {counted(changes.played, 'test case')} fail."
        if changes.skipped:
            yield f"Skipped {changes.skipped} with typed messages: run `rasa train` for their NLU."

    def _some(self, rows: Sequence[str], in_full: bool) -> Iterator[str]:
        shown, more = shortened(rows, in_full)
        yield from [*shown, more.strip()] if more else shown


def _verdicts(title: str, verdicts: Sequence[PlacedStep]) -> Iterator[str]:
    """Yield one entry for each story line and prediction, however many paths go through it."""
    by_line: dict[tuple[str, str], PlacedStep] = {}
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
    for acted in said or exchange.reply:
        yield f"  {choice(acted.step)}"
        yield from (f'    "{text}"' for text in acted.texts)
    for action in exchange.skipped:
        yield f"  {action} is not run here. 'help' says how to set its slots."


class Prompt:
    """The source of typed lines: a prompt on a terminal, and otherwise plain standard input."""

    def __init__(self) -> None:
        self.is_terminal = sys.stdin.isatty() and sys.stdout.isatty()
        self._session: PromptSession[str] | None = None

    @contextmanager
    def below_output(self) -> Iterator[None]:
        """Keep the prompt below whatever is printed within this context."""
        if not self.is_terminal:
            yield
            return
        with patch_stdout(raw=True):
            yield

    def lines(self, words: Callable[[], list[str]]) -> Iterator[str]:
        """Yield each typed line until the input ends. Tab completes `words`."""
        if not self.is_terminal:
            yield from (line.strip() for line in sys.stdin)
            return
        completer = WordCompleter(words, WORD=True)
        self._session = PromptSession(
            "> ", completer=completer, complete_while_typing=False, reserve_space_for_menu=0
        )
        with suppress(EOFError):
            while True:
                yield self._session.prompt().strip()
