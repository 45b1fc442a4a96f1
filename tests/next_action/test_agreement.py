import numpy as np
import pytest
from scipy.special import softmax

from ted_policy.next_action.agreement import Agreement

# Label 0 stands alone, 1 to 30 word one reply, and the rest are unrelated and unlikely.
EMBEDDINGS = np.eye(72)[[0, *[1] * 30, *range(2, 72)]]


def pooled(first, each_wording):
    rest = (1 - first - 30 * each_wording) / 70
    return softmax(
        Agreement(EMBEDDINGS).pooled(np.log([first, *[each_wording] * 30, *[rest] * 70]))
    )


def test_many_wordings_of_one_reply_beat_a_likelier_single_one():
    probabilities = pooled(0.2, 0.025)
    assert 1 <= probabilities.argmax() <= 30
    assert probabilities.max() == pytest.approx(0.75, abs=0.05)


def test_a_wording_that_is_likely_by_itself_stays():
    assert pooled(0.35, 0.02)[0] == pytest.approx(0.35)
