from libc.stdint cimport int64_t

from tfc._runtime.autodiff.builder cimport builder_array, builder_is_ok, term_of_handle
from tfc._runtime.autodiff.rule cimport Backward, custom_rule_name, define_rule, dy_or_zeros
from tfc._runtime.core.attribute cimport Attr, AttrMap
from tfc._runtime.core.base cimport Arena, arena_empty, arena_free, copy_bytes, slice_of
from tfc._runtime.core.dtype cimport INEXACT_TYPES, dtype_in
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new
from tfc._runtime.core.public_types cimport TF_ATTR_TYPE
from tfc._runtime.core.status cimport Status, arena_new
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle, handles_release
from tfc._runtime.ops.registry cimport OpType, registry_find
from tfc._runtime.tracing.dispatch cimport dispatch_unobserved
from tfc._runtime.tracing.observers cimport observers_notify
from tfc._runtime.tracing.op_call cimport OpCall, op_call_drop_outputs, op_call_prepare, single_attr
from tfc._runtime.tracing.tracer cimport Site


cdef void finalize(void* instance) noexcept nogil:
    cdef CustomGradient* self = <CustomGradient*>instance
    if self.delete_data != NULL:
        self.delete_data(self.data)


cdef CustomGradient* custom_gradient_new(GradientCallback callback, void* data, DataDeleter delete_data,
                                         Status* status) noexcept nogil:
    cdef CustomGradient* self = <CustomGradient*>object_new(sizeof(CustomGradient), OBJECT_INTERNAL, finalize, status)
    if self != NULL:
        self.callback, self.data, self.delete_data = callback, data, delete_data
    elif delete_data != NULL:
        delete_data(data)
    return self


cdef bint custom_gradient_record(EagerContext* context, CustomGradient* gradient, Handle** inputs, int input_count,
                                 Handle** results, Handle** outputs, int output_count, Status* status) noexcept nogil:
    cdef Arena arena = arena_empty()
    cdef int64_t* dtypes = <int64_t*>arena_new(&arena, output_count, sizeof(int64_t), status)
    cdef Attr attr = single_attr("T", TF_ATTR_TYPE, dtypes)
    cdef OpType type
    cdef OpCall call
    cdef int i
    attr.is_list, attr.count = True, output_count
    for i in range(0 if dtypes == NULL else output_count):
        dtypes[i] = results[i].value.dtype
    try:
        if not (dtypes != NULL and registry_find(slice_of("IdentityN"), &type, status)
                and op_call_prepare(&call, &type, AttrMap(&attr, 1), results, output_count, &arena, status)
                and dispatch_unobserved(Site(context, NULL, 0), &call, status)):
            return False
        call.inputs, call.input_count, call.custom_gradient = inputs, input_count, gradient
        if not observers_notify(context, &call, status):
            op_call_drop_outputs(&call)
            return False
        copy_bytes(outputs, call.outputs, output_count * sizeof(Handle*))
        return True
    finally:
        arena_free(&arena)


cdef void custom_rule(Backward* op) noexcept nogil:
    cdef CustomGradient* gradient = <CustomGradient*>op.custom_gradient
    cdef Handle** dy = <Handle**>builder_array(op.builder, op.output_count + op.input_count, sizeof(Handle*))
    cdef Handle** dx
    cdef int i
    if dy == NULL:
        return
    dx = dy + op.output_count
    for i in range(op.output_count):
        if dtype_in(op.y[i].tensor.dtype, INEXACT_TYPES) or op.dy[i] != NULL:
            dy[i] = dy_or_zeros(op, i).handle
    if builder_is_ok(op.builder):
        gradient.callback(gradient.data, dy, op.output_count, dx, op.input_count, op.builder.status)
    for i in range(op.input_count):
        op.dx[i] = NULL if dx[i] == NULL else term_of_handle(op.builder, dx[i])
    handles_release(dx, op.input_count)


cdef public void define_custom_gradient_rules() noexcept nogil:
    define_rule(custom_rule_name(), custom_rule, 0)
