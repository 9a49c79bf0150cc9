import numpy as np
import pytest

from support.values import FLOAT_DTYPES, NUMBER_DTYPES, random_array


@pytest.mark.parametrize("dtype", NUMBER_DTYPES)
def test_euclidean_norm_of_every_dtype(check_op, rng, dtype):
    check_op("EuclideanNorm", random_array(rng, (3, 4, 2), dtype), np.int32([0, -1]), keep_dims=True)


@pytest.mark.parametrize(("shape", "axes"), [((5, 3), []), ((0, 3), [0]), ((3, 700), [0])])
def test_euclidean_norm_of_one_term_of_none_and_of_many_lanes(check_op, rng, shape, axes):
    check_op("EuclideanNorm", random_array(rng, shape), np.int64(axes))


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
@pytest.mark.parametrize("shape", [(), (3, 5), (2, 0)])
def test_l2_loss(check_op, rng, shape, dtype):
    check_op("L2Loss", random_array(rng, shape, dtype))
