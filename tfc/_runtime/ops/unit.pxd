# The number 1 in any dtype, as a scalar tensor on the stack.

from libc.stdint cimport int32_t

from tfc._runtime.core.public_types cimport TF_INT32, TF_DataType
from tfc._runtime.core.shape cimport Shape, shape_of_rank
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type
from tfc._runtime.ops.conversion cimport convert_numbers


cdef struct Unit:
    Tensor tensor
    double element[2]

cdef inline const Tensor* unit_of(Unit* unit, TF_DataType dtype) noexcept nogil:
    cdef Shape scalar = shape_of_rank(0)
    cdef int32_t one = 1
    unit.tensor = tensor_of_type(dtype, &scalar)
    unit.tensor.data = &unit.element[0]
    convert_numbers(TF_INT32, &one, dtype, unit.tensor.data, 1)
    return &unit.tensor
