# GatherV2's definition, for ops whose params are not an input. Both take axis and batch_dims as the op does, so
# either may be negative.

from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport QUANTIZED_TYPES
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport FLOAT8_TYPES, STORED_TYPES


cdef enum:
    GATHER_TYPES = STORED_TYPES | FLOAT8_TYPES | QUANTIZED_TYPES

# Validates, and gives the result's shape as far as it is known.
cdef extern bint gather_result_shape(OpContext* ctx, const Shape* params, const Shape* indices, int64_t axis,
                                     int64_t batch_dims, Shape* result) noexcept nogil

# Fills an allocated result of that shape, which may be empty. Fails for an index that is out of range.
cdef extern bint gather_into(OpContext* ctx, const Tensor* params, const Tensor* indices, int64_t axis,
                             int64_t batch_dims, Tensor* result) noexcept nogil
