import numpy as np
import pytest

from ted_policy.features.examples import Example
from ted_policy.next_action.training.courses import StoryCourse
from ted_policy.nn.layers import Dense

ONE_STEP = Example(*[np.zeros(1)] * 5)


@pytest.mark.parametrize(
    "wrong_after_each_round, kept",
    [([0], 1), ([2, 0], 2), ([1, 30, 4], 1), ([3, 1, 2], 2), ([2, 2, 2], 1), ([3, 2, 1], 3)],
)
def test_the_round_with_the_fewest_wrong_steps_is_kept(wrong_after_each_round, kept):
    network, left = Dense(np.random.default_rng(0), 1, 1), iter(wrong_after_each_round)
    course = StoryCourse([ONE_STEP], list, 0, lambda: [ONE_STEP] * next(left), network)
    for number in range(1, len(wrong_after_each_round) + 1):
        network.bias.assign([number])
        course.begin_cool_down()
        assert course.is_unfinished() == (number < len(wrong_after_each_round))
    assert network.bias.numpy() == [kept]
