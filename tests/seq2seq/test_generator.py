import json
import shutil

import pytest

from ted_policy.errors import ModelError
from ted_policy.seq2seq import Generator
from tests.seq2seq import toy


def test_a_name_that_training_never_saw_is_copied_as_written(generator):
    reply = generator.respond(["I am McZoë", "Which colour?", "blue please"], beam_size=2)
    assert reply.text == "It is blue, McZoë."
    assert 0.7 < reply.score <= 1


@pytest.mark.parametrize(
    "context",
    ["", [], " \n", "\x00 🙂 \ud83d", " ".join(f"w{n}" for n in range(50_000)), ["a", "b"] * 5000],
    ids=["empty", "no turns", "blank", "odd", "huge turn", "many turns"],
)
def test_any_input_gets_an_answer(generator, context):
    assert generator.respond(context, beam_size=2).text


def test_a_missing_damaged_or_newer_model_is_named(model_folder, tmp_path):
    with pytest.raises(ModelError, match="no such folder"):
        Generator.load(tmp_path / "model")
    folder = shutil.copytree(model_folder, tmp_path / "model")
    (folder / "arrays.npz").write_bytes((folder / "arrays.npz").read_bytes()[:-9])
    with pytest.raises(ModelError, match=r"arrays\.npz: the model is damaged"):
        Generator.load(folder)
    (folder / "manifest.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match="Upgrade"):
        Generator.load(folder)


def test_traced_decoding_is_the_same_without_the_cache(generator):
    contexts = [dialogue[:1] for dialogue in toy.dataset().split("dev")]
    cached, uncached = (generator.respond_all(contexts, 2, flag) for flag in (True, False))
    assert [reply.text for reply in cached] == [reply.text for reply in uncached]
