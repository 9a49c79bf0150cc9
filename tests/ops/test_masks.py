import numpy as np
import pytest

from support.values import NUMBER_DTYPES, random_array


@pytest.mark.parametrize(("dtype", "index_type"), [("float32", "int64"), ("bool", "uint8"), (object, "int8")])
@pytest.mark.parametrize(("depth", "axis"), [(4, -1), (4, 0), (4, 1), (0, -1)])
def test_one_hot_leaves_out_indices_beyond_the_depth(check_op, rng, depth, axis, dtype, index_type):
    indices = np.array([[0, 3, -1], [4, 1, 1]]).astype(index_type)
    on = random_array(rng, (), dtype) if dtype != "bool" else np.True_
    off = random_array(rng, (), dtype) if dtype != "bool" else np.False_
    check_op("OneHot", indices, np.int32(depth), on, off, axis=axis, tolerance=0)


@pytest.mark.parametrize(
    ("depth", "on", "axis", "match"), [(-1, 1, -1, "negative"), (2, [1], -1, "on_value"), (2, 1, 2, "axis 2")]
)
def test_one_hot_rejects(check_op, depth, on, axis, match):
    check_op.rejects("OneHot", np.int32([0]), np.int32(depth), np.float32(on), np.float32(0), axis=axis, match=match)


@pytest.mark.parametrize("shape", [(7,), (3, 4, 5), (2, 0)])
def test_where_lists_true_elements_in_order(check_op, rng, shape):
    check_op("Where", random_array(rng, shape, "bool"))


@pytest.mark.parametrize("dtype", NUMBER_DTYPES)
def test_where_takes_numbers_as_true_unless_zero(check_op, dtype):
    kind = np.dtype(dtype).kind
    special = 1j if kind == "c" else 64 if kind in "iu" else np.nan
    check_op("Where", np.array([0, 3, -0.0, special]).astype(dtype), expected=np.int64([[1], [3]]))


def test_where_rejects_a_scalar(check_op):
    check_op.rejects("Where", np.True_, match="rank")
