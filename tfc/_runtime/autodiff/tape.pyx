from tfc._runtime.autodiff.identities cimport identity_map_free, identity_map_sweep, identity_set_add, identity_set_has
from tfc._runtime.autodiff.record cimport (
    Record, Remembered, call_is_differentiable, call_rule, record_is_dead, record_new,
)
from tfc._runtime.autodiff.rule cimport DIFFERENTIABLE_TYPES, Rule
from tfc._runtime.core.base cimport HashMap, counter_load, vector_push_pointer, vector_reserve
from tfc._runtime.core.dtype cimport dtype_in
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release, object_retain
from tfc._runtime.core.public_types cimport TF_RESOURCE
from tfc._runtime.core.status cimport Status, allocated, status_clear, status_ok
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.core.variable cimport variable_of
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle, Identity, handle_description, handle_identify, identity_of
from tfc._runtime.tracing.observers cimport Observer
from tfc._runtime.tracing.op_call cimport OpCall, objects_release


cdef enum:
    LEAST_SWEEP_WEIGHT = 1 << 16


cdef void tape_clear(Tape* self) noexcept nogil:
    objects_release(&self.records)
    identity_map_free(&self.followed)
    self.weight, self.sweep_weight = 0, LEAST_SWEEP_WEIGHT


cdef void finalize(void* instance) noexcept nogil:
    cdef Tape* self = <Tape*>instance
    tape_clear(self)
    objects_release(&self.variables)
    object_release(self.observer.context)


cdef bint is_watched_unasked(const Tape* self, Handle* handle) noexcept nogil:
    """A resource without data, such as a symbol, may be a variable."""
    cdef const Identity* identity = identity_of(handle)
    cdef Status ignored = status_ok()
    cdef const Tensor* value
    if not (self.watches_variables and handle.value.dtype == TF_RESOURCE) or (identity != NULL
                                                                              and counter_load(&identity.is_frozen)):
        return False
    value = handle_description(handle, &ignored)
    try:
        return value != NULL and (value.data == NULL or variable_of(value, &ignored) != NULL)
    finally:
        status_clear(&ignored)


cdef bint follows(Observer* tape, Handle* input) noexcept nogil:
    cdef const Tape* self = <const Tape*>tape
    return identity_set_has(&self.followed, identity_of(input)) or is_watched_unasked(self, input)


cdef Tape* tape_new(EagerContext* context, Status* status) noexcept nogil:
    cdef Tape* self = <Tape*>object_new(sizeof(Tape), OBJECT_INTERNAL, finalize, status)
    if self != NULL:
        self.observer.context = <EagerContext*>object_retain(context)
        self.observer.follows, self.observer.observe = follows, tape_observe
        self.followed_types = DIFFERENTIABLE_TYPES
        tape_clear(self)
    return self


cdef bint tape_watch(Tape* self, Handle* handle, Status* status) noexcept nogil:
    if not dtype_in(handle.value.dtype, self.followed_types) or identity_set_has(&self.followed, identity_of(handle)):
        return True
    if not (allocated(vector_reserve(&self.variables, handle.value.dtype == TF_RESOURCE, sizeof(void*)), status)
            and identity_set_add(&self.followed, handle_identify(handle, status), status)):
        return False
    if handle.value.dtype == TF_RESOURCE:
        vector_push_pointer(&self.variables, object_retain(handle))
    return True


cdef void tape_sweep(Tape* self) noexcept nogil:
    """From the end, so that a dead record takes those with it that only it read."""
    cdef Record** records = <Record**>self.records.items
    cdef size_t i, count = self.records.count
    for i in range(count, 0, -1):
        if record_is_dead(records[i - 1]):
            self.weight -= records[i - 1].weight
            object_release(records[i - 1])
            records[i - 1] = NULL
    self.records.count = 0
    for i in range(count):
        if records[i] != NULL:
            vector_push_pointer(&self.records, records[i])
    identity_map_sweep(&self.followed)
    self.sweep_weight = max(<size_t>LEAST_SWEEP_WEIGHT, self.weight + self.weight // 4)


cdef bint add_identities(HashMap* identities, const Remembered* values, int count, Status* status) noexcept nogil:
    cdef int i
    for i in range(count):
        if values[i].identity != NULL and not identity_set_add(identities, values[i].identity, status):
            return False
    return True


cdef bint tape_observe(Observer* tape, const OpCall* call, Status* status) noexcept nogil:
    cdef Tape* self = <Tape*>tape
    cdef const Rule* rule = call_rule(call)
    cdef bint is_followed = False
    cdef Record* record
    cdef int i
    if not call_is_differentiable(call, rule, self.followed_types):
        return True
    for i in range(call.input_count):
        if follows(tape, call.inputs[i]):
            is_followed = True
            if not tape_watch(self, call.inputs[i], status):
                return False
    if not is_followed:
        return True
    if self.weight > self.sweep_weight:
        tape_sweep(self)
    record = record_new(call, rule, tape, self.followed_types, status)
    if record == NULL or not allocated(vector_push_pointer(&self.records, record), status):
        object_release(record)
        return False
    self.weight += record.weight
    return add_identities(&self.followed, record.outputs, record.output_count, status)


cdef bint has_any(const HashMap* identities, const Remembered* values, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        if identity_set_has(identities, values[i].identity):
            return True
    return False


cdef bint tape_spread_forward(const Tape* self, HashMap* identities, Status* status) noexcept nogil:
    cdef const Record* record
    cdef size_t i
    for i in range(self.records.count):
        record = tape_record(self, i)
        if has_any(identities, record.inputs, record.input_count) and not add_identities(
                identities, record.outputs, record.output_count, status):
            return False
    return True


cdef bint tape_spread_backward(const Tape* self, HashMap* identities, Status* status) noexcept nogil:
    cdef const Record* record
    cdef size_t i
    for i in range(self.records.count, 0, -1):
        record = tape_record(self, i - 1)
        if has_any(identities, record.outputs, record.output_count) and not add_identities(
                identities, record.inputs, record.input_count, status):
            return False
    return True
