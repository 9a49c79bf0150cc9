"""The gradient functions through ctypes, and three ways to evaluate one formula: as a graph, eagerly, on TensorFlow.

A formula is `f(op, *inputs)`, where `op("Mul", a, b, **attrs)` gives a tensor, or a list if there are several.
NumPy values stand for constants.
"""

import contextlib
import ctypes
import inspect

import numpy as np
import tensorflow as tf

from support.client import Output, StatusError, dtype_of
from support.eager import ANONYMOUS, pointers


def as_list(value):
    return list(value) if isinstance(value, list | tuple) else [value]


def one_or_list(values):
    return values[0] if len(values) == 1 else values


def is_constant(value):
    return isinstance(value, np.ndarray | np.generic)


def name_of(lib, output):
    return f"{lib.TF_OperationName(output.oper).decode()}:{output.index}" if output.oper else None


def add_gradients(graph, ys, xs, seeds=None, prefix=None):
    """Names for names, with None where there is no gradient."""
    lib, results = graph.lib, (Output * len(xs))()
    status = lib.TF_NewStatus()
    arguments = graph.outputs(ys), len(ys), graph.outputs(xs), len(xs), seeds and graph.outputs(seeds), status, results
    if prefix is None:
        lib.TF_AddGradients(graph.pointer, *arguments)
    else:
        lib.TF_AddGradientsWithPrefix(graph.pointer, prefix.encode(), *arguments)
    code, message = lib.TF_GetCode(status), lib.TF_Message(status).decode()
    lib.TF_DeleteStatus(status)
    if code:
        raise StatusError(code, message)
    return [name_of(lib, result) for result in results]


def add_optional_gradients(graph, ys, xs, seeds=None):
    """The same, but with None for an x that is unreachable too."""
    results = (Output * len(xs))()
    targets = graph.outputs(ys), seeds and graph.outputs(seeds), len(ys)
    graph.lib.TFC_AddGradients(graph.pointer, None, *targets, graph.outputs(xs), results, None, len(xs))
    return [name_of(graph.lib, result) for result in results]


class GraphOps:
    """`knows` is what the graph is told of its inputs: "shapes", "ranks", or "nothing", not even of the constants."""

    def __init__(self, graph, knows="shapes"):
        self.graph, self.knows, self.feeds, self.initializers = graph, knows, {}, []

    def known_shape(self, value):
        return {"shapes": list(np.shape(value)), "ranks": [None] * np.ndim(value), "nothing": None}[self.knows]

    def held(self, value, holder):
        if holder == "tensor":
            return self.feed(value)
        maker, assign = {"resource": ("VarHandleOp", "AssignVariableOp"), "reference": ("VariableV2", "Assign")}[holder]
        shape = self.known_shape(value) if holder == "resource" else list(value.shape)
        name = self(maker, dtype=value.dtype.type, shape=shape, shared_name=f"v{len(self.initializers)}")
        self.initializers.append(self.graph.add(assign, name, self.graph.constant(value)))
        return name

    def feed(self, value):
        name = self.graph.placeholder(dtype_of(value), self.known_shape(value))
        self.feeds[name] = value
        return name

    def tensor(self, value):
        if isinstance(value, list):
            return [self.tensor(item) for item in value]
        if not is_constant(value):
            return value
        return self.feed(value) if self.knows == "nothing" else self.graph.constant(value)

    def __call__(self, op, *inputs, **attrs):
        node = self.graph.add(op, *map(self.tensor, inputs), **attrs)
        count = self.graph.lib.TF_OperationNumOutputs(self.graph.operation(node))
        return one_or_list([f"{node}:{index}" for index in range(count)])


class EagerOps:
    def __init__(self, context):
        self.context = context

    def __call__(self, op, *inputs, **attrs):
        return one_or_list(self.context.execute(self.context.op(op, *inputs, **attrs), room=32))

    def held(self, value, holder):
        if holder == "tensor":
            return self.context.handle(value)
        handle = self("VarHandleOp", dtype=value.dtype.type, shape=list(value.shape), shared_name=ANONYMOUS)
        self("AssignVariableOp", handle, value)
        return handle

    def array(self, handle):
        lib = self.context.lib
        return None if handle is None else lib.take_tensor(lib.TFE_TensorHandleResolve(handle))


def tensorflow_op(op, *inputs, **attrs):
    function = getattr(tf.raw_ops, op)
    arguments = dict(zip(inspect.signature(function).parameters, inputs, strict=False))
    return one_or_list(tf.nest.flatten(function(**arguments, **attrs)))


class Tape(contextlib.AbstractContextManager):
    def __init__(self, context, *watched, is_persistent=False, watches_variables=True):
        self.context, self.lib = context, context.lib
        tape = self.lib.TFC_NewTape(context.pointer, is_persistent, watches_variables)
        self.pointer = context.own(tape, self.lib.TFC_DeleteTape)
        for handle in watched:
            self.lib.TFC_TapeWatch(self.pointer, handle)

    def __enter__(self):
        self.lib.TFC_TapeStart(self.pointer)
        return self

    def __exit__(self, *_):
        self.lib.TFC_TapeStop(self.pointer)

    def gradient(self, targets, sources, seeds=None, rows=None):
        results = (ctypes.c_void_p * len(sources))()
        asked = pointers(targets), seeds and pointers([self.context.handle(seed) for seed in seeds])
        self.lib.TFC_TapeGradient(self.pointer, *asked, len(targets), pointers(sources), results, rows, len(sources))
        return [self.context.own(result) for result in results]


class Accumulator(contextlib.AbstractContextManager):
    def __init__(self, context, primals, tangents):
        self.context, self.lib = context, context.lib
        accumulator = self.lib.TFC_NewForwardAccumulator(context.pointer)
        self.pointer = context.own(accumulator, self.lib.TFC_DeleteForwardAccumulator)
        for primal, tangent in zip(primals, tangents, strict=True):
            self.lib.TFC_ForwardAccumulatorWatch(self.pointer, primal, context.handle(tangent))

    def __enter__(self):
        self.lib.TFC_ForwardAccumulatorStart(self.pointer)
        return self

    def __exit__(self, *_):
        self.lib.TFC_ForwardAccumulatorStop(self.pointer)

    def jvp(self, handle):
        return self.context.own(self.lib.TFC_ForwardAccumulatorJVP(self.pointer, handle))
