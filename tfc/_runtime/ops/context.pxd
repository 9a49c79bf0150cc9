# What shape functions and compute functions use. Failures here are TF_INVALID_ARGUMENT.

from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport Attr, attrs_find
from tfc._runtime.core.base cimport Slice, slice_of
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext


# Attributes. One that the op does not declare reads as zero or empty, so related ops can share code.
cdef extern const Attr* attr_named(const OpContext* ctx, const char* name) noexcept nogil
cdef extern float attr_float(const OpContext* ctx, const char* name) noexcept nogil
cdef extern Slice attr_string(const OpContext* ctx, const char* name) noexcept nogil

# Also a bool.
cdef inline int64_t attr_int(const OpContext* ctx, const char* name) noexcept nogil:
    cdef const Attr* attr = attrs_find(ctx.attrs, slice_of(name))
    return attr.values.ints[0] if attr != NULL and attr.count else 0

cdef inline TF_DataType attr_dtype(const OpContext* ctx, const char* name) noexcept nogil:
    return <TF_DataType>attr_int(ctx, name)

cdef inline const Shape* input_shape(const OpContext* ctx, int index) noexcept nogil:
    return &ctx.inputs[index].shape

# The only way for a shape function to reach an input's elements. NULL if they are not known yet; the function then
# infers what it can without them, and is called again before compute.
cdef inline const Tensor* input_value(OpContext* ctx, int index) noexcept nogil:
    if ctx.inputs[index].data != NULL:
        return ctx.inputs[index]
    ctx.lacked_value = True
    return NULL

cdef inline bint set_output_shape(OpContext* ctx, int index, const Shape* shape) noexcept nogil:
    ctx.outputs[index].shape = shape[0]
    return True

# Passes while the rank is unknown. `what` names the input in the message.
cdef extern bint check_rank(OpContext* ctx, int index, int least, int most, const char* what) noexcept nogil

# The input's shape, given this rank if it had none yet.
cdef extern bint input_with_rank(OpContext* ctx, int index, int rank, const char* what, Shape* shape) noexcept nogil

# The shape that an integer vector spells, as far as it is known. Fails for a negative element.
cdef extern bint input_as_shape(OpContext* ctx, int index, const char* what, Shape* shape) noexcept nogil

# Makes dim[0] whichever of the two is known. Fails if both are and they differ.
cdef extern bint merge_dim(OpContext* ctx, int64_t* dim, int64_t other, const char* what) noexcept nogil

# NumPy's broadcasting. The result may be one of the arguments.
cdef extern bint broadcast_shapes(OpContext* ctx, const Shape* a, const Shape* b, Shape* result) noexcept nogil

# Turns an axis in [-rank, rank) into one in [0, rank).
cdef extern bint resolve_axis(OpContext* ctx, int64_t axis, int rank, int* resolved) noexcept nogil

# Shape functions that many ops share.
cdef extern bint same_shape_as_input(OpContext* ctx) noexcept nogil
cdef extern bint scalar_shapes(OpContext* ctx) noexcept nogil
cdef extern bint unknown_shapes(OpContext* ctx) noexcept nogil

# For ops with OP_OWN_OUTPUTS.
cdef extern bint allocate_output(OpContext* ctx, int index, const Shape* shape) noexcept nogil
cdef extern bint share_output(OpContext* ctx, int index, const Tensor* value) noexcept nogil

# Whether the op holds the only reference to an input's data and is its last reader, and so may change it.
cdef extern bint input_is_spare(const OpContext* ctx, int index) noexcept nogil

# compute_scratch that sets the status on failure.
cdef extern void* scratch_array(OpContext* ctx, size_t count, size_t item_size) noexcept nogil
