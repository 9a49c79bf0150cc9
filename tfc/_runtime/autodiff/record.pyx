from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport dense_gradient
from tfc._runtime.autodiff.builder cimport (
    Builder, Term, builder_array, builder_is_ok, term_of_description, term_of_handle,
)
from tfc._runtime.autodiff.list_lengths cimport describe_list_length
from tfc._runtime.autodiff.rule cimport BILINEAR, TAKES_SPARSE, USES_Y, Backward, Rule, custom_rule_name, rule_find
from tfc._runtime.core.base cimport arena_free, arena_over, counter_add, counter_load
from tfc._runtime.core.dtype cimport INEXACT_TYPES, dtype_in, dtype_name
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_RESOURCE, TF_VARIANT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_merge, shape_size, shape_text
from tfc._runtime.core.status cimport Status, either, status_fail, status_prefix
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_of_type
from tfc._runtime.eager.handle cimport Handle, Identity, handle_description, handle_identify, identity_of
from tfc._runtime.formats.attr_value cimport attr_map_copy
from tfc._runtime.graph.graph cimport Operation
from tfc._runtime.graph.operation cimport output_refine_shape
from tfc._runtime.tracing.dispatch cimport site_tracer
from tfc._runtime.tracing.observers cimport Observer
from tfc._runtime.tracing.op_call cimport OpCall
from tfc._runtime.tracing.tracer cimport Tracer


cdef enum:
    ATTR_BYTES = 512  # Enough for most ops to take one allocation.


cdef const Rule* call_rule(const OpCall* call) noexcept nogil:
    if call.custom_gradient != NULL:
        return rule_find(custom_rule_name())
    return rule_find(either(call.type.function != NULL, "PartitionedCall", call.type.signature.name))


cdef bint call_is_differentiable(const OpCall* call, const Rule* rule, int64_t followed_types) noexcept nogil:
    cdef int i
    for i in range(call.output_count if rule == NULL or not rule.is_constant else 0):
        if call.outputs[i] != NULL and dtype_in(call.outputs[i].value.dtype, followed_types):
            return True
    return False


cdef void forget(Remembered* value, bint is_input) noexcept nogil:
    if value.identity != NULL and is_input:
        counter_add(&value.identity.readers, -1)
    elif value.identity != NULL and value.handle != NULL:
        counter_add(&value.identity.keepers, -1)
    object_release(value.identity)
    object_release(value.handle)


cdef void finalize(void* instance) noexcept nogil:
    cdef Record* self = <Record*>instance
    cdef int i
    for i in range(self.input_count + self.output_count):
        forget(&self.inputs[i], i < self.input_count)
    object_release(self.custom_gradient)
    arena_free(&self.arena)


cdef bint is_opaque(const Handle* handle) noexcept nogil:
    """Whether only an op can tell its shape, or a list's length, as where the parts of a parallel tensor differ."""
    return handle.wrapped != NULL and (handle.value.size == UNKNOWN or handle.value.dtype == TF_VARIANT)


cdef bint remember(Record* self, Remembered* value, Handle* handle, bint is_used, Status* status) noexcept nogil:
    if handle_description(handle, status) == NULL:
        return False
    value.description = tensor_of_type(handle.value.dtype, &handle.value.shape)
    if (is_used or self.node != NULL or is_opaque(handle)
            or not dtype_in(handle.value.dtype, INEXACT_TYPES | 1 << TF_VARIANT)):
        value.handle = <Handle*>object_retain(handle)
        self.weight += 0 if self.node != NULL or handle.value.size == UNKNOWN else tensor_bytes(&handle.value)
    elif handle.value.dtype == TF_VARIANT:
        describe_list_length(&value.description, &handle.value)
    return True


cdef bint remember_inputs(Record* self, const OpCall* call, Observer* observer, int flags,
                          Status* status) noexcept nogil:
    cdef int i, followed = 0
    cdef bint is_used
    for i in range(call.input_count):
        if observer.follows(observer, call.inputs[i]):
            self.inputs[i].identity = <Identity*>object_retain(identity_of(call.inputs[i]))
            counter_add(&self.inputs[i].identity.readers, 1)
            followed += 1
    for i in range(call.input_count):
        is_used = flags & 1 << min(i, 4) or (flags & BILINEAR and followed > <int>(self.inputs[i].identity != NULL))
        if not remember(self, &self.inputs[i], call.inputs[i], is_used, status):
            return False
    return True


cdef bint remember_outputs(Record* self, const OpCall* call, int flags, int64_t followed_types,
                           Status* status) noexcept nogil:
    cdef Remembered* value
    cdef int i
    for i in range(call.output_count):
        value = &self.outputs[i]
        if call.outputs[i] == NULL:
            continue
        if not remember(self, value, call.outputs[i], flags & USES_Y, status):
            return False
        if dtype_in(value.description.dtype, followed_types):
            value.identity = <Identity*>object_retain(handle_identify(call.outputs[i], status))
            if value.identity == NULL:
                return False
            counter_add(&value.identity.keepers, value.handle != NULL)
    return True


cdef Operation* node_of(const OpCall* call) noexcept nogil:
    cdef int i
    for i in range(call.output_count):
        if call.outputs[i] != NULL:
            return call.outputs[i].symbol.oper
    return NULL


cdef Record* record_new(const OpCall* call, const Rule* rule, Observer* observer, int64_t followed_types,
                        Status* status) noexcept nogil:
    cdef size_t size = sizeof(Record) + (<size_t>call.input_count + call.output_count) * sizeof(Remembered) + ATTR_BYTES
    cdef Record* self = <Record*>object_new(size, OBJECT_INTERNAL, finalize, status)
    cdef int flags = 0 if rule == NULL else rule.flags
    if self == NULL:
        return NULL
    self.rule, self.node, self.weight = rule, node_of(call), size
    self.op_name = call.type.signature.name if rule == NULL else rule.op_name
    self.custom_gradient = object_retain(call.custom_gradient)
    self.inputs, self.input_count = <Remembered*>(self + 1), call.input_count
    self.outputs, self.output_count = self.inputs + call.input_count, call.output_count
    self.arena = arena_over(self.outputs + call.output_count, ATTR_BYTES)
    if self.node != NULL:
        self.attrs = self.node.attrs
    if ((self.node != NULL or attr_map_copy(call.attrs, &self.attrs, &self.arena, status))
            and remember_inputs(self, call, observer, flags, status)
            and remember_outputs(self, call, flags, followed_types, status)):
        return self
    object_release(self)
    return NULL


cdef bint is_within_reach(const Remembered* output) noexcept nogil:
    cdef const Identity* identity = output.identity
    if counter_load(&identity.readers) > 0:
        return True
    if output.handle == NULL:
        return counter_load(&identity.has_handle)
    return counter_load(&output.handle.header.references) > counter_load(&identity.keepers)


cdef bint record_is_dead(const Record* self) noexcept nogil:
    cdef int i
    for i in range(self.output_count):
        if self.outputs[i].identity != NULL and is_within_reach(&self.outputs[i]):
            return False
    return True


cdef Term* term_of(Builder* builder, const Remembered* value) noexcept nogil:
    if value.handle != NULL:
        return term_of_handle(builder, value.handle)
    return NULL if value.description.dtype == 0 else term_of_description(builder, &value.description)


cdef bint record_open(const Record* self, Builder* builder, int64_t followed_types, Backward* op) noexcept nogil:
    cdef int i, count = self.input_count + self.output_count
    cdef Term** terms = <Term**>builder_array(builder, 2 * count, sizeof(Term*))
    cdef bint* wanted = <bint*>builder_array(builder, self.input_count, sizeof(bint))
    if wanted == NULL:
        return False
    op[0] = Backward(builder=builder, rule=self.rule, attrs=self.attrs, x=terms, input_count=self.input_count,
                     y=terms + self.input_count, output_count=self.output_count, dy=terms + count + self.input_count,
                     wanted=wanted, dx=terms + count, followed_types=followed_types,
                     custom_gradient=self.custom_gradient)
    for i in range(count):
        terms[i] = term_of(builder, &self.inputs[i])
    return builder_is_ok(builder)


cdef bint check_gradient(const Tracer* tracer, Term* gradient, int index, const Tensor* x,
                         Status* status) noexcept nogil:
    """Also tells a new node what is known of its shape."""
    cdef Handle* handle = gradient.handle
    cdef Shape shape = gradient.tensor.shape
    if x.dtype == TF_RESOURCE:
        return True
    if gradient.tensor.dtype != x.dtype or (gradient.rows == NULL and not shape_merge(&shape, &x.shape)):
        return status_fail(status, TF_INVALID_ARGUMENT, "input %d is %s%s, but its gradient is %s%s", index,
                           dtype_name(x.dtype), shape_text(&x.shape).chars, dtype_name(gradient.tensor.dtype),
                           shape_text(&gradient.tensor.shape).chars)
    if tracer != NULL and handle.graph == tracer.graph and handle.symbol.oper.id >= tracer.first_id:
        if not output_refine_shape(handle.symbol, &shape, status):
            return False
        handle.value.shape, handle.value.size = shape, shape_size(&shape)
    return True


cdef bint apply_rule(const Record* self, const Tracer* tracer, Backward* op) noexcept nogil:
    cdef Status* status = op.builder.status
    cdef int i
    if self.rule == NULL:
        return status_fail(status, TF_NOT_FOUND, "tfc has no gradient rule for this op")
    if self.rule.backward == NULL:
        return status_fail(status, TF_NOT_FOUND, "%s", self.rule.reason)
    for i in range(0 if self.rule.flags & TAKES_SPARSE else op.output_count):
        op.dy[i] = dense_gradient(op.dy[i])
    if builder_is_ok(op.builder):
        self.rule.backward(op)
    for i in range(op.input_count):
        if not op.wanted[i]:
            op.dx[i] = NULL
        elif op.dx[i] != NULL and builder_is_ok(op.builder):
            check_gradient(tracer, op.dx[i], i, op.x[i].tensor, status)
    return builder_is_ok(op.builder)


cdef bint record_differentiate(const Record* self, Backward* op) noexcept nogil:
    cdef Tracer* tracer = site_tracer(op.builder.site)
    cdef const char* subject = NULL
    cdef bint succeeded
    if tracer != NULL:
        subject = tracer.subject
        tracer.subject = self.node.name if self.node != NULL else <const char*>NULL
    succeeded = apply_rule(self, tracer, op)
    if tracer != NULL:
        tracer.subject = subject
    if succeeded:
        return True
    if self.node == NULL:
        return status_prefix(op.builder.status, "cannot differentiate %s", self.op_name)
    return status_prefix(op.builder.status, "cannot differentiate node '%s' (%s)", self.node.name, self.op_name)
