"""What a model takes and gives."""

from __future__ import annotations

from dataclasses import dataclass

from tfc._dtypes import DType

# None stands for an unknown size, or in place of the tuple for an unknown rank.
Shape = tuple[int | None, ...] | None


def format_shape(shape: Shape) -> str:
    if shape is None:
        return "unknown rank"
    return f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


@dataclass(frozen=True)
class TensorSpec:
    tensor_name: str  # In the graph, as "node:index".
    dtype: DType
    shape: Shape

    def admits(self, shape: tuple[int, ...]) -> bool:
        if self.shape is None:
            return True
        return len(shape) == len(self.shape) and all(
            expected in (None, size) for expected, size in zip(self.shape, shape, strict=True)
        )


@dataclass(frozen=True)
class Signature:
    """Tensors by name. None stands for a sparse, ragged or other value that is made of several tensors."""

    inputs: dict[str, TensorSpec | None]
    outputs: dict[str, TensorSpec | None]
