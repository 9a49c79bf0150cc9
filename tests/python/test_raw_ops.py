import inspect

import numpy as np
import pytest
import tensorflow as tf

import tfc


def plain(default):
    """tf.raw_ops shows floats with six digits, and tfc.raw_ops shows tensors as None."""
    if hasattr(default, "tensor_shape"):
        return None
    if isinstance(default, list):
        return list(map(plain, default))
    return pytest.approx(default, rel=1e-5) if isinstance(default, float) else default


def test_every_op_has_tensorflows_keywords_and_defaults():
    names = [name for name in dir(tf.raw_ops) if not name.startswith("_")]
    assert len(names) > 1000
    assert set(names) <= set(dir(tfc.raw_ops))
    for name in names:
        ours, theirs = (inspect.signature(getattr(ops, name)).parameters for ops in (tfc.raw_ops, tf.raw_ops))
        assert set(ours) == set(theirs), name
        for word in theirs:
            assert ours[word].default == plain(theirs[word].default), (name, word)


def outline(result):
    if isinstance(result, tuple):
        return type(result).__name__, {name: outline(item) for name, item in result._asdict().items()}
    if isinstance(result, list):
        return list(map(outline, result))
    return None if result is None else (result.dtype.name, np.asarray(result).tolist())


@pytest.mark.parametrize(
    ("op", "keywords"),
    [
        ("MatMul", {"a": [[1.0, 2]], "b": [[3, 4]], "transpose_a": None, "transpose_b": True, "name": "product"}),
        ("Sum", {"input": np.ones((2, 3)), "axis": [1], "keep_dims": True}),
        ("TopKV2", {"input": [3, 9, 4], "k": 2}),
        ("Split", {"axis": 0, "value": [1, 2], "num_split": 2}),
        ("Split", {"axis": 0, "value": [1, 2], "num_split": 1}),
        ("ConcatV2", {"values": [[1.5], [2]], "axis": 0}),
        ("IdentityN", {"input": [1, "a", 2.0]}),
        ("Cast", {"x": [1.5], "DstT": np.int8}),
        ("LeakyRelu", {"features": [-2, 2], "alpha": 0.25}),
        ("Squeeze", {"input": [[[1]]], "axis": (0, -1)}),
        ("EnsureShape", {"input": [[1]], "shape": [None, 1]}),
        ("MirrorPad", {"input": [1, 2], "paddings": [[1, 0]], "mode": "REFLECT"}),
        ("NoOp", {}),
    ],
)
def test_results_match_tensorflow(op, keywords):
    assert outline(getattr(tfc.raw_ops, op)(**keywords)) == outline(getattr(tf.raw_ops, op)(**keywords))


def test_a_tensor_decides_the_dtype_of_the_values_before_it():
    assert outline(tfc.raw_ops.AddN(inputs=[1, tfc.constant(2, "float64")])) == ("float64", 3)


def test_tensor_attribute_takes_an_array():
    assert outline(tfc.raw_ops.Const(value=np.int8([1]), dtype="int8")) == ("int8", [1])


@pytest.mark.parametrize(
    ("op", "keywords", "error", "cause"),
    [
        ("Abs", {}, TypeError, "lacks the arguments x"),
        ("Abs", {"x": 1, "y": 2}, TypeError, "no argument 'y'"),
        ("AddV2", {"x": 1, "y": 0.5}, TypeError, "'y' of AddV2: expected int32"),
        ("AddN", {"inputs": 1}, TypeError, "'inputs' of AddN: expected a list"),
        ("LeakyRelu", {"features": 1.0, "alpha": "a"}, TypeError, "'alpha' of LeakyRelu: .*float"),
        ("Unpack", {"value": [1], "num": 2**70}, OverflowError, "does not fit"),
        ("Unpack", {"value": [1], "num": -1}, tfc.errors.InvalidArgumentError, "num"),
        ("MatMul", {"a": [1.0], "b": [1.0]}, tfc.errors.InvalidArgumentError, "rank"),
        ("ShutdownDistributedTPU", {}, tfc.errors.NotFoundError, "no kernel"),
        ("NoSuchOp", {}, AttributeError, "no op 'NoSuchOp'"),
    ],
)
def test_mistakes_are_named(op, keywords, error, cause):
    with pytest.raises(error, match=cause):
        getattr(tfc.raw_ops, op)(**keywords)


def test_docstring_lists_arguments_and_results():
    assert "    k: a tensor of Tk\n    sorted: bool\n" in tfc.raw_ops.TopKV2.__doc__
    assert "Returns:\n    values: a tensor of T\n" in tfc.raw_ops.TopKV2.__doc__
