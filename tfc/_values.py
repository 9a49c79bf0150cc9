"""Between Python's values and arrays: the dtypes that TensorFlow gives them, and how a tensor is shown."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np

from tfc._dtypes import ConversionError, DType, convert, dtype_of_numpy, numpy_dtype

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tfc._bindings.tensor import Tensor

_Contents = tuple[set[type], list[object]]

_NESTINGS = {list, tuple, range}
_SCALARS = {bool, int, float, complex, str, bytes}
_DEEPEST_NESTING = 64  # NumPy's own limit, which also ends the search in a list that holds itself.


def is_array_like(value: object) -> bool:
    return isinstance(value, (*_NESTINGS, *_SCALARS)) or hasattr(value, "__array__") or hasattr(value, "__dlpack__")


def _is_plain(kind: type) -> bool:
    """Whether values of this type have no dtype of their own."""
    return issubclass(kind, (*_NESTINGS, *_SCALARS)) and not issubclass(kind, np.generic)


def survey(value: object) -> _Contents:
    """The types of what nested lists hold, and those of their items that are not plain."""
    kinds: set[type] = set()
    others: list[object] = []
    level: list[Any] = [value]
    for _ in range(_DEEPEST_NESTING):
        found = set(map(type, level))
        nestings = {kind for kind in found if issubclass(kind, tuple(_NESTINGS))}
        kinds |= found - nestings
        if foreign := {kind for kind in found if not _is_plain(kind)}:
            others += [item for item in level if type(item) in foreign]
        if not nestings:
            return kinds, others
        lists = {id(item): item for item in level if type(item) in nestings}
        level = list(itertools.chain.from_iterable(lists.values()))
    raise ValueError("the lists are nested too deeply")


def _foreign_array(value: Any) -> tuple[NDArray[Any], DType]:
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        from tfc._creation import from_dlpack  # That module needs this one.

        value = from_dlpack(value)
    array = np.asarray(value)
    if array.dtype.hasobject and not is_array_like(value):
        raise ConversionError(f"cannot make a tensor of {type(value).__name__}")
    own = getattr(value, "dtype", None)  # NumPy has no quantised types.
    return array, own if isinstance(own, DType) else dtype_of_numpy(array.dtype)


def _integer_array(value: Any, dtype: DType | None) -> NDArray[Any]:
    """Left to itself, NumPy turns large integers into floats or objects."""
    wants_floats = dtype is not None and "int" not in dtype.name
    for candidate in (np.int64, np.uint64, np.float64) if wants_floats else (np.int64, np.uint64):
        try:
            array = np.array(value, candidate)
        except OverflowError:
            continue
        return array
    raise ConversionError(f"an integer does not fit in {dtype or 'int64'}")


def _nested_array(value: object, dtype: DType | None, contents: _Contents | None) -> tuple[NDArray[Any], DType]:
    kinds, others = contents or survey(value)
    if any(issubclass(kind, (str, bytes)) for kind in kinds):
        return np.array(value, object), DType.string  # NumPy's own strings drop trailing NULs.
    if not kinds:
        return np.array(value, numpy_dtype(dtype or DType.float32)), DType.float32
    if others:
        own = {_foreign_array(item)[1] for item in others}
        array = np.asarray(value)
        return array, own.pop() if len(own) == 1 else dtype_of_numpy(array.dtype)
    if kinds != {bool} and all(issubclass(kind, int) for kind in kinds):
        array = _integer_array(value, dtype)
        fits = array.min() >= -(2**31) and array.max() < 2**31
        return array, DType.int32 if fits else dtype_of_numpy(array.dtype)
    array = np.array(value, bool if kinds == {bool} else complex if complex in kinds else float)
    return array, DType.float32 if array.dtype.kind == "f" else dtype_of_numpy(array.dtype)


def as_array(value: object, dtype: DType | None, contents: _Contents | None = None) -> tuple[NDArray[Any], DType]:
    """The value in the NumPy form of the dtype, which by default is the one that TensorFlow would choose.

    `contents` spares a second survey of the value.
    """
    array, own = _nested_array(value, dtype, contents) if _is_plain(type(value)) else _foreign_array(value)
    return convert(array, dtype or own), dtype or own


def describe_value(class_name: str, tensor: Tensor) -> str:
    details = f"shape={tensor.shape}, dtype={tensor.dtype}"
    try:
        array = tensor.numpy()
    except ValueError:
        return f"{class_name}({details})"
    return f"{class_name}({np.array2string(array, separator=', ', prefix=class_name + '(')}, {details})"
