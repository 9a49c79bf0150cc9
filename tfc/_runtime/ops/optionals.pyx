from libc.stdint cimport uint8_t

from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.objects cimport OBJECT_OPTIONAL, object_new
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.core.tensor_tuple cimport TensorTuple, tuple_check, tuple_free, tuple_keep
from tfc._runtime.ops.context cimport attr_named, scalar_shapes, set_output_shape, share_output
from tfc._runtime.ops.handles cimport output_resource
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.registry cimport define_op


cdef void finalize(void* instance) noexcept nogil:
    tuple_free((<Optional*>instance).value)


cdef Optional* optional_new(TensorTuple* value, Status* status) noexcept nogil:
    cdef Optional* self = <Optional*>object_new(sizeof(Optional), OBJECT_OPTIONAL, finalize, status)
    if self == NULL:
        tuple_free(value)
    else:
        self.value = value
    return self


cdef bint declared_component_shapes(OpContext* ctx) noexcept nogil:
    cdef const Attr* shapes = attr_named(ctx, "output_shapes")
    cdef int i
    if shapes.count != ctx.output_count:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "there are %d output_types, but %d output_shapes",
                           ctx.output_count, shapes.count)
    for i in range(ctx.output_count):
        set_output_shape(ctx, i, &shapes.values.shapes[i])
    return True


cdef bint output_components(OpContext* ctx, const TensorTuple* components) noexcept nogil:
    cdef int i
    if not (declared_component_shapes(ctx) and tuple_check(components, ctx.outputs, ctx.output_count, ctx.status)):
        return False
    for i in range(ctx.output_count):
        if not share_output(ctx, i, &components.items[i]):
            return False
    return True


cdef const Optional* input_optional(OpContext* ctx) noexcept nogil:
    cdef const Optional* found = optional_in(ctx.inputs[0])
    if found == NULL:
        status_fail(ctx.status, TF_INVALID_ARGUMENT, "the variant is not an optional")
    return found


cdef bint none_compute(OpContext* ctx) noexcept nogil:
    return output_resource(ctx, optional_new(NULL, ctx.status))


cdef bint from_value_compute(OpContext* ctx) noexcept nogil:
    cdef TensorTuple* value = tuple_keep(ctx.inputs, ctx.input_count, ctx.status)
    return value != NULL and output_resource(ctx, optional_new(value, ctx.status))


cdef bint has_value_compute(OpContext* ctx) noexcept nogil:
    cdef const Optional* self = input_optional(ctx)
    if self != NULL:
        (<uint8_t*>ctx.outputs[0].data)[0] = self.value != NULL
    return self != NULL


cdef bint get_value_compute(OpContext* ctx) noexcept nogil:
    cdef const Optional* self = input_optional(ctx)
    if self != NULL and self.value == NULL:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the optional has no value")
    return self != NULL and output_components(ctx, self.value)


cdef public void define_optional_ops() noexcept nogil:
    define_op("OptionalNone", scalar_shapes, none_compute, ALL_TYPES, 0)
    define_op("OptionalFromValue", scalar_shapes, from_value_compute, ALL_TYPES, 0)
    define_op("OptionalHasValue", scalar_shapes, has_value_compute, ALL_TYPES, 0)
    define_op("OptionalGetValue", declared_component_shapes, get_value_compute, ALL_TYPES, OP_OWN_OUTPUTS)
