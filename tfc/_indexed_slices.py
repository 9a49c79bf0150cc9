"""Sparse gradients."""

from __future__ import annotations

from typing import Any, Self

from tfc._bindings.execution import execute
from tfc._bindings.tensor import Operand, Tensor, as_tensor, is_symbolic
from tfc._dtypes import DType


class IndexedSlices(Operand):
    """Some rows of a tensor whose other rows are zero. A row that is listed more than once is the sum.

    It stands for that dense tensor wherever a tensor can.

    >>> tfc.IndexedSlices([1.0, 2.0], [2, 2], [3]) * 2
    tfc.Tensor([0., 0., 6.], shape=(3,), dtype=float32)
    """

    __module__ = "tfc"  # Pickles name this class.

    def __init__(self, values: object, indices: object, dense_shape: object = None) -> None:
        self._values, self._indices = as_tensor(values), as_tensor(indices)
        self._dense_shape = None if dense_shape is None else as_tensor(dense_shape)

    @property
    def values(self) -> Tensor:
        """The rows, along the first dimension."""
        return self._values

    @property
    def indices(self) -> Tensor:
        """The place of each row in the dense tensor."""
        return self._indices

    @property
    def dense_shape(self) -> Tensor | None:
        """The shape of the dense tensor, as a vector."""
        return self._dense_shape

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._values.dtype

    @property
    def shape(self) -> Any:
        """That of the dense tensor, or None if it is unknown."""
        if self._dense_shape is None or is_symbolic(self._dense_shape) or self._dense_shape.device != "cpu":
            return None
        return tuple(self._dense_shape.numpy().tolist())

    @property
    def _components(self) -> tuple[Tensor, Tensor, Tensor | None]:
        return self._values, self._indices, self._dense_shape

    @property
    def _tracked(self) -> Tensor:
        return self._values

    def _read(self) -> Tensor:
        if self._dense_shape is None:
            raise ValueError("IndexedSlices without a dense_shape cannot become a dense tensor")
        row_count = as_tensor((self.shape or self._dense_shape)[0])
        return execute("UnsortedSegmentSum", [self._values, self._indices, row_count], {}, ["output"])[0][0]

    _peek = _read

    def __neg__(self) -> Self:  # type: ignore[override]
        return type(self)(-self._values, self._indices, self._dense_shape)

    def __repr__(self) -> str:
        return f"tfc.IndexedSlices(values={self._values}, indices={self._indices}, dense_shape={self._dense_shape})"

    def __reduce__(self) -> tuple[type[Self], tuple[Tensor, Tensor, Tensor | None]]:
        return type(self), self._components
