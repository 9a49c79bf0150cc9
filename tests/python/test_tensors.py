import copy
import operator
import pickle
import weakref

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf

import tfc

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lt", "le", "eq", "ne", "gt", "ge"]
CUBE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def assert_same(ours, theirs):
    assert isinstance(ours, tfc.Tensor)
    assert (ours.dtype.name, ours.shape) == (theirs.dtype.name, tuple(theirs.shape))
    if theirs.dtype.is_floating:
        np.testing.assert_allclose(ours.numpy().astype(float), np.asarray(theirs).astype(float), rtol=1e-6)
    else:
        assert ours.numpy().tolist() == np.asarray(theirs, ours.dtype).tolist()


@pytest.mark.parametrize(
    "value",
    [
        *(1, 1.5, True, 1j, 2**31, -(2**31), "é", b"a\0", [], [[], []], [1, 2.5], range(3), ([1], (2,))),
        *(["é", b"\xff\0"], np.float64(1), [np.float64(1)], [np.float32([1])] * 2, np.array(["a", "bc"]), CUBE.T),
        np.ones(2, ml_dtypes.bfloat16),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_constant_chooses_as_tensorflow_does(value):
    assert_same(tfc.constant(value), tf.constant(value))


@pytest.mark.parametrize(("value", "shape"), [(7, (2, 3)), ([1, 2, 3, 4], [2, 2]), ([1], ()), (["a"], [2]), (1, [0])])
def test_constant_fills_or_rearranges(value, shape):
    assert_same(tfc.constant(value, shape=shape), tf.constant(value, shape=shape))


def test_constant_keeps_large_integers_exactly():
    assert tfc.constant([1, 2**64 - 1], "uint64").numpy().tolist() == [1, 2**64 - 1]
    assert float(tfc.constant(2**80, "float64")) == 2.0**80


def test_list_of_arrays_keeps_their_dtype():
    assert tfc.constant([np.int8([1]), tfc.constant([2], "int8")]).dtype is tfc.int8


def test_constant_copies():
    array = np.zeros(2)
    tensor = tfc.constant(array)
    assert not np.shares_memory(array, tensor.numpy())
    assert not np.shares_memory(tfc.constant(tensor).numpy(), tensor.numpy())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((1.5, "int32"), "expected int32, got float"),
        ((300, "uint8"), "300 does not fit in uint8"),
        ((2**70,), "does not fit in int64"),
        (([-1, 2**63],), "does not fit in int64"),
        ((1e300,), "does not fit in float32"),
        (([1, "a"],), "expected string, got int"),
        (([[1], [2, 3]],), "inhomogeneous"),
        ((None,), "NoneType"),
        (([1, None],), "NoneType"),
        ((np.datetime64("2020"),), "datetime64"),
        (([1, 2], None, [3]), "2 elements cannot have the shape"),
        ((1, "nonsense"), "not a dtype"),
    ],
)
def test_constant_says_why_it_refuses(arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        tfc.constant(*arguments)


@pytest.mark.parametrize("spelling", [tfc.float16, np.float16, np.dtype(">f2"), "float16", "half", tf.float16])
def test_spellings_of_a_dtype(spelling):
    dtype = tfc.constant(1, spelling).dtype
    assert dtype is tfc.float16
    assert dtype == spelling
    assert tfc.float32 != spelling
    assert np.dtype(dtype) == np.float16


def test_every_dtype_is_exported():
    assert [getattr(tfc, dtype.name) for dtype in tfc.DType] == list(tfc.DType)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16", "int32"])
@pytest.mark.parametrize("name", ARITHMETIC)
def test_operators_match_tensorflow(name, dtype):
    apply, a, b = getattr(operator, name), np.array([[1], [2], [5]], dtype), np.array([2, 3], dtype)
    assert_same(apply(tfc.constant(a), tfc.constant(b)), apply(tf.constant(a), tf.constant(b)))
    for other in (3, b, b[0], [2, 3]):
        assert_same(apply(tfc.constant(a), other), apply(tf.constant(a), tf.constant(other, dtype)))
        assert_same(apply(other, tfc.constant(a)), apply(tf.constant(other, dtype), tf.constant(a)))


@pytest.mark.parametrize(
    "compute",
    [
        lambda make: make([True, False]) & [[True], [False]],
        lambda make: True ^ make([True, False]) | False,
        lambda make: ~make([True, False]),
        lambda make: -abs(make([-1.0, 2.0])),
        lambda make: make(CUBE) @ CUBE[0].T,
        lambda make: CUBE[0].T @ make(CUBE[1]),
        lambda make: "a" + make(["b", "c"]),
        lambda make: make([1, 2]) == [1, 2, 3],
        lambda make: make(np.ones(5000, np.float32)) * 0.1,
    ],
)
def test_other_operators_match_tensorflow(compute):
    assert_same(compute(tfc.constant), compute(tf.constant))


def test_operator_works_again_after_a_failure():
    x = tfc.constant([1, 2])
    for wrong in (tfc.constant([1.0, 2.0]), [1, 2, 3]):
        with pytest.raises(tfc.errors.InvalidArgumentError):
            x + wrong
        assert (x + x).numpy().tolist() == [2, 4]
    with pytest.raises(TypeError, match="expected int32"):
        x + 0.5
    with pytest.raises(TypeError, match="unsupported operand"):
        x + None


@pytest.mark.parametrize(
    "key",
    [
        *(0, -1, (1, 2, 3), None, ..., (), np.int64(1), CUBE > 20, CUBE[..., 0] > 5, np.array([False, False])),
        *(np.s_[::-1], np.s_[..., None, 1], np.s_[None, 1, ::-2, None], np.s_[:, 5:], np.s_[:, -9::-1, 3:0:-1]),
        np.s_[:, -(2**70) : 2**70 : 2**70],
    ],
    ids=lambda key: repr(key)[:30],
)
def test_indexing_matches_numpy(key):
    np.testing.assert_array_equal(tfc.constant(CUBE)[key].numpy(), CUBE[key], strict=True)


def test_tensors_serve_as_indices():
    assert tfc.constant([5, 6, 7])[tfc.constant(1) :][tfc.constant(1)] == 7


@pytest.mark.parametrize(
    ("key", "error"),
    [
        *((key, IndexError) for key in (2, -3, (0, 0, 0, 0), (..., ...), np.ones(3, bool))),
        *((key, TypeError) for key in (0.0, "a", [0, 1], True)),
        (np.s_[::0], ValueError),
    ],
)
def test_bad_indices(key, error):
    with pytest.raises(error):
        tfc.constant(CUBE)[key]


def test_python_protocols():
    first, second = vector = tfc.constant([3, 4])
    assert (len(vector), int(first), float(second), "abcd"[first], f"{first:02}") == (2, 3, 4.0, "d", "03")
    assert (bool(first), bool(first - 3), vector.ndim) == (True, False, 1)
    for refused in (lambda: len(first), lambda: iter(first), lambda: int(vector), lambda: hash(first), tfc.Tensor):
        with pytest.raises(TypeError):
            refused()
    with pytest.raises(ValueError, match="truth value"):
        bool(vector)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32", "complex128"])
def test_buffer_has_numpys_format_and_shares_memory(dtype):
    array = CUBE.astype(dtype)
    view, expected = memoryview(tfc.from_dlpack(array)), memoryview(array)
    assert (view.format, view.shape, view.strides) == (expected.format, expected.shape, expected.strides)
    assert np.shares_memory(np.asarray(view), array)


def test_array_protocol_copies_only_when_it_must_or_is_told_to():
    tensor = tfc.constant(CUBE, "bfloat16")
    assert np.shares_memory(np.asarray(tensor), tensor.__array__(copy=False))
    assert not np.shares_memory(tensor.numpy(), tensor.__array__(copy=True))
    np.testing.assert_array_equal(np.asarray(tensor, np.float32), CUBE, strict=True)
    for refused in (lambda: tensor.__array__(np.float64, False), lambda: tfc.constant("a").__array__(copy=False)):
        with pytest.raises(ValueError, match="without a copy"):
            refused()


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
@pytest.mark.parametrize(("value", "dtype"), [(CUBE, "bfloat16"), ([b"a\0", ""], "string"), (3, "qint8")])
def test_copies_keep_dtype_and_value(duplicate, value, dtype):
    tensor = tfc.constant(value, dtype)
    assert duplicate(tensor).dtype is tensor.dtype
    np.testing.assert_array_equal(duplicate(tensor).numpy(), tensor.numpy(), strict=True)


def test_pickles_name_nothing_private():
    assert b"tfc._" not in pickle.dumps([tfc.constant(1), tfc.Variable(1), tfc.int8, tfc.raw_ops.Abs])


def test_weak_reference_ends_with_the_tensor():
    tensor = tfc.constant(1)
    reference = weakref.ref(tensor)
    assert reference() is tensor
    del tensor
    assert reference() is None


def test_errors_match_tensorflow_and_pickle():
    classes = tfc.errors.OpError.__subclasses__()
    assert sorted(kind.error_code for kind in classes) == list(range(1, 17))
    for kind in classes:
        error = pickle.loads(pickle.dumps(kind("why")))
        assert (type(error), error.message, str(error)) == (kind, "why", "why")
        assert error.error_code == getattr(tf.errors, kind.__name__)(None, None, "").error_code
