"""Short sequences of op calls as data, which can be changed, printed, and run eagerly or as a graph."""

import contextlib
import ctypes
import dataclasses
import functools

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import function_pb2, types_pb2
from tensorflow.python.framework import op_def_registry

from support.client import Graph, Session, StatusError, array_of, dtype_of
from support.eager import Context
from support.gradients import (
    Accumulator,
    EagerOps,
    GraphOps,
    Tape,
    add_optional_gradients,
    as_list,
    one_or_list,
)

RESOURCE, VARIANT, OLD_HANDLE = types_pb2.DT_RESOURCE, types_pb2.DT_VARIANT, types_pb2.DT_STRING_REF
INEXACT = {
    dtype.as_datatype_enum for dtype in [tf.half, tf.bfloat16, tf.float32, tf.double, tf.complex64, tf.complex128]
}


@dataclasses.dataclass(frozen=True)
class Result:
    call: int
    index: int = 0


@dataclasses.dataclass
class Call:
    """An input is an array, a Result, or a list of those."""

    op: str
    inputs: list
    attrs: dict

    def __str__(self):
        return f"{self.op}({', '.join([*map(describe, self.inputs), *(f'{k}={v!r}' for k, v in self.attrs.items())])})"


def describe(value):
    if isinstance(value, list):
        return f"[{', '.join(map(describe, value))}]"
    if isinstance(value, Result):
        return f"#{value.call}:{value.index}"
    return f"{value.dtype}{list(value.shape)}{value.ravel()[:24].tolist() if value.dtype.kind in 'iuO' else ''}"


@functools.cache
def signature(op):
    return op_def_registry.get(op)


def map_inputs(function, inputs):
    return [map_inputs(function, value) if isinstance(value, list) else function(value) for value in inputs]


def define_function(lib, name, body, parameters):
    """The FunctionDef of a formula, given a dtype and a shape for each parameter."""
    graph = Graph(lib)
    inputs = [graph.placeholder(dtype, shape) for dtype, shape in parameters]
    outputs = as_list(body(GraphOps(graph), *inputs))
    ends = len(inputs), graph.outputs(inputs), len(outputs), graph.outputs(outputs)
    function = lib.TF_GraphToFunction(graph.pointer, name.encode(), False, -1, None, *ends, None, None, None)
    definition = lib.proto(function_pb2.FunctionDef, "TF_FunctionToFunctionDef", function)
    lib.TF_DeleteFunction(function)
    return definition


def add_function(graph, definition):
    proto = definition.SerializeToString()
    function = graph.lib.TF_FunctionImportFunctionDef(proto, len(proto))
    graph.lib.TF_GraphCopyFunction(graph.pointer, function, None)
    graph.lib.TF_DeleteFunction(function)


class Recorder:
    """The `op` of a formula that is to become a program."""

    def __init__(self, lib, functions):
        self.calls, self._ops, self._names, self._functions = [], GraphOps(Graph(lib)), {}, functions

    def __call__(self, op, *inputs, **attrs):
        inputs = map_inputs(lambda value: value if isinstance(value, Result) else np.asarray(value), inputs)
        names = map_inputs(
            lambda value: self._names[value] if isinstance(value, Result) else self._ops.feed(value), inputs
        )
        for definition in functions_named([Call(op, inputs, attrs)], self._functions):
            add_function(self._ops.graph, definition)
        outputs = {Result(len(self.calls), i): name for i, name in enumerate(as_list(self._ops(op, *names, **attrs)))}
        self._names |= outputs
        self.calls.append(Call(op, inputs, attrs))
        return one_or_list(list(outputs))

    def held(self, value, holder):
        if holder == "tensor":
            return value
        maker, assign = {"resource": ("VarHandleOp", "AssignVariableOp"), "reference": ("VariableV2", "Assign")}[holder]
        variable = self(maker, dtype=dtype_of(value), shape=list(value.shape), shared_name=f"v{len(self.calls)}")
        self(assign, variable, value)
        return variable


@contextlib.contextmanager
def refusal_allowed():
    try:
        yield
    except StatusError as error:
        assert error.message


def functions_named(program, functions):
    names = {name for call in program for value in call.attrs.values() for name in as_list(value) if type(name) is str}
    return [definition for name, definition in functions.items() if name in names]


def run_eagerly(lib, program, functions, carries_tangents):
    """Under a tape, which is then asked for gradients. Returns how many calls succeeded."""
    with Context(lib) as context:
        for definition in functions_named(program, functions):
            context.add_function(definition)
        op, results, sources = EagerOps(context), [], []

        def source(value):
            if isinstance(value, Result):
                return value
            handle = context.handle(value)
            if lib.TFE_TensorHandleDataType(handle) in INEXACT:
                sources.append(handle)
            return handle

        inputs = [map_inputs(source, call.inputs) for call in program]
        with (
            refusal_allowed(),
            Accumulator(context, sources, sources) if carries_tangents else contextlib.nullcontext(),
            Tape(context, *sources, is_persistent=True) as tape,
        ):
            for call, given in zip(program, inputs, strict=True):
                if any(isinstance(x, Result) and x.index >= len(results[x.call]) for v in given for x in as_list(v)):
                    break
                handles = map_inputs(lambda x: results[x.call][x.index] if isinstance(x, Result) else x, given)
                results.append(as_list(op(call.op, *handles, **call.attrs)))
        outputs = [handle for handles in results for handle in handles]
        sources += [handle for handle in outputs if lib.TFE_TensorHandleDataType(handle) == RESOURCE]
        targets = [handle for handle in outputs if lib.TFE_TensorHandleDataType(handle) in INEXACT]
        if targets and sources:
            with refusal_allowed():
                tape.gradient(targets, sources)
    return len(results)


def declared_shape(shape, rng):
    """All, some or none of what is true."""
    return rng.choice([list(shape), list(shape), [rng.choice([dim, None]) for dim in shape], [None] * len(shape), None])


def run_session(session, nodes, outputs, feeds):
    """Results stay in the library, since NumPy cannot hold every shape and dtype."""
    lib, graph = session.lib, session.graph
    values = array_of(ctypes.c_void_p, [lib.new_tensor(value) for value in feeds.values()])
    results = (ctypes.c_void_p * len(outputs))()
    targets = array_of(ctypes.c_void_p, [graph.operation(node) for node in nodes])
    try:
        fed, fetched = (graph.outputs(feeds), values, len(feeds)), (graph.outputs(outputs), results, len(outputs))
        lib.TF_SessionRun(session.pointer, None, *fed, *fetched, targets, len(nodes), None)
    finally:
        for tensor in [*values, *results]:
            lib.TF_DeleteTensor(tensor)


def run_as_graph(lib, program, functions, rng):
    """With a random part of its inputs known; then its first two derivatives. Returns how many of the three ran."""
    graph, feeds, nodes, outputs, sources, runs = Graph(lib), {}, [], [], [], 0
    for definition in functions_named(program, functions):
        add_function(graph, definition)

    def source(value):
        if isinstance(value, Result):
            return f"{nodes[value.call]}:{value.index}"
        if value.size and rng.random() < (0.6 if value.dtype.kind == "i" else 0.2):
            name = graph.constant(value)
        else:
            name = graph.placeholder(dtype_of(value), declared_shape(value.shape, rng))
            feeds[name] = value
        sources.append(name)
        return name

    def having(dtypes, names):
        return [name for name in names if name and lib.TF_OperationOutputType(graph.output(name)) % 100 in dtypes]

    with refusal_allowed():
        for call in program:
            nodes.append(graph.add(call.op, *map_inputs(source, call.inputs), after=nodes[-1:], **call.attrs))
            outputs += [f"{nodes[-1]}:{i}" for i in range(lib.TF_OperationNumOutputs(graph.operation(nodes[-1])))]
    if len(nodes) < len(program):
        return runs
    session, handles = Session(graph), having({RESOURCE, VARIANT}, outputs)
    handles += [name for name in outputs if lib.TF_OperationOutputType(graph.output(name)) == OLD_HANDLE]
    with refusal_allowed():
        run_session(session, nodes, [name for name in outputs if name not in handles], feeds)
        runs += 1
    # A rule must also cope with a node that cannot run.
    xs, ys = having(INEXACT | {RESOURCE}, sources + handles), having(INEXACT, outputs)
    with refusal_allowed():
        for _ in range(2):
            if xs and ys and (ys := having(INEXACT, add_optional_gradients(graph, ys, xs, ys))):
                with refusal_allowed():
                    run_session(session, [], ys, feeds)
                    runs += 1
    return runs
