from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.autodiff.algebra cimport add_gradients, ones_like, sparse_term
from tfc._runtime.autodiff.builder cimport (
    Builder, Term, builder_array, builder_clear, builder_is_ok, builder_start, term_of_handle,
)
from tfc._runtime.autodiff.identities cimport (
    identity_key, identity_lookup, identity_map_free, identity_set_add, identity_set_has,
)
from tfc._runtime.autodiff.record cimport Record, record_differentiate, record_open
from tfc._runtime.autodiff.rule cimport Backward
from tfc._runtime.autodiff.tape cimport Tape, tape_clear, tape_record, tape_spread_forward
from tfc._runtime.core.base cimport (
    HashMap, Vector, hash_map_put, hash_map_remove, hash_map_reserve, vector_pointer, vector_push_pointer,
    vector_reserve,
)
from tfc._runtime.core.dtype cimport dtype_in, dtype_name
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, Object, object_new, object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_RESOURCE
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_text
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.handle cimport Handle, Identity, handle_identify, handles_release, identity_of
from tfc._runtime.tracing.op_call cimport objects_release


# The gradient of one tensor, as far as it has been summed.
cdef struct Flow:
    Object header
    Identity* identity
    bint is_source
    Handle* parts[3]  # The values, and for a sparse one the rows and the whole shape.

cdef struct Pass:
    Builder builder  # Cleared after each record, so that what its rule made is freed.
    Status* status
    int64_t followed_types
    HashMap dependent  # The identities that depend on a source.
    HashMap flows
    Vector records  # Retained, since rules may add to the tape or sweep it.


cdef void finalize_flow(void* instance) noexcept nogil:
    cdef Flow* flow = <Flow*>instance
    handles_release(flow.parts, 3)
    object_release(flow.identity)


cdef Flow* obtain_flow(Pass* self, Identity* identity) noexcept nogil:
    cdef Flow* flow = <Flow*>identity_lookup(&self.flows, identity)
    if flow == NULL and identity != NULL and allocated(hash_map_reserve(&self.flows, 1), self.status):
        flow = <Flow*>object_new(sizeof(Flow), OBJECT_INTERNAL, finalize_flow, self.status)
        if flow != NULL:
            flow.identity = <Identity*>object_retain(identity)
            hash_map_put(&self.flows, identity_key(identity), flow)
    return flow


cdef Term* term_of_flow(Builder* builder, const Flow* flow) noexcept nogil:
    cdef Term* term
    if flow == NULL or flow.parts[0] == NULL:
        return NULL
    term = term_of_handle(builder, flow.parts[0])
    if flow.parts[1] == NULL:
        return term
    return sparse_term(term, term_of_handle(builder, flow.parts[1]), term_of_handle(builder, flow.parts[2]))


cdef bint add_to_flow(Pass* self, Identity* identity, Term* gradient) noexcept nogil:
    cdef Flow* flow = obtain_flow(self, identity)
    cdef Term* total = add_gradients(term_of_flow(&self.builder, flow), gradient)
    if not builder_is_ok(&self.builder):
        return False
    handles_release(flow.parts, 3)
    flow.parts[0] = <Handle*>object_retain(total.handle)
    flow.parts[1] = NULL if total.rows == NULL else <Handle*>object_retain(total.rows.handle)
    flow.parts[2] = NULL if total.rows == NULL else <Handle*>object_retain(total.whole_shape.handle)
    return True


cdef Term* take_flow(Pass* self, const Identity* identity) noexcept nogil:
    cdef Flow* flow = <Flow*>identity_lookup(&self.flows, identity)
    cdef Term* term = term_of_flow(&self.builder, flow)
    if flow != NULL and not flow.is_source:
        hash_map_remove(&self.flows, identity_key(identity))
        object_release(flow)
    return term


cdef bint mark_sources(Pass* self, const Tape* tape, Question question) noexcept nogil:
    cdef Flow* flow
    cdef int i
    for i in range(question.source_count):
        flow = obtain_flow(self, handle_identify(question.sources[i].handle, self.status))
        if flow == NULL or not identity_set_add(&self.dependent, flow.identity, self.status):
            return False
        flow.is_source = True
    return tape_spread_forward(tape, &self.dependent, self.status)


cdef bint check_seed(const Tensor* seed, const Tensor* target, int index, Status* status) noexcept nogil:
    cdef Shape shape = seed.shape
    if target.dtype == TF_RESOURCE or (seed.dtype == target.dtype and shape_merge(&shape, &target.shape)):
        return True
    return status_fail(status, TF_INVALID_ARGUMENT, "target %d is %s%s, but the gradient given for it is %s%s", index,
                       dtype_name(target.dtype), shape_text(&target.shape).chars, dtype_name(seed.dtype),
                       shape_text(&seed.shape).chars)


cdef bint check_seeds(Question question, Status* status) noexcept nogil:
    cdef Term** seeds = question.seeds
    cdef int i
    for i in range(0 if seeds == NULL else question.target_count):
        if seeds[i] != NULL and not check_seed(seeds[i].tensor, question.targets[i].tensor, i, status):
            return False
    return True


cdef bint seed_targets(Pass* self, Question question) noexcept nogil:
    cdef Term* seed
    cdef Handle* target
    cdef int i
    for i in range(question.target_count):
        target = question.targets[i].handle
        if dtype_in(target.value.dtype, self.followed_types) and identity_set_has(&self.dependent, identity_of(target)):
            if question.seeds == NULL or question.seeds[i] == NULL:
                seed = ones_like(term_of_handle(&self.builder, target))
            else:
                seed = term_of_handle(&self.builder, question.seeds[i].handle)
            if not add_to_flow(self, identity_of(target), seed):
                return False
    builder_clear(&self.builder)
    return True


cdef bint is_needed(const Pass* self, const Record* record) noexcept nogil:
    cdef bint has_gradient = False
    cdef const Flow* flow
    cdef int i
    for i in range(record.output_count):
        flow = <const Flow*>identity_lookup(&self.flows, record.outputs[i].identity)
        has_gradient |= flow != NULL and flow.parts[0] != NULL
    for i in range(record.input_count if has_gradient else 0):
        if identity_set_has(&self.dependent, record.inputs[i].identity):
            return True
    return False


cdef bint flow_through(Pass* self, const Record* record) noexcept nogil:
    cdef Backward op
    cdef int i
    if not record_open(record, &self.builder, self.followed_types, &op):
        return False
    for i in range(record.output_count):
        op.dy[i] = take_flow(self, record.outputs[i].identity)
    for i in range(record.input_count):
        op.wanted[i] = identity_set_has(&self.dependent, record.inputs[i].identity)
    if not record_differentiate(record, &op):
        return False
    for i in range(record.input_count):
        if op.dx[i] != NULL and not add_to_flow(self, record.inputs[i].identity, op.dx[i]):
            return False
    return True


cdef bint take_records(Pass* self, Tape* tape) noexcept nogil:
    cdef size_t i
    if not allocated(vector_reserve(&self.records, tape.records.count, sizeof(void*)), self.status):
        return False
    for i in range(tape.records.count):
        vector_push_pointer(&self.records, object_retain(tape_record(tape, i)))
    if not tape.is_persistent:
        tape.is_spent = True
        tape_clear(tape)
    return True


cdef bint unwind(Pass* self) noexcept nogil:
    cdef Record* record
    while self.records.count > 0:
        record = <Record*>vector_pointer(&self.records, self.records.count - 1)
        if is_needed(self, record) and not flow_through(self, record):
            return False
        builder_clear(&self.builder)
        object_release(record)
        self.records.count -= 1
    return True


cdef Term** backpropagate(Tape* tape, Builder* builder, Question question) noexcept nogil:
    cdef Term** gradients = <Term**>builder_array(builder, question.source_count, sizeof(Term*))
    cdef Pass self
    cdef int i
    memset(&self, 0, sizeof(self))
    builder_start(&self.builder, builder.site, builder.status)
    self.status, self.followed_types = builder.status, tape.followed_types
    if (gradients != NULL and check_seeds(question, self.status) and mark_sources(&self, tape, question)
            and take_records(&self, tape) and seed_targets(&self, question) and unwind(&self)):
        for i in range(question.source_count):
            gradients[i] = term_of_flow(builder, <Flow*>identity_lookup(&self.flows,
                                                                        identity_of(question.sources[i].handle)))
    builder_clear(&self.builder)
    objects_release(&self.records)
    identity_map_free(&self.dependent)
    identity_map_free(&self.flows)
    return gradients if builder_is_ok(builder) else NULL
