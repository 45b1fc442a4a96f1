from tests.seq2seq.conftest import corpora, eagerly, run, scheduler  # noqa: F401
