from libc.string cimport memset

from tfc._runtime.api.support cimport begin_call, buffer_check_empty, buffer_copy, buffer_fill, client_bytes
from tfc._runtime.core.base cimport WireWriter, counter_store, memory_alloc, memory_free, slice_of, wire_writer
from tfc._runtime.core.device cimport host_name
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport CBool, TF_Buffer
from tfc._runtime.core.status cimport Status, status_clear, status_ok
from tfc._runtime.eager.context cimport ContextOptions, EagerContext, context_drop_plans, context_new
from tfc._runtime.eager.custom_device cimport context_delete_custom_devices
from tfc._runtime.eager.executor cimport executor_wait
from tfc._runtime.eager.public_types cimport TFE_DEVICE_PLACEMENT_SILENT, PlacementPolicy
from tfc._runtime.eager.thread_settings cimport (
    context_forget_threads, context_settle, thread_executor, thread_policy, thread_set_policy,
)
from tfc._runtime.eager.trace cimport trace_export, trace_stop
from tfc._runtime.formats.config cimport config_parse
from tfc._runtime.formats.device_count cimport config_cpu_count


cdef ContextOptions default_options() noexcept nogil:
    cdef ContextOptions options
    memset(&options, 0, sizeof(options))
    options.policy, options.cpu_count = TFE_DEVICE_PLACEMENT_SILENT, 1
    return options


cdef public ContextOptions* TFE_NewContextOptions() noexcept nogil:
    cdef ContextOptions* options = <ContextOptions*>memory_alloc(sizeof(ContextOptions))
    if options != NULL:
        options[0] = default_options()
    return options


cdef public void TFE_DeleteContextOptions(ContextOptions* options) noexcept nogil:
    memory_free(options)


cdef public void TFE_ContextOptionsSetConfig(ContextOptions* options, const void* proto, size_t length,
                                             Status* status) noexcept nogil:
    if begin_call(options, "the options", status) and config_parse(client_bytes(proto, length), &options.config,
                                                                   status):
        options.cpu_count = config_cpu_count(client_bytes(proto, length))


cdef public void TFE_ContextOptionsSetAsync(ContextOptions* options, unsigned char enable) noexcept nogil:
    if options != NULL:
        options.is_async = enable != 0


cdef public void TFE_ContextOptionsSetDevicePlacementPolicy(ContextOptions* options,
                                                            PlacementPolicy policy) noexcept nogil:
    if options != NULL:
        options.policy = policy


cdef public EagerContext* TFE_NewContext(const ContextOptions* options, Status* status) noexcept nogil:
    cdef ContextOptions defaults = default_options()
    status_clear(status)
    return context_new(<const ContextOptions*>&defaults if options == NULL else options, status)


cdef public void TFE_DeleteContext(EagerContext* context) noexcept nogil:
    if context != NULL:
        context_settle(context)
        context_delete_custom_devices(context)
        context_forget_threads(context)
        object_release(context)


cdef public void TFE_ContextClearCaches(EagerContext* context) noexcept nogil:
    if context != NULL:
        context_drop_plans(context)


cdef public void TFE_ContextSetThreadLocalDevicePlacementPolicy(EagerContext* context,
                                                                PlacementPolicy policy) noexcept nogil:
    if context != NULL:
        thread_set_policy(context, policy)


cdef public PlacementPolicy TFE_ContextGetDevicePlacementPolicy(EagerContext* context) noexcept nogil:
    return TFE_DEVICE_PLACEMENT_SILENT if context == NULL else thread_policy(context)


cdef public void TFE_ContextSetSoftDevicePlacement(EagerContext* context, unsigned char enable,
                                                   Status* status) noexcept nogil:
    if begin_call(context, "the context", status):
        counter_store(&context.allows_soft_placement, enable)


cdef public void TFE_HostAddressSpace(EagerContext* context, TF_Buffer* buffer) noexcept nogil:
    cdef Status ignored = status_ok()
    buffer_copy(buffer, slice_of(host_name()), &ignored)
    status_clear(&ignored)


cdef public void TFE_ContextSetLogDevicePlacement(EagerContext* context, unsigned char enable,
                                                  Status* status) noexcept nogil:
    if begin_call(context, "the context", status):
        counter_store(&context.trace.logs_ops, enable)


cdef public void TFE_ContextEnableRunMetadata(EagerContext* context) noexcept nogil:
    if context != NULL:
        counter_store(&context.trace.times_ops, True)
        counter_store(&context.trace.collects_functions, True)


cdef public void TFE_ContextDisableRunMetadata(EagerContext* context) noexcept nogil:
    if context != NULL:
        trace_stop(&context.trace)


cdef public void TFE_ContextEnableGraphCollection(EagerContext* context) noexcept nogil:
    if context != NULL:
        counter_store(&context.trace.collects_functions, True)


cdef public void TFE_ContextDisableGraphCollection(EagerContext* context) noexcept nogil:
    TFE_ContextDisableRunMetadata(context)


cdef public void TFE_ContextExportRunMetadata(EagerContext* context, TF_Buffer* buffer, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    if (begin_call(context, "the context", status) and buffer_check_empty(buffer, status)
            and executor_wait(thread_executor(context), status)):
        trace_export(&context.trace, &writer)
        buffer_fill(buffer, &writer, status)


cdef public void TFE_ContextStartStep(EagerContext* context) noexcept nogil:
    """No effect: temporary resources end with their last handle, and not with a step."""


cdef public void TFE_ContextEndStep(EagerContext* context) noexcept nogil:
    """No effect: temporary resources end with their last handle, and not with a step."""


cdef public void TFE_ContextOptionsSetTfrt(ContextOptions* options, CBool use_tfrt) noexcept nogil:
    """No effect: tfc has one runtime."""


cdef public void TFE_ContextSetRunEagerOpAsFunction(EagerContext* context, unsigned char enable,
                                                    Status* status) noexcept nogil:
    """No effect: tfc has one runtime."""
    begin_call(context, "the context", status)


cdef public void TFE_ContextSetJitCompileRewrite(EagerContext* context, unsigned char enable,
                                                 Status* status) noexcept nogil:
    """No effect: tfc has no XLA."""
    begin_call(context, "the context", status)


cdef public void TFE_GetExecutedOpNames(EagerContext* context, TF_Buffer* buffer, Status* status) noexcept nogil:
    """No effect: only TensorFlow's TFRT runtime records these names."""
    if begin_call(context, "the context", status):
        buffer_check_empty(buffer, status)
