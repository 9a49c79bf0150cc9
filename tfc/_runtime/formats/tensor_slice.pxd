# Rectangular parts of a tensor, in which checkpoints store partitioned variables.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.core.shape cimport MAX_RANK, Shape
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


cdef enum:
    WHOLE_AXIS = -1

cdef struct TensorSlice:
    Shape whole
    int64_t starts[MAX_RANK]
    int64_t lengths[MAX_RANK]  # WHOLE_AXIS is a different key from the axis's length, though it means the same.

cdef extern TensorSlice tensor_slice_of_all(const Shape* whole) noexcept nogil

# From the whole's sizes and then the extents, as in "4 5 0,2:-". TF_INVALID_ARGUMENT if they make no sense.
cdef extern bint tensor_slice_parse_text(Slice text, TensorSlice* part, Status* status) noexcept nogil

# False unless the bytes are a TensorSliceProto that lies within the whole.
cdef extern bint tensor_slice_parse_proto(Slice proto, const Shape* whole, TensorSlice* part) noexcept nogil

cdef extern void tensor_slice_write_proto(WireWriter* writer, const TensorSlice* part) noexcept nogil

cdef extern Shape tensor_slice_shape(const TensorSlice* part) noexcept nogil

# The key under which a checkpoint's index lists this part of the named tensor. It starts with a NUL.
cdef extern void tensor_slice_write_key(WireWriter* writer, Slice name, const TensorSlice* part) noexcept nogil

# What two parts of one whole have in common, which may be empty.
cdef extern TensorSlice tensor_slice_overlap(const TensorSlice* a, const TensorSlice* b) noexcept nogil

# Copies the overlap between two tensors that each hold a part of one whole.
cdef extern bint tensor_slice_copy(Tensor* target, const TensorSlice* target_part, const Tensor* source,
                                   const TensorSlice* source_part, Status* status) noexcept nogil
