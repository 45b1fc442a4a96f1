import numpy as np
import pytest
from scipy.special import softmax

from ted_policy.next_action.training.loop import best_temperature


@pytest.mark.parametrize("temperature", [0.8, 1.0, 1.6])
def test_calibration_finds_the_temperature(temperature):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2, (5000, 6))
    right = (softmax(scores, 1).cumsum(1) < rng.random((5000, 1))).sum(1)
    found, _ = best_temperature([(scores * temperature, right)])
    assert found == pytest.approx(temperature, rel=0.06)
