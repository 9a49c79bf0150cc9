"""Test data."""

import ml_dtypes
import numpy as np

FLOAT_DTYPES = ["float16", ml_dtypes.bfloat16, "float32", "float64"]
COMPLEX_DTYPES = ["complex64", "complex128"]
SIGNED_DTYPES = ["int8", "int16", "int32", "int64"]
UNSIGNED_DTYPES = ["uint8", "uint16", "uint32", "uint64"]
REAL_DTYPES = [*FLOAT_DTYPES, *SIGNED_DTYPES, *UNSIGNED_DTYPES]
NUMBER_DTYPES = [*REAL_DTYPES, *COMPLEX_DTYPES]
ALL_DTYPES = [*NUMBER_DTYPES, "bool", object]


def random_array(rng, shape, dtype="float32"):
    """Floats are standard normal, integers within 100 of zero, and strings (object) both short and long."""
    dtype = np.dtype(dtype)
    if dtype.kind == "O":
        array = np.empty(shape, object)
        array.flat = [rng.bytes(rng.choice([0, 5, 40])) + b"." for _ in range(array.size)]
        return array
    if dtype.kind in "biu":
        return np.asarray(rng.integers(-100 if dtype.kind == "i" else 0, 2 if dtype.kind == "b" else 100, shape), dtype)
    return np.asarray(rng.normal(size=shape) + (1j * rng.normal(size=shape) if dtype.kind == "c" else 0)).astype(dtype)
