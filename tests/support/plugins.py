"""Ops and kernels written in Python, registered through the C API on tfc or on TensorFlow."""

import ctypes
import itertools

import numpy as np
import tensorflow as tf

from support.client import Graph, Session, StatusError, array_of

POINTER = ctypes.c_void_p
_numbers = itertools.count()
_callbacks = []  # The libraries may call them for as long as the process lives.


def callback(function, *parameters, result=None):
    _callbacks.append(ctypes.CFUNCTYPE(result, *parameters)(function))
    return _callbacks[-1]


def reporting(lib, report, function, *arguments):
    """Call the function, and pass a StatusError of its on to `report` as a status."""
    try:
        return function(*arguments)
    except StatusError as error:
        status = lib.TF_NewStatus()
        lib.TF_SetStatus(status, error.code, error.message.encode())
        report(status)
        lib.TF_DeleteStatus(status)


def failure_of(function, *arguments):
    """The code that a call gives, for kernels to record: what they raise is lost in the library."""
    try:
        function(*arguments)
    except StatusError as error:
        return error.code
    return None


def define_op(lib, inputs=(), outputs=(), attrs=(), shape=None, name=None, configure=None, stateful=False):
    """Return the op's name. `shape` takes a TF_ShapeInferenceContext; False leaves it out."""
    name = f"Plugged{next(_numbers)}" if name is None else name
    builder = lib.TF_NewOpDefinitionBuilder(name.encode())
    for kind, specs in {"Input": inputs, "Output": outputs, "Attr": attrs}.items():
        for spec in specs:
            getattr(lib, f"TF_OpDefinitionBuilderAdd{kind}")(builder, spec.encode())

    def infer(context, status):
        def report(failure):
            lib.TF_SetStatus(status, lib.TF_GetCode(failure), lib.TF_Message(failure))

        reporting(lib, report, shape or lib.TF_ShapeInferenceContextSetUnknownShape, context)

    if shape is not False:
        lib.TF_OpDefinitionBuilderSetShapeInferenceFunction(builder, callback(infer, POINTER, POINTER))
    lib.TF_OpDefinitionBuilderSetIsStateful(builder, stateful)
    if configure:
        configure(builder)
    lib.TF_RegisterOpDefinition(builder)
    return name


class Call:
    """A TF_OpKernelContext."""

    def __init__(self, lib, pointer, instance):
        self.lib, self.pointer, self.instance = lib, pointer, instance

    def tensor(self, index):
        tensor = POINTER()
        self.lib.TF_GetInput(self.pointer, index, ctypes.byref(tensor))
        return tensor

    def input(self, index):
        return self.lib.take_tensor(self.tensor(index))

    def output(self, index, value):
        tensor = self.lib.new_tensor(value)
        try:
            self.lib.TF_SetOutput(self.pointer, index, tensor)
        finally:
            self.lib.TF_DeleteTensor(tensor)


def define_kernel(lib, op, compute, create=None, delete=None, device="CPU", configure=None, is_async=False, **dtypes):
    """`create` takes a TF_OpKernelConstruction and returns a number; `compute` a Call, and `done` if it is async."""

    def on_create(construction):
        return reporting(lib, lambda s: lib.TF_OpKernelConstruction_Failure(construction, s), create, construction)

    def on_compute(instance, context, *done):
        reporting(
            lib, lambda s: lib.TF_OpKernelContext_Failure(context, s), compute, Call(lib, context, instance), *done
        )

    builder = (lib.TF_NewAsyncKernelBuilder if is_async else lib.TF_NewKernelBuilder)(
        op.encode(),
        device.encode(),
        create and callback(on_create, POINTER, result=POINTER),
        compute and callback(on_compute, *[POINTER] * (2 + is_async)),
        delete and callback(delete, POINTER),
    )
    for name, dtype in dtypes.items():
        lib.TF_KernelBuilder_TypeConstraint(builder, name.encode(), dtype.as_datatype_enum)
    if configure:
        configure(builder)
    lib.TF_RegisterKernelBuilder(op.encode(), builder)


def plug(lib, compute, inputs=("x: float",), outputs=("y: float",), attrs=(), shape=None, stateful=False, **kernel):
    """An op with one kernel."""
    op = define_op(lib, inputs, outputs, attrs, shape, stateful=stateful)
    define_kernel(lib, op, compute, **kernel)
    return op


def floats_of(lib, tensor):
    """The elements of a float32 tensor, in place."""
    return np.ctypeslib.as_array(
        (ctypes.c_float * lib.TF_TensorElementCount(tensor)).from_address(lib.TF_TensorData(tensor))
    )


def run_in_session(lib, op, *values, **attrs):
    """Feed the values to one node, and return its first output."""
    graph = Graph(lib)
    feeds = {graph.placeholder(tf.as_dtype(np.asarray(value).dtype)): value for value in values}
    return Session(graph).run(graph.add(op, *feeds, **attrs), feeds)


def ints(*values):
    return array_of(ctypes.c_int, values)


def text_of(view):
    return ctypes.string_at(view.data, view.length).decode()
