import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ted_policy.next_action.features.examples import (
    Example,
    as_bags,
    bag_matrix,
    cut,
    shuffled_batches,
)


def dialogue(length, positions):
    positions = np.array(sorted(positions), np.int32)
    return Example(np.arange(length), positions, positions, positions, np.ones(len(positions)))


@given(st.sets(st.integers(0, 299)), st.integers(1, 80), st.booleans())
def test_each_step_is_cut_once_with_exactly_its_history(positions, history, slides):
    seen = []
    for piece in cut(dialogue(300, positions), history, slides):
        assert len(piece.rows) <= (2 * history + 64 if slides else history)
        for position, label in zip(piece.positions, piece.labels):
            visible = piece.rows[: position + 1][-history:]
            assert visible.tolist() == list(range(max(0, label + 1 - history), label + 1))
            seen.append(label)
    assert seen == sorted(positions)


@given(st.lists(st.integers(1, 40), min_size=1), st.integers(40, 200))
def test_batches_hold_every_example_within_their_size(lengths, size):
    examples = [dialogue(length, [0]) for length in lengths]
    batches = shuffled_batches(examples, size, np.random.default_rng(0))
    assert sorted(id(e) for batch in batches for e in batch) == sorted(map(id, examples))
    assert all(len(batch) * max(len(e.rows) for e in batch) <= size for batch in batches)


def test_selecting_bags_gives_their_cells():
    matrix = bag_matrix([([4], [1.0]), ([], []), ([0, 2], [0.5, 2.0])], 5)
    cells, values, shape = as_bags(matrix[[2, 1, 0]])
    assert cells.tolist() == [[0, 0], [0, 2], [2, 4]]
    assert (values.tolist(), shape.tolist()) == ([0.5, 2.0, 1.0], [3, 5])
