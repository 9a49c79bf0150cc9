from tfc._runtime.core.base cimport counter_load, vector_pointer
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_INT32, TF_INVALID_ARGUMENT, TF_RESOURCE, TF_UNIMPLEMENTED
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport Status, status_clear, status_fail
from tfc._runtime.eager.custom_device cimport custom_wants_op
from tfc._runtime.eager.devices cimport (
    COMPOSITE_DEVICE, CUSTOM_DEVICE, Device, context_find_device, context_has_device, device_is, device_of,
    name_of_device,
)
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.eager.op cimport EagerOp
from tfc._runtime.eager.public_types cimport (
    TFE_DEVICE_PLACEMENT_SILENT, TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32, TFE_DEVICE_PLACEMENT_WARN, PlacementPolicy,
)
from tfc._runtime.eager.thread_settings cimport thread_policy
from tfc._runtime.eager.transfer cimport handle_readable_on
from tfc._runtime.ops.registry cimport op_type_calls_functions, op_type_is


cdef Handle* input_at(const EagerOp* op, size_t index) noexcept nogil:
    return <Handle*>vector_pointer(&op.inputs, index)


cdef Handle* first_resource(const EagerOp* op) noexcept nogil:
    cdef size_t i
    for i in range(op.inputs.count):
        if input_at(op, i).value.dtype == TF_RESOURCE:
            return input_at(op, i)
    return NULL


cdef bint find_custom_holder(const EagerOp* op, Device** holder, Status* status) noexcept nogil:
    """The one custom device that has inputs of the op, or NULL."""
    cdef Device* device
    cdef size_t i
    holder[0] = NULL
    for i in range(op.inputs.count):
        device = device_of(input_at(op, i))
        if device == holder[0] or not device_is(device, CUSTOM_DEVICE):
            continue
        if holder[0] != NULL:
            return status_fail(status, TF_INVALID_ARGUMENT, "it has inputs on two custom devices, %s and %s",
                               holder[0].name, device.name)
        if not context_has_device(op.context, device):
            return status_fail(status, TF_INVALID_ARGUMENT, "input %zu lies on %s of another context", i, device.name)
        holder[0] = device
    return True


cdef bint follow_custom_inputs(const EagerOp* op, Device** device, Status* status) noexcept nogil:
    cdef Handle* resource = first_resource(op)
    cdef int choice = UNKNOWN
    cdef Device* holder
    if not (find_custom_holder(op, &holder, status)
            and (holder == NULL or custom_wants_op(holder, op, &choice, status))):
        return False
    if choice == UNKNOWN:
        choice = holder != NULL and (op.device[0] == 0 if resource == NULL else device_of(resource) == holder)
    if choice:
        device[0] = holder
    return True


cdef bint check_policy(const EagerOp* op, size_t index, const Device* cpu, Status* status) noexcept nogil:
    cdef const Handle* input = input_at(op, index)
    cdef PlacementPolicy policy
    if device_of(input) == cpu or op.type.function != NULL or input.value.dtype == TF_RESOURCE:
        return True
    policy = thread_policy(op.context)
    if (policy in (TFE_DEVICE_PLACEMENT_SILENT, TFE_DEVICE_PLACEMENT_WARN)
            or (policy == TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32 and input.value.dtype == TF_INT32)
            or op_type_is(&op.type, "Identity") or op_type_is(&op.type, "IdentityN")):
        return True
    return status_fail(status, TF_INVALID_ARGUMENT, "it runs on %s, but input %zu lies on %s, and the placement policy "
                       "forbids copying it", name_of_device(cpu), index, name_of_device(device_of(input)))


cdef bint bring_input(EagerOp* op, size_t index, const Device* cpu, Status* status) noexcept nogil:
    cdef Handle* input = input_at(op, index)
    cdef Handle* readable
    if input.wrapped == NULL:
        return check_policy(op, index, cpu, status)
    if device_is(device_of(input), COMPOSITE_DEVICE) and op_type_calls_functions(&op.type):
        return status_fail(status, TF_UNIMPLEMENTED, "input %zu is packed, but tfc runs all of a function on one "
                           "device; call it on a parallel device, or with one of the parts", index)
    readable = handle_readable_on(input, cpu, status)
    if readable != NULL:
        (<Handle**>op.inputs.items)[index] = readable
        object_release(input)
    return readable != NULL


cdef bint op_choose_device(EagerOp* op, Device** device, Status* status) noexcept nogil:
    cdef Handle* resource = first_resource(op)
    cdef size_t i
    if not context_find_device(op.context, op.device, device, status):
        if not counter_load(&op.context.allows_soft_placement):
            return False
        status_clear(status)
    if not follow_custom_inputs(op, device, status):
        return False
    if device_is(device[0], CUSTOM_DEVICE):
        return True
    if (resource != NULL and resource.wrapped == NULL and (op.device[0] == 0 or op.type.function == NULL)
            and context_has_device(op.context, device_of(resource))):
        device[0] = device_of(resource)
    for i in range(op.inputs.count):
        if not bring_input(op, i, device[0], status):
            return False
    return True
