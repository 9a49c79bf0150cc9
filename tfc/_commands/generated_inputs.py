"""Values for the inputs that the user gave no file for."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfc._dtypes import NARROW_FLOATS, DType, numpy_dtype
from tfc._specs import TensorSpec, format_shape

Sizes = tuple[int, ...]


def _is_open(spec: TensorSpec) -> bool:
    return spec.shape is None or None in spec.shape


def _shape(name: str, spec: TensorSpec, shapes: Mapping[str | None, Sizes], batch: int) -> Sizes:
    if name in shapes:
        return shapes[name]
    if None in shapes and _is_open(spec):
        return shapes[None]
    if spec.shape is None or None in spec.shape[1:]:
        raise ValueError(f"input {name!r} has {_shape_in_words(spec)}; give its sizes with --shape, or a file with -i")
    return tuple(batch if size is None else size for size in spec.shape)


def _shape_in_words(spec: TensorSpec) -> str:
    return "an unknown rank" if spec.shape is None else f"the shape {format_shape(spec.shape)}"


def _values(name: str, dtype: DType, shape: Sizes) -> NDArray[Any]:
    """Integers are 0, the one index that every table has, and bools are true, so that a mask hides nothing."""
    if dtype in (DType.string, DType.resource, DType.variant):
        raise ValueError(f"input {name!r} is a {dtype.name}, which cannot be generated; give a file with -i")
    target = numpy_dtype(dtype)
    if dtype in NARROW_FLOATS or target.kind in "fc":
        return np.asarray(np.random.default_rng(0).random(shape, np.float32), target)
    return np.full(shape, dtype is DType.bool, target)


def generate_inputs(
    specs: Mapping[str, TensorSpec], named_shapes: list[tuple[str | None, Sizes]], batch: int | None
) -> dict[str, NDArray[Any]]:
    """A shape without a name is that of every input with an unknown size. An option that has no effect is an error."""
    shapes = dict(named_shapes)
    if len(shapes) < len(named_shapes):
        raise ValueError("--shape is given twice for the same input")
    for name in shapes:
        if name is not None and name not in specs:
            raise ValueError(f"--shape names {name!r}, but the generated inputs are: {', '.join(specs) or 'none'}")
    has_unknown_sizes = any(_is_open(spec) for name, spec in specs.items() if name not in shapes)
    if None in shapes and not has_unknown_sizes:
        raise ValueError("--shape has no effect: no size of a generated input is left unknown")
    if batch and (None in shapes or not has_unknown_sizes):
        raise ValueError("--batch has no effect: no size of a generated input is left unknown")
    return {name: _values(name, spec.dtype, _shape(name, spec, shapes, batch or 1)) for name, spec in specs.items()}
