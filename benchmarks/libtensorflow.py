"""TensorFlow's C library, as its wheel holds it, without the cost of importing its Python package."""

from __future__ import annotations

import ctypes
import importlib.util
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_DTYPES = {"float32": 1, "int32": 3}
_INTRA_OP_THREADS_TAG = 2 << 3


def library_files() -> list[Path]:
    spec = importlib.util.find_spec("tensorflow")
    if not (spec and spec.origin):
        raise SystemExit('TensorFlow is missing: pip install ".[bench]"')
    return [Path(spec.origin).with_name(name) for name in ("libtensorflow_cc.so.2", "libtensorflow_framework.so.2")]


class _Pointer(c_void_p):
    """As a result, ctypes leaves a subclass a pointer, and so passes it on whole."""


class _Output(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


class Session:
    """For a SavedModel of one input and one float32 output, which comes flattened."""

    def __init__(self, saved_model: Path, feed: str, fetch: str, threads: int) -> None:
        self._lib = lib = ctypes.CDLL(str(library_files()[0]))
        for name in ("NewStatus", "NewGraph", "NewSessionOptions", "LoadSessionFromSavedModel", "GraphOperationByName"):
            getattr(lib, f"TF_{name}").restype = _Pointer
        lib.TF_AllocateTensor.restype = lib.TF_TensorData.restype = _Pointer
        lib.TF_TensorByteSize.restype, lib.TF_Message.restype = c_size_t, c_char_p
        self._status, graph, options = lib.TF_NewStatus(), lib.TF_NewGraph(), lib.TF_NewSessionOptions()
        config = bytes([_INTRA_OP_THREADS_TAG, threads & 0x7F | 0x80, threads >> 7])
        self._checked(lib.TF_SetConfig, options, config, c_size_t(len(config)))
        path, tags = bytes(saved_model), byref(c_char_p(b"serve"))
        self._session = self._checked(lib.TF_LoadSessionFromSavedModel, options, None, path, tags, 1, graph, None)
        self._feed, self._fetch = (_Output(lib.TF_GraphOperationByName(graph, n.encode()), 0) for n in (feed, fetch))

    def _checked(self, function: Any, *arguments: object) -> Any:
        result = function(*arguments, self._status)
        if self._lib.TF_GetCode(self._status):
            raise RuntimeError(self._lib.TF_Message(self._status).decode())
        return result

    def run(self, values: NDArray[Any]) -> NDArray[np.float32]:
        lib, fetched = self._lib, _Pointer()
        dims = (c_int64 * values.ndim)(*values.shape)
        fed = lib.TF_AllocateTensor(_DTYPES[values.dtype.name], dims, values.ndim, c_size_t(values.nbytes))
        ctypes.memmove(lib.TF_TensorData(fed), values.ctypes.data, values.nbytes)
        self._checked(
            *(lib.TF_SessionRun, self._session, None, byref(self._feed), byref(fed), 1),
            *(byref(self._fetch), byref(fetched), 1, None, 0, None),
        )
        result = ctypes.string_at(lib.TF_TensorData(fetched), lib.TF_TensorByteSize(fetched))
        lib.TF_DeleteTensor(fed)
        lib.TF_DeleteTensor(fetched)
        return np.frombuffer(result, np.float32)
