import numpy as np
import pytest

from support.compare import run_op
from support.values import random_array


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize(("radius", "beta"), [(0, 1.0), (2, 0.75), (30, 0.5)])
def test_forward_and_back(check_op, reference, rng, dtype, radius, beta):
    attrs = {"depth_radius": radius, "bias": 2.0, "alpha": 0.3, "beta": beta}
    x, dy = random_array(rng, (2, 2, 3, 2, 19), dtype)
    (y,) = run_op(reference, "LRN", [np.float32(x)], attrs)
    y = y.astype(dtype)
    (dx,) = run_op(reference, "LRNGrad", [np.float32(dy), np.float32(x), np.float32(y)], attrs)
    check_op("LRN", x, expected=y, **attrs)
    check_op("LRNGrad", dy, x, y, expected=dx.astype(dtype), **attrs)


def test_bad_input_is_rejected(check_op, rng):
    x = random_array(rng, (1, 2, 2, 3))
    check_op.rejects("LRN", x[0], match="rank 4")
    check_op.rejects("LRN", x, depth_radius=-1, match="depth_radius")
    check_op.rejects("LRNGrad", x, x, x[:, :1], match="must have the shape")
