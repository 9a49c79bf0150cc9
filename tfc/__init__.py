"""The TensorFlow C API in a few megabytes."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

# Each name is imported when it is first used, so that `import tfc` loads neither NumPy nor the library.
if TYPE_CHECKING:
    from tfc import capi as capi
    from tfc import errors as errors
    from tfc import raw_ops as raw_ops
    from tfc._accumulator import ForwardAccumulator as ForwardAccumulator
    from tfc._bindings.graph import Graph as Graph
    from tfc._bindings.graph import Operation as Operation
    from tfc._bindings.graph import Output as Output
    from tfc._bindings.tensor import Tensor as Tensor
    from tfc._creation import constant as constant
    from tfc._creation import from_dlpack as from_dlpack
    from tfc._custom_gradient import custom_gradient as custom_gradient
    from tfc._dtype_names import *  # noqa: F403
    from tfc._dtypes import DType as DType
    from tfc._function import function as function
    from tfc._indexed_slices import IndexedSlices as IndexedSlices
    from tfc._model import Model as Model
    from tfc._model import load as load
    from tfc._op_library import load_op_library as load_op_library
    from tfc._parallel_device import ParallelDevice as ParallelDevice
    from tfc._session import Session as Session
    from tfc._signature import Signature as Signature
    from tfc._specs import TensorSpec as TensorSpec
    from tfc._tape import GradientTape as GradientTape
    from tfc._variable import Variable as Variable

_DTYPE_NAMES = """
    bool string resource variant float16 float32 float64 bfloat16 complex64 complex128
    int8 int16 int32 int64 uint8 uint16 uint32 uint64 qint8 qint16 qint32 quint8 quint16 int4 uint4 int2 uint2
    float8_e5m2 float8_e4m3fn float8_e4m3fnuz float8_e4m3b11fnuz float8_e5m2fnuz float4_e2m1fn
"""
_SUBMODULES = ["capi", "errors", "raw_ops"]
_MODULE_OF = {
    **dict.fromkeys(["Graph", "Operation", "Output"], "_bindings.graph"),
    **dict.fromkeys(["Model", "load"], "_model"),
    "load_op_library": "_op_library",
    "ParallelDevice": "_parallel_device",
    "Session": "_session",
    "Signature": "_signature",
    "TensorSpec": "_specs",
    "DType": "_dtypes",
    "Tensor": "_bindings.tensor",
    "Variable": "_variable",
    "IndexedSlices": "_indexed_slices",
    "GradientTape": "_tape",
    "ForwardAccumulator": "_accumulator",
    "custom_gradient": "_custom_gradient",
    "function": "_function",
    "constant": "_creation",
    "from_dlpack": "_creation",
    **dict.fromkeys(_DTYPE_NAMES.split(), "_dtype_names"),
}

__version__ = "0.1.0"

_PACKAGE = Path(__file__).resolve().parent


def get_include() -> str:
    """Return the folder to pass to a C compiler's -I, so that `#include <tensorflow/c/c_api.h>` finds tfc's header."""
    return str(_PACKAGE / "include")


def get_library() -> str:
    """Return the path of libtfc.so."""
    return str(_PACKAGE / "lib" / "libtfc.so")


if not TYPE_CHECKING:  # A type checker that saw __getattr__ would accept any name.
    # Without the dtypes, since a star import would hide Python's own bool.
    __all__ = ["get_include", "get_library", *_SUBMODULES, *sorted(_MODULE_OF.keys() - _DTYPE_NAMES.split())]

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return importlib.import_module(f"tfc.{name}")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'tfc' has no attribute {name!r}")
        globals()[name] = value = getattr(importlib.import_module(f"tfc.{_MODULE_OF[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, *_DTYPE_NAMES.split(), "__version__"]
