"""The element types of tensors, and how NumPy's arrays convert to them."""

from __future__ import annotations

import builtins
import enum
import functools
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

# A DType, a name, or a dtype of NumPy or TensorFlow. No narrower type covers the last.
DTypeLike: TypeAlias = object

# By the kind of a NumPy dtype, the kinds that convert to it.
_CONVERTIBLE_KINDS = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc", "O": "SUTO"}


class ConversionError(TypeError, ValueError):
    """A value does not convert to a dtype. TensorFlow raises either base for that, depending on the value."""


class DType(enum.IntEnum):
    """The type of a tensor's elements, numbered as TF_DataType and named as in TensorFlow.

    It equals its name and the same dtype of NumPy or TensorFlow, and NumPy takes it wherever it takes a dtype.
    """

    __module__ = "tfc"

    float32 = 1
    float64 = 2
    int32 = 3
    uint8 = 4
    int16 = 5
    int8 = 6
    string = 7
    complex64 = 8
    int64 = 9
    bool = 10
    qint8 = 11
    quint8 = 12
    qint32 = 13
    bfloat16 = 14
    qint16 = 15
    quint16 = 16
    uint16 = 17
    complex128 = 18
    float16 = 19
    resource = 20
    variant = 21
    uint32 = 22
    uint64 = 23
    float8_e5m2 = 24
    float8_e4m3fn = 25
    float8_e4m3fnuz = 26
    float8_e4m3b11fnuz = 27
    float8_e5m2fnuz = 28
    int4 = 29
    uint4 = 30
    int2 = 31
    uint2 = 32
    float4_e2m1fn = 33

    @property
    def dtype(self) -> np.dtype[Any]:
        """The same type in NumPy, which looks for this attribute."""
        return numpy_dtype(self)

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return self is as_dtype(other)
        except TypeError:
            return False

    def __ne__(self, other: object) -> builtins.bool:
        return not self == other

    def __hash__(self) -> int:
        return int(self)

    def __repr__(self) -> str:
        return f"tfc.{self.name}"

    def __str__(self) -> str:
        return self.name

    def __format__(self, specification: str) -> str:
        return format(self.name, specification)


_REFERENCE_OFFSET = 100
_WITHOUT_ARRAYS = {DType.resource, DType.variant, DType.int4, DType.uint4, DType.int2, DType.uint2, DType.float4_e2m1fn}
# The floats that NumPy has only through ml_dtypes. float32 holds all their values.
NARROW_FLOATS = {dtype for dtype in DType if dtype.name.startswith(("bfloat", "float8_"))}
_BY_NAME = {**DType.__members__, "float": DType.float32}


@functools.cache
def dtype_of_numpy(dtype: np.dtype[Any]) -> DType:
    if dtype.kind in _CONVERTIBLE_KINDS["O"]:
        return DType.string
    if dtype.name not in _BY_NAME:
        raise ConversionError(f"no tensor can hold NumPy's {dtype}")
    return _BY_NAME[dtype.name]


def as_dtype(dtype: Any) -> DType:
    """Raises TypeError unless it is a DTypeLike or a TF_DataType. As in TensorFlow, plain `float` is float32."""
    if isinstance(dtype, DType):
        return dtype
    if isinstance(dtype, str) and dtype in _BY_NAME:
        return _BY_NAME[dtype]
    if dtype is float:
        return DType.float32
    number = getattr(dtype, "as_datatype_enum", dtype)
    try:
        if type(number) is int:
            return value_dtype(number)
        if dtype is not None:
            return dtype_of_numpy(np.dtype(dtype))
    except (TypeError, ValueError, SyntaxError):
        pass
    raise TypeError(f"{dtype!r} is not a dtype of tensors")


def value_dtype(number: int) -> DType:
    """The dtype that a graph's output yields: a reference to a variable reads as the variable's own."""
    return DType(number - _REFERENCE_OFFSET if number > _REFERENCE_OFFSET else number)


@functools.cache
def numpy_dtype(dtype: DType) -> np.dtype[Any]:
    """Strings are objects of type bytes, and quantised integers are plain ones. Raises ValueError if there is none."""
    if dtype in _WITHOUT_ARRAYS:
        raise ValueError(f"{dtype.name} tensors have no form in NumPy")
    if dtype not in NARROW_FLOATS:
        return np.dtype(object if dtype is DType.string else dtype.name.removeprefix("q"))
    try:
        import ml_dtypes
    except ImportError:
        raise ValueError(f"{dtype.name} tensors need a package: pip install ml_dtypes") from None
    scalar_type: type[np.generic] = getattr(ml_dtypes, dtype.name)
    return np.dtype(scalar_type)


def convert(array: NDArray[Any], dtype: DType) -> NDArray[Any]:
    """Return the array in the NumPy form of dtype. Floats may be rounded; any other loss is refused."""
    target = numpy_dtype(dtype)
    if array.dtype == target:
        return array
    kind = "f" if dtype in NARROW_FLOATS else target.kind
    given = array.dtype
    if _BY_NAME.get(given.name) in NARROW_FLOATS:
        array = array.astype(np.float32)
    if array.dtype.kind not in _CONVERTIBLE_KINDS[kind]:
        raise ConversionError(f"expected {dtype.name}, got {given.name}")
    with np.errstate(over="ignore"):
        converted = array.astype(target)
    if kind != "O":
        kept = converted == array if kind in "iu" else np.isfinite(converted) == np.isfinite(array)
        if not np.all(kept):
            raise ConversionError(f"the value {array[~kept][0]} does not fit in {dtype.name}")
    return converted
