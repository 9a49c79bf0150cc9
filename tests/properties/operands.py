"""Shorthand for the formulas in the folder `valid`, and the functions that they can name."""

import numpy as np
import tensorflow as tf

i32, i64, f32 = np.int32, np.int64, np.float32
YES, NO = np.True_, np.False_
VECTOR, FLAG = (tf.float32, None), (tf.bool, None)

# None keeps a loop going, whichever of them a mutation puts in whose place.
FUNCTIONS = {
    "square": (lambda op, x: op("Square", x), [VECTOR]),
    "tanh": (lambda op, x: op("Tanh", x), [VECTOR]),
    "flag": (lambda op, flag, x: op("Any", op("Reshape", flag, i32([-1])), i32(0)), [FLAG, VECTOR]),
    "last_pass": (lambda op, flag, x: [op("ZerosLike", flag), op("Square", x)], [FLAG, VECTOR]),
    "accept": (lambda op, x: op("Identity", YES), [VECTOR]),
    "add": (lambda op, a, b: op("AddV2", a, b), [VECTOR, VECTOR]),
    "scan": (lambda op, a, b: [op("AddV2", a, b), op("Mul", a, b)], [VECTOR, VECTOR]),
    "alone": (lambda op, x: op("TensorDataset", [x], output_shapes=[None]), [VECTOR]),
    "source": (lambda op: op("TensorDataset", [floats(3)], output_shapes=[None]), []),
}


def floats(*shape):
    return np.cos(np.arange(np.prod(shape, dtype=int), dtype=f32)).reshape(shape)


def text(value):
    return np.array(value, object)


def each(names, *inputs, **attrs):
    """A formula for each of the ops."""
    return [lambda op, name=name: op(name, *inputs, **attrs) for name in names.split()]


def for_each(names):
    """Turns `formula(op, name)` into a formula for each of the names."""
    return lambda formula: [lambda op, name=name: formula(op, name) for name in names.split()]
