"""A graph optimiser plug-in whose work is done by Python functions. Run as a program, it surveys real TensorFlow."""

import ctypes
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import op_def_pb2
from tensorflow.core.grappler.costs import op_performance_data_pb2

from support.client import Buffer, Graph, Library, Session, array_of
from support.eager import pointers

POINTER = ctypes.c_void_p
Optimize = ctypes.CFUNCTYPE(None, *[POINTER] * 5)
Initialize = ctypes.CFUNCTYPE(None, POINTER, POINTER)
SHIM = "void (*initialize)(void *, void *); void TF_InitGraph(void *a, void *b) { initialize(a, b); }"
KEPT_ALIVE = []


class Optimizer(ctypes.Structure):
    _fields_ = [(name, POINTER) for name in ["struct_size", "ext", "create_func", "optimize_func", "destroy_func"]]


class Params(ctypes.Structure):
    _fields_ = [
        *[("struct_size", ctypes.c_size_t), ("ext", POINTER), ("version", ctypes.c_int32 * 3)],
        *[("device_type", ctypes.c_char_p), ("configs", ctypes.POINTER(ctypes.c_size_t))],
        ("optimizer", ctypes.POINTER(Optimizer)),
    ]


def load_plugin(lib, folder, rewrite, adjust=lambda params, status: None):
    """`rewrite(graph_def, item, status)` changes the GraphDef, or returns bytes. `adjust` edits the registration."""

    def optimize(_, given, item, result, status):
        graph_def = tf.compat.v1.GraphDef.FromString(lib.read_buffer(given))
        data = rewrite(graph_def, item, status) or graph_def.SerializeToString()
        KEPT_ALIVE.append(data)
        Buffer.from_address(result).data = ctypes.cast(data, POINTER)
        Buffer.from_address(result).length = len(data)

    def initialize(address, status):
        params = Params.from_address(address)
        params.device_type = b"CPU"
        params.optimizer[0].optimize_func = ctypes.cast(callbacks[0], POINTER)
        adjust(params, status)

    callbacks, path = (Optimize(optimize), Initialize(initialize)), Path(folder) / f"shim{len(KEPT_ALIVE)}.so"
    KEPT_ALIVE.append(callbacks)
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", path], input=SHIM, text=True, check=True)
    POINTER.in_dll(ctypes.CDLL(path), "initialize").value = ctypes.cast(callbacks[1], POINTER).value
    lib.TF_DeletePluggableDeviceLibraryHandle(lib.TF_LoadPluggableDeviceLibrary(bytes(path)))


def node_names(lib, item, kind, missing_bytes=0):
    count, size = ctypes.c_int(), ctypes.c_size_t()
    getattr(lib, f"TF_Get{kind}ListSize")(item, ctypes.byref(count), ctypes.byref(size))
    values, lengths = pointers([None] * count.value), array_of(ctypes.c_size_t, [0] * count.value)
    storage = ctypes.create_string_buffer(size.value)
    getattr(lib, f"TF_Get{kind}List")(item, values, lengths, count.value, storage, size.value - missing_bytes)
    return [ctypes.string_at(value, length).decode() for value, length in zip(values, lengths, strict=True)]


def tensor_properties(lib, properties, kind, name):
    count = ctypes.c_int()
    getattr(lib, f"TF_Get{kind}PropertiesListSize")(properties, name, ctypes.byref(count))
    buffers = [lib.TF_NewBuffer() for _ in range(count.value)]
    getattr(lib, f"TF_Get{kind}PropertiesList")(properties, name, pointers(buffers), count.value)
    for buffer in buffers:
        found = op_performance_data_pb2.OpInfo.TensorProperties.FromString(lib.read_buffer(buffer))
        lib.TF_DeleteBuffer(buffer)
        shape = None if found.shape.unknown_rank else [max(dim.size, -1) for dim in found.shape.dim]
        yield [found.dtype, shape, tf.make_ndarray(found.value).tolist() if found.HasField("value") else None]


def survey(lib, folder):
    """What a plug-in is told of one run, and the result after it has turned a Sub into an AddV2."""
    told = {}

    def rewrite(graph_def, item, _):
        told.update(fetches=node_names(lib, item, "FetchNodes"), kept=sorted(node_names(lib, item, "NodesToPreserve")))
        for trusts_feeds in False, True:
            properties = lib.TF_NewGraphProperties(item)
            lib.TF_InferStatically(properties, trusts_feeds, False, True, False)
            told[f"trusting {trusts_feeds}"] = [
                list(tensor_properties(lib, properties, kind, name))
                for kind, name in [("Input", b"y"), ("Output", b"y"), ("Output", b"absent")]
            ]
            lib.TF_DeleteGraphProperties(properties)
        with lib.buffer(graph_def.SerializeToString()) as buffer:
            functions = lib.TF_NewFunctionLibraryDefinition(buffer)
        definition = lib.proto(op_def_pb2.OpDef, "TF_LookUpOpDef", functions, b"Sub")
        told["inputs"] = [argument.name for argument in definition.input_arg]
        lib.TF_DeleteFunctionLibraryDefinition(functions)
        next(node for node in graph_def.node if node.name == "y").op = "AddV2"

    load_plugin(lib, folder, rewrite)
    graph = Graph(lib)
    x = graph.placeholder(tf.float32, [None, 2], "x")
    y = graph.add("Sub", graph.add("Abs", x), graph.constant(np.float32([10, 20])), name="y")
    fetches, target = [graph.add("Unpack", y, name="parts", num=2, axis=1) + ":1"], graph.add("Sin", y, name="target")
    told["result"] = Session(graph).run(fetches, {x: np.float32([[1, 2]])}, [target])[0].tolist()
    return told


if __name__ == "__main__":
    print(json.dumps(survey(Library(Path(tf.__file__).with_name("libtensorflow_cc.so.2")), sys.argv[1])))
