"""Exchange tensors with the C library whose path is the argument, without copying them."""

import ctypes
import sys

import tfc

# A capsule keeps a pointer to its name, so these must outlive it.
FRESH, USED = b"dltensor_versioned", b"used_dltensor_versioned"

python = ctypes.pythonapi
python.PyCapsule_New.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p]
python.PyCapsule_New.restype = ctypes.py_object
python.PyCapsule_GetPointer.argtypes = python.PyCapsule_SetName.argtypes = [ctypes.py_object, ctypes.c_char_p]
python.PyCapsule_GetPointer.restype = ctypes.c_void_p

library = ctypes.CDLL(sys.argv[1])
library.lend_ramp.argtypes, library.lend_ramp.restype = [ctypes.c_uint16], ctypes.c_void_p
library.borrow.argtypes, library.borrow.restype = [ctypes.c_void_p], ctypes.c_bool
library.sum_borrowed.restype = ctypes.c_double

# From C to Python: the memory goes back to C with the last tensor that uses it.
ramp = tfc.from_dlpack(python.PyCapsule_New(library.lend_ramp(4), FRESH, None))
squares = ramp * ramp
print("from C:", ramp)
print("ramps alive in C:", library.count_ramps())
del ramp
print("ramps alive in C:", library.count_ramps())

# From Python to C: renaming the capsule says that C now calls the deleter.
capsule = squares.__dlpack__(max_version=(1, 0))
if not library.borrow(python.PyCapsule_GetPointer(capsule, FRESH)):
    sys.exit("the library refused the tensor")
python.PyCapsule_SetName(capsule, USED)
print("sum in C:", library.sum_borrowed())
squares.numpy()[0] = 100
print("sum in C after a write in Python:", library.sum_borrowed())
