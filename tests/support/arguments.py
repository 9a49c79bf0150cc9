"""Valid arguments for any function of the C API, chosen by the types and names in its header."""

import ctypes
import itertools
import os
import re

import numpy as np
import tensorflow as tf
from google.protobuf import text_format

from support.client import Output, array_of, c_type
from support.command import DIGITS, ROOT
from support.eager import CPU, pointers
from support.refusals import REASONS
from tools.c_interface import Named, PointerTo, Prototype, read_interface

INTERFACE = read_interface(ROOT / "include")
STATUS = PointerTo(Named("TSL_Status"), const=False)
MODEL = DIGITS / "model"

_ATTRS = {
    "Int": "i: 1",
    "Float": "f: 1",
    "Bool": "b: true",
    "Type": "type: DT_FLOAT",
    "String": "s: 'a'",
    "Shape": "shape { dim { size: 1 } }",
    "Tensor": "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 1 } } float_val: 1 }",
}
_FLOAT = "value { type: DT_FLOAT }"
_EACH_ATTR = " ".join(
    f"attr {{ key: '_{kind}' value {{ {value} }} }} attr {{ key: '_{kind}List' value {{ list {{ {value} }} }} }}"
    for kind, value in _ATTRS.items()
)
# The node x has an edge of each kind on each side, and an attribute of each type.
_GRAPH_DEF = text_format.Parse(
    f"""
    node {{ name: 'w' op: 'Const' attr {{ key: 'dtype' {_FLOAT} }}
            attr {{ key: 'value' value {{ {_ATTRS["Tensor"]} }} }} }}
    node {{ name: 'before' op: 'NoOp' }}
    node {{ name: 'x' op: 'Neg' input: ['w', '^before'] attr {{ key: 'T' {_FLOAT} }} {_EACH_ATTR} }}
    node {{ name: 'y' op: 'Neg' input: 'x' attr {{ key: 'T' {_FLOAT} }} }}
    node {{ name: 'after' op: 'NoOp' input: '^x' }}
    library {{ function {{ signature {{ name: 'f' }} }} }}
    """,
    tf.compat.v1.GraphDef(),
).SerializeToString()

_TEXTS = {
    "op_type|op_name|op_or_function_name": b"Neg",
    "(raw_)?device_name|components": CPU,
    "device_type": b"CPU",
    "tags": b"serve",
    "input_names": b"w",
    "signature_key": b"serving_default",
}
_do_nothing = ctypes.CFUNCTYPE(ctypes.c_void_p)(lambda: None)
_serial_numbers = itertools.count()


def is_pointer(kind):
    """Or a node's input or output, which holds one."""
    return isinstance(kind, PointerTo | Prototype) or kind in (Named("TF_Output"), Named("TF_Input"))


def null(kind):
    return Output() if isinstance(kind, Named) else None


class Arguments:
    """Makes one object of each type, when first asked, and frees none: it is for a process that soon ends.

    Texts may name files in the current folder. Objects that exist only during a callback are NULL.
    """

    def __init__(self, lib, function):
        self.lib, self.function, self._objects, self._kept = lib, function, {}, []

    def value(self, name, kind, count=1):
        """`count` is for every int, and every length that it can be."""
        match kind:
            case Prototype():
                return _do_nothing
            case Named("int"):
                return count
            case Named("size_t"):
                return max(count, 0)
            case Named("TF_Output" | "TF_Input"):
                return Output(self._node(name), 0)
            case Named(type_name) if issubclass(c_type(type_name), ctypes.Structure):
                return c_type(type_name)()
            case Named(type_name):
                return tf.float32.as_datatype_enum if type_name == "TF_DataType" else 0
            case PointerTo(Named("char"), True):
                return self._text(name)
            case PointerTo(Named("TF_Output")):
                return array_of(Output, [Output(self._node(name), 0)] * 4)
            case PointerTo(Named("TF_Buffer")) if name == "graph_def":
                return self.lib.TF_NewBufferFromString(_GRAPH_DEF, len(_GRAPH_DEF))
            case PointerTo(Named("int" | "int64_t" | "size_t" | "TF_DataType" as number)):
                return array_of(c_type(number), [count if name.startswith("num_r") else 1] * 64)
            case PointerTo(Named("void")) if self.function == "TF_GetSymbolFromLibrary":
                return self.lib.TF_LoadSharedLibrary(os.fsencode(self.lib.path))
            case PointerTo(Named(type_name)) if hasattr(self, f"_new_{type_name}") or _is_opaque(type_name):
                return self.object(type_name)
            case PointerTo(PointerTo() as item):
                self._kept.append(self.value(name, item))
                return pointers([ctypes.cast(self._kept[-1], ctypes.c_void_p).value] * 4)
        return ctypes.create_string_buffer(1024)

    def object(self, type_name):
        if type_name not in self._objects:
            self._objects[type_name] = None
            if maker := getattr(self, f"_new_{type_name}", None):
                self._objects[type_name] = maker()
            elif type_name in _CONSTRUCTORS:
                self._objects[type_name] = self._call(_CONSTRUCTORS[type_name])
        return self._objects[type_name]

    def _call(self, function, **given):
        parameters, status = INTERFACE.functions[function].parameters.items(), self.lib.TF_NewStatus()
        given |= {name: status for name, kind in parameters if kind == STATUS}
        arguments = [given[name] if name in given else self.value(name, kind) for name, kind in parameters]
        self._kept.append(arguments)
        result = getattr(self.lib, function)(*arguments)
        assert self.lib.TF_GetCode(status) == 0, (function, self.lib.TF_Message(status))
        return result

    def _text(self, name):
        if name == "attr_name":
            return b"_" + self.function.partition("Attr")[2].replace("TensorShapeProto", "Shape").encode()
        if name == "name" and "Monitoring" in self.function:
            return b"/null_arguments/%d" % next(_serial_numbers)
        if name == "name" and "CheckpointReader" in self.function:
            return self.lib.TF_CheckpointReaderGetVariable(self.object("TF_CheckpointReader"), 1)
        if name == "export_dir" and "Load" in self.function:
            return os.fsencode(MODEL)
        return next((text for names, text in _TEXTS.items() if re.fullmatch(names, name)), b"x")

    def _node(self, parameter):
        return self.lib.TF_GraphOperationByName(self.object("TF_Graph"), b"w" if parameter == "inputs" else b"x")

    def _new_TSL_Status(self):
        status = self.lib.TF_NewStatus()
        self.lib.TF_SetStatus(status, 1, b"stale")
        self.lib.TF_SetPayload(status, b"key", b"value")
        return status

    def _new_TF_Graph(self):
        graph = self.lib.TF_NewGraph()
        if "Load" not in self.function and "Import" not in self.function:
            self._call("TF_GraphImportGraphDef", graph=graph, options=None)
        return graph

    def _new_TF_ImportGraphDefOptions(self):
        options = self.lib.TF_NewImportGraphDefOptions()
        self.lib.TF_ImportGraphDefOptionsAddReturnOutput(options, b"x", 0)
        return options

    def _new_TF_Operation(self):
        return self._node("oper")

    def _new_TF_Tensor(self):
        return self.lib.new_tensor(np.float32([1]))

    def _new_TF_Function(self):
        return self.lib.TF_FunctionImportFunctionDef(b"\n\3\n\1f", 5)

    def _new_TF_DeprecatedSession(self):
        session = self.lib.TF_NewDeprecatedSession(None)
        self.lib.TF_ExtendGraph(session, _GRAPH_DEF, len(_GRAPH_DEF))
        return session

    def _new_TF_WhileParams(self):
        return ctypes.pointer(self._call("TF_NewWhile"))

    def _new_TF_WritableFileHandle(self):
        handle = ctypes.c_void_p()
        self.lib.TF_NewWritableFile(b"written", ctypes.byref(handle))
        return handle

    def _new_TF_StringStream(self):
        return self.lib.TF_GetChildren(os.fsencode(MODEL))

    def _new_TF_CheckpointReader(self):
        return self.lib.TF_NewCheckpointReader(os.fsencode(MODEL / "variables/variables"))

    def _new_TF_ShapeAndTypeList(self):
        return self.lib.TF_NewShapeAndTypeList(1)

    def _new_TFE_Op(self):
        op = self._call("TFE_NewOp")
        if "AddInput" not in self.function:
            self.lib.TFE_OpAddInput(op, self.object("TFE_TensorHandle"))
        return op

    def _new_TFE_MonitoringBuckets(self):
        return self.lib.TFE_MonitoringNewExponentialBuckets(1, 2, 3)

    def _new_TF_AbstractFunction(self):
        return self.lib.TF_FinalizeFunction(self.lib.TF_CreateFunction(b"f"), self.lib.TF_NewOutputList())

    def _new_TFC_Model(self):
        return self.lib.TFC_LoadModel(os.fsencode(MODEL), None)

    def _new_TFC_Signature(self):
        return self._call("TFC_ModelSignature", index=0)

    def _new_TFC_TensorSpec(self):
        return self._call("TFC_SignatureInput", index=0)

    def _new_TF_Library(self):
        """Loading one would need a compiler."""


def _is_opaque(type_name):
    return type_name in INTERFACE.structs and type_name not in INTERFACE.definitions


# By type, the first function that returns one.
_CONSTRUCTORS = {
    function.result.target.name: name
    for name, function in reversed(INTERFACE.functions.items())
    if isinstance(function.result, PointerTo) and isinstance(function.result.target, Named) and name not in REASONS
}
