# TF1's arrays of tensors, whose items are each written once and then read. An array ends with its last handle.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Mutex, Slice, Vector
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext


cdef struct TensorArray:
    Object header
    Mutex lock  # Held around every function below but the first.
    TF_DataType dtype
    Shape element_shape
    Vector slots
    bint may_grow
    bint clears_after_read
    bint has_identical_shapes
    bint is_closed
    bint has_sums  # Which cannot be differentiated.
    Slice source  # Of a gradient, in which writes to one index add up. Otherwise its data is NULL.
    Vector gradients  # Of TensorArray*.

cdef extern TensorArray* tensor_array_new(TF_DataType dtype, const Shape* element_shape, int64_t length,
                                          Status* status) noexcept nogil

cdef extern bint tensor_array_write(OpContext* ctx, TensorArray* self, int64_t index,
                                    const Tensor* value) noexcept nogil

# Overwrites the value without releasing it. An item that was not written reads as zeros.
cdef extern bint tensor_array_read(OpContext* ctx, TensorArray* self, int64_t index, Tensor* value) noexcept nogil

# The one gradient array of this source, which the array keeps alive. It can no longer grow afterwards.
cdef extern TensorArray* tensor_array_gradient(TensorArray* self, Slice source, Status* status) noexcept nogil

cdef extern void tensor_array_close(TensorArray* self) noexcept nogil
