"""The Recurrent Embedding Dialogue Policy's encoder (Vlasov, Drissner-Schmid and Nichol 2018).

Position j of the system memory holds the action that step j - 1 chose.
Shapes: B sequences, T states, D width, U LSTM units.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from ted_policy.next_action.encoders.redp_cell import ChronoCell, MemoryAttention
from ted_policy.next_action.network import EmbeddedStates, Encoded, Encoder
from ted_policy.nn.layers import Dense, Dropout

MIN_SKIP_WEIGHT = 0.1
SKIP_SIMILARITY = 0.5
# The authors rank by cosine. Under a softmax, a copied action needs length to win.
OUTPUT_SCALE = 3.0


class Trace(NamedTuple):
    """What each step did."""

    hidden: tf.Tensor  # [B, T, U], before any skip
    user_weights: tf.Tensor  # [B, T, T]
    system_weights: tf.Tensor  # [B, T, T]
    skipped_to: tf.Tensor  # [B, T]: a position of the system memory, or -1


class _Carried(NamedTuple):
    state: tf.Tensor  # [B, 2U]: hidden and cell
    entered: tf.Tensor  # [T, B, 2U]: the state with which each step began
    unskipped: tf.Tensor  # [B, T]: 0 at the positions that a skip has jumped over
    user_scores: tf.Tensor  # [B, T]
    system_scores: tf.Tensor  # [B, T]


def skip_target(
    output: tf.Tensor, weights: tf.Tensor, actions: tf.Tensor, listen: tf.Tensor
) -> tf.Tensor:
    """Return the most attended position [B] if `output` [B, D] repeats its action, or else -1.

    `actions` [B, T, D] and `listen` [B, D] have unit length.
    """
    target = tf.argmax(weights, 1, tf.int32)
    direction = tf.math.l2_normalize(output, 1)
    repeats = tf.reduce_sum(direction * tf.gather(actions, target, batch_dims=1), 1)
    listens = tf.reduce_sum(direction * listen, 1)
    is_attended = tf.reduce_max(weights, 1) > MIN_SKIP_WEIGHT
    skips = is_attended & (listens <= SKIP_SIMILARITY) & (repeats > SKIP_SIMILARITY)
    return tf.where(skips, target, -1)


def copy_loss(skips: tf.Tensor, *pairs: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
    """Return how unlike a skipping step is to the one it goes back to: 1 - cosine, for each pair.

    [N] and pairs of [N, X] -> [N].
    """
    unit = tf.math.l2_normalize
    gaps = [1 - tf.reduce_sum(unit(now, 1) * unit(then, 1), 1) for now, then in pairs]
    return tf.where(skips, tf.add_n(gaps), 0.0)


def memory_masks(embedded: EmbeddedStates) -> tuple[tf.Tensor, tf.Tensor]:
    """Return where the user's and the system's memories hold something, each [B, T].

    The action before a message is `action_listen`, which is not worth remembering.
    """
    has_message, has_action = (
        tf.cast(tf.reduce_any(tf.not_equal(part, 0), 2), tf.float32)
        for part in (embedded.user, embedded.action)
    )
    return has_message, has_action * (1 - has_message)


class REDPEncoder(Encoder):
    """An LSTM that attends to the user's and the bot's past, and can skip back in it."""

    def __init__(
        self,
        rng: np.random.Generator,
        width: int,
        units: int,
        attention_units: int,
        shift_range: int,
        longest: int,
        by_cosine: bool = False,
    ) -> None:
        super().__init__()
        self.by_cosine = by_cosine
        self.user_attention = MemoryAttention(rng, width, units, attention_units)
        self.system_attention = MemoryAttention(rng, width, units, attention_units, shift_range)
        self.cell = ChronoCell(rng, width, units, longest)
        self.project = Dense(rng, units, width, gain=0.5)

    def __call__(self, embedded: EmbeddedStates, wanted: tf.Tensor, dropout: Dropout) -> Encoded:
        def at_wanted(steps: tf.Tensor) -> tf.Tensor:
            return tf.gather(tf.reshape(steps, [-1, tf.shape(steps)[2]]), wanted)

        trace = self.trace(embedded, dropout)
        _, has_action = memory_masks(embedded)
        readable = tf.expand_dims(has_action, 1) * (1 - tf.eye(tf.shape(has_action)[1]))
        copied = at_wanted(tf.matmul(trace.system_weights * readable, embedded.action))
        hidden = tf.ensure_shape(at_wanted(trace.hidden), [None, self.cell.units])
        attention = at_wanted(trace.user_weights + trace.system_weights) / 2
        output = self.project(hidden) + copied
        if not (self.by_cosine and dropout.training):
            return Encoded(OUTPUT_SCALE * output, attention)
        target = tf.maximum(trace.skipped_to, 0)
        repeated = at_wanted(tf.gather(embedded.action, target, batch_dims=1))
        restored = at_wanted(tf.gather(trace.hidden, tf.maximum(target - 1, 0), batch_dims=1))
        skips = tf.gather(tf.reshape(trace.skipped_to, [-1]), wanted) >= 0
        return Encoded(output, attention, copy_loss(skips, (output, repeated), (hidden, restored)))

    def trace(self, embedded: EmbeddedStates, dropout: Dropout) -> Trace:
        """Run the recurrence. All that does not depend on it is computed before the loop."""
        batch, length, _ = tf.unstack(tf.shape(embedded.user))
        positions, lines, units = tf.range(length), tf.range(batch), self.cell.units
        has_message, has_action = memory_masks(embedded)
        attend_to_user = self.user_attention.over(embedded.user)
        attend_to_system = self.system_attention.over(embedded.action)
        advance = self.cell.stepper()
        user = dropout(embedded.user)
        user_controls, system_controls, gates = map(
            _by_position,
            (
                self.user_attention.from_user(user),
                self.system_attention.from_user(user),
                self.cell.known_gates(user, dropout(embedded.context)),
            ),
        )
        kept = dropout(tf.ones([length, batch, units]))

        # The choice to skip takes no gradient.
        actions = tf.stop_gradient(embedded.action)
        copies = actions * tf.expand_dims(has_action, 2)
        unit_actions = tf.math.l2_normalize(actions, 2)
        listens = tf.math.l2_normalize(tf.cumsum(actions * tf.expand_dims(has_message, 2), 1), 2)
        kernel, bias = map(tf.identity, (self.project.kernel, self.project.bias))

        def step(now: tf.Tensor, last: _Carried, record: Trace) -> tuple[Any, ...]:
            earlier = tf.cast(positions < now, tf.float32)
            in_view = tf.stop_gradient(last.unskipped * earlier)
            actions_in_view = in_view * has_action
            hidden, cell = tf.split(last.state, 2, 1)
            user_scores, user_weights = attend_to_user(
                user_controls.read(now), hidden, last.user_scores, earlier, in_view * has_message
            )
            system_scores, system_weights = attend_to_system(
                system_controls.read(now), hidden, last.system_scores, earlier, actions_in_view
            )
            read = _read(user_weights * earlier, embedded.user)
            hidden, cell = advance(gates.read(now), read, hidden, cell, tf.stop_gradient(kept[now]))

            output = tf.matmul(hidden, kernel) + bias + _read(system_weights * earlier, copies)
            listen = tf.gather(listens, now, axis=1)
            target = skip_target(output, system_weights * actions_in_view, unit_actions, listen)
            skips = tf.expand_dims(target >= 0, 1)
            entered = tf.tensor_scatter_nd_update(last.entered, [[now]], last.state[None])
            restored = tf.gather_nd(entered, tf.stack([tf.maximum(target, 0), lines], 1))
            jumped = skips & (positions >= tf.expand_dims(target, 1)) & (positions <= now)
            carried = _Carried(
                tf.where(skips, restored, tf.concat([hidden, cell], 1)),
                entered,
                tf.stop_gradient(tf.where(jumped, 0.0, last.unskipped)),
                user_scores,
                system_scores,
            )
            done = (hidden, user_weights, system_weights, target)
            carried = _Carried(*map(tf.ensure_shape, carried, shapes))
            return now + 1, carried, Trace(*(a.write(now, part) for a, part in zip(record, done)))

        blank = tf.zeros([batch, length])
        states = tf.zeros([batch, 2 * units]), tf.zeros([length, batch, 2 * units])
        start = _Carried(*states, blank + 1, blank, blank)
        shapes = [part.shape for part in start]
        kinds = (tf.float32, tf.float32, tf.float32, tf.int32)
        empty = Trace(*(tf.TensorArray(kind, length) for kind in kinds))
        _, _, record = tf.while_loop(
            lambda now, *_: now < length, step, (0, start, empty), parallel_iterations=1
        )
        by_batch = [tf.transpose(array.stack(), [1, 0, 2]) for array in record[:-1]]
        return Trace._make([*by_batch, tf.transpose(record.skipped_to.stack())])


def _by_position(steps: tf.Tensor) -> tf.TensorArray:
    """Return [B, T, X] as T matrices, since a slice's gradient would be as large as the whole."""
    array = tf.TensorArray(tf.float32, tf.shape(steps)[1])
    return array.unstack(tf.transpose(steps, [1, 0, 2]))


def _read(weights: tf.Tensor, memory: tf.Tensor) -> tf.Tensor:
    """[B, T] and [B, T, D] -> [B, D]."""
    return tf.squeeze(tf.matmul(tf.expand_dims(weights, 1), memory), 1)
