"""Serves requests that wait at the same time with one call."""

from __future__ import annotations

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Callable, Generic, Sequence, TypeVar

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class Batcher(Generic[Request, Answer]):
    """Runs `answer_all` on a thread of its own, on all the requests that are waiting.

    A request never waits for others to come, so one that is alone is answered at once.
    """

    def __init__(
        self, answer_all: Callable[[Sequence[Request]], Sequence[Answer]], most: int
    ) -> None:
        self._answer_all, self._most = answer_all, most
        self._waiting: deque[tuple[Request, Future[Answer]]] = deque()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="batcher")

    def submit(self, request: Request) -> Future[Answer]:
        """Return the request's answer as a future. Cancelled in time, it costs no work."""
        future: Future[Answer] = Future()
        self._waiting.append((request, future))
        self._thread.submit(self._serve_waiting)
        return future

    def _serve_waiting(self) -> None:
        taken = [self._waiting.popleft() for _ in range(min(len(self._waiting), self._most))]
        if batch := [pair for pair in taken if pair[1].set_running_or_notify_cancel()]:
            self._serve(batch)

    def _serve(self, batch: Sequence[tuple[Request, Future[Answer]]]) -> None:
        try:
            answers = self._answer_all([request for request, _ in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:  # one bad request must not fail the others
                for pair in batch:
                    self._serve([pair])
        else:
            for (_, future), answer in zip(batch, answers):
                future.set_result(answer)
