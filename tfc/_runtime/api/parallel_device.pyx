from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport begin_call, check_array, clear_handles
from tfc._runtime.core.base cimport slice_of
from tfc._runtime.core.public_types cimport TF_ATTR_INT, TF_UNIMPLEMENTED
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.devices cimport Device, context_find_device, name_of_device
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.eager.op cimport EagerOp, op_add_inputs, op_delete, op_new
from tfc._runtime.eager.parallel_device cimport parallel_find, parallel_register
from tfc._runtime.eager.thread_settings cimport thread_device, thread_set_device
from tfc._runtime.graph.attr_builder cimport build_numbers
from tfc._runtime.tracing.dispatch cimport dispatch_client_op
from tfc._runtime.tracing.observers cimport current_tracer


cdef extern from "tfc/parallel_device.h":
    pass


cdef public void TFC_RegisterParallelDevice(EagerContext* context, const char* device_name,
                                            const char* const* components, int count, Status* status) noexcept nogil:
    if begin_call(context, "the context", status) and check_array(components, count, "components", status):
        parallel_register(context, device_name, components, count, status)


cdef EagerOp* op_on_parallel_device(EagerContext* context, const char* device_name, const char* op_name,
                                    Status* status) noexcept nogil:
    cdef Device* device = parallel_find(context, device_name, status)
    cdef EagerOp* op = NULL
    if device != NULL and current_tracer(context) != NULL:
        status_fail(status, TF_UNIMPLEMENTED, "tensors cannot be packed or unpacked in a traced function, which runs "
                    "on each replica alone")
    elif device != NULL:
        op = op_new(context, slice_of(op_name), status)
    if op != NULL:
        op.device = device.name
    return op


cdef public Handle* TFC_ParallelDevicePack(EagerContext* context, const char* device_name, Handle* const* parts,
                                           int count, Status* status) noexcept nogil:
    cdef Handle* packed = NULL
    cdef EagerOp* op = NULL
    cdef int room = 1
    if begin_call(context, "the context", status):
        op = op_on_parallel_device(context, device_name, "TPUReplicatedInput", status)
    if op != NULL and op_add_inputs(op, <Handle**>parts, count, True, status):
        dispatch_client_op(op, &packed, &room, status)
    op_delete(op)
    return packed


cdef public void TFC_ParallelDeviceUnpack(EagerContext* context, const char* device_name, Handle* handle,
                                          Handle** parts, int count, Status* status) noexcept nogil:
    cdef int64_t replicas = count
    cdef EagerOp* op = NULL
    clear_handles(parts, count)
    if begin_call(context, "the context", status) and check_array(parts, count, "parts", status):
        op = op_on_parallel_device(context, device_name, "TPUReplicatedOutput", status)
    if op != NULL and op_add_inputs(op, &handle, 1, False, status):
        build_numbers(&op.builder, "num_replicas", TF_ATTR_INT, False, &replicas, 1)
        dispatch_client_op(op, parts, &count, status)
    op_delete(op)


cdef public void TFC_ContextSetDeviceForThread(EagerContext* context, const char* device_name,
                                               Status* status) noexcept nogil:
    cdef Device* device
    if not begin_call(context, "the context", status):
        return
    if slice_of(device_name).size == 0:
        thread_set_device(context, NULL)
    elif context_find_device(context, device_name, &device, status):
        thread_set_device(context, name_of_device(device))
        allocated(thread_device(context) != NULL, status)


cdef public const char* TFC_ContextGetDeviceForThread(EagerContext* context, Status* status) noexcept nogil:
    return slice_of(thread_device(context)).data if begin_call(context, "the context", status) else NULL
