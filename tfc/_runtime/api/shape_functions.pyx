"""What plug-ins' shape functions call."""

from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t

from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport copy_bytes, memory_alloc, memory_free
from tfc._runtime.core.public_types cimport TF_ATTR_TYPE, TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport (
    UNKNOWN, Shape, shape_check, shape_check_rank, shape_of_rank, shape_of_vector, shape_text,
)
from tfc._runtime.core.status cimport Status, either, not_null, status_fail
from tfc._runtime.plugins.instance cimport plugin_attr


cdef extern from "tensorflow/c/ops.h":
    pass

cdef struct ShapeHandle "TF_ShapeHandle":
    Shape shape

cdef struct DimensionHandle "TF_DimensionHandle":
    int64_t size


cdef ShapeHandle* shape_handle_new(Shape shape) noexcept nogil:
    cdef ShapeHandle* handle = <ShapeHandle*>memory_alloc(sizeof(ShapeHandle))
    if handle != NULL:
        handle.shape = shape
    return handle


cdef public ShapeHandle* TF_NewShapeHandle() noexcept nogil:
    return shape_handle_new(shape_of_rank(UNKNOWN))


cdef public ShapeHandle* TF_ShapeInferenceContextScalar(ShapeInference* inference) noexcept nogil:
    return shape_handle_new(shape_of_rank(0))


cdef public ShapeHandle* TF_ShapeInferenceContextVectorFromSize(ShapeInference* inference, size_t size) noexcept nogil:
    return shape_handle_new(shape_of_vector(max(<int64_t>size, <int64_t>UNKNOWN)))


cdef public void TF_DeleteShapeHandle(ShapeHandle* handle) noexcept nogil:
    memory_free(handle)


cdef public DimensionHandle* TF_NewDimensionHandle() noexcept nogil:
    cdef DimensionHandle* handle = <DimensionHandle*>memory_alloc(sizeof(DimensionHandle))
    if handle != NULL:
        handle.size = UNKNOWN
    return handle


cdef public void TF_DeleteDimensionHandle(DimensionHandle* handle) noexcept nogil:
    memory_free(handle)


cdef public int64_t TF_DimensionHandleValue(DimensionHandle* handle) noexcept nogil:
    return UNKNOWN if handle == NULL else handle.size


cdef public int TF_DimensionHandleValueKnown(DimensionHandle* handle) noexcept nogil:
    return TF_DimensionHandleValue(handle) != UNKNOWN


cdef public int64_t TF_ShapeInferenceContextNumInputs(ShapeInference* inference) noexcept nogil:
    return 0 if inference == NULL else inference.op.input_count


cdef bint check_position(const ShapeInference* inference, bint is_output, int index, const ShapeHandle* handle,
                         Status* status) noexcept nogil:
    if not (begin_call(inference, "the context", status) and not_null(handle, "the shape", status)):
        return False
    return 0 <= index < (inference.op.output_count if is_output else inference.op.input_count) or status_fail(
        status, TF_INVALID_ARGUMENT, "the op has no %s %d", either(is_output, "output", "input"), index)


cdef public void TF_ShapeInferenceContextGetInput(ShapeInference* inference, int index, ShapeHandle* handle,
                                                  Status* status) noexcept nogil:
    if check_position(inference, False, index, handle, status):
        handle.shape = inference.op.inputs[index].shape


cdef public void TF_ShapeInferenceContextSetOutput(ShapeInference* inference, int index, ShapeHandle* handle,
                                                   Status* status) noexcept nogil:
    if check_position(inference, True, index, handle, status) and shape_check(&handle.shape, status):
        inference.op.outputs[index].shape = handle.shape


cdef public void TF_ShapeInferenceContextSetUnknownShape(ShapeInference* inference, Status* status) noexcept nogil:
    cdef int i
    for i in range(inference.op.output_count if begin_call(inference, "the context", status) else 0):
        inference.op.outputs[i].shape = shape_of_rank(UNKNOWN)


cdef public void TF_ShapeInferenceContext_GetAttrType(ShapeInference* inference, const char* name, TF_DataType* value,
                                                      Status* status) noexcept nogil:
    cdef const Attr* attr
    if begin_call(inference, "the context", status) and not_null(value, "the place for the value", status):
        attr = plugin_attr(inference.op.attrs, name, TF_ATTR_TYPE, False, status)
        if attr != NULL:
            value[0] = <TF_DataType>attr.values.ints[0]


cdef public int64_t TF_ShapeInferenceContextRank(ShapeInference* inference, ShapeHandle* handle) noexcept nogil:
    return UNKNOWN if handle == NULL else handle.shape.rank


cdef public int TF_ShapeInferenceContextRankKnown(ShapeInference* inference, ShapeHandle* handle) noexcept nogil:
    return TF_ShapeInferenceContextRank(inference, handle) != UNKNOWN


cdef bint begin_derivation(const ShapeHandle* source, const ShapeHandle* result, Status* status) noexcept nogil:
    return begin_call(source, "the shape", status) and not_null(result, "the shape for the result", status)


cdef bint copy_if_rank(const ShapeHandle* handle, int64_t least, int64_t most, ShapeHandle* result,
                       Status* status) noexcept nogil:
    if not begin_derivation(handle, result, status):
        return False
    if handle.shape.rank != UNKNOWN and not least <= handle.shape.rank <= most:
        return status_fail(status, TF_INVALID_ARGUMENT, "the shape must have rank %ld%s, but is %s",
                           least if handle.shape.rank < least else most,
                           either(least == most, "", either(handle.shape.rank < least, " or more", " or less")),
                           shape_text(&handle.shape).chars)
    result.shape = handle.shape
    return True


cdef public void TF_ShapeInferenceContextWithRank(ShapeInference* inference, ShapeHandle* handle, int64_t rank,
                                                  ShapeHandle* result, Status* status) noexcept nogil:
    if not copy_if_rank(handle, rank, rank, result, status):
        return
    if rank < 0:
        status_fail(status, TF_INVALID_ARGUMENT, "a rank cannot be %ld", rank)
    elif result.shape.rank == UNKNOWN and shape_check_rank(rank, status):
        result.shape = shape_of_rank(<int>rank)


cdef public void TF_ShapeInferenceContextWithRankAtLeast(ShapeInference* inference, ShapeHandle* handle, int64_t rank,
                                                         ShapeHandle* result, Status* status) noexcept nogil:
    copy_if_rank(handle, rank, INT64_MAX, result, status)


cdef public void TF_ShapeInferenceContextWithRankAtMost(ShapeInference* inference, ShapeHandle* handle, int64_t rank,
                                                        ShapeHandle* result, Status* status) noexcept nogil:
    copy_if_rank(handle, INT64_MIN, rank, result, status)


cdef public void TF_ShapeInferenceContextDim(ShapeInference* inference, ShapeHandle* handle, int64_t index,
                                             DimensionHandle* result) noexcept nogil:
    cdef int64_t rank = TF_ShapeInferenceContextRank(inference, handle)
    if result != NULL:
        result.size = handle.shape.dims[index + rank if index < 0 else index] if -rank <= index < rank else UNKNOWN


cdef void append_dims(Shape* shape, const int64_t* dims, int64_t count) noexcept nogil:
    copy_bytes(&shape.dims[shape.rank], dims, count * sizeof(int64_t))
    shape.rank += <int>count


cdef public void TF_ShapeInferenceContextSubshape(ShapeInference* inference, ShapeHandle* handle, int64_t start,
                                                  int64_t end, ShapeHandle* result, Status* status) noexcept nogil:
    cdef int64_t rank = TF_ShapeInferenceContextRank(inference, handle)
    cdef int64_t first = start + max(rank, 0) if start < 0 else min(start, rank)
    cdef int64_t stop = end + max(rank, 0) if end < 0 else min(end, rank)
    cdef Shape part = shape_of_rank(UNKNOWN if rank == UNKNOWN else 0)
    if not begin_derivation(handle, result, status):
        return
    if rank != UNKNOWN:
        if not 0 <= first <= stop:
            status_fail(status, TF_INVALID_ARGUMENT, "the shape %s has no part from %ld to %ld",
                        shape_text(&handle.shape).chars, start, end)
            return
        append_dims(&part, &handle.shape.dims[first], stop - first)
    result.shape = part


cdef public void TF_ShapeInferenceContextConcatenateShapes(ShapeInference* inference, ShapeHandle* first,
                                                           ShapeHandle* second, ShapeHandle* result,
                                                           Status* status) noexcept nogil:
    cdef Shape joined = shape_of_rank(UNKNOWN)
    if not (begin_derivation(first, result, status) and not_null(second, "the second shape", status)):
        return
    if first.shape.rank != UNKNOWN and second.shape.rank != UNKNOWN:
        if not shape_check_rank(first.shape.rank + second.shape.rank, status):
            return
        joined = first.shape
        append_dims(&joined, second.shape.dims, second.shape.rank)
    result.shape = joined
