import keras
import numpy as np
import pytest
import tensorflow as tf

from support.values import random_array

ATTENTION = "FusedAttention"
BATCH, HEADS, DEPTH = 2, 3, 8


def split_heads(x):
    return tf.transpose(tf.reshape(x, [BATCH, x.shape[1], HEADS, -1]), [0, 2, 1, 3])


def join_heads(x):
    return tf.reshape(tf.transpose(x, [0, 2, 1, 3]), [BATCH, x.shape[2], -1])


def attend(q, k, v, before=lambda scores: scores / 3, after=lambda weights: weights):
    scores = tf.matmul(split_heads(q), split_heads(k), transpose_b=True)
    return join_heads(after(tf.nn.softmax(before(scores))) @ split_heads(v))


def sequences(rng, queries=7, keys=19):
    return [random_array(rng, (BATCH, length, HEADS * DEPTH)) for length in (queries, keys, keys)]


@pytest.mark.parametrize(("queries", "keys"), [(1, 2), (1, 700), (3, 19), (19, 19), (130, 128), (61, 777)])
def test_heads_are_read_and_written_where_they_lie(check_plan, rng, queries, keys):
    assert check_plan(attend, *sequences(rng, queries, keys)) == [ATTENTION]


def by_einsum(scoring, weighing, query_shape=(BATCH, -1, HEADS, DEPTH), key_shape=(BATCH, -1, HEADS, DEPTH)):
    def function(q, k, v):
        scores = tf.einsum(scoring, tf.reshape(k, key_shape), tf.reshape(q, query_shape) * 0.3)
        return tf.einsum(weighing, tf.nn.softmax(scores), tf.reshape(v, key_shape))

    return function


def with_heads_in_the_batch(q, k, v):
    q, k, v = (tf.reshape(split_heads(x), [BATCH * HEADS, -1, DEPTH]) for x in (q, k, v))
    scores = tf.reshape(q @ tf.transpose(k / 2, [0, 2, 1]), [BATCH, HEADS, 7, 19]) + np.float32(np.eye(7, 19))
    weights = tf.nn.softmax(tf.reshape(scores, [-1, 7, 19]))
    return join_heads(tf.reshape(weights @ v, [BATCH, HEADS, 7, DEPTH]))


@pytest.mark.parametrize(
    "function",
    [
        by_einsum("bkhd,bqhd->bhqk", "bhqk,bkhd->bqhd"),
        by_einsum("bkhd,bqhd->bqhk", "bqhk,bkhd->bhqd"),
        by_einsum("bkd,bqhd->bhqk", "bhqk,bkd->bqhd", key_shape=(BATCH, -1, DEPTH)),
        by_einsum("bkhd,bqhgd->bhgqk", "bhgqk,bkhd->bqhgd", (BATCH, 7, 2, 3, 4), (BATCH, -1, 2, 4)),
        by_einsum("bdk,bqd->bqk", "bqk,bdk->bqd", (BATCH, -1, DEPTH), (BATCH, DEPTH, -1)),
        with_heads_in_the_batch,
        lambda q, k, v: tf.nn.softmax(tf.transpose(tf.matmul(k, q, transpose_b=True), [0, 2, 1]) / 5) @ v,
        lambda q, k, v: tf.nn.softmax(tf.matmul(q[0], k[1], transpose_b=True)) @ v[0, :, 3:8],
        lambda q, k, v: tf.nn.softmax(-tf.constant(2.0) * tf.matmul(q, k[:1], transpose_b=True)) @ v[1],
        lambda q, k, v: attend(q[:, ::2], tf.slice(k, [0, 2, 0], [-1, 9, -1]), v[:, 1::2]),
    ],
)
def test_other_spellings(check_plan, rng, function):
    assert check_plan(function, *sequences(rng)) == [ATTENTION]


@pytest.mark.parametrize(
    "split",
    [
        lambda x: tf.split(x, 3, -1),
        lambda x: tf.split(x, [15, 15, -1], 2),
        lambda x: tf.unstack(tf.reshape(x, [BATCH, 9, 3, -1]), axis=-2),
        lambda x: [tf.transpose(tf.reshape(x, [BATCH, 9, 3, -1]), [2, 0, 1, 3])[i] for i in range(3)],
    ],
)
def test_a_joint_projection_is_not_split(check_plan, rng, split):
    assert check_plan(lambda x: attend(*split(x)), random_array(rng, (BATCH, 9, 72))) == [ATTENTION]


MASKINGS = {
    "bias": (lambda s, keep, bias: s / 3 + bias + 1e-9, None),
    "two biases": (lambda s, keep, bias: bias + (s * 0.5 - bias[..., :1]) * 0.7, None),
    "large bias": (lambda s, keep, bias: s + (1 - tf.cast(keep, tf.float32)) * -1e30, None),
    "factor": (lambda s, keep, bias: s * 0.3 * tf.cast(keep, tf.float32) - 1e4 * (1 - tf.cast(keep, tf.float32)), None),
    "scale last": (lambda s, keep, bias: (s + bias) * 0.25, None),
    "select": (lambda s, keep, bias: tf.where(tf.ones(s.shape, bool) & keep, s * 0.3, -2e38), None),
    "select infinity": (lambda s, keep, bias: tf.where(keep, -np.inf * tf.ones_like(s), s), None),
    "zeroed": (lambda s, keep, bias: tf.where(keep, s, -np.inf), lambda w, keep, bias: tf.where(keep, w, 0)),
    "weighted": (lambda s, keep, bias: s, lambda w, keep, bias: bias * w),
}


@pytest.mark.parametrize(
    ("queries", "shape"), [(7, (BATCH, 1, 1, 300)), (7, (HEADS, 7, 21)), (2, (BATCH, HEADS, 2, 33))]
)
@pytest.mark.parametrize("name", MASKINGS)
def test_masks_and_biases_are_applied_on_the_way(check_plan, rng, name, queries, shape):
    before, after = MASKINGS[name]
    keep = rng.random(shape) < 0.5
    keep[0, ..., :200] = False
    keep[-1, 0] = name == "select infinity"

    def function(q, k, v, *masks):
        return attend(q, k, v, lambda s: before(s, *masks), lambda w: after(w, *masks) if after else w)

    steps = check_plan(function, *sequences(rng, queries, shape[-1]), keep, random_array(rng, shape))
    assert [step for step in steps if step not in ("Cast", "FusedElementwise")] == [ATTENTION]


@pytest.mark.parametrize("special", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("keys", [19, 300])
def test_nan_and_infinities_reach_what_they_would(check_plan, rng, special, keys):
    q, k, v = sequences(rng, 7, keys)
    bias = random_array(rng, (7, keys))
    q[0, 1, 0] = k[0, 5, DEPTH] = v[1, -1, 2] = bias[3, 0] = bias[4, -1] = bias[5] = special
    assert check_plan(lambda q, k, v, bias: attend(q, k, v, lambda s: s + bias), q, k, v, bias) == [ATTENTION]


@pytest.mark.parametrize("dropout", [0, 0.1])
@pytest.mark.parametrize(
    "make_layer",
    [
        lambda dropout: keras.layers.MultiHeadAttention(HEADS, DEPTH, dropout=dropout),
        lambda dropout: keras.layers.GroupQueryAttention(DEPTH, 6, 2, dropout=dropout),
    ],
)
def test_a_keras_layer_is_its_projections_and_one_step(check_plan, rng, make_layer, dropout):
    layer = make_layer(dropout)
    q, k, _ = sequences(rng)
    layer(q, k)
    weights = [random_array(rng, weight.shape) / 4 for weight in layer.trainable_variables]

    def function(q, k, mask):
        return layer.stateless_call(weights, layer.non_trainable_variables, q, k, attention_mask=mask)[0]

    steps = check_plan(function, q, k, rng.random((BATCH, 7, 19)) < 0.1)
    assert steps == ["FusedMatMul"] * 3 + [ATTENTION, "FusedMatMul"]


@pytest.mark.parametrize(
    ("function", "moves"),
    [
        (lambda q, k, v: attend(q, k, v[:, ::-1]), ["StridedSlice"]),
        (lambda q, k, v: attend(q, tf.tile(k, [1, 2, 1]), tf.tile(v, [1, 2, 1])), ["Tile", "Tile"]),
        (lambda q, k, v: attend(tf.reshape(tf.transpose(q), q.shape), k, v), ["Transpose"]),
        (lambda q, k, v: tf.transpose(attend(q, k, v), [0, 2, 1]), ["Transpose"]),
        (lambda q, k, v: (attend(q, k, v), split_heads(k)), ["Transpose"]),
    ],
)
def test_moves_that_strides_cannot_replace_stay(check_plan, rng, function, moves):
    assert sorted(check_plan(function, *sequences(rng))) == [ATTENTION, *moves]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (tf.tanh, tf.identity),
        (lambda s: s * s / 9, tf.identity),
        (lambda s: np.float32(np.eye(7)) - s, tf.identity),
        (lambda s: tf.transpose(s + np.float32(np.tri(7)), [0, 1, 3, 2]), tf.identity),
        (lambda s: tf.where(np.eye(7) > 0, s, np.float32(np.arange(7))), tf.identity),
        (lambda s: tf.reshape(s, [-1, 49]), lambda w: tf.reshape(w, [BATCH, HEADS, 7, 7])),
        (tf.identity, lambda w: tf.transpose(w, [0, 1, 3, 2])),
        (tf.identity, lambda w: w + np.float32(np.eye(7))),
        (tf.identity, lambda w: tf.where(np.eye(7) > 0, w, 1)),
    ],
)
def test_what_only_resembles_attention_stays(check_plan, rng, before, after):
    assert "Softmax" in check_plan(lambda q, k, v: attend(q, k, v, before, after), *sequences(rng, 7, 7))


def test_weights_summed_over_the_queries_are_no_attention(check_plan, rng):
    def function(q, k, v):
        return tf.matmul(tf.nn.softmax(tf.matmul(q, k, transpose_b=True)), v, transpose_a=True)

    assert "Softmax" in check_plan(function, *sequences(rng, 7, 7))


@pytest.mark.parametrize("fetched", range(2))
def test_fetched_scores_and_weights_are_computed(check_plan, rng, fetched):
    def function(q, k, v):
        scores = tf.matmul(q, k, transpose_b=True)
        weights = tf.nn.softmax(scores)
        return weights @ v, (scores, weights)[fetched]

    assert "Softmax" in check_plan(function, *sequences(rng))


def test_dense_layers_around_a_softmax_keep_their_packed_weights(check_plan, rng):
    first, second = random_array(rng, (2, 9, 9))
    steps = check_plan(lambda x: tf.nn.softmax(x @ first) @ second, random_array(rng, (5, 9)))
    assert steps == ["FusedMatMul", "Softmax", "FusedMatMul"]


def test_the_pass_can_be_disabled(check_plan, rng, monkeypatch):
    monkeypatch.setenv("TFC_DISABLE_PASSES", "fuse_attention")
    assert "Softmax" in check_plan(attend, *sequences(rng))
