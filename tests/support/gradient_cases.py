"""Cases for the gradient rules, and the finite differences that they are checked against."""

import dataclasses
from collections.abc import Callable

import numpy as np

from support.gradients import as_list
from support.values import random_array

STEP = 1e-4


@dataclasses.dataclass
class Varied:
    """An input to differentiate by: standard normal numbers, passed through `adjust`."""

    shape: tuple
    dtype: str
    adjust: Callable
    holder: str = "tensor"  # Or the formula is given a variable that has the value: a "resource" or a "reference".

    def draw(self, rng):
        return np.asarray(self.adjust(random_array(rng, self.shape, self.dtype)), self.dtype)


def real(*shape, adjust=np.asarray, dtype="float64"):
    return Varied(shape, dtype, adjust)


def variable(*shape, holder="resource"):
    return Varied(shape, "float64", np.asarray, holder)


def positive(*shape):
    return real(*shape, adjust=lambda x: 0.5 + abs(x))


def complex_(*shape, adjust=np.asarray):
    return Varied(shape, "complex128", adjust)


def ints(*values, dtype="int32"):
    return np.array(values, dtype)


@dataclasses.dataclass
class Case:
    """A formula, as support.gradients has it, whose inputs are all varied."""

    ops: str  # Those whose rules it is there to check, separated by spaces.
    formula: Callable
    inputs: list[Varied]
    in_float64: Callable | None = None  # The same on NumPy arrays, for an op whose kernels are narrower.
    needs_ranks: bool = False  # Its gradient cannot be built without them, nor without its constants' values.
    in_tensorflow: bool = True  # TensorFlow has this gradient, and gets it right.
    runs_on_tensorflow: bool = True  # Its CPU kernels take these attributes.
    tensorflow_knows: str = "ranks"  # Of the graph that it runs, as in GraphOps.
    runs_eagerly: bool = True

    def but(self, **changes):
        return dataclasses.replace(self, **changes)


def case(op_name, *arguments, **attrs):
    """One op. An argument is varied, a constant, or a list of those."""

    def formula(op, *inputs):
        remaining = iter(inputs)

        def fill(value):
            if isinstance(value, list):
                return [fill(item) for item in value]
            return next(remaining) if isinstance(value, Varied) else value

        return op(op_name, *map(fill, arguments), **attrs)

    varied = [item for argument in arguments for item in as_list(argument) if isinstance(item, Varied)]
    return Case(op_name, formula, varied)


def widened(array):
    return array.astype(np.result_type(array, np.float64))


def inner(arrays, others):
    """None counts as zero."""
    return sum(np.vdot(widened(a), widened(b)).real for a, b in zip(arrays, others, strict=True) if a is not None)


def is_inexact(array):
    return array.dtype.kind in "fc"


class Differences:
    """Derivatives of a function along two random directions, by central differences in float64.

    The loss is the sum of w y + y y / 2 over the outputs that are not integers. So their gradient is w + y, and a
    second derivative also checks how each rule depends on the gradient that it is given.
    """

    def __init__(self, function, inputs, rng):
        self.inputs = inputs
        self.first, self.second = ([random_array(rng, x.shape, x.dtype) for x in inputs] for _ in range(2))

        def outputs(a, b):
            steps = zip(inputs, self.first, self.second, strict=True)
            return function(*(np.asarray(widened(x) + STEP * (a * widened(u) + b * widened(v))) for x, u, v in steps))

        def loss(a, b):
            ys = self.select(outputs(a, b))
            return inner(ys, self.weights) + inner(ys, ys) / 2

        self.is_selected = [is_inexact(y) for y in outputs(0, 0)]
        self.weights = [random_array(rng, y.shape, y.dtype).astype(self._narrow(y)) for y in self.select(outputs(0, 0))]
        ahead, behind = self.select(outputs(1, 0)), self.select(outputs(-1, 0))
        self.tangents = [(a - b) / (2 * STEP) for a, b in zip(ahead, behind, strict=True)]
        self.slope = (loss(1, 0) - loss(-1, 0)) / (2 * STEP)
        self.curvature = (loss(1, 1) - loss(1, -1) - loss(-1, 1) + loss(-1, -1)) / (4 * STEP**2)

    def _narrow(self, y):
        return np.complex64 if y.dtype.kind == "c" else np.float32

    def select(self, outputs):
        return [y for y, is_selected in zip(as_list(outputs), self.is_selected, strict=True) if is_selected]
