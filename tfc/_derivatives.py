"""The arguments that forward and reverse mode have in common."""

from __future__ import annotations

from typing import Literal

from tfc._bindings.execution import execute
from tfc._bindings.tensor import Tensor
from tfc._nests import flatten
from tfc._variable import Variable

Source = Tensor | Variable
Unconnected = Literal["none", "zero"]


def sources_in(nest: object, role: str, error: type[Exception] = TypeError) -> list[Source]:
    leaves = flatten(nest)
    for leaf in leaves:
        if not isinstance(leaf, Source):
            raise error(f"{role} must be a tfc.Tensor or a tfc.Variable, not {type(leaf).__name__}")
    return leaves


def wants_zeros(unconnected_gradients: Unconnected) -> bool:
    if unconnected_gradients not in ("none", "zero"):
        raise ValueError(f"unconnected_gradients must be 'none' or 'zero', not {unconnected_gradients!r}")
    return unconnected_gradients == "zero"


def zeros_like(source: Source) -> Tensor:
    return execute("ZerosLike", [source._peek() if isinstance(source, Variable) else source], {}, ["y"])[0][0]
