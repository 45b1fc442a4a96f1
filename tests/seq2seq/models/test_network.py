"""Properties that hold for any weights, checked on untrained networks."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

from ted_policy.seq2seq.data.batches import source_arrays, target_arrays
from ted_policy.seq2seq.data.examples import (
    GenerationExample,
    Response,
    context_example,
    training_examples,
)
from ted_policy.seq2seq.data.text import Speller
from ted_policy.seq2seq.data.vocabulary import WordVocabulary
from ted_policy.seq2seq.generator import Generator
from ted_policy.seq2seq.models.transformer import adaptive_depth
from ted_policy.seq2seq.search.beam import Hypothesis
from ted_policy.seq2seq.settings import MODELS, Settings
from tests.seq2seq.toy import talk

pytestmark = pytest.mark.usefixtures("eagerly")

LONG, SHORT = talk("a b new", "b new a", "a", "b", "b b a a", "new"), talk("b", "a a")
PLAIN = {"copy": False, "encoder": "turn", "recency": False}
VARIANTS = [{"model": model} for model in MODELS]
VARIANTS += [{"model": model, **PLAIN} for model in ("bilstm-attention", "transformer")]
each_variant = pytest.mark.parametrize(
    "variant", VARIANTS, ids=lambda variant: "-".join(map(str, variant.values()))
)


def untrained(max_words=3, **changes):
    settings = Settings(**{"width": 10, "feed_forward": 8, "heads": 3, "layers": 2, **changes})
    generator = Generator(settings, WordVocabulary(["a", "b"]), Speller.learn([]), max_words)
    generator.network.output.bias.assign([-1.5, 0, 0])  # or most responses would be one word
    return generator


def losses(generator, examples):
    vocabulary = generator.vocabulary
    stand_ins = [vocabulary.stand_ins(e) if generator.settings.copy else {} for e in examples]
    batch = [make(examples, stand_ins, vocabulary) for make in (source_arrays, target_arrays)]
    return generator.network.losses(*tf.nest.map_structure(tf.constant, batch))[0].numpy()


@each_variant
def test_padding_and_later_turns_change_nothing(variant):
    generator = untrained(**variant)
    examples = training_examples([LONG, SHORT], generator.settings)
    together = losses(generator, examples)
    alone = [
        losses(generator, [GenerationExample(example.turns[: response.sees], [response])])[0]
        for example in examples
        for response in example.responses
    ]
    packed = [row[: example.target_size] for row, example in zip(together, examples)]
    np.testing.assert_allclose(np.concatenate(packed), np.concatenate(alone), atol=1e-4)


@each_variant
def test_cached_decoding_equals_uncached(variant):
    generator, contexts = untrained(**variant), [LONG[:-1], SHORT[:1], LONG[:1]]
    cached, uncached = (generator.respond_all(contexts, 3, flag) for flag in (True, False))
    assert [reply.words for reply in cached] == [reply.words for reply in uncached]
    assert [r.score for r in cached] == pytest.approx([r.score for r in uncached], abs=1e-5)


@pytest.mark.parametrize("model", ["transformer", "bilstm-attention"])
def test_a_wide_beam_equals_exhaustive_search(model):
    generator = untrained(model=model)
    turns = context_example(LONG[:3], 100).turns
    every = [list(w) for n in (1, 2, 3) for w in itertools.product(["a", "b", "new"], repeat=n)]
    totals = -losses(
        generator, [GenerationExample(turns, [Response(3, words)]) for words in every]
    ).sum(1)
    best = max(map(Hypothesis, every, totals), key=lambda hypothesis: hypothesis.rank)
    reply = generator.respond(LONG[:3], beam_size=len(every))
    assert reply.words == best.words
    assert np.log(reply.score) * (len(reply.words) + 1) == pytest.approx(best[1], abs=1e-4)


def test_each_position_halts_on_its_own_and_pays_for_its_depth():
    chances, seen = tf.Variable([[0.995], [0.6], [0.1]]), []

    def advance(level, states):
        seen.append(states.numpy()[:, 0].tolist())
        return states + 1

    with tf.GradientTape() as tape:
        output, ponder = adaptive_depth(tf.zeros([3, 1]), advance, lambda _: chances * 1, depth=3)
    assert seen == [[0, 0, 0], [1, 1, 1], [1, 2, 2]]
    assert output.numpy()[:, 0] == pytest.approx([1, 0.6 + 0.4 * 2, 0.1 + 0.1 * 2 + 0.8 * 3])
    assert ponder.numpy() == pytest.approx([1 + 1, 2 + 0.4, 3 + 0.8])
    assert tape.gradient(ponder, chances).numpy()[:, 0] == pytest.approx([0, -1, -2])


def test_the_ponder_cost_reaches_the_halting_units():
    network = untrained(model="universal-transformer-act").network
    examples, vocabulary = training_examples([SHORT], network.settings), WordVocabulary(["a", "b"])
    batch = [make(examples, [{}], vocabulary) for make in (source_arrays, target_arrays)]
    with tf.GradientTape() as tape:
        _, ponder = network.losses(*tf.nest.map_structure(tf.constant, batch))
    biases = [network.encoder.halting.bias, network.decoder.halting.bias]
    assert all(gradient.numpy()[0] < 0 for gradient in tape.gradient(ponder, biases))


def test_a_universal_transformer_shares_its_block_over_depth():
    def growth(model):
        shallow, deep = (untrained(model=model, layers=n).network.parameter_count for n in (2, 3))
        return deep - shallow

    assert growth("universal-transformer") == 2 * 10 < growth("transformer")
