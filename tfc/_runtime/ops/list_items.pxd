# What lists and TF1's arrays share: moving items between a sequence and one tensor. Failures are TF_INVALID_ARGUMENT.

from libc.stdint cimport int64_t

from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.core.tensor_list cimport TensorList
from tfc._runtime.ops.kernel cimport OpContext


# What an element_shape input says: -1 is an unknown size, or as a scalar an unknown rank.
cdef extern bint input_as_item_shape(OpContext* ctx, int index, Shape* shape) noexcept nogil

cdef extern bint item_shape_merge(OpContext* ctx, Shape* shape, const Shape* other) noexcept nogil
cdef extern bint item_shape_check_known(OpContext* ctx, const Shape* shape) noexcept nogil

# The shape without its first axis. Fails for a scalar.
cdef extern bint item_shape_of_rows(OpContext* ctx, const Shape* whole, Shape* row) noexcept nogil

# The shape with a new first axis.
cdef extern bint item_shape_stacked(OpContext* ctx, int64_t length, const Shape* item, Shape* shape) noexcept nogil

# These two overwrite the item without releasing it. The part starts at an element of the whole.
cdef extern bint item_of_zeros(OpContext* ctx, const Shape* shape, TF_DataType dtype, Tensor* item) noexcept nogil
cdef extern bint item_of_part(OpContext* ctx, const Shape* shape, const Tensor* whole, int64_t start,
                              Tensor* item) noexcept nogil

# Checks that an input is a vector with an element for each row of another.
cdef extern bint check_one_per_row(OpContext* ctx, int index, int rows_index) noexcept nogil

# Checks that the lengths divide up the first axis of the whole.
cdef extern bint check_split_lengths(OpContext* ctx, const Tensor* lengths, const Tensor* whole) noexcept nogil

# Allocates output 0, and stacks the items that the valid indices name, or all if that is NULL. An item without data
# counts as zeros. `shape` is what is known of each beforehand.
cdef extern bint items_stack(OpContext* ctx, const TensorList* source, const Tensor* indices,
                             Shape* shape) noexcept nogil

# Allocates output 0, and joins the items along their first axes, whose lengths are already in output 1.
cdef extern bint items_concatenate(OpContext* ctx, const TensorList* source, Shape* row) noexcept nogil

# The list in input 0, which must hold the attribute element_dtype if the op has that.
cdef extern TensorList* input_list(OpContext* ctx) noexcept nogil

# Allocates output 0 if need be, and hands it the reference. Both return their list, or NULL.
cdef extern TensorList* output_list(OpContext* ctx, TensorList* result) noexcept nogil

# Passes input 0 on as a list that may be changed. It is copied only if something else can still read it.
cdef extern TensorList* output_changed_list(OpContext* ctx) noexcept nogil

# ZerosLike of a variant.
cdef extern bint zero_input_list(OpContext* ctx) noexcept nogil
