"""The arguments that forward and reverse mode have in common."""

from __future__ import annotations

from typing import Literal

import numpy as np

from tfc._bindings.execution import execute
from tfc._bindings.tensor import Tensor, as_tensor
from tfc._dtypes import DType
from tfc._nests import flatten
from tfc._specs import is_fully_known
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


def gradient_shape(source: Source) -> Tensor:
    """As a vector. That of a resource handle is its variable's."""
    if source.dtype is not DType.resource and is_fully_known(shape := source.shape):
        return as_tensor(shape or np.zeros(0, np.int32))
    op_name = "VariableShape" if source._tracked.dtype is DType.resource else "Shape"
    return execute(op_name, [source._tracked], {}, ["output"])[0][0]


def zeros_like(source: Source) -> Tensor:
    """Without reading a variable, which a tape would notice."""
    if isinstance(source, Variable):
        zero = as_tensor(np.zeros((), source.dtype))
        return execute("Fill", [gradient_shape(source), zero], {}, ["output"])[0][0]
    return execute("ZerosLike", [source], {}, ["y"])[0][0]
