from libc.stdint cimport SIZE_MAX
from libc.string cimport memmove

from tfc._runtime.core.base cimport MEMORY_ALIGNMENT, Arena, align_up
from tfc._runtime.core.dtype cimport dtype_is_plain
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport Status, arena_new
from tfc._runtime.core.tensor cimport tensor_bytes
from tfc._runtime.ops.kernel cimport OP_IN_PLACE, OP_OWN_OUTPUTS, OP_VIEW
from tfc._runtime.plan.plan cimport Plan, Slot, Step


cdef enum:
    LOG2_LARGEST_TENSOR = 40  # Larger ones are allocated alone, so that offsets cannot overflow.

cdef struct Gap:
    size_t offset
    size_t size

# A slot's data, which its views share.
cdef struct Buffer:
    int root  # The slot that the data belongs to.
    int last_reader  # Of a root: among all its views. Past the last step if the data leaves the run.
    bint is_occupying  # Its space is not yet given back, or passed on to an output.

cdef struct Planner:
    Plan* plan
    Buffer* buffers
    Gap* gaps  # By offset, none touching the next. The last one has no end.
    size_t gap_count


cdef size_t space_for(const Slot* slot) noexcept nogil:
    return align_up(max(tensor_bytes(&slot.tensor), <size_t>1), MEMORY_ALIGNMENT)


cdef void remove_gap(Planner* self, size_t index) noexcept nogil:
    self.gap_count -= 1
    memmove(&self.gaps[index], &self.gaps[index + 1], (self.gap_count - index) * sizeof(Gap))


cdef size_t take(Planner* self, size_t size) noexcept nogil:
    """From the tightest gap that is large enough."""
    cdef size_t i, offset, best = self.gap_count - 1
    for i in range(self.gap_count - 1):
        if size <= self.gaps[i].size < self.gaps[best].size:
            best = i
    offset = self.gaps[best].offset
    self.gaps[best] = Gap(offset + size, self.gaps[best].size - size)
    if self.gaps[best].size == 0:
        remove_gap(self, best)
    self.plan.arena_bytes = max(self.plan.arena_bytes, offset + size)
    return offset


cdef void join_with_next(Planner* self, size_t index) noexcept nogil:
    if self.gaps[index].offset + self.gaps[index].size == self.gaps[index + 1].offset:
        self.gaps[index].size += self.gaps[index + 1].size
        remove_gap(self, index + 1)


cdef void give_back_if_done(Planner* self, int slot_index, int step_index) noexcept nogil:
    cdef int root = self.buffers[slot_index].root
    cdef const Slot* slot = &self.plan.slots[root]
    cdef size_t index = 0
    if not self.buffers[root].is_occupying or self.buffers[root].last_reader > step_index:
        return
    self.buffers[root].is_occupying = False
    while self.gaps[index].offset < <size_t>slot.offset:
        index += 1
    memmove(&self.gaps[index + 1], &self.gaps[index], (self.gap_count - index) * sizeof(Gap))
    self.gaps[index] = Gap(slot.offset, space_for(slot))
    self.gap_count += 1
    join_with_next(self, index)
    if index > 0:
        join_with_next(self, index - 1)


cdef bint overlay_an_input(Planner* self, const Step* step, int step_index) noexcept nogil:
    cdef Slot* output = &self.plan.slots[step.first_output]
    cdef const Slot* candidate
    cdef int i, root
    for i in range(step.input_count):
        root = self.buffers[self.plan.edges[step.first_edge + i]].root
        candidate = &self.plan.slots[root]
        if (self.buffers[root].is_occupying and self.buffers[root].last_reader == step_index
                and candidate.tensor.dtype == output.tensor.dtype and candidate.tensor.size == output.tensor.size):
            self.buffers[root].is_occupying = False
            output.offset = candidate.offset
            return True
    return False


cdef void place_outputs(Planner* self, const Step* step, int step_index) noexcept nogil:
    cdef Slot* slot
    cdef int index
    for index in range(step.first_output, step.first_output + step.output_count):
        slot = &self.plan.slots[index]
        if step.kernel.flags & OP_VIEW:
            slot.offset = self.plan.slots[self.buffers[index].root].offset
        elif (not step.kernel.flags & OP_OWN_OUTPUTS and self.buffers[index].last_reader < self.plan.step_count
              and slot.tensor.size != UNKNOWN and dtype_is_plain(slot.tensor.dtype)
              and tensor_bytes(&slot.tensor) >> LOG2_LARGEST_TENSOR == 0):
            if not (index == step.first_output and step.kernel.flags & OP_IN_PLACE
                    and overlay_an_input(self, step, step_index)):
                slot.offset = take(self, space_for(slot))
            self.buffers[index].is_occupying = True


cdef bint plan_memory(Plan* plan, const int* last_reader, Arena* scratch, Status* status) noexcept nogil:
    cdef Planner self = Planner(plan=plan, buffers=<Buffer*>arena_new(scratch, plan.slot_count, sizeof(Buffer), status),
                                gaps=<Gap*>arena_new(scratch, plan.slot_count + 1, sizeof(Gap), status), gap_count=1)
    cdef const Step* step
    cdef int i, index, root
    if self.buffers == NULL or self.gaps == NULL:
        return False
    self.gaps[0] = Gap(0, SIZE_MAX)
    for i in range(plan.slot_count):
        self.buffers[i] = Buffer(root=i, last_reader=last_reader[i], is_occupying=False)
    for index in range(plan.step_count):
        step = &plan.steps[index]
        if step.kernel.flags & OP_VIEW:
            root = self.buffers[plan.edges[step.first_edge]].root
            self.buffers[step.first_output].root = root
            self.buffers[root].last_reader = max(self.buffers[root].last_reader, last_reader[step.first_output])
    for index in range(plan.step_count):
        step = &plan.steps[index]
        place_outputs(&self, step, index)
        for i in range(step.input_count + step.is_guarded):
            give_back_if_done(&self, plan.edges[step.first_edge + i], index)
        for i in range(step.output_count):
            give_back_if_done(&self, step.first_output + i, index)
    return True
