"""What a plug-in's kernel can learn about its node and its run, and how it ends."""

from libc.stdint cimport int64_t, uint64_t

from tfc._runtime.api.support cimport buffer_copy, buffer_fill
from tfc._runtime.core.base cimport (
    WIRE_VARINT, Slice, WireReader, WireWriter, counter_store, monitor_enter, monitor_leave, monitor_notify, mutex_lock,
    mutex_unlock, slice_of, wire_begin, wire_end, wire_find, wire_get_bytes, wire_put_bytes, wire_put_number,
    wire_reader, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.device cimport cpu_name
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_RESOURCE, TF_Buffer
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.core.variable cimport Variable
from tfc._runtime.formats.config cimport config_write
from tfc._runtime.formats.graph_def cimport GRAPH_LIBRARY, NODE_INPUT
from tfc._runtime.formats.tensor_proto cimport shape_proto_write
from tfc._runtime.graph.exporter cimport graph_write_library
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.plan.engine cimport Run
from tfc._runtime.plugins.held_variables cimport held_variables_describe, variable_behind_handle
from tfc._runtime.plugins.instance cimport graph_producer
from tfc._runtime.plugins.kernel_call cimport KernelCall, call_input, kernel_call_check, kernel_call_fail
from tfc._runtime.plugins.public_types cimport TF_AsyncOpKernelDoneCallback, TF_StringView, view_of


cdef enum:
    HANDLE_DEVICE = 1
    HANDLE_NAME = 3
    HANDLE_VALUE = 6
    HANDLE_VALUE_DTYPE = 1
    HANDLE_VALUE_SHAPE = 2


cdef Run* run_of(const KernelCall* call) noexcept nogil:
    return NULL if call == NULL or call.op == NULL else <Run*>call.op.run


cdef public void TF_OpKernelContext_Failure(KernelCall* call, Status* status) noexcept nogil:
    kernel_call_fail(call, status)


cdef public void TF_RunAsyncOpKernelDoneCallback(TF_AsyncOpKernelDoneCallback* done) noexcept nogil:
    if done != NULL:
        monitor_enter()
        (<KernelCall*>done).awaits_done = False
        monitor_notify()
        monitor_leave()


cdef void count_deferred(KernelCall* call, int change) noexcept nogil:
    if call != NULL:
        monitor_enter()
        counter_store(&call.deferred, max(call.deferred + change, 0))
        monitor_notify()
        monitor_leave()


cdef public void TF_IncNumDeferredOps(KernelCall* call) noexcept nogil:
    count_deferred(call, 1)


cdef public void TF_DecNumDeferredOps(KernelCall* call) noexcept nogil:
    count_deferred(call, -1)


cdef public int64_t TF_StepId(KernelCall* call) noexcept nogil:
    return 0 if run_of(call) == NULL else run_of(call).id


cdef public int64_t TF_GetStepId(KernelCall* call) noexcept nogil:
    return TF_StepId(call)


cdef public uint64_t TF_GetFrameId(KernelCall* call) noexcept nogil:
    """No effect: loops run without frames, so it gives 0."""
    return 0


cdef public int64_t TF_GetIterId(KernelCall* call) noexcept nogil:
    """No effect: loops run without frames, so it gives 0."""
    return 0


cdef public int TF_GetDeviceId(KernelCall* call) noexcept nogil:
    """No effect: kernels run on the one physical CPU, so it gives 0."""
    return 0


cdef public int TF_GetGraphDefVersion(KernelCall* call) noexcept nogil:
    return 0 if run_of(call) == NULL else graph_producer(run_of(call).engine.graph)


cdef public TF_StringView TF_GetDeviceName(KernelCall* call) noexcept nogil:
    return view_of(slice_of(cpu_name()))


cdef public TF_StringView TF_GetResourceMgrDefaultContainerName(KernelCall* call) noexcept nogil:
    return view_of(slice_of("localhost"))


cdef public TF_StringView TF_GetOpKernelName(KernelCall* call) noexcept nogil:
    return view_of(slice_of("") if run_of(call) == NULL else slice_of(call.instance.name))


cdef public TF_StringView TF_GetOpKernelRequestedInput(KernelCall* call, size_t index) noexcept nogil:
    cdef Slice node_def = slice_of("") if run_of(call) == NULL else wire_written(&call.instance.node_def)
    cdef WireReader inputs = wire_reader(node_def)
    while wire_find(&inputs, NODE_INPUT):
        if index == 0:
            return view_of(inputs.bytes)
        index -= 1
    return view_of(slice_of(""))


cdef public void TF_GetSerializedFunctionDefLibrary(KernelCall* call, TF_Buffer* buffer, Status* status) noexcept nogil:
    cdef WireWriter graph_def = wire_writer()
    cdef Graph* graph
    if not kernel_call_check(call, status):
        return
    graph = run_of(call).engine.graph
    mutex_lock(&graph.lock)
    graph_write_library(&graph_def, graph)
    mutex_unlock(&graph.lock)
    if allocated(not graph_def.out_of_memory, status):
        buffer_copy(buffer, wire_get_bytes(wire_written(&graph_def), GRAPH_LIBRARY), status)
    wire_writer_free(&graph_def)


cdef public void TF_GetSerializedConfigProto(KernelCall* call, TF_Buffer* buffer, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    if kernel_call_check(call, status):
        config_write(&writer, &run_of(call).engine.config)
        buffer_fill(buffer, &writer, status)


cdef bint describe_variable(KernelCall* call, const Tensor* handle, WireWriter* writer, Status* status) noexcept nogil:
    cdef Variable* variable = variable_behind_handle(handle)
    cdef size_t begun, shape
    cdef Tensor value
    if variable == NULL:
        return True
    if not held_variables_describe(&call.variables, handle, &value, status):
        return False
    wire_put_bytes(writer, HANDLE_NAME, slice_of(variable.name))
    if <int>value.dtype != 0:
        begun = wire_begin(writer, HANDLE_VALUE)
        wire_put_number(writer, HANDLE_VALUE_DTYPE, WIRE_VARINT, value.dtype)
        shape = wire_begin(writer, HANDLE_VALUE_SHAPE)
        shape_proto_write(writer, &value.shape)
        wire_end(writer, shape)
        wire_end(writer, begun)
    return True


cdef public void TF_GetSerializedResourceHandleProto(KernelCall* call, int index, TF_Buffer* buffer,
                                                     Status* status) noexcept nogil:
    cdef const Tensor* handle = call_input(call, index, status)
    cdef WireWriter writer = wire_writer()
    if handle == NULL:
        return
    if handle.dtype != TF_RESOURCE:
        status_fail(status, TF_INVALID_ARGUMENT, "input %d is %s, not a resource", index, dtype_name(handle.dtype))
    elif describe_variable(call, handle, &writer, status):
        wire_put_bytes(&writer, HANDLE_DEVICE, slice_of(cpu_name()))
        buffer_fill(buffer, &writer, status)
