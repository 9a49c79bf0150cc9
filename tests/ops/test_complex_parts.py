import numpy as np
import pytest
import tensorflow as tf

from support.values import random_array

PRECISIONS = [(tf.float32, tf.complex64), (tf.float64, tf.complex128)]


@pytest.mark.parametrize(("part", "whole"), PRECISIONS)
def test_taking_apart(check_op, rng, part, whole):
    x = random_array(rng, (3, 200), whole.name)
    x[0, :3] = [0, -1, complex(-1, -0.0)]
    check_op("Conj", x)
    for op in ["Real", "Imag", "ComplexAbs", "Angle"]:
        check_op(op, x, Tout=part)


@pytest.mark.parametrize(("part", "whole"), PRECISIONS)
def test_joining_broadcasts(check_op, rng, part, whole):
    check_op("Complex", random_array(rng, (3, 1), part.name), random_array(rng, 200, part.name), Tout=whole)


def test_magnitude_does_not_overflow_on_the_way(check_op):
    check_op("ComplexAbs", np.complex128([3e200 + 4e200j]), Tout=tf.float64, expected=np.float64([5e200]))


def test_mixed_precisions_are_rejected(check_op):
    check_op.rejects("Real", np.complex128([1]), Tout=tf.float32, match="precision")
    check_op.rejects("Complex", np.float32([1]), np.float32([1]), Tout=tf.complex128, match="precision")
