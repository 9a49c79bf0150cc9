"""What is known of tensors before a run."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, overload

from tfc._dtypes import DType, DTypeLike, as_dtype
from tfc._wire import Message, bytes_field, integer_field

# None stands for an unknown size, or in place of the tuple for an unknown rank.
Shape = tuple[int | None, ...] | None

_SHAPE_DIMS, _SHAPE_UNKNOWN_RANK = 2, 3
_DIM_SIZE = 1


def format_shape(shape: Shape) -> str:
    if shape is None:
        return "unknown rank"
    return f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


def is_fully_known(shape: Shape) -> bool:
    return shape is not None and None not in shape


def shape_admits(first: Shape, second: Shape) -> bool:
    """Whether one tensor could have both shapes."""
    if first is None or second is None or first == second:
        return True
    return len(first) == len(second) and all(
        a is None or b is None or a == b for a, b in zip(first, second, strict=True)
    )


def decode_shape(shape: Message) -> Shape:
    if shape.integer(_SHAPE_UNKNOWN_RANK):
        return None
    sizes = (dim.integer(_DIM_SIZE) for dim in shape.messages(_SHAPE_DIMS))
    return tuple(size if size >= 0 else None for size in sizes)


def encode_shape(shape: Iterable[int | None] | None) -> bytes:
    """As a TensorShapeProto."""
    if shape is None:
        return integer_field(_SHAPE_UNKNOWN_RANK, 1)
    sizes = (-1 if size is None else operator.index(size) for size in shape)
    return b"".join(bytes_field(_SHAPE_DIMS, integer_field(_DIM_SIZE, size)) for size in sizes)


def _spec_fields(
    shape: Iterable[int | None] | None, dtype: DTypeLike = DType.float32, name: str | None = None
) -> dict[str, object]:
    sizes = None if shape is None else tuple(None if size is None else operator.index(size) for size in shape)
    if any(size is not None and size < 0 for size in sizes or ()):
        raise ValueError(f"a size cannot be negative, and None stands for an unknown one; got {sizes}")
    return {"tensor_name": name or "", "dtype": as_dtype(dtype), "shape": sizes}


def _graph_spec_fields(tensor_name: str, dtype: DType, shape: Shape) -> dict[str, object]:
    return {"tensor_name": tensor_name, "dtype": dtype, "shape": shape}


@dataclass(frozen=True, init=False)
class TensorSpec:
    """An input or output of a signature. None is an unknown size, or in place of the shape an unknown rank.

    >>> print(tfc.TensorSpec([None, 3], tfc.int32))
    int32 [?, 3]
    """

    tensor_name: str  # In a graph, as "node:index".
    dtype: DType
    shape: Shape

    @overload
    def __init__(self, tensor_name: str, dtype: DType, shape: Shape) -> None: ...
    @overload
    def __init__(self, shape: Iterable[int | None] | None, dtype: DTypeLike = ..., name: str | None = None) -> None: ...
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        is_of_graph = "tensor_name" in kwargs or (args and isinstance(args[0], str))
        vars(self).update(_graph_spec_fields(*args, **kwargs) if is_of_graph else _spec_fields(*args, **kwargs))

    @property
    def name(self) -> str | None:
        """The name that it was given, or that of its tensor in a graph."""
        return self.tensor_name or None

    def __str__(self) -> str:
        return f"{self.dtype} {format_shape(self.shape)}"


@dataclass(frozen=True)
class SignatureDef:
    """Tensors by name. None stands for a sparse, ragged or other value that is made of several tensors."""

    inputs: dict[str, TensorSpec | None]
    outputs: dict[str, TensorSpec | None]
