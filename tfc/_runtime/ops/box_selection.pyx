from libc.math cimport expf, fabsf
from libc.stdint cimport int64_t


cdef inline bint precedes(const Candidate* a, const Candidate* b) noexcept nogil:
    return a.score > b.score or (a.score == b.score and a.index < b.index)


cdef void sink(Candidate* queue, int64_t count, int64_t place, Candidate item) noexcept nogil:
    """Puts the item at this place of the heap, or as far below it as it belongs."""
    cdef int64_t child = 2 * place + 1
    while child < count:
        child += child + 1 < count and precedes(&queue[child + 1], &queue[child])
        if not precedes(&queue[child], &item):
            break
        queue[place] = queue[child]
        place = child
        child = 2 * place + 1
    queue[place] = item


cdef void candidates_arrange(Candidate* queue, int64_t count) noexcept nogil:
    cdef int64_t place
    for place in range(count // 2 - 1, -1, -1):
        sink(queue, count, place, queue[place])


cdef Candidate candidates_pop(Candidate* queue, int64_t count) noexcept nogil:
    cdef Candidate first = queue[0]
    sink(queue, count - 1, 0, queue[count - 1])
    return first


cdef inline float shared_length(const float* a, const float* b) noexcept nogil:
    return max(min(max(a[0], a[2]), max(b[0], b[2])) - max(min(a[0], a[2]), min(b[0], b[2])), <float>0)


cdef inline float area(const float* box) noexcept nogil:
    return fabsf((box[2] - box[0]) * (box[3] - box[1]))


cdef inline float overlap(const BoxSelection* task, int64_t index, int64_t other_index) noexcept nogil:
    cdef const float* box = task.boxes + index * task.box_stride
    cdef const float* other = task.boxes + other_index * task.box_stride
    if task.has_overlaps:
        return box[other_index]
    cdef float shared = shared_length(box, other) * shared_length(box + 1, other + 1)
    return rounded_if_half(task, shared / (area(box) + area(other) - shared)) if shared > 0 else 0


cdef bint survives(const BoxSelection* task, Candidate* box, const Candidate* chosen, int64_t count) noexcept nogil:
    """Compares a box with those chosen since it was last compared, and may lower its score."""
    cdef float amount, exponent, decay = rounded_if_half(task, <float>-0.5 / task.sigma)
    cdef int64_t i
    for i in range(count - 1, box.compared - 1, -1):
        amount = overlap(task, box.index, chosen[i].index)
        if task.sigma > 0:
            exponent = rounded_if_half(task, rounded_if_half(task, decay * amount) * amount)
            box.score = rounded_if_half(task, box.score * rounded_if_half(task, expf(exponent)))
            if not box.score > task.score_threshold:
                return False
        elif amount > task.overlap_threshold:
            return False
    box.compared = count
    return True


cdef int64_t box_selection_run(const BoxSelection* task, Candidate* queue, Candidate* chosen) noexcept nogil:
    cdef int64_t i, waiting = 0, count = 0
    cdef Candidate best
    for i in range(task.count):
        if task.scores[i * task.score_stride] > task.score_threshold:
            queue[waiting] = Candidate(score=task.scores[i * task.score_stride], index=i, compared=0)
            waiting += 1
    candidates_arrange(queue, waiting)
    while waiting > 0 and count < task.limit:
        best = queue[0]
        if survives(task, &best, chosen, count):
            if best.score != queue[0].score:
                sink(queue, waiting, 0, best)
                continue
            chosen[count] = best
            count += 1
        candidates_pop(queue, waiting)
        waiting -= 1
    return count
