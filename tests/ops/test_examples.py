import contextlib

import numpy as np
import pytest
import tensorflow as tf

from support.client import StatusError
from support.compare import run_op
from support.strings import strings


def example(**features):
    """None gives a feature that holds no list."""
    message = tf.train.Example()
    for name, values in features.items():
        feature = message.features.feature[name]
        if values is not None:
            kind = {"O": feature.bytes_list, "f": feature.float_list, "i": feature.int64_list}[values.dtype.kind]
            kind.SetInParent()
            kind.value.extend(values.tolist())
    return message.SerializeToString()


FULL = example(
    words=strings(["a", "", "c" * 40]),
    point=np.float32([1, 2]),
    pairs=np.int64([1, -2, 3, 2**40]),
    scores=np.float32([0.5]),
    unused=np.int64([1]),
)
BATCH = strings(
    [
        FULL,
        b"",
        example(words=None, point=None, pairs=np.int64([]), scores=None),
        FULL + example(words=None, point=None, pairs=np.int64([5, 6]), scores=np.float32([7, 8])),
    ]
)
DEFAULTS = [np.float32([8, 9]), np.int64(-1)]
ATTRS = {"sparse_types": [tf.string], "dense_shapes": [[2], [None, 2]]}
V2_ATTRS = {**ATTRS, "num_sparse": 1, "ragged_value_types": [tf.float32], "ragged_split_types": [tf.int32]}


def v2_inputs(examples, defaults=DEFAULTS, names=()):
    return examples, strings(names), strings(["words"]), strings(["point", "pairs"]), strings(["scores"]), defaults


@pytest.mark.parametrize("examples", [BATCH, BATCH[:0], *map(strings, BATCH)])
def test_sparse_dense_and_ragged_features(check_op, examples):
    check_op("ParseExampleV2", *v2_inputs(examples), **V2_ATTRS)


def test_older_ops_take_their_keys_in_other_ways(check_op):
    check_op("ParseExample", BATCH, strings([]), [b"words"], [b"point", b"pairs"], DEFAULTS, **ATTRS)
    keys = {"num_sparse": 1, "sparse_keys": ["words"], "dense_keys": ["point", "pairs"]}
    check_op("ParseSingleExample", strings(FULL), DEFAULTS, **keys, **ATTRS)


@pytest.mark.parametrize(
    ("serialized", "message"),
    [
        (example(point=np.float32([1])), "feature 'point': 1 values"),
        (example(point=np.float32([])), "feature 'point': 0 values"),
        (example(pairs=np.int64([1, 2, 3])), "feature 'pairs': 3 values"),
        (example(words=np.int64([1])), "feature 'words': it holds int64"),
        (FULL[:-1], "the bytes are not a valid Example"),
    ],
)
def test_bad_example_is_named(check_op, serialized, message):
    inputs = v2_inputs(strings([FULL, serialized]), names=["first", "second"])
    check_op.rejects("ParseExampleV2", *inputs, **V2_ATTRS, match=f"example 'second': {message}")


@pytest.mark.parametrize(
    "defaults", [[np.float32([]), DEFAULTS[1]], [np.float32([1]), DEFAULTS[1]], [DEFAULTS[0], np.int64([])]]
)
def test_defaults_must_exist_and_fit(check_op, defaults):
    check_op.rejects("ParseExampleV2", *v2_inputs(BATCH, defaults), **V2_ATTRS, match="default")


@pytest.mark.parametrize(
    "attrs",
    [{"num_sparse": 2}, {"dense_shapes": [[2]]}, {"dense_shapes": [[2], [2, None]]}, {"ragged_split_types": []}],
)
def test_attributes_must_agree(check_op, attrs):
    check_op.rejects("ParseExampleV2", *v2_inputs(BATCH), **V2_ATTRS | attrs, ask_tensorflow=False)


def test_damaged_examples_parse_consistently_or_fail(lib, rng):
    parsed = 0
    for position in range(len(FULL)):
        damaged = FULL[:position] + rng.bytes(1) + FULL[position + 1 :]
        with contextlib.suppress(StatusError):
            indices, words, *_, scores, splits = run_op(lib, "ParseExampleV2", v2_inputs(strings([damaged])), V2_ATTRS)
            assert (len(indices), splits[-1]) == (len(words), len(scores))
            parsed += 1
    assert 0 < parsed < len(FULL)
