"""What is known of tensors before a run."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import dataclass

from tfc._dtypes import DType
from tfc._wire import Message, bytes_field, integer_field

# None stands for an unknown size, or in place of the tuple for an unknown rank.
Shape = tuple[int | None, ...] | None

_SHAPE_DIMS, _SHAPE_UNKNOWN_RANK = 2, 3
_DIM_SIZE = 1


def format_shape(shape: Shape) -> str:
    if shape is None:
        return "unknown rank"
    return f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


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


@dataclass(frozen=True)
class TensorSpec:
    """An input or output of a signature. None is an unknown size, or in place of the shape an unknown rank."""

    tensor_name: str  # In the graph, as "node:index".
    dtype: DType
    shape: Shape

    def __str__(self) -> str:
        return f"{self.dtype} {format_shape(self.shape)}"


@dataclass(frozen=True)
class SignatureDef:
    """Tensors by name. None stands for a sparse, ragged or other value that is made of several tensors."""

    inputs: dict[str, TensorSpec | None]
    outputs: dict[str, TensorSpec | None]
