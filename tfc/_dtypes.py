"""The element types of tensors, and how NumPy's arrays convert to them."""

import enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

# By the kind of a NumPy dtype, the kinds that convert to it.
_CONVERTIBLE_KINDS = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc", "O": "SUO"}


class DType(enum.IntEnum):
    """TF_DataType, under the names that TensorFlow has in Python."""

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


_REFERENCE_OFFSET = 100
_WITHOUT_ARRAYS = {DType.resource, DType.variant, DType.int4, DType.uint4, DType.int2, DType.uint2, DType.float4_e2m1fn}
# The floats that NumPy has only through ml_dtypes. float32 holds all their values.
NARROW_FLOATS = {dtype for dtype in DType if dtype.name.startswith(("bfloat", "float8_"))}


def value_dtype(number: int) -> DType:
    """The dtype that a graph's output yields: a reference to a variable reads as the variable's own."""
    return DType(number - _REFERENCE_OFFSET if number > _REFERENCE_OFFSET else number)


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
    """Return the array in the NumPy form of dtype. Floats may be rounded; any other loss raises ValueError."""
    target = numpy_dtype(dtype)
    if array.dtype == target:
        return array
    kind = "f" if dtype in NARROW_FLOATS else target.kind
    if array.dtype.kind not in _CONVERTIBLE_KINDS[kind]:
        raise ValueError(f"expected {dtype.name}, got {array.dtype.name}")
    with np.errstate(over="ignore"):
        converted = array.astype(target)
    if kind != "O":
        kept = converted == array if kind in "iu" else np.isfinite(converted) == np.isfinite(array)
        if not np.all(kept):
            raise ValueError(f"the value {array[~kept][0]} does not fit in {dtype.name}")
    return converted
