"""What decides whether two calls of a tfc.function can share a trace."""

cimport cython
from libtfc cimport TFE_TensorHandleDataType, TFE_TensorHandleDim, TFE_TensorHandleNumDims

from tfc._bindings.status cimport shared_status
from tfc._bindings.tensor cimport Operand, Tensor

import numpy as np

from tfc._bindings.tensor import copy_to_tensor
from tfc._indexed_slices import IndexedSlices
from tfc._specs import TensorSpec


cdef enum:
    DEEPEST_NESTING = 64

ARRAY_TYPES = (np.ndarray, np.generic)
cdef tuple array_types = ARRAY_TYPES
cdef object identity_hash = object.__hash__


cdef bint has_value(argument) except -1:
    """Whether it can be hashed, and by something else than its identity."""
    if isinstance(argument, Operand):
        return False
    if type(argument).__hash__ is identity_hash:
        return type(argument).__weakrefoffset__ == 0
    try:
        hash(argument)
    except TypeError:
        return False
    return True


@cython.final
cdef class Arguments:
    """The tensors come in the order in which tfc._nests walks. A TensorSpec counts as a tensor that it describes."""

    cdef readonly tuple key
    cdef readonly list tensors
    cdef readonly list referents  # The objects of which the key holds only the id.
    cdef list parts

    def __cinit__(self, tuple positional not None, dict keywords not None):
        self.parts, self.tensors, self.referents = [len(positional)], [], []
        for argument in positional:
            self.add(argument, 0)
        if keywords:
            self.add(keywords, 0)
        self.key = tuple(self.parts)

    cdef add_tensor(self, Tensor tensor):
        cdef int axis, rank = TFE_TensorHandleNumDims(tensor.handle, shared_status)
        self.tensors.append(tensor)
        self.parts.append(<int>TFE_TensorHandleDataType(tensor.handle))
        self.parts.append(rank)
        for axis in range(rank):
            self.parts.append(TFE_TensorHandleDim(tensor.handle, axis, shared_status))

    cdef add_spec(self, spec):
        self.tensors.append(spec)
        self.parts += [int(spec.dtype), -1 if spec.shape is None else len(spec.shape), *(spec.shape or ())]

    cdef add(self, argument, int depth):
        if type(argument) is Tensor:
            return self.add_tensor(<Tensor>argument)
        if isinstance(argument, array_types):
            return self.add_tensor(copy_to_tensor(argument))
        if type(argument) is TensorSpec:
            return self.add_spec(argument)
        if depth > DEEPEST_NESTING:
            raise ValueError("the arguments are nested too deeply")
        self.parts.append(type(argument))
        if isinstance(argument, (list, tuple)):
            self.parts.append(len(argument))
            for item in argument:
                self.add(item, depth + 1)
        elif isinstance(argument, dict):
            self.parts.append(tuple(argument))
            for item in argument.values():
                self.add(item, depth + 1)
        elif isinstance(argument, IndexedSlices):
            self.add(argument._components, depth + 1)
        elif isinstance(argument, (float, complex)):  # NaN does not equal itself, and -0.0 equals 0.0.
            self.parts.append(repr(argument))
        elif isinstance(argument, set):
            self.parts.append(frozenset(argument))
        elif has_value(argument):
            self.parts.append(argument)
        else:
            self.parts.append(id(argument))
            self.referents.append(argument)
