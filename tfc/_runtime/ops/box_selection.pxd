# Greedy choice of boxes by score, passing over those that overlap one already chosen.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport half_from_float, half_to_float
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, status_fail


cdef struct Candidate:
    float score
    int64_t index
    int64_t compared  # With how many of the chosen boxes.

cdef struct BoxSelection:
    const float* boxes  # Two opposite corners each.
    int64_t box_stride
    bint has_overlaps  # Instead of corners, each box then has its overlap with every box.
    const float* scores
    int64_t score_stride
    int64_t count
    int64_t limit
    float overlap_threshold
    float score_threshold
    float sigma  # If positive, an overlap lowers a box's score instead of removing the box.
    bint is_half  # Overlaps and scores are then rounded to float16 at each step.

# Returns how many it wrote to `chosen`, best first. `queue` has room for every box.
cdef extern int64_t box_selection_run(const BoxSelection* task, Candidate* queue, Candidate* chosen) noexcept nogil

# A priority queue, by falling score and then by rising index. `count` is its length before the call.
cdef extern void candidates_arrange(Candidate* queue, int64_t count) noexcept nogil
cdef extern Candidate candidates_pop(Candidate* queue, int64_t count) noexcept nogil

cdef inline float rounded_if_half(const BoxSelection* task, float value) noexcept nogil:
    return half_to_float(half_from_float(value)) if task.is_half else value

cdef inline bint check_iou_threshold(float threshold, Status* status) noexcept nogil:
    return 0 <= threshold <= 1 or status_fail(status, TF_INVALID_ARGUMENT,
                                              "iou_threshold must be in [0, 1], but is %g", threshold)
