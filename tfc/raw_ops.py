"""Every TensorFlow op as a function, with the keywords that it has in tf.raw_ops.

>>> tfc.raw_ops.MatMul(a=[[1.0, 2.0]], b=[[3.0, 4.0]], transpose_b=True)
tfc.Tensor([[11.]], shape=(1, 1), dtype=float32)

An op gives a tensor, a list of tensors, a named tuple of those, or None. None for an attribute means its default.
An op for which tfc has no kernel raises tfc.errors.NotFoundError. The ops of loaded op libraries are here too.
"""

from collections.abc import Callable as _Callable
from typing import Any as _Any  # Any is an op.

from tfc import _op_calls, _op_defs


def __getattr__(name: str) -> _Callable[..., _Any]:
    if name.startswith("_") or not _op_defs.is_op(name):
        raise AttributeError(f"TensorFlow has no op {name!r}")
    caller = _op_calls.OpCaller(_op_defs.op_def(name))

    def run(**keywords: object) -> _Any:
        return caller(keywords)

    run.__name__ = run.__qualname__ = name
    run.__doc__ = caller.docstring()
    vars(run)["__signature__"] = caller.signature()
    function: _Callable[..., _Any] = globals().setdefault(name, run)
    return function


def __dir__() -> list[str]:
    return _op_defs.op_names()
