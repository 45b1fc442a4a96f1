import threading

from ted_policy.support.batching import Batcher


def test_waiting_requests_share_calls_and_a_bad_one_fails_alone():
    has_begun, may_end, calls = threading.Event(), threading.Event(), []

    def inverses(numbers):
        calls.append(list(numbers))
        has_begun.set()
        may_end.wait(60)
        return [1 / number for number in numbers]

    batcher = Batcher(inverses, 3)
    first = batcher.submit(1)
    has_begun.wait(60)
    others = [batcher.submit(number) for number in (2, 9, 4, 0, 5)]
    others[1].cancel()
    may_end.set()
    assert [future.result(60) for future in (first, others[0], others[4])] == [1, 0.5, 0.2]
    assert isinstance(others[3].exception(60), ZeroDivisionError)
    assert calls == [[1], [2, 4], [0, 5], [0], [5]]
