"""Loading a shared library of ops, and calling its ops as functions."""

from __future__ import annotations

import inspect
import keyword
import os
import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from tfc import _op_calls, _op_defs, capi, raw_ops
from tfc.errors import _BY_CODE, OK

# A word begins at a capital after a small letter, or at the last capital of several before a small letter.
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^_])(?=[A-Z][a-z])")


def _load(path: bytes) -> bytes:
    """Return the library's serialized OpList."""
    status = capi.TF_NewStatus()
    try:
        library = capi.TF_LoadLibrary(path, status)
        if (code := capi.TF_GetCode(status)) != OK:
            raise _BY_CODE[code](capi.TF_Message(status))
    finally:
        capi.TF_DeleteStatus(status)
    ops = capi.TF_GetOpList(library)
    return capi.read(ops.data, ops.length) if ops.length else b""


def _function_name(op_name: str) -> str:
    name = "_".join(_WORD_START.sub("_", part).lower() for part in op_name.split(">"))
    return "_" * keyword.iskeyword(name) + name


def _function(op_name: str) -> Callable[..., Any]:
    caller = _op_calls.OpCaller(_op_defs.op_def(op_name))
    positional = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([word.replace(kind=positional) for word in caller.signature().parameters.values()])

    def run(*arguments: object, **keywords: object) -> Any:
        return caller(signature.bind(*arguments, **keywords).arguments)

    run.__name__ = run.__qualname__ = _function_name(op_name)
    run.__doc__ = caller.docstring()
    vars(run)["__signature__"] = signature
    return run


def load_op_library(path: str | os.PathLike[str]) -> ModuleType:
    """Load a shared library of ops and kernels for good, and return a module with a function for each of its ops.

    An op `ZeroOut` is there as `zero_out`, and as `ZeroOut`, which takes only keywords, as it also does in `raw_ops`.
    Models that use the ops can be loaded from then on. Raises `NotFoundError` if the library cannot be loaded, and
    `UnimplementedError` if it needs TensorFlow's C++ API.
    """
    op_list = _load(os.fsencode(path))
    module = ModuleType(Path(path).name.partition(".")[0], f"The ops of {os.fspath(path)}.")
    for name in _op_defs.public_names_in(op_list):
        vars(module)[name.replace(">", "")] = getattr(raw_ops, name)
        vars(module)[_function_name(name)] = _function(name)
    return module
