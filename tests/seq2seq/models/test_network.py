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
from ted_policy.seq2seq.data.vocabulary import END, START, WordVocabulary
from ted_policy.seq2seq.generator import Generator
from ted_policy.seq2seq.models.input_feeding import AttentionHead, attention_over
from ted_policy.seq2seq.models.transformer import adaptive_depth
from ted_policy.seq2seq.search import beam
from ted_policy.seq2seq.search.beam import Hypothesis
from ted_policy.seq2seq.settings import MODELS, Settings
from tests.seq2seq.models.addons import KerasFunction, addons
from tests.seq2seq.toy import talk

pytestmark = pytest.mark.usefixtures("eagerly")

LONG, SHORT = talk("a b new", "b new a", "a", "b", "b b a a", "new"), talk("b", "a a")
PLAIN = {"copy": False, "encoder": "turn", "recency": False}
VARIANTS = [{"model": model} for model in MODELS]
VARIANTS += [{"model": model, **PLAIN} for model in ("bilstm-attention", "transformer")]
VARIANTS += [
    {"model": "bilstm-attention", "attention": "luong"},
    {"model": "lstm-attention", "attention": "bahdanau", "heads": 1, **PLAIN},
]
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


@pytest.mark.parametrize("beams", [2, 3])
def test_our_beam_search_agrees_with_that_of_tensorflow_addons(beams, monkeypatch):
    monkeypatch.setattr(beam, "LENGTH_PENALTY", 0)  # the library's has another formula
    rng, size, count, max_words = np.random.default_rng(beams), END + 6, 40, 5
    # For each context, the next word's chances by the response's length and its last word.
    table = 2 * rng.standard_normal((count, max_words + 1, size, size), np.float32)
    table[:, :, :, :END] = table[:, 0, :, END] = table[:, -1, :, END + 1 :] = -1e4
    table[:, 1:-1, :, END] -= 2
    table = tf.nn.log_softmax(table).numpy()

    class Tabled:
        rows, length = np.arange(count), -1

        def advance(self, words, parents):
            self.length += 1
            return table[self.rows[:, None], self.length, words]

        def keep(self, rows):
            self.rows = self.rows[rows]

    def cell(words, state):  # a state is the context and the length
        return tf.gather_nd(table, tf.concat([tf.cast(state, tf.int32), words], 1)), tf.add(
            state, [0, 1]
        )

    theirs = addons().BeamSearchDecoder(
        KerasFunction(cell, size, 2), beams, embedding_fn=lambda words: words[..., None]
    )
    first = np.repeat(np.float32([[n, 0] for n in range(count)]), beams, 0)
    _, words, state = theirs.initialize(None, [START] * count, END, tf.constant(first))
    said, finished = np.zeros((count, beams, 0), int), [[] for _ in range(count)]
    for length in range(max_words + 1):
        step, state, words, _ = theirs.step(tf.constant(length), words, state)
        earlier = said[np.arange(count)[:, None], step.parent_ids.numpy()]
        said = np.concatenate([earlier, step.predicted_ids.numpy()[:, :, None]], 2)
        for row, place in np.argwhere(state.finished):
            ids = [word for word in said[row, place] if word != END]
            finished[row].append((float(state.log_probs[row, place]), ids))

    ours, wanted = beam.beam_search(Tabled(), count, beams, max_words), list(map(max, finished))
    assert [found.words for found in ours] == [ids for _, ids in wanted]
    assert [found[1] for found in ours] == pytest.approx([total for total, _ in wanted], abs=1e-4)
    assert ours != beam.beam_search(Tabled(), count, 1, max_words), "greedy search would do"


def test_published_attention_has_a_layer_for_each_head_and_feeds_it_back():
    def network(**changes):
        return untrained(model="lstm-attention", copy=False, layers=1, **changes).network

    two, three = (network(attention="luong", heads=heads) for heads in (2, 3))
    key, layer, fed, merged = 10 * 10 + 10, 20 * 10 + 10, 10 * 40, 10 * 10
    assert three.parameter_count - two.parameter_count == key + layer + fed + merged

    generator = untrained(model="lstm-attention", attention="bahdanau", layers=1)
    examples = training_examples([SHORT], generator.settings)
    before, kernel = losses(generator, examples)[0], generator.network.decoder.lstms[0].kernel
    kernel[10:40].assign(tf.zeros([30, 40]))  # the rows that read the last step's attention
    after = losses(generator, examples)[0]
    assert after[0] == before[0] and np.all(after[1:] != before[1:])


@pytest.mark.parametrize("is_additive", [False, True])
def test_all_heads_at_once_give_what_tensorflow_addons_gives_for_each(is_additive):
    rng = np.random.default_rng(0)
    heads = [AttentionHead(rng, 6, is_additive) for _ in range(3)]
    for weights in (each for head in heads for each in head.variables):
        weights.assign(rng.standard_normal(weights.shape, np.float32))
    values, output = (tf.constant(rng.standard_normal(s, np.float32)) for s in ((2, 5, 6), (2, 6)))
    seen, theirs = tf.sequence_mask([5, 2]), []
    for head in heads:
        keys = KerasFunction(head.key, 6)
        mechanism = addons().LuongAttention(6, memory_layer=keys)
        if is_additive:
            query = KerasFunction(head.query, 6)
            mechanism = addons().BahdanauAttention(6, memory_layer=keys, query_layer=query)
            mechanism.attention_v = head.vector
        mechanism.setup_memory(values, memory_mask=seen)
        weights, _ = mechanism([output, tf.zeros([2, 5])])
        theirs.append(head.combine(tf.concat([output, (weights[:, None] @ values)[:, 0]], 1)))
    ours = attention_over(heads, values, seen)(output)
    np.testing.assert_allclose(ours, tf.concat(theirs, 1), atol=1e-4)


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
