import numpy as np
import pytest

from ted_policy import TransformerPolicy
from ted_policy.next_action.training import loop
from ted_policy.next_action.training.trainer import Epoch, Trainer
from tests.policies.bots import Bot, train


@pytest.mark.parametrize(
    "wrong_after_each_round, kept",
    [([0], 1), ([2, 0], 2), ([1, 6, 4], 1), ([3, 1, 2], 2), ([2, 2, 2], 1), ([3, 2, 1], 3)],
)
def test_the_round_with_the_fewest_wrong_steps_is_kept(
    wrong_after_each_round, kept, monkeypatch, tmp_path
):
    rounds = enumerate(wrong_after_each_round, 1)

    def run_epoch(trainer, *_):
        trainer.epochs += 1
        return Epoch(1.0, 0, 0.0)

    def mistakes(trainer, examples):
        number, wrong = next(rounds)
        trainer.predictor.network.encoder.project.bias.assign([number] * 4)
        return np.arange(sum(len(example.labels) for example in examples)) < wrong

    monkeypatch.setattr(
        "ted_policy.next_action.training.train.ALONE", loop.ALONE._replace(updates=0)
    )
    monkeypatch.setattr("ted_policy.next_action.training.trainer.Updater", lambda *_: None)
    monkeypatch.setattr(Trainer, "run_epoch", run_epoch)
    monkeypatch.setattr(Trainer, "mistakes", mistakes)
    bot = Bot(["/a utter_a /b utter_b /c utter_c"])
    policy = train(TransformerPolicy, bot, tmp_path, width=4, variations=[], abstain=False).policy
    assert next(rounds, None) is None
    assert policy.model.predictor.network.encoder.project.bias[0] == kept
