"""The prompt, which stays below whatever the loop prints."""

from __future__ import annotations

import sys
from contextlib import contextmanager, suppress
from typing import Callable, Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.patch_stdout import patch_stdout


class Prompt:
    """Where the input or the output is no terminal, lines are read as they come."""

    def __init__(self) -> None:
        self.is_terminal = sys.stdin.isatty() and sys.stdout.isatty()
        self._session: PromptSession[str] | None = None

    @contextmanager
    def below_output(self) -> Iterator[None]:
        if not self.is_terminal:
            yield
            return
        with patch_stdout(raw=True):
            yield

    def lines(self, words: Callable[[], list[str]]) -> Iterator[str]:
        """Until the input ends. Tab completes `words`."""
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
