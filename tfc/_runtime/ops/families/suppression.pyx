"""Non-maximum suppression of one list of boxes. Each version of the op adds inputs and outputs to the one before."""

from libc.float cimport FLT_MAX
from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_HALF, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_of_rank, shape_of_vector
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_int, tensor_set_int
from tfc._runtime.ops.box_selection cimport (
    BoxSelection, Candidate, box_selection_run, check_iou_threshold, rounded_if_half,
)
from tfc._runtime.ops.context cimport (
    allocate_output, attr_dtype, attr_float, attr_int, check_rank, input_shape, input_value, input_with_rank, merge_dim,
    scratch_array, set_output_shape,
)
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.registry cimport define_op


cdef enum Input:
    BOXES, SCORES, MAX_OUTPUT_SIZE, OVERLAP_THRESHOLD, SCORE_THRESHOLD, SIGMA

cdef enum Geometry:
    BY_CORNERS, BY_OVERLAPS

cdef enum:
    LARGEST_HALF = 65504


cdef bint suppression_shape(OpContext* ctx) noexcept nogil:
    cdef Shape boxes, scores, selected = shape_of_rank(1)
    cdef const Tensor* limit = NULL
    cdef int i
    if not (input_with_rank(ctx, BOXES, 2, "boxes", &boxes) and input_with_rank(ctx, SCORES, 1, "scores", &scores)
            and merge_dim(ctx, &boxes.dims[0], scores.dims[0], "the numbers of boxes and of scores")
            and (merge_dim(ctx, &boxes.dims[1], 4, "the columns of boxes and 4") if ctx.kernel.variant == BY_CORNERS
                 else merge_dim(ctx, &boxes.dims[0], boxes.dims[1], "the sides of overlaps"))):
        return False
    for i in range(<int>MAX_OUTPUT_SIZE, ctx.input_count):
        if not check_rank(ctx, i, 0, 0, "each input after the scores"):
            return False
    if attr_int(ctx, "pad_to_max_output_size"):
        limit = input_value(ctx, MAX_OUTPUT_SIZE)
    if limit != NULL and tensor_int(limit, 0) >= 0:
        selected.dims[0] = tensor_int(limit, 0)
    for i in range(ctx.output_count):
        set_output_shape(ctx, i, &selected)
    if ctx.output_count > 1:
        ctx.outputs[ctx.output_count - 1].shape.rank = 0
    return True


cdef float setting(const OpContext* ctx, const BoxSelection* task, int index, float otherwise) noexcept nogil:
    return rounded_if_half(task, (<const float*>ctx.inputs[index].data)[0]) if index < ctx.input_count else otherwise


cdef bint read_task(OpContext* ctx, BoxSelection* task) noexcept nogil:
    task.boxes = <const float*>ctx.inputs[<int>BOXES].data
    task.box_stride = input_shape(ctx, BOXES).dims[1]
    task.has_overlaps = ctx.kernel.variant == BY_OVERLAPS
    task.scores = <const float*>ctx.inputs[<int>SCORES].data
    task.score_stride = 1
    task.count = input_shape(ctx, SCORES).dims[0]
    task.limit = tensor_int(ctx.inputs[<int>MAX_OUTPUT_SIZE], 0)
    task.is_half = attr_dtype(ctx, "T") == TF_HALF
    task.overlap_threshold = setting(ctx, task, OVERLAP_THRESHOLD, attr_float(ctx, "iou_threshold"))
    task.score_threshold = setting(ctx, task, SCORE_THRESHOLD, -<float>LARGEST_HALF if task.is_half else -FLT_MAX)
    task.sigma = setting(ctx, task, SIGMA, 0)
    if task.limit < 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "max_output_size cannot be negative, but is %ld",
                           task.limit)
    if not task.sigma >= 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "soft_nms_sigma cannot be negative, but is %g", task.sigma)
    return task.has_overlaps or check_iou_threshold(task.overlap_threshold, ctx.status)


cdef bint write_outputs(OpContext* ctx, const Candidate* chosen, int64_t count, int64_t length) noexcept nogil:
    """The indices, then perhaps the scores, and last, unless the indices are alone, their number."""
    cdef Shape shape
    cdef int64_t i
    for i in range(ctx.output_count):
        shape = shape_of_rank(0) if 0 < i == ctx.output_count - 1 else shape_of_vector(length)
        if not allocate_output(ctx, <int>i, &shape):
            return False
        memset(ctx.outputs[i].data, 0, tensor_bytes(&ctx.outputs[i]))
    for i in range(count):
        tensor_set_int(&ctx.outputs[0], i, chosen[i].index)
        if ctx.output_count == 3:
            (<float*>ctx.outputs[1].data)[i] = chosen[i].score
    if ctx.output_count > 1:
        tensor_set_int(&ctx.outputs[ctx.output_count - 1], 0, count)
    return True


cdef bint suppression_compute(OpContext* ctx) noexcept nogil:
    cdef BoxSelection task
    if not read_task(ctx, &task):
        return False
    cdef Candidate* queue = <Candidate*>scratch_array(ctx, task.count + min(task.count, task.limit), sizeof(Candidate))
    if queue == NULL:
        return False
    cdef int64_t count = box_selection_run(&task, queue, queue + task.count)
    return write_outputs(ctx, queue + task.count, count,
                         task.limit if attr_int(ctx, "pad_to_max_output_size") else count)


cdef void define_suppression(const char* name, Geometry geometry) noexcept nogil:
    define_op(name, suppression_shape, suppression_compute, ALL_TYPES,
              OP_OWN_OUTPUTS | OP_WIDEN_HALVES).variant = geometry


cdef public void define_suppression_ops() noexcept nogil:
    define_suppression("NonMaxSuppression", BY_CORNERS)
    define_suppression("NonMaxSuppressionV2", BY_CORNERS)
    define_suppression("NonMaxSuppressionV3", BY_CORNERS)
    define_suppression("NonMaxSuppressionV4", BY_CORNERS)
    define_suppression("NonMaxSuppressionV5", BY_CORNERS)
    define_suppression("NonMaxSuppressionWithOverlaps", BY_OVERLAPS)
