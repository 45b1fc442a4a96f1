import json

import pytest

from ted_policy import seq2seq
from ted_policy.cli.main import main
from tests.dask_cluster import scheduler_in_this_process
from tests.seq2seq import toy


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """A Transformer that has learned the toy task, and to copy."""
    folder = tmp_path_factory.mktemp("generator")
    seq2seq.train(toy.dataset(), folder, toy.settings(hide_rate=0.3, epochs=200))
    return folder


@pytest.fixture(scope="session")
def generator(model_folder):
    return seq2seq.Generator.load(model_folder)


@pytest.fixture
def run(capsys):
    def run(*words, status=0):
        assert main([str(word) for word in words]) == status
        printed = capsys.readouterr()
        return (
            json.loads(printed.out) if "--json" in words else printed.err if status else printed.out
        )

    return run


@pytest.fixture
def eagerly(monkeypatch):
    """For a few calls, running a network is quicker than tracing it."""
    import tensorflow as tf

    def untraced(function, updates=False):
        return lambda *arguments: function(*tf.nest.map_structure(tf.convert_to_tensor, arguments))

    for module in ("search.decoding", "training.update"):
        monkeypatch.setattr(f"ted_policy.seq2seq.{module}.Traced", untraced)


@pytest.fixture(scope="session")
def corpora(tmp_path_factory):
    """The toy task in the layouts of the simplified DSTC2 and of M2M."""
    root = tmp_path_factory.mktemp("corpora")
    files = {"dstc2/simplified/data.dstc2.ontology.json": {"informable": {"colour": toy.COLOURS}}}
    for split, dialogues in toy.dataset().splits.items():
        texts = [[turn.text for turn in dialogue] for dialogue in dialogues]
        pairs = [list(zip(["Hello", *said[1::2]], [*said[::2], "bye"])) for said in texts]
        files[f"dstc2/simplified/data.dstc2.{split}.json"] = [
            [[system, user, user] for system, user in said] for said in pairs
        ]
        m2m = [
            {"dialogue_id": f"{split}{n}", "turns": [_m2m_turn(*pair) for pair in said]}
            for n, said in enumerate(pairs)
        ]
        files.update({f"m2m/{name}/{split}.json": m2m for name in ("sim-R", "sim-M")})
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(json.dumps(content))
    return root


def _m2m_turn(system, user):
    turn = {"dialogue_state": []}
    for speaker, text in {"system": system, "user": user}.items():
        turn[f"{speaker}_utterance"] = {"text": text, "tokens": text.split(), "slots": []}
        turn[f"{speaker}_acts"] = [{"type": "INFORM"}]
    return turn


@pytest.fixture(scope="module")
def scheduler():
    """Not kept for the session: even idle, its threads draw from the global random generator."""
    with scheduler_in_this_process() as address:
        yield address
