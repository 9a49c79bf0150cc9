"""CombinedNonMaxSuppression: suppression within each class of each image, and then the best of all classes."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport parallel_for
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_int, tensor_set_int
from tfc._runtime.ops.box_selection cimport (
    BoxSelection, Candidate, box_selection_run, candidates_arrange, candidates_pop, check_iou_threshold,
)
from tfc._runtime.ops.context cimport (
    attr_int, check_rank, input_shape, input_value, input_with_rank, merge_dim, scratch_array, set_output_shape,
)
from tfc._runtime.ops.dimensions cimport dim_multiply
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op


cdef struct ClassSelections:
    BoxSelection first  # That of the first class of the first image.
    int64_t classes
    bint shares_boxes
    Candidate* queues  # One for each thread.
    Candidate* slots  # `first.limit` for each class of each image.

cdef enum:
    NO_BOX = -1


cdef bint read_limit(OpContext* ctx, int index, const char* what, int64_t* limit) noexcept nogil:
    cdef const Tensor* value = input_value(ctx, index)
    if not check_rank(ctx, index, 0, 0, what):
        return False
    limit[0] = UNKNOWN if value == NULL else tensor_int(value, 0)
    return value == NULL or limit[0] > 0 or status_fail(ctx.status, TF_INVALID_ARGUMENT,
                                                        "%s must be positive, but is %ld", what, limit[0])


cdef bint combined_suppression_shape(OpContext* ctx) noexcept nogil:
    cdef Shape boxes, scores, result = shape_of_rank(3)
    cdef int64_t per_class = UNKNOWN, total = UNKNOWN
    cdef int i
    if not (input_with_rank(ctx, 0, 4, "boxes", &boxes) and input_with_rank(ctx, 1, 3, "scores", &scores)
            and merge_dim(ctx, &boxes.dims[0], scores.dims[0], "the batch sizes of boxes and scores")
            and merge_dim(ctx, &boxes.dims[1], scores.dims[1], "the numbers of boxes and of scores")
            and (boxes.dims[2] == 1 or merge_dim(ctx, &scores.dims[2], boxes.dims[2], "the numbers of classes"))
            and merge_dim(ctx, &boxes.dims[3], 4, "the columns of boxes and 4")
            and read_limit(ctx, 2, "max_output_size_per_class", &per_class)
            and read_limit(ctx, 3, "max_total_size", &total)
            and check_rank(ctx, 4, 0, 0, "iou_threshold") and check_rank(ctx, 5, 0, 0, "score_threshold")):
        return False
    if attr_int(ctx, "pad_per_class"):
        if not dim_multiply(ctx, &per_class, scores.dims[2]):
            return False
        total = min(total, per_class)  # UNKNOWN if either is.
    result.dims[0] = boxes.dims[0]
    result.dims[1] = total
    result.dims[2] = 4
    for i in range(4):
        result.rank = 3 if i == 0 else 1 if i == 3 else 2
        set_output_shape(ctx, i, &result)
    return True


cdef inline const float* class_boxes(const ClassSelections* job, int64_t image, int64_t label) noexcept nogil:
    return job.first.boxes + image * job.first.count * job.first.box_stride + (0 if job.shares_boxes else 4 * label)


cdef void select_in_classes(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    """As in TensorFlow, an unused slot has the score -1, and so displaces any box whose score is lower."""
    cdef const ClassSelections* job = <const ClassSelections*>argument
    cdef BoxSelection task = job.first
    cdef int64_t pair, image, label, i
    cdef Candidate* slots
    for pair in range(<int64_t>begin, <int64_t>end):
        image = pair // job.classes
        label = pair % job.classes
        task.boxes = class_boxes(job, image, label)
        task.scores = job.first.scores + image * task.count * job.classes + label
        slots = job.slots + pair * task.limit
        for i in range(box_selection_run(&task, job.queues + thread * task.count, slots), task.limit):
            slots[i] = Candidate(score=-1, index=NO_BOX, compared=0)


cdef void write_detections(OpContext* ctx, const ClassSelections* job, int64_t image, Candidate* queue) noexcept nogil:
    cdef int64_t slot_count = job.classes * job.first.limit, length = ctx.outputs[1].shape.dims[1]
    cdef const Candidate* slots = job.slots + image * slot_count
    cdef int64_t i, k, slot, label, place, found = 0
    cdef bint clips = attr_int(ctx, "clip_boxes")
    cdef float corner
    for i in range(slot_count):
        queue[i] = Candidate(score=slots[i].score, index=i, compared=0)
        found += slots[i].index != NO_BOX
    found = min(found, length)
    tensor_set_int(&ctx.outputs[3], image, found)
    candidates_arrange(queue, slot_count)
    for i in range(found):
        slot = candidates_pop(queue, slot_count - i).index
        label = -1 if slots[slot].index == NO_BOX else slot // job.first.limit
        place = image * length + i
        (<float*>ctx.outputs[1].data)[place] = slots[slot].score
        (<float*>ctx.outputs[2].data)[place] = label
        for k in range(0 if label < 0 else 4):
            corner = class_boxes(job, image, label)[slots[slot].index * job.first.box_stride + k]
            (<float*>ctx.outputs[0].data)[4 * place + k] = min(max(corner, <float>0), <float>1) if clips else corner


cdef bint combined_suppression_compute(OpContext* ctx) noexcept nogil:
    cdef const int64_t* dims = &input_shape(ctx, 1).dims[0]
    cdef int64_t i, box_classes = input_shape(ctx, 0).dims[2]
    cdef BoxSelection first = BoxSelection(
        boxes=<const float*>ctx.inputs[0].data, box_stride=4 * box_classes, has_overlaps=False,
        scores=<const float*>ctx.inputs[1].data, score_stride=dims[2], count=dims[1],
        limit=min(tensor_int(ctx.inputs[2], 0), dims[1]), overlap_threshold=(<const float*>ctx.inputs[4].data)[0],
        score_threshold=(<const float*>ctx.inputs[5].data)[0], sigma=0, is_half=False)
    cdef int64_t pairs = dims[0] * dims[2] if first.limit else 0, slot_count = pairs * first.limit
    cdef int64_t queue_size = max(ctx.compute.threads * first.count, dims[2] * first.limit) if pairs else 0
    cdef Candidate* slots = <Candidate*>scratch_array(ctx, slot_count + queue_size, sizeof(Candidate))
    if slots == NULL or not check_iou_threshold(first.overlap_threshold, ctx.status):
        return False
    cdef ClassSelections job = ClassSelections(first=first, classes=dims[2], shares_boxes=box_classes == 1,
                                               queues=slots + slot_count, slots=slots)
    parallel_for(ctx.compute.threads, pairs, 20 * first.count, select_in_classes, &job)
    for i in range(3):
        memset(ctx.outputs[i].data, 0, tensor_bytes(&ctx.outputs[i]))
    for i in range(dims[0]):
        write_detections(ctx, &job, i, job.queues)
    return True


cdef public void define_combined_suppression_ops() noexcept nogil:
    define_op("CombinedNonMaxSuppression", combined_suppression_shape, combined_suppression_compute, ALL_TYPES, 0)
