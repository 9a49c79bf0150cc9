from libc.stdint cimport int64_t, uint32_t

from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_size, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.broadcast_region cimport check_broadcasts_to, region_broadcast
from tfc._runtime.ops.context cimport attr_int, check_rank, input_value, merge_dim
from tfc._runtime.ops.dimensions cimport dims_replace
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport Region, region_add_axis, region_copy, region_of, region_slice


cdef enum:
    MAX_ENTRIES = 31  # The masks have 32 bits, and an ellipsis may be implied at the end.


cdef struct Notation:
    const Tensor* begin  # These three are NULL while unknown.
    const Tensor* end
    const Tensor* strides
    int count
    uint32_t begin_mask
    uint32_t end_mask
    uint32_t ellipsis_mask
    uint32_t new_axis_mask
    uint32_t shrink_mask


cdef bint read_notation(OpContext* ctx, Notation* notation) noexcept nogil:
    cdef int64_t count = UNKNOWN
    cdef int i
    notation[0] = Notation(
        begin=input_value(ctx, 1), end=input_value(ctx, 2), strides=input_value(ctx, 3), count=UNKNOWN,
        begin_mask=<uint32_t>attr_int(ctx, "begin_mask"), end_mask=<uint32_t>attr_int(ctx, "end_mask"),
        ellipsis_mask=<uint32_t>attr_int(ctx, "ellipsis_mask"), new_axis_mask=<uint32_t>attr_int(ctx, "new_axis_mask"),
        shrink_mask=<uint32_t>attr_int(ctx, "shrink_axis_mask"))
    for i in range(1, 4):
        if not (check_rank(ctx, i, 1, 1, "each of begin, end and strides")
                and merge_dim(ctx, &count, ctx.inputs[i].size, "the lengths of begin, end and strides")):
            return False
    if count > MAX_ENTRIES:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "a slice can have %d entries, not %ld", MAX_ENTRIES, count)
    notation.count = <int>count
    if notation.ellipsis_mask & (notation.ellipsis_mask - 1):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "a slice can have only one ellipsis")
    return True


cdef bint parse_index(OpContext* ctx, const Notation* notation, int entry, int64_t dim, int axis,
                      SliceSpec* spec) noexcept nogil:
    cdef int64_t index
    if spec.steps[axis] < 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the index into axis %d has a negative stride", axis)
    if notation.begin == NULL or dim == UNKNOWN:
        return True
    index = tensor_int(notation.begin, entry)
    if not -dim <= index < dim:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "index %ld is out of range for axis %d, of size %ld", index,
                           axis, dim)
    spec.begins[axis] = index + dim if index < 0 else index
    spec.sizes[axis] = 1
    return True


cdef int64_t clamped_bound(int64_t bound, int64_t dim, int64_t least, int64_t most) noexcept nogil:
    return min(max(bound + dim if bound < 0 else bound, least), most)


cdef void parse_range(const Notation* notation, int entry, int64_t dim, int axis, SliceSpec* spec) noexcept nogil:
    cdef bint has_begin = not notation.begin_mask >> entry & 1, has_end = not notation.end_mask >> entry & 1
    cdef int64_t step = spec.steps[axis], least = 0 if step > 0 else -1, most = dim + least
    cdef int64_t begin = least if step > 0 else most, end = most if step > 0 else least
    if (dim == UNKNOWN or notation.strides == NULL or (has_begin and notation.begin == NULL)
            or (has_end and notation.end == NULL)):
        spec.sizes[axis] = UNKNOWN
        return
    if has_begin:
        begin = clamped_bound(tensor_int(notation.begin, entry), dim, least, most)
    if has_end:
        end = clamped_bound(tensor_int(notation.end, entry), dim, least, most)
    spec.begins[axis] = begin
    if step > 0:
        spec.sizes[axis] = (end - begin - 1) // step + 1 if begin < end else 0
    else:
        spec.sizes[axis] = (end - begin + 1) // step + 1 if begin > end else 0


cdef bint add_to_result(OpContext* ctx, SliceSpec* spec, const int64_t* dims, int count) noexcept nogil:
    return dims_replace(ctx, &spec.result, spec.result.rank, spec.result.rank, dims, count)


cdef bint parse_entry(OpContext* ctx, const Notation* notation, int entry, int64_t dim, int axis,
                      SliceSpec* spec) noexcept nogil:
    if notation.strides != NULL:
        spec.steps[axis] = tensor_int(notation.strides, entry)
    if spec.steps[axis] == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the stride along axis %d is zero", axis)
    if notation.shrink_mask >> entry & 1:
        return parse_index(ctx, notation, entry, dim, axis, spec)
    parse_range(notation, entry, dim, axis, spec)
    return add_to_result(ctx, spec, &spec.sizes[axis], 1)


cdef bint slice_spec_parse(OpContext* ctx, const Shape* sliced, SliceSpec* spec) noexcept nogil:
    cdef Notation notation
    cdef int64_t one = 1
    cdef int entry, axis, unnamed_axes = sliced.rank
    spec.result.rank = UNKNOWN
    if not read_notation(ctx, &notation):
        return False
    if sliced.rank == UNKNOWN or notation.count == UNKNOWN:
        return True
    for entry in range(notation.count):
        unnamed_axes -= not (notation.ellipsis_mask | notation.new_axis_mask) >> entry & 1
    if unnamed_axes < 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the slice names %d axes, too many for shape %s",
                           sliced.rank - unnamed_axes, shape_text(sliced).chars)
    for axis in range(sliced.rank):
        spec.begins[axis] = 0
        spec.sizes[axis] = sliced.dims[axis]
        spec.steps[axis] = 1
    spec.result.rank = axis = 0
    for entry in range(notation.count):
        if notation.ellipsis_mask >> entry & 1:
            if not add_to_result(ctx, spec, &sliced.dims[axis], unnamed_axes):
                return False
            axis += unnamed_axes
        elif notation.new_axis_mask >> entry & 1:
            if not add_to_result(ctx, spec, &one, 1):
                return False
        elif parse_entry(ctx, &notation, entry, sliced.dims[axis], axis, spec):
            axis += 1
        else:
            return False
    return add_to_result(ctx, spec, &sliced.dims[axis], sliced.rank - axis)


cdef void slice_spec_region(const SliceSpec* spec, const Tensor* tensor, Region* region) noexcept nogil:
    cdef int axis
    region_of(region, tensor)
    for axis in range(region.rank):
        region_slice(region, axis, spec.begins[axis], spec.sizes[axis], spec.steps[axis])

cdef void drop_unit_axes(Region* region) noexcept nogil:
    cdef int axis, rank = region.rank
    region.rank = 0
    for axis in range(rank):
        if region.dims[axis] != 1:
            region_add_axis(region, region.dims[axis], region.strides[axis])

cdef bint slice_spec_assign(OpContext* ctx, const SliceSpec* spec, Tensor* tensor, const Tensor* value) noexcept nogil:
    cdef Region target, source
    if shape_size(&spec.result) == 0:
        return True
    if not check_broadcasts_to(ctx, &value.shape, &spec.result, "the value"):
        return False
    slice_spec_region(spec, tensor, &target)
    region_broadcast(&source, value, &spec.result)
    drop_unit_axes(&target)  # The result's axes differ from the tensor's only by those.
    drop_unit_axes(&source)
    return region_copy(ctx, &target, &source)
