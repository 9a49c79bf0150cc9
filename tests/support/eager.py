"""The eager API through ctypes, on tfc or on TensorFlow."""

import contextlib
import ctypes

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework import attr_value_pb2
from tensorflow.python.framework import op_def_library, op_def_registry

from support.client import StatusError, array_of

CPU = b"/job:localhost/replica:0/task:0/device:CPU:0"
ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
Deallocator = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)


@contextlib.contextmanager
def fails(code, match=""):
    with pytest.raises(StatusError, match=match or None) as caught:
        yield
    assert caught.value.code == code, caught.value
    assert caught.value.message


def pointers(values):
    return array_of(ctypes.c_void_p, values)


def int64s(*values):
    return array_of(ctypes.c_int64, values)


class Context:
    """Owns the ops, handles and executors that it makes. Other keywords are fields of ConfigProto."""

    def __init__(self, lib, is_async=False, policy=None, **config):
        self.lib, self._owned = lib, contextlib.ExitStack()
        options, proto = lib.TFE_NewContextOptions(), tf.compat.v1.ConfigProto(**config).SerializeToString()
        if config:
            lib.TFE_ContextOptionsSetConfig(options, proto, len(proto))
        if policy is not None:
            lib.TFE_ContextOptionsSetDevicePlacementPolicy(options, policy)
        lib.TFE_ContextOptionsSetAsync(options, is_async)
        self.pointer = self.own(lib.TFE_NewContext(options), lib.TFE_DeleteContext)
        lib.TFE_DeleteContextOptions(options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._owned.close()

    def own(self, pointer, delete=None):
        self._owned.callback(delete or self.lib.TFE_DeleteTensorHandle, pointer)
        return pointer

    def handle(self, value):
        """A Python int stands for a handle already."""
        if type(value) is int:
            return value
        tensor = self.own(self.lib.new_tensor(value), self.lib.TF_DeleteTensor)
        return self.own(self.lib.TFE_NewTensorHandle(tensor))

    def value(self, handle):
        return self.lib.take_tensor(self.lib.TFE_TensorHandleResolve(handle)).tolist()

    def op(self, name, *inputs, **attrs):
        """A list stands for a list argument. Attributes are AttrValues, or as for tf.raw_ops."""
        op = self.own(self.lib.TFE_NewOp(self.pointer, name.encode()), self.lib.TFE_DeleteOp)
        for key, value in attrs.items():
            if not isinstance(value, attr_value_pb2.AttrValue):
                kind = next(attr.type for attr in op_def_registry.get(name).attr if attr.name == key)
                value = op_def_library.value_to_attr_value(value, kind, key)
            proto = value.SerializeToString()
            self.lib.TFE_OpSetAttrValueProto(op, key.encode(), proto, len(proto))
        return self.add_inputs(op, *inputs)

    def add_inputs(self, op, *inputs):
        for argument in inputs:
            if isinstance(argument, list):
                self.lib.TFE_OpAddInputList(op, pointers([self.handle(item) for item in argument]), len(argument))
            else:
                self.lib.TFE_OpAddInput(op, self.handle(argument))
        return op

    def attrs(self, op):
        return self.lib.proto(attr_value_pb2.NameAttrList, "TFE_OpAttrsSerialize", self.lib.TFE_OpGetAttrs(op))

    def execute(self, op, room=8):
        results, count = (ctypes.c_void_p * room)(), ctypes.c_int(room)
        self.lib.TFE_Execute(op, results, ctypes.byref(count))
        return [self.own(result) for result in results[: count.value]]

    def results(self, op):
        return [self.value(result) for result in self.execute(op)]

    def start(self, name, *inputs, **attrs):
        """The handle of the first output, if there is one."""
        return next(iter(self.execute(self.op(name, *inputs, **attrs))), None)

    def run(self, name, *inputs, **attrs):
        return self.value(self.start(name, *inputs, **attrs))

    def variable(self, value=None, name=ANONYMOUS, **attrs):
        handle = self.start("VarHandleOp", dtype=tf.float32, shape=None, shared_name=name, **attrs)
        if value is not None:
            self.start("AssignVariableOp", handle, np.float32(value))
        return handle

    def increase(self, variable, step):
        value = self.start("ReadVariableOp", variable, dtype=tf.float32)
        self.start("AssignVariableOp", variable, self.start("AddV2", value, np.float32(step)))

    def read(self, variable):
        return self.run("ReadVariableOp", variable, dtype=tf.float32)

    def use_executor(self, is_async=True, limit=0):
        executor = self.own(self.lib.TFE_NewExecutor(is_async, True, limit), self.lib.TFE_DeleteExecutor)
        before = self.own(self.lib.TFE_ContextGetExecutorForThread(self.pointer), self.lib.TFE_DeleteExecutor)
        self.lib.TFE_ContextSetExecutorForThread(self.pointer, executor)
        self._owned.callback(self.lib.TFE_ContextSetExecutorForThread, self.pointer, before)
        return executor

    def add_function(self, definition):
        proto = definition.SerializeToString()
        self.lib.TFE_ContextAddFunctionDef(self.pointer, proto, len(proto))

    def add_traced(self, function, *specs):
        """Add a Python function with all that it calls, and return its name."""
        concrete = tf.function(function, autograph=False).get_concrete_function(*specs)
        for definition in [*concrete.graph.as_graph_def().library.function, concrete.function_def]:
            self.add_function(definition)
        return concrete.function_def.signature.name

    def call_traced(self, function, *handles):
        """Trace a Python function from handles to a list of them, and run what was traced."""
        lib = self.lib
        trace = self.own(lib.TFC_BeginTrace(self.pointer), lib.TFC_DeleteTrace)
        parameters = []
        for handle in handles:
            dims = [lib.TFE_TensorHandleDim(handle, axis) for axis in range(lib.TFE_TensorHandleNumDims(handle))]
            dtype = lib.TFE_TensorHandleDataType(handle)
            parameters.append(self.own(lib.TFC_TraceAddParameter(trace, dtype, int64s(*dims), len(dims))))
        results, name = function(*parameters), f"traced_{trace}"
        traced = self.own(
            lib.TFC_EndTrace(trace, name.encode(), pointers(results), len(results)), lib.TF_DeleteFunction
        )
        lib.TFE_ContextAddFunction(self.pointer, traced)
        captures = [self.own(lib.TFC_TraceCapture(trace, i)) for i in range(lib.TFC_TraceNumCaptures(trace))]
        return self.execute(self.op(name, *handles, *captures), room=len(results))
