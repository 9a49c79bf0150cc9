"""The steps of random graphs. Each takes a Scope and a float32 Value, and gives a Value of about the same magnitude."""

import math
import random
from typing import NamedTuple

import numpy as np

i32, f32 = np.int32, np.float32
WIDTHS = [1, 2, 3, 4, 7, 8, 15, 16, 17, 24, 32, 33, 48]
MOST_ELEMENTS = 150_000
EPSILON = 0.25  # Large, so that no normalisation magnifies rounding errors much.
UNARY = ["Tanh", "Sigmoid", "Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus", "Neg", "Abs", "Erf", "Identity"]


class Value(NamedTuple):
    tensor: object
    shape: tuple


class Scope:
    """The choices of one step, and the values that came before it. In a function's body all parameters are constant."""

    def __init__(self, op, seed, earlier, is_body=False):
        self.op, self.earlier, self.is_body = op, earlier, is_body
        self.rng, self._numbers = random.Random(seed), np.random.default_rng(seed)

    def pick(self, *options):
        return self.rng.choice(options)

    def normal(self, shape, scale=1.0):
        return np.asarray(scale * self._numbers.standard_normal(shape), f32)

    def parameter(self, shape, scale=1.0):
        value, kind = self.normal(shape, scale), self.pick("constant", "constant", "constant", "fed", "variable")
        if self.is_body or kind == "constant":
            return value
        return self.op.fed(value) if kind == "fed" else self.read(self.op.variable(value))

    def read(self, variable):
        return self.op.effect("ReadVariableOp", variable, dtype=f32)

    def partner(self, shape):
        """Something that broadcasts to the shape."""
        fitting = [
            value.tensor
            for value in self.earlier
            if len(value.shape) <= len(shape)
            and all(a in (1, b) for a, b in zip(value.shape[::-1], shape[::-1], strict=False))
        ]
        if fitting and self.pick(True, False):
            return self.rng.choice(fitting)
        return self.parameter(self.pick((), shape[-1:], shape[-1:], shape, [self.pick(1, dim) for dim in shape]))

    def with_rank(self, x, rank):
        """The leading axes are merged, or ones put before them."""
        shape = (1,) * rank + x.shape
        shape = (math.prod(shape[: len(shape) - rank + 1]), *shape[len(shape) - rank + 1 :])
        return x if shape == x.shape else Value(self.op("Reshape", x.tensor, i32(shape)), shape)


def replaced(shape, axis, size):
    return (*shape[:axis], size, *shape[axis + 1 :])


def unary(s, x):
    return Value(s.op(s.pick(*UNARY), x.tensor), x.shape)


def binary(s, x):
    name, operands = s.pick("AddV2", "AddV2", "Sub", "Mul", "Mul", "Maximum", "Minimum"), [x.tensor, s.partner(x.shape)]
    return Value(s.op(name, *operands[:: s.pick(1, -1)]), x.shape)


def formula(s, x):
    op, t = s.op, x.tensor
    options = [
        lambda: op("Mul", t, op("Sigmoid", t)),
        lambda: op("Mul", op("Mul", t, f32(0.5)), op("AddV2", op("Erf", op("RealDiv", t, f32(2**0.5))), f32(1))),
        lambda: op("Mul", op("Mul", t, op("Relu6", op("AddV2", t, f32(3)))), f32(1 / 6)),
        lambda: op("Maximum", op("Minimum", t, f32(1.5)), f32(-0.5)),
        lambda: op("RealDiv", t, op("AddV2", op("Square", s.partner(x.shape)), f32(1))),
        lambda: op("Log", op("AddV2", op("Exp", op("Tanh", t)), f32(1))),
        lambda: op("AddN", [t, op("Sin", t), t]),
        lambda: op("SelectV2", s.normal(x.shape[-1:]) > 0, t, s.partner(x.shape)),
        lambda: op("AddV2", op("Mul", t, f32(1)), f32(0)),
        lambda: op("Softmax", t),
    ]
    return Value(s.pick(*options)(), x.shape)


def reduction(s, x):
    axes = s.rng.sample(range(len(x.shape)), s.rng.randint(1, len(x.shape)))
    axes = [1, 2] if len(x.shape) == 4 and s.pick(True, False) else axes
    keeps, name = len(axes) == len(x.shape) or s.pick(True, False), s.pick("Mean", "Mean", "Sum", "Max", "Min")
    result = s.op(name, x.tensor, i32(axes), keep_dims=keeps)
    if name == "Sum":
        result = s.op("Mul", result, f32(1 / math.prod(x.shape[axis] for axis in axes)))
    return Value(result, tuple(1 if i in axes else dim for i, dim in enumerate(x.shape) if keeps or i not in axes))


def rearrangement(s, x):
    if s.pick(True, False):
        return s.with_rank(x, s.pick(1, 2, 3, 4))
    order = s.rng.sample(range(len(x.shape)), len(x.shape))
    return Value(s.op("Transpose", x.tensor, i32(order)), tuple(x.shape[axis] for axis in order))


def part(s, x):
    axis = s.pick(len(x.shape) - 1, s.rng.randrange(len(x.shape)))
    size, kind = x.shape[axis], s.pick("Slice", "StridedSlice", "Split", "GatherV2")
    begin, step = s.pick(0, s.rng.randrange(size)), s.pick(1, 2) if kind == "StridedSlice" else 1
    shape = replaced(x.shape, axis, len(range(begin, size, step)))
    begins, steps = (i32(replaced([usual] * len(shape), axis, own)) for usual, own in [(0, begin), (1, step)])
    if kind == "Split" and size % 2 == 0:
        return Value(s.op(kind, i32(axis), x.tensor, num_split=2)[s.pick(0, 1)], replaced(shape, axis, size // 2))
    if kind == "GatherV2":
        return Value(s.op(kind, x.tensor, i32(s.rng.choices(range(size), k=shape[axis])), i32(axis)), shape)
    if kind == "StridedSlice":
        return Value(s.op(kind, x.tensor, begins, i32(x.shape), steps), shape)
    return Value(s.op("Slice", x.tensor, begins, i32(shape)), shape)


def concatenation(s, x):
    axis = s.pick(len(x.shape) - 1, len(x.shape) - 1, s.rng.randrange(len(x.shape)))
    made = [s.pick(unary, dense, pointwise)(s, x) for _ in range(2)]
    parts = [y for y in [*made, *s.earlier[-2:], x] if replaced(y.shape, axis, 0) == replaced(x.shape, axis, 0)]
    parts = [y for y in parts if len(y.shape) == len(x.shape)][: s.pick(2, 2, 3)]
    if len(parts) < 2:
        return x
    result = s.op("ConcatV2", [y.tensor for y in parts], i32(axis))
    return Value(result, replaced(x.shape, axis, sum(y.shape[axis] for y in parts)))


def with_epilogue(s, x):
    for step in [bias, batch_norm if len(x.shape) == 4 else binary, binary, s.pick(unary, formula)]:
        x = step(s, x) if s.rng.random() < 0.4 else x
    return x


def bias(s, x):
    return Value(s.op("BiasAdd" if len(x.shape) > 1 else "AddV2", x.tensor, s.parameter(x.shape[-1:])), x.shape)


def dense(s, x):
    x = s.with_rank(x, max(2, len(x.shape)))
    depth, width, transposes = x.shape[-1], s.pick(x.shape[-1], *WIDTHS), s.pick(False, False, True)
    width = width if depth < 200 else 3
    weights = s.parameter((width, depth) if transposes else (depth, width), depth**-0.5)
    name, attr = ("MatMul", "transpose_b") if len(x.shape) == 2 else ("BatchMatMulV2", "adj_y")
    return with_epilogue(s, Value(s.op(name, x.tensor, weights, **{attr: transposes}), (*x.shape[:-1], width)))


def attention(s, x):
    x = s.with_rank(x, s.pick(3, 4))
    *_, length, depth = x.shape
    if length > 100:
        return x
    keys = s.op("Tanh", s.op("AddV2", x.tensor, s.parameter(x.shape)))
    scores = s.op("Mul", s.op("BatchMatMulV2", x.tensor, keys, adj_y=True), f32(1 / depth))
    if s.pick(True, False):
        scores = s.op("AddV2", scores, np.triu(np.full((length, length), -4, f32), 1))
    return Value(s.op("BatchMatMulV2", s.op("Softmax", scores), s.pick(keys, x.tensor)), x.shape)


def windows(s, x, reach, stride):
    """Perhaps pads the images. Gives them, the op's attributes, and its output's first three sizes."""
    x = s.with_rank(x, 4)
    if s.rng.random() < 0.25:
        pads = [[0, 0], *([s.pick(0, 1), s.pick(0, 1, 2)] for _ in range(2)), [0, 0]]
        x = Value(s.op("Pad", x.tensor, i32(pads)), tuple(d + sum(p) for d, p in zip(x.shape, pads, strict=True)))
    fits = all(size >= span for size, span in zip(x.shape[1:3], reach, strict=True))
    padding = s.pick("SAME", "VALID") if fits else "SAME"
    spans = reach if padding == "VALID" else (1, 1)
    sizes = [(size - span) // stride + 1 for size, span in zip(x.shape[1:3], spans, strict=True)]
    return x, {"strides": [1, stride, stride, 1], "padding": padding}, (x.shape[0], *sizes)


def pointwise(s, x):
    return convolution(s, x, taps=(1, 1), stride=1)


def convolution(s, x, taps=None, stride=None, is_depthwise=False):
    taps, stride = taps or s.pick((1, 1), (3, 3), (3, 3), (1, 3), (2, 2), (5, 5)), stride or s.pick(1, 1, 2)
    rate, depth = s.pick(1, 1, 1, 2) if stride == 1 else 1, x.shape[-1]
    if depth > 200:
        return x
    x, attrs, sizes = windows(s, x, [(tap - 1) * rate + 1 for tap in taps], stride)
    if is_depthwise:
        name, multiplier = "DepthwiseConv2dNative", s.pick(1, 1, 1, 2)
        width, weights = depth * multiplier, s.parameter((*taps, depth, multiplier), math.prod(taps) ** -0.5)
    else:
        groups = s.pick(1, 1, 1, *(count for count in (2, 4) if depth % count == 0))
        name, width = "Conv2D", groups * s.pick(depth // groups, *WIDTHS[: len(WIDTHS) // groups])
        shape = (*taps, depth // groups, width)
        weights = s.parameter(shape, math.prod(shape[:3]) ** -0.5)
        if groups > 1:  # The gradient of groups needs to know the channels when it is built.
            x = Value(s.op("EnsureShape", x.tensor, shape=x.shape), x.shape)
            weights = s.op("EnsureShape", weights, shape=shape)
    return with_epilogue(
        s, Value(s.op(name, x.tensor, weights, dilations=[1, rate, rate, 1], **attrs), (*sizes, width))
    )


def depthwise(s, x):
    return convolution(s, x, is_depthwise=True)


def bottleneck(s, x):
    return convolution(s, depthwise(s, pointwise(s, x)), taps=(1, 1))


def transposed_convolution(s, x):
    x, stride, taps, width = s.with_rank(x, 4), s.pick(1, 2, 2), s.pick(1, 2, 3, 4), s.pick(*WIDTHS[:9])
    shape = (x.shape[0], x.shape[1] * stride, x.shape[2] * stride, width)
    weights = s.parameter((taps, taps, width, x.shape[3]), (taps * taps * x.shape[3]) ** -0.5)
    result = s.op("Conv2DBackpropInput", i32(shape), weights, x.tensor, strides=[1, stride, stride, 1], padding="SAME")
    return with_epilogue(s, Value(result, shape))


def pooling(s, x):
    size = s.pick(2, 3)
    x, attrs, sizes = windows(s, x, (size, size), s.pick(1, 2))
    return Value(s.op(s.pick("MaxPool", "AvgPool"), x.tensor, ksize=[1, size, size, 1], **attrs), (*sizes, x.shape[3]))


def batch_norm(s, x):
    x = s.with_rank(x, 4)
    vectors = [*(s.parameter(x.shape[3:], 0.7) for _ in range(3)), abs(s.normal(x.shape[3:]))]
    outputs = s.op("FusedBatchNormV3", x.tensor, *vectors, epsilon=EPSILON, is_training=s.rng.random() < 0.2)
    return Value(outputs[0], x.shape)


def normalization(s, x):
    op, axes = s.op, i32(range(-s.pick(1, 1, min(2, len(x.shape))), 0))
    centred = op("Sub", x.tensor, op("Mean", x.tensor, axes, keep_dims=True)) if s.pick(True, False) else x.tensor
    spread = op("AddV2", op("Mean", op("Square", centred), axes, keep_dims=True), f32(EPSILON))
    result = (
        op("Mul", centred, op("Rsqrt", spread)) if s.pick(True, False) else op("RealDiv", centred, op("Sqrt", spread))
    )
    if s.pick(True, False):
        result = op("AddV2", op("Mul", result, s.parameter(x.shape[-1:])), s.parameter(x.shape[-1:]))
    return Value(result, x.shape)


def update(s, x):
    """Reads a variable on both sides of a write, which later runs see."""
    variable = s.op.variable(s.normal(x.shape))
    before = s.op("Tanh", s.read(variable))
    s.op.effect(s.pick("AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp"), variable, x.tensor)
    return Value(s.op("AddV2", s.op("Mul", before, x.tensor), s.read(variable)), x.shape)


def control_flow(s, x):
    x = s.with_rank(x, s.pick(2, max(2, len(x.shape))))
    depth = x.shape[-1]
    if depth > 200:
        return x
    value, is_variable = s.normal((depth, depth), depth**-0.5), s.pick(True, False)
    weights = s.op.variable(value) if is_variable else s.parameter(value.shape, depth**-0.5)
    operands, shapes = (
        [x.tensor, s.op("Sin", x.tensor), weights],
        [x.shape, x.shape, None if is_variable else value.shape],
    )

    def body(seed):
        def compute(op, tensor, other, weights):
            inner = Scope(op, seed, [Value(tensor, x.shape), Value(other, x.shape)], is_body=True)
            if inner.pick(True, True, False):
                matrix = op("ReadVariableOp", weights, dtype=f32) if is_variable else weights
                tensor = op("MatMul" if len(x.shape) == 2 else "BatchMatMulV2", tensor, matrix)
            for _ in range(inner.pick(1, 2, 3)):
                tensor = inner.pick(unary, binary, binary, formula, bias, normalization)(inner, Value(tensor, x.shape))[
                    0
                ]
            return op("Tanh", tensor)

        return compute

    bodies, kind = [body(s.rng.getrandbits(32)) for _ in range(s.pick(2, 3))], s.pick("call", "branch", "loop", "loop")
    if kind == "call":
        return Value(s.op.call(bodies[0], operands, shapes), x.shape)
    number = i32(s.rng.randrange(len(bodies) if kind == "branch" else 4))
    number = s.op.fed_int(number) if s.rng.random() < 0.3 else number
    if kind == "branch":
        return Value(s.op.branch(number, bodies, operands, shapes), x.shape)
    return Value(s.op.loop(number, bodies[0], operands, shapes), x.shape)


STEPS = {
    step.__name__: step
    for step in [
        *(unary, binary, formula, reduction, rearrangement, part, concatenation, dense, attention, convolution),
        *(depthwise, bottleneck, transposed_convolution, pooling, batch_norm, normalization, update, control_flow),
    ]
}


def build(op, shape, steps):
    """The Values that are fetched: the last, and a few others. A step is a name in STEPS and a seed."""
    values, fetched = [Value(op("Identity", op.fed(Scope(op, 0, []).normal(shape))), shape)], []
    for name, seed in steps:
        if math.prod(values[-1].shape) < MOST_ELEMENTS:
            scope = Scope(op, seed, values)
            values.append(STEPS[name](scope, values[-1] if scope.rng.random() < 0.85 else scope.rng.choice(values)))
            if scope.rng.random() < 0.15:
                fetched.append(values[-1])
    return [*fetched, values[-1]]
