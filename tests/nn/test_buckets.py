import numpy as np

from ted_policy.nn.buckets import group_by_length


def test_a_group_is_as_wide_as_its_longest_and_an_oversized_sequence_stands_alone():
    lengths = np.array([2, 3, 1, 1, 9, 1])
    assert list(group_by_length(lengths, np.arange(6), 6)) == [[0, 1], [2, 3], [4], [5]]
    assert list(group_by_length(lengths, np.array([5, 3, 0, 2]), 6)) == [[5, 3, 0], [2]]
