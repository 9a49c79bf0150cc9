"""What `tensor[key]` means."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from tfc._attr_values import encode_attribute
from tfc._bindings.execution import execute
from tfc._bindings.tensor import Operand, Tensor, as_tensor, is_symbolic, is_tracing
from tfc._dtypes import DType
from tfc._specs import is_fully_known, shape_admits

_VALID_KEYS = "an index is made of integers, slices, None and ..., or is one boolean mask"


def _masked(tensor: Tensor, mask: Tensor) -> Tensor:
    if not mask.shape:
        raise IndexError(f"a mask must have a known rank of 1 or more, but its shape is {mask.shape}")
    if not shape_admits(mask.shape, tensor.shape and tensor.shape[: mask.ndim]):
        raise IndexError(f"a mask of shape {mask.shape} does not match the first dimensions of {tensor.shape}")
    [[positions]] = execute("Where", [mask], {}, ["index"])
    return execute("GatherNd", [tensor, positions], {}, ["output"])[0][0]


def _without_ellipsis(key: tuple[Any, ...], rank: int) -> list[Any]:
    """Has an item for each dimension, and one for each None."""
    ellipses = [place for place, item in enumerate(key) if item is Ellipsis]
    indexed = sum(item is not None for item in key) - len(ellipses)
    if len(ellipses) > 1:
        raise IndexError("an index can have only one ellipsis")
    if indexed > rank:
        raise IndexError(f"the tensor has {rank} dimensions, but {indexed} are indexed")
    place = ellipses[0] if ellipses else len(key)
    return [*key[:place], *[slice(None)] * (rank - indexed), *key[place + 1 :]]


def _slice_bounds(item: slice, size: int) -> tuple[int, int, int]:
    """Within int64, whatever the slice's own are. StridedSlice counts a negative stop from the end."""
    chosen = range(size)[item]
    if len(chosen) < 2:
        return (chosen.start, chosen.start + 1, 1) if chosen else (0, 0, 1)
    return chosen.start, chosen.stop if chosen.stop >= 0 else -size - 1, chosen.step


def _position(item: Any, axis: int, size: int) -> int:
    try:
        if isinstance(item, bool):
            raise TypeError
        position = operator.index(item)
    except TypeError:
        raise TypeError(f"{_VALID_KEYS}; got {item!r}") from None
    if not -size <= position < size:
        raise IndexError(f"index {position} is out of range for dimension {axis}, of size {size}")
    return position % size


def _sliced(tensor: Tensor, key: tuple[Any, ...]) -> Tensor:
    axes = enumerate(tensor.shape)
    bounds = []
    new_axes = dropped_axes = 0
    for place, item in enumerate(_without_ellipsis(key, tensor.ndim)):
        if item is None:
            bounds.append((0, 0, 1))
            new_axes |= 1 << place
        elif isinstance(item, slice):
            bounds.append(_slice_bounds(item, next(axes)[1]))
        else:
            position = _position(item, *next(axes))
            bounds.append((position, position + 1, 1))
            dropped_axes |= 1 << place
    if not bounds:
        return tensor
    masks = {
        "new_axis_mask": encode_attribute("int", new_axes),
        "shrink_axis_mask": encode_attribute("int", dropped_axes),
    }
    return execute("StridedSlice", [tensor, *map(as_tensor, np.array(bounds, np.int64).T)], {**masks}, ["output"])[0][0]


def _is_deferred(item: object) -> bool:
    """Whether its value is known only when the traced function runs, or only to each replica."""
    if isinstance(item, slice):
        return any(map(_is_deferred, (item.start, item.stop, item.step)))
    if isinstance(item, Operand) and item.device != "cpu":
        return True
    return is_symbolic(item) if isinstance(item, Tensor) else isinstance(item, Operand) and is_tracing()


def _bound(item: Any) -> Any:
    if _is_deferred(item) and not item.shape and "int" in item.dtype.name:
        return item
    if isinstance(item, bool) or _is_deferred(item) or not hasattr(item, "__index__"):
        raise TypeError(f"{_VALID_KEYS}; got {item!r}")
    return max(-(2**62), min(operator.index(item), 2**62))


def _sliced_when_run(tensor: Tensor, key: tuple[Any, ...]) -> Tensor:
    """Leaves all to the op, for shapes and indices that a trace does not know."""
    masks = dict.fromkeys(["begin", "end", "ellipsis", "new_axis", "shrink_axis"], 0)
    bounds = []
    for place, item in enumerate(key):
        if item is None or item is Ellipsis:
            masks["new_axis" if item is None else "ellipsis"] |= 1 << place
            bounds.append([0, 0, 1])
        elif isinstance(item, slice):
            masks["begin"] |= (item.start is None) << place
            masks["end"] |= (item.stop is None) << place
            bounds.append([1 if part is None else _bound(part) for part in (item.start, item.stop, item.step)])
        else:
            masks["shrink_axis"] |= 1 << place
            position = _bound(item)
            bounds.append([position, position + 1, 1])
    if not bounds:
        return tensor
    vectors = [as_tensor(column, DType.int64) for column in zip(*bounds, strict=True)]
    attributes = {f"{name}_mask": encode_attribute("int", mask) for name, mask in masks.items()}
    return execute("StridedSlice", [tensor, *vectors], attributes, ["output"])[0][0]


def index(tensor: Tensor, key: object) -> Tensor:
    if isinstance(key, (Operand, np.ndarray, list)) and (mask := as_tensor(key)).dtype is DType.bool:
        return _masked(tensor, mask)
    items = key if isinstance(key, tuple) else (key,)
    if is_fully_known(tensor.shape) and not any(map(_is_deferred, items)):
        return _sliced(tensor, items)
    return _sliced_when_run(tensor, items)
