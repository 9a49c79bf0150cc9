"""A ctypes client of the C API. It drives tfc and TensorFlow's own library alike, so each can check the other."""

import contextlib
import ctypes
import enum
import functools
import os
import re
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_library, op_def_registry

INCLUDE = Path(__file__).parents[2] / "include"
TSTRING_SIZE = 24

Code = enum.IntEnum(
    "Code",
    "OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS PERMISSION_DENIED "
    "RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS",
    start=0,
)


class Output(ctypes.Structure):
    """TF_Output, and TF_Input too."""

    _fields_ = [("oper", ctypes.c_void_p), ("index", ctypes.c_int)]


class Buffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("length", ctypes.c_size_t), ("deallocator", ctypes.c_void_p)]


class StringView(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("length", ctypes.c_size_t)]


class RendezvousThunk(ctypes.Structure):
    _fields_ = [("pointers", ctypes.c_void_p * 4)]


class AttrMetadata(ctypes.Structure):
    _fields_ = [
        ("is_list", ctypes.c_ubyte),
        ("list_size", ctypes.c_int64),
        ("type", ctypes.c_int),
        ("total_size", ctypes.c_int64),
    ]


class WhileParams(ctypes.Structure):
    _fields_ = [
        ("ninputs", ctypes.c_int),
        ("cond_graph", ctypes.c_void_p),
        ("cond_inputs", ctypes.POINTER(Output)),
        ("cond_output", Output),
        ("body_graph", ctypes.c_void_p),
        ("body_inputs", ctypes.POINTER(Output)),
        ("body_outputs", ctypes.POINTER(Output)),
        ("name", ctypes.c_char_p),
    ]


class PartialShape(ctypes.Structure):
    _fields_ = [("num_dims", ctypes.c_int), ("dim_sizes", ctypes.POINTER(ctypes.c_int64))]


class CustomDevice(ctypes.Structure):
    _methods = "copy_tensor_to_device copy_tensor_from_device execute delete_device pack shall_pin_to_this_device"
    _fields_ = [("version", ctypes.c_int)] + [(name, ctypes.c_void_p) for name in _methods.split()]


class CustomHandleMethods(ctypes.Structure):
    _methods = "num_dims dim deallocator summarize"
    _fields_ = [("version", ctypes.c_int)] + [(name, ctypes.c_void_p) for name in _methods.split()]


C_TYPES = {
    "TFE_CustomDevice": CustomDevice,
    "TFE_CustomDeviceTensorHandle": CustomHandleMethods,
    "TF_Shape": PartialShape,
    "TF_WhileParams": WhileParams,
    "void": None,
    "bool": ctypes.c_bool,
    "unsigned char": ctypes.c_ubyte,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
    "TF_PayloadVisitor": ctypes.c_void_p,
    "TFC_GradientFunction": ctypes.c_void_p,
    "TF_Output": Output,
    "TF_Input": Output,
    "TF_Buffer": Buffer,
    "TF_StringView": StringView,
    "TF_RendezvousThunk": RendezvousThunk,
    "SP_Stream": ctypes.c_void_p,
    "TF_AttrMetadata": AttrMetadata,
}


class StatusError(Exception):
    def __init__(self, code, message):
        super().__init__(f"{Code(code).name}: {message}")
        self.code, self.message = Code(code), message


def c_type(text):
    return ctypes.c_void_p if "*" in text else C_TYPES.get(text.strip(), ctypes.c_int)


@functools.cache
def prototypes():
    """Each declared function's result type, its parameter types, and whether the last one is a status to report in."""
    text = " ".join(header.read_text() for header in sorted(INCLUDE.rglob("*.h")))
    found = {}
    for result, name, parameters in re.findall(r"TF_CAPI_EXPORT extern ([\w\s*]+?)(\w+)\(([^;]*)\);", text):
        parameters = re.sub(r"\(\*(\w+)\)\([^)]*\)", r"*\1", parameters)
        types = [re.sub(r"\w+$", "", p.strip()) for p in parameters.split(",") if p != "void"]
        is_text = result == "const char *" and name != "TF_StringGetDataPointer"
        result_type = ctypes.c_char_p if is_text else c_type(result)
        found[name] = result_type, [c_type(t) for t in types], types[-1:] == ["TF_Status *"]
    return found


def array_of(ctype, values):
    return (ctype * len(values))(*values)


class Library:
    """`lib.TF_Name(...)` calls the function. Leave out a final status, and a failure raises StatusError."""

    def __init__(self, path):
        self.path, self._dll = Path(path), ctypes.CDLL(os.fspath(path))

    def __getattr__(self, name):
        if name not in prototypes():
            raise AttributeError(name)
        result, parameters, takes_status = prototypes()[name]
        function = ctypes.CFUNCTYPE(result, *parameters)((name, self._dll))

        def call(*arguments):
            if not takes_status or len(arguments) == len(parameters):
                return function(*arguments)
            status = self.TF_NewStatus()
            try:
                value = function(*arguments, status)
                if code := self.TF_GetCode(status):
                    raise StatusError(code, self.TF_Message(status).decode(errors="replace"))
                return value
            finally:
                self.TF_DeleteStatus(status)

        setattr(self, name, call)
        return call

    def new_tensor(self, value):
        """Strings are object arrays of bytes."""
        array = np.asarray(value, object if isinstance(value, bytes) else None)
        size = array.size * TSTRING_SIZE if array.dtype == object else array.nbytes
        dims = array_of(ctypes.c_int64, array.shape)
        tensor = self.TF_AllocateTensor(dtype_of(array).as_datatype_enum, dims, array.ndim, size)
        data = self.TF_TensorData(tensor)
        if array.dtype == object:
            for i, item in enumerate(array.flat):
                self.TF_StringInit(data + i * TSTRING_SIZE)
                self.TF_StringCopy(data + i * TSTRING_SIZE, item, len(item))
        elif size:
            ctypes.memmove(data, array.tobytes(), size)
        return tensor

    def take_tensor(self, tensor):
        """Copy a tensor into an array, and delete it."""
        shape = [self.TF_Dim(tensor, axis) for axis in range(self.TF_NumDims(tensor))]
        array, data = (
            np.empty(shape, tf.as_dtype(self.TF_TensorType(tensor)).as_numpy_dtype),
            self.TF_TensorData(tensor),
        )
        if array.dtype == object:
            for i in range(array.size):
                string = data + i * TSTRING_SIZE
                array.flat[i] = ctypes.string_at(self.TF_StringGetDataPointer(string), self.TF_StringGetSize(string))
        elif array.size:
            ctypes.memmove(array.ctypes.data, data, array.nbytes)
        self.TF_DeleteTensor(tensor)
        return array

    @contextlib.contextmanager
    def buffer(self, data=None):
        buffer = self.TF_NewBuffer() if data is None else self.TF_NewBufferFromString(data, len(data))
        try:
            yield buffer
        finally:
            self.TF_DeleteBuffer(buffer)

    def read_buffer(self, buffer):
        contents = Buffer.from_address(buffer)
        return ctypes.string_at(contents.data, contents.length) if contents.length else b""

    def proto(self, message_type, name, *arguments):
        """Call a function that serializes into its last parameter before the status, and parse the result."""
        with self.buffer() as buffer:
            getattr(self, name)(*arguments, buffer)
            return message_type.FromString(self.read_buffer(buffer))


def dtype_of(value):
    return tf.string if isinstance(value, bytes) else tf.as_dtype(np.asarray(value).dtype)


class Graph:
    """Tensors are named "node" or "node:1"."""

    def __init__(self, lib, graph_def=None):
        self.lib, self.pointer, self._count = lib, lib.TF_NewGraph(), 0
        if graph_def is not None:
            self.import_graph_def(graph_def)

    def __del__(self):
        self.lib.TF_DeleteGraph(self.pointer)

    def import_graph_def(self, graph_def, options=None):
        """Takes a GraphDef or its bytes."""
        defaults = self.lib.TF_NewImportGraphDefOptions()
        try:
            with self.lib.buffer(graph_def if isinstance(graph_def, bytes) else graph_def.SerializeToString()) as data:
                self.lib.TF_GraphImportGraphDef(self.pointer, data, options or defaults)
        finally:
            self.lib.TF_DeleteImportGraphDefOptions(defaults)

    def graph_def(self):
        return self.lib.proto(tf.compat.v1.GraphDef, "TF_GraphToGraphDef", self.pointer)

    def operation(self, name):
        return self.lib.TF_GraphOperationByName(self.pointer, name.partition(":")[0].encode())

    def output(self, name):
        return Output(self.operation(name), int(name.partition(":")[2] or 0))

    def outputs(self, names):
        return array_of(Output, [self.output(name) for name in names])

    def shape(self, name):
        rank = self.lib.TF_GraphGetTensorNumDims(self.pointer, self.output(name))
        dims = (ctypes.c_int64 * max(rank, 0))()
        self.lib.TF_GraphGetTensorShape(self.pointer, self.output(name), dims, rank)
        return tf.TensorShape(None if rank < 0 else [None if dim < 0 else dim for dim in dims])

    def add(self, op, *inputs, name=None, after=(), **attrs):
        """Add a node and return its name. A list stands for a list argument; attributes are as for tf.raw_ops."""
        self._count += 1
        name = name or f"{op}_{self._count}"
        description = self.lib.TF_NewOperation(self.pointer, op.encode(), name.encode())
        for argument in inputs:
            if isinstance(argument, list):
                self.lib.TF_AddInputList(description, self.outputs(argument), len(argument))
            else:
                self.lib.TF_AddInput(description, self.output(argument))
        for control in after:
            self.lib.TF_AddControlInput(description, self.operation(control))
        for key, value in attrs.items():
            if not isinstance(value, tf.compat.v1.AttrValue):
                kind = next(attr.type for attr in op_def_registry.get(op).attr if attr.name == key)
                value = op_def_library.value_to_attr_value(value, kind, key)
            proto = value.SerializeToString()
            self.lib.TF_SetAttrValueProto(description, key.encode(), proto, len(proto))
        self.lib.TF_FinishOperation(description)
        return name

    def constant(self, value, name=None):
        return self.add("Const", name=name, value=tf.make_tensor_proto(value, dtype_of(value)), dtype=dtype_of(value))

    def placeholder(self, dtype, shape=None, name=None):
        return self.add("Placeholder", name=name, dtype=dtype, shape=shape)


@contextlib.contextmanager
def session_options(lib, **config):
    """The keywords are fields of ConfigProto."""
    options, proto = lib.TF_NewSessionOptions(), tf.compat.v1.ConfigProto(**config).SerializeToString()
    try:
        lib.TF_SetConfig(options, proto, len(proto))
        yield options
    finally:
        lib.TF_DeleteSessionOptions(options)


class Session:
    def __init__(self, graph, pointer=None, **config):
        self.lib, self.graph, self.pointer = graph.lib, graph, pointer
        if pointer is None:
            with session_options(self.lib, **config) as options:
                self.pointer = self.lib.TF_NewSession(graph.pointer, options)

    def __del__(self):
        if self.pointer:
            self.lib.TF_DeleteSession(self.pointer)

    @classmethod
    def load(cls, lib, path, tags=("serve",), **config):
        """Load a SavedModel. The session's `meta_graph` is the MetaGraphDef."""
        graph, names = Graph(lib), array_of(ctypes.c_char_p, [tag.encode() for tag in tags])
        with session_options(lib, **config) as options, lib.buffer() as meta_graph:
            pointer = lib.TF_LoadSessionFromSavedModel(
                options, None, os.fsencode(path), names, len(tags), graph.pointer, meta_graph
            )
            session = cls(graph, pointer)
            session.meta_graph = tf.compat.v1.MetaGraphDef.FromString(lib.read_buffer(meta_graph))
        return session

    def run(self, fetches=(), feeds=None, targets=()):
        """Return a list of arrays, or one array for one name."""
        if isinstance(fetches, str):
            return self.run([fetches], feeds, targets)[0]
        feeds = feeds or {}
        values = array_of(ctypes.c_void_p, [self.lib.new_tensor(value) for value in feeds.values()])
        results = (ctypes.c_void_p * len(fetches))()
        operations = array_of(ctypes.c_void_p, [self.graph.operation(name) for name in targets])
        inputs, outputs = self.graph.outputs(feeds), self.graph.outputs(fetches)
        try:
            self.lib.TF_SessionRun(
                *(self.pointer, None, inputs, values, len(feeds), outputs, results, len(fetches)),
                *(operations, len(targets), None),
            )
        finally:
            for value in values:
                self.lib.TF_DeleteTensor(value)
        return [self.lib.take_tensor(result) for result in results]

    def call(self, signature="serving_default", **inputs):
        """Run a signature of a loaded SavedModel, and return its outputs by key."""
        definition = self.meta_graph.signature_def[signature]
        feeds = {definition.inputs[key].name: value for key, value in inputs.items()}
        fetches = {key: info.name for key, info in definition.outputs.items()}
        return dict(zip(fetches, self.run(list(fetches.values()), feeds), strict=True))
