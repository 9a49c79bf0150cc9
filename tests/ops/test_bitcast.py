import numpy as np
import pytest
import tensorflow as tf


@pytest.mark.parametrize(
    ("shape", "dtype"), [((3,), tf.uint32), ((), tf.uint8), ((3, 2), tf.int64), ((0, 2), tf.int64)]
)
def test_bitcast_adds_or_removes_an_axis(check_op, rng, shape, dtype):
    check_op("Bitcast", rng.normal(size=shape).astype("float32"), type=dtype)


@pytest.mark.parametrize("shape", [(), (3,)])
def test_bytes_that_do_not_make_an_element_are_rejected(check_op, shape):
    check_op.rejects("Bitcast", np.zeros(shape, "uint8"), type=tf.int32, match="must end in 4")
