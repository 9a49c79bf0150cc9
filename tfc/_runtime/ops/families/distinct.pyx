"""Ops that tell equal elements from different ones. The two zeros are equal, and NaN equals nothing."""

from libc.stdint cimport INT32_MAX, int64_t, uint64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport (
    Fingerprint, copy_bytes, fingerprint_add, fingerprint_add_bytes, fingerprint_start, slice_equal,
)
from tfc._runtime.core.dtype cimport FLOAT_TYPES, REAL_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_BOOL, TF_FLOAT, TF_INT64, TF_INVALID_ARGUMENT, TF_STRING
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank, shape_of_vector
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport (
    Tensor, tensor_allocate_data, tensor_clone, tensor_int, tensor_of_type, tensor_release, tensor_set_int,
    tensor_string,
)
from tfc._runtime.ops.context cimport (
    allocate_output, check_rank, input_shape, input_value, resolve_axis, scratch_array, set_output_shape,
)
from tfc._runtime.ops.dimensions cimport check_one_element
from tfc._runtime.ops.families.gather cimport gather_into
from tfc._runtime.ops.folding cimport Lanes, lanes_along
from tfc._runtime.ops.index_tuples cimport NO_SLICE
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.region cimport fill_tensor
from tfc._runtime.ops.registry cimport define_op


# The slices of a tensor along one axis.
cdef struct Items:
    const Tensor* tensor
    Lanes lanes

# An open-addressed hash set.
cdef struct ItemSet:
    Items items
    int64_t* slots  # Each holds the index of an item, or NO_SLICE.
    int bits

cdef inline Items items_along(const Tensor* tensor, int axis) noexcept nogil:
    cdef Lanes lanes = lanes_along(&tensor.shape, axis)
    if tensor.size == 0:
        lanes.outer = 0
    return Items(tensor=tensor, lanes=lanes)

cdef inline int64_t element_of(const Items* items, size_t item, size_t outer, size_t inner) noexcept nogil:
    return (outer * items.lanes.count + item) * items.lanes.inner + inner

cdef bint number_key(const Tensor* tensor, int64_t index, uint64_t* key) noexcept nogil:
    """Equal numbers have equal keys. False for NaN."""
    cdef double real
    if not dtype_in(tensor.dtype, FLOAT_TYPES):
        key[0] = tensor_int(tensor, index)
        return True
    real = ((<float*>tensor.data)[index] if tensor.dtype == TF_FLOAT else (<double*>tensor.data)[index]) + 0.0
    copy_bytes(key, &real, sizeof(real))
    return real == real

cdef bint items_equal(const Items* a, int64_t a_item, const Items* b, int64_t b_item) noexcept nogil:
    cdef uint64_t a_key, b_key
    cdef int64_t a_index, b_index
    cdef size_t outer, inner
    for outer in range(a.lanes.outer):
        for inner in range(a.lanes.inner):
            a_index, b_index = element_of(a, a_item, outer, inner), element_of(b, b_item, outer, inner)
            if a.tensor.dtype == TF_STRING:
                if not slice_equal(tensor_string(a.tensor, a_index), tensor_string(b.tensor, b_index)):
                    return False
            elif not (number_key(a.tensor, a_index, &a_key) and number_key(b.tensor, b_index, &b_key)
                      and a_key == b_key):
                return False
    return True

cdef bint item_set_start(OpContext* ctx, Items items, ItemSet* known) noexcept nogil:
    """An empty set with room for all these items, in the scratch memory."""
    known.items, known.bits = items, 1
    while <size_t>1 << (known.bits - 1) < items.lanes.count and known.bits < 62:
        known.bits += 1
    known.slots = <int64_t*>scratch_array(ctx, <size_t>1 << known.bits, sizeof(int64_t))
    if known.slots != NULL:
        memset(known.slots, NO_SLICE, sizeof(int64_t) << known.bits)
    return known.slots != NULL

cdef int64_t* item_set_slot(const ItemSet* known, const Items* items, int64_t item) noexcept nogil:
    """The slot that holds its equal, else the vacant one where it belongs. NULL for an item with a NaN."""
    cdef Fingerprint fingerprint = fingerprint_start()
    cdef size_t outer, inner, slot
    cdef uint64_t key
    for outer in range(items.lanes.outer):
        for inner in range(items.lanes.inner):
            if items.tensor.dtype == TF_STRING:
                fingerprint_add_bytes(&fingerprint, tensor_string(items.tensor, element_of(items, item, outer, inner)))
            elif number_key(items.tensor, element_of(items, item, outer, inner), &key):
                fingerprint_add(&fingerprint, key)
            else:
                return NULL
    slot = fingerprint.low * 0x9e3779b97f4a7c15ULL >> (64 - known.bits)
    while known.slots[slot] != NO_SLICE and not items_equal(&known.items, known.slots[slot], items, item):
        slot = (slot + 1) & ((<size_t>1 << known.bits) - 1)
    return &known.slots[slot]

cdef int64_t item_set_add(ItemSet* known, int64_t item) noexcept nogil:
    """Gives the first equal item to have been added, which may be this one."""
    cdef int64_t* slot = item_set_slot(known, &known.items, item)
    if slot != NULL and slot[0] == NO_SLICE:
        slot[0] = item
    return item if slot == NULL else slot[0]

cdef bint check_indexable(OpContext* ctx, int64_t length) noexcept nogil:
    return length <= INT32_MAX or ctx.outputs[1].dtype == TF_INT64 or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "%ld elements need out_idx int64", length)

cdef bint output_chosen(OpContext* ctx, int axis, Tensor* chosen, int64_t count) noexcept nogil:
    """Makes output 0 those items of input 0 that the first elements of `chosen` name."""
    cdef Shape shape = ctx.inputs[0].shape
    shape.dims[axis] = chosen.shape.dims[0] = chosen.size = count
    return allocate_output(ctx, 0, &shape) and gather_into(ctx, ctx.inputs[0], chosen, axis, 0, &ctx.outputs[0])

cdef bint unique_axis(OpContext* ctx, int* axis) noexcept nogil:
    cdef int rank = input_shape(ctx, 0).rank
    axis[0] = UNKNOWN
    if ctx.input_count == 2 and not check_rank(ctx, 1, 1, 1, "axis"):
        return False
    if ctx.input_count == 1 or ctx.inputs[1].size == 0:
        axis[0] = 0
        return check_rank(ctx, 0, 1, 1, "x")
    return check_one_element(ctx, 1, 1, "axis") and (
        input_value(ctx, 1) == NULL or rank == UNKNOWN or resolve_axis(ctx, tensor_int(ctx.inputs[1], 0), rank, axis))

cdef bint unique_shape(OpContext* ctx) noexcept nogil:
    cdef Shape shape = ctx.inputs[0].shape
    cdef int i, axis
    if not unique_axis(ctx, &axis):
        return False
    for i in range(1, ctx.output_count):
        ctx.outputs[i].shape = shape_of_vector(UNKNOWN)
    if axis == UNKNOWN or shape.rank == UNKNOWN:
        ctx.outputs[0].shape = shape_of_rank(1 if axis == 0 else shape.rank)
        return True
    ctx.outputs[1].shape.dims[0], shape.dims[axis] = shape.dims[axis], UNKNOWN
    return set_output_shape(ctx, 0, &shape) and check_indexable(ctx, ctx.outputs[1].shape.dims[0])

cdef bint output_counts(OpContext* ctx, int64_t distinct) noexcept nogil:
    cdef Tensor* counts = &ctx.outputs[2]
    cdef int64_t i, label
    counts.shape.dims[0] = distinct
    if not (tensor_allocate_data(counts, ctx.status) and fill_tensor(ctx, counts, NULL)):
        return False
    for i in range(ctx.outputs[1].size):
        label = tensor_int(&ctx.outputs[1], i)
        tensor_set_int(counts, label, tensor_int(counts, label) + 1)
    return True

cdef bint unique_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor* labels = &ctx.outputs[1]
    cdef Tensor firsts = tensor_of_type(TF_INT64, &labels.shape)
    cdef int64_t i, first, distinct = 0
    cdef ItemSet known
    cdef int axis
    try:
        if not (unique_axis(ctx, &axis) and tensor_allocate_data(labels, ctx.status)
                and tensor_allocate_data(&firsts, ctx.status)
                and item_set_start(ctx, items_along(ctx.inputs[0], axis), &known)):
            return False
        for i in range(labels.size):
            first = item_set_add(&known, i)
            tensor_set_int(labels, i, distinct if first == i else tensor_int(labels, first))
            (<int64_t*>firsts.data)[distinct] = i
            distinct += first == i
        return output_chosen(ctx, axis, &firsts, distinct) and (ctx.output_count == 2 or output_counts(ctx, distinct))
    finally:
        tensor_release(&firsts)

cdef bint list_diff_shape(OpContext* ctx) noexcept nogil:
    ctx.outputs[0].shape = ctx.outputs[1].shape = shape_of_vector(UNKNOWN)
    return check_rank(ctx, 0, 1, 1, "x") and check_rank(ctx, 1, 1, 1, "y") and check_indexable(ctx, ctx.inputs[0].size)

cdef bint list_diff_compute(OpContext* ctx) noexcept nogil:
    cdef Items candidates = items_along(ctx.inputs[0], 0)
    cdef Tensor kept = tensor_of_type(ctx.outputs[1].dtype, input_shape(ctx, 0))
    cdef int64_t i, count = 0
    cdef const int64_t* slot
    cdef ItemSet removed
    try:
        if not (tensor_allocate_data(&kept, ctx.status)
                and item_set_start(ctx, items_along(ctx.inputs[1], 0), &removed)):
            return False
        for i in range(ctx.inputs[1].size):
            item_set_add(&removed, i)
        for i in range(kept.size):
            slot = item_set_slot(&removed, &candidates, i)
            tensor_set_int(&kept, count, i)
            count += slot == NULL or slot[0] == NO_SLICE
        return output_chosen(ctx, 0, &kept, count) and tensor_clone(&ctx.outputs[1], &kept, ctx.status)
    finally:
        tensor_release(&kept)

cdef public void define_distinct_ops() noexcept nogil:
    cdef int64_t types = REAL_TYPES | 1 << TF_STRING | 1 << TF_BOOL
    cdef int flags = OP_OWN_OUTPUTS | OP_WIDEN_HALVES
    define_op("Unique", unique_shape, unique_compute, types, flags)
    define_op("UniqueV2", unique_shape, unique_compute, types, flags)
    define_op("UniqueWithCounts", unique_shape, unique_compute, types, flags)
    define_op("UniqueWithCountsV2", unique_shape, unique_compute, types, flags)
    define_op("ListDiff", list_diff_shape, list_diff_compute, REAL_TYPES | 1 << TF_STRING, flags)
