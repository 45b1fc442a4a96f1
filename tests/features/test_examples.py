import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ted_policy.features.batching import BagMatrix, shuffled_batches
from ted_policy.features.examples import Example, cut
from ted_policy.next_action.training.calibration import best_temperature
from ted_policy.next_action.training.scoring import softmax


def dialogue(length, places):
    places = np.array(sorted(places), np.int32)
    return Example(np.arange(length), places, places, places, np.ones(len(places)))


@given(st.sets(st.integers(0, 299)), st.integers(1, 80), st.booleans())
def test_each_step_is_cut_once_with_exactly_its_history(places, history, slides):
    seen = []
    for piece in cut(dialogue(300, places), history, slides):
        assert len(piece.rows) <= (2 * history + 64 if slides else history)
        for place, label in zip(piece.places, piece.labels):
            visible = piece.rows[: place + 1][-history:]
            assert visible.tolist() == list(range(max(0, label + 1 - history), label + 1))
            seen.append(label)
    assert seen == sorted(places)


@given(st.lists(st.integers(1, 40), min_size=1), st.integers(40, 200))
def test_batches_hold_every_example_within_their_size(lengths, size):
    examples = [dialogue(length, [0]) for length in lengths]
    batches = shuffled_batches(examples, size, np.random.default_rng(0))
    assert sorted(id(e) for batch in batches for e in batch) == sorted(map(id, examples))
    assert all(len(batch) * max(len(e.rows) for e in batch) <= size for batch in batches)


def test_selecting_bags_gives_their_cells():
    matrix = BagMatrix.of(5, [([4], [1.0]), ([], []), ([0, 2], [0.5, 2.0])])
    cells, values, shape = matrix.select(np.array([2, 1, 0]))
    assert cells.tolist() == [[0, 0], [0, 2], [2, 4]]
    assert (values.tolist(), shape.tolist()) == ([0.5, 2.0, 1.0], [3, 5])


@pytest.mark.parametrize("temperature", [0.8, 1.0, 1.6])
def test_calibration_finds_the_temperature(temperature):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2, (5000, 6))
    right = (softmax(scores).cumsum(1) < rng.random((5000, 1))).sum(1)
    found, _ = best_temperature([(scores * temperature, right)])
    assert found == pytest.approx(temperature, rel=0.06)
