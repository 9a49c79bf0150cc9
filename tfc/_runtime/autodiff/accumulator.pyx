from tfc._runtime.autodiff.algebra cimport add_gradients, dense_gradient
from tfc._runtime.autodiff.builder cimport (
    Builder, Term, builder_array, builder_clear, builder_is_ok, builder_start, term_of_handle,
)
from tfc._runtime.autodiff.identities cimport identity_key, identity_lookup, identity_map_free, identity_map_sweep
from tfc._runtime.autodiff.record cimport call_is_differentiable, call_rule
from tfc._runtime.autodiff.rule cimport DIFFERENTIABLE_TYPES, Rule
from tfc._runtime.autodiff.tangents cimport output_tangents
from tfc._runtime.core.base cimport hash_map_put, hash_map_reserve
from tfc._runtime.core.dtype cimport INEXACT_TYPES, dtype_in, dtype_name
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, Object, object_new, object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_OK, TF_RESOURCE, TF_VARIANT
from tfc._runtime.core.shape cimport UNKNOWN, shape_merge, shape_text
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_of_type
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle, Identity, handle_description, handle_identify, identity_of
from tfc._runtime.eager.thread_settings cimport context_settle
from tfc._runtime.tracing.observers cimport Observer
from tfc._runtime.tracing.op_call cimport OpCall
from tfc._runtime.tracing.tracer cimport Site, describe_variable


cdef enum:
    ENTRY_WEIGHT = 512

cdef struct Tangent:
    Object header
    Identity* identity
    Handle* value


cdef void finalize_tangent(void* instance) noexcept nogil:
    object_release((<Tangent*>instance).identity)
    object_release((<Tangent*>instance).value)


cdef void finalize(void* instance) noexcept nogil:
    identity_map_free(&(<Accumulator*>instance).tangents)
    object_release((<Accumulator*>instance).observer.context)


cdef Handle* accumulator_tangent(const Accumulator* self, Handle* primal) noexcept nogil:
    cdef const Tangent* tangent = <const Tangent*>identity_lookup(&self.tangents, identity_of(primal))
    return NULL if tangent == NULL else tangent.value


cdef bint follows(Observer* self, Handle* input) noexcept nogil:
    return accumulator_tangent(<Accumulator*>self, input) != NULL


cdef size_t weight_of(const Handle* tangent) noexcept nogil:
    if tangent.graph != NULL or tangent.value.size == UNKNOWN:
        return ENTRY_WEIGHT
    return ENTRY_WEIGHT + tensor_bytes(&tangent.value)


cdef void sweep(Accumulator* self) noexcept nogil:
    cdef size_t i
    identity_map_sweep(&self.tangents)
    self.weight = self.sweep_weight = 0
    for i in range(self.tangents.capacity):
        if self.tangents.entries[i].value != NULL:
            self.sweep_weight += weight_of((<Tangent*>self.tangents.entries[i].value).value) // 4


cdef Term* tangent_term(const Accumulator* self, Builder* builder, Handle* primal) noexcept nogil:
    cdef Handle* tangent = accumulator_tangent(self, primal)
    return NULL if tangent == NULL else term_of_handle(builder, tangent)


cdef bint add_tangent(Accumulator* self, Handle* primal, Term* term) noexcept nogil:
    cdef Status* status = term.builder.status
    cdef Identity* identity = handle_identify(primal, status)
    cdef Tangent* tangent = <Tangent*>identity_lookup(&self.tangents, identity)
    term = add_gradients(tangent_term(self, term.builder, primal), dense_gradient(term))
    if not (builder_is_ok(term.builder) and allocated(hash_map_reserve(&self.tangents, 1), status)):
        return False
    if tangent == NULL:
        tangent = <Tangent*>object_new(sizeof(Tangent), OBJECT_INTERNAL, finalize_tangent, status)
        if tangent == NULL:
            return False
        tangent.identity = <Identity*>object_retain(identity)
        hash_map_put(&self.tangents, identity_key(identity), tangent)
    object_release(tangent.value)
    tangent.value = <Handle*>object_retain(term.handle)
    self.weight += weight_of(tangent.value)
    return True


cdef bint accumulator_watch(Accumulator* self, Handle* primal, Handle* tangent, Status* status) noexcept nogil:
    cdef Builder builder
    cdef Tensor expected
    if handle_description(primal, status) == NULL or handle_description(tangent, status) == NULL:
        return False
    expected = tensor_of_type(primal.value.dtype, &primal.value.shape)
    if expected.dtype == TF_RESOURCE:
        context_settle(self.observer.context)  # Its first assignment may be queued.
        expected = describe_variable(primal)
        expected.dtype = tangent.value.dtype if expected.dtype == TF_RESOURCE else expected.dtype
    if not dtype_in(expected.dtype, INEXACT_TYPES | 1 << TF_VARIANT):
        return status_fail(status, TF_INVALID_ARGUMENT, "a %s tensor has no tangent", dtype_name(expected.dtype))
    if expected.dtype != tangent.value.dtype or not shape_merge(&expected.shape, &tangent.value.shape):
        return status_fail(status, TF_INVALID_ARGUMENT, "the primal is %s%s, but its tangent is %s%s",
                           dtype_name(expected.dtype), shape_text(&expected.shape).chars,
                           dtype_name(tangent.value.dtype), shape_text(&tangent.value.shape).chars)
    builder_start(&builder, Site(self.observer.context, NULL, 0), status)
    try:
        return add_tangent(self, primal, term_of_handle(&builder, tangent))
    finally:
        builder_clear(&builder)


cdef bint observe(Observer* accumulator, const OpCall* call, Status* status) noexcept nogil:
    cdef Accumulator* self = <Accumulator*>accumulator
    cdef const Rule* rule = call_rule(call)
    cdef bint is_followed = False
    cdef Term** tangents
    cdef Builder builder
    cdef int i
    for i in range(call.input_count):
        is_followed |= follows(accumulator, call.inputs[i])
    if not (is_followed and call_is_differentiable(call, rule, DIFFERENTIABLE_TYPES)):
        return True
    if self.weight > self.sweep_weight:
        sweep(self)
    builder_start(&builder, Site(accumulator.context, NULL, 0), status)
    tangents = <Term**>builder_array(&builder, call.input_count, sizeof(Term*))
    for i in range(0 if tangents == NULL else call.input_count):
        tangents[i] = tangent_term(self, &builder, call.inputs[i])
    tangents = output_tangents(&builder, call, rule, accumulator, tangents) if builder_is_ok(&builder) else NULL
    for i in range(0 if tangents == NULL else call.output_count):
        if tangents[i] != NULL and builder_is_ok(&builder):
            add_tangent(self, call.outputs[i], tangents[i])
    builder_clear(&builder)
    return status.code == TF_OK


cdef Accumulator* accumulator_new(EagerContext* context, Status* status) noexcept nogil:
    cdef Accumulator* self = <Accumulator*>object_new(sizeof(Accumulator), OBJECT_INTERNAL, finalize, status)
    if self != NULL:
        self.observer.context = <EagerContext*>object_retain(context)
        self.observer.follows, self.observer.observe = follows, observe
    return self
