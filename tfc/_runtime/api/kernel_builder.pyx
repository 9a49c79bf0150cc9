"""Registering plug-ins' kernels."""

from libc.stdint cimport int32_t, int64_t, uint32_t

from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.attribute cimport Attr, AttrMap, AttrValues
from tfc._runtime.core.base cimport (
    WIRE_VARINT, WireWriter, memory_alloc_zeroed, memory_free, slice_of, wire_append, wire_put_bytes, wire_put_number,
    wire_writer_free,
)
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.public_types cimport TF_ATTR_TYPE, TF_UNIMPLEMENTED, TF_DataType
from tfc._runtime.core.status cimport Status, not_null, status_fail
from tfc._runtime.formats.attr_value cimport attr_map_write
from tfc._runtime.ops.plugin_table cimport (
    KERNEL_CONSTRAINT, KERNEL_DEVICE_TYPE, KERNEL_HOST_ARGUMENT, KERNEL_LABEL, KERNEL_OP, KERNEL_PRIORITY,
    KernelFunctions,
)
from tfc._runtime.plugins.instance cimport Construction
from tfc._runtime.plugins.kernel_call cimport KernelCall
from tfc._runtime.plugins.op_library cimport library_note_kernel
from tfc._runtime.plugins.public_types cimport TF_AsyncOpKernelDoneCallback
from tfc._runtime.plugins.registration cimport register_plugin_kernel


cdef struct KernelBuilder "TF_KernelBuilder":
    WireWriter kernel_def
    KernelFunctions functions

ctypedef public void* (*KernelCreator)(Construction* construction) noexcept nogil
ctypedef public void (*KernelComputer)(void* state, KernelCall* call) noexcept nogil
ctypedef public void (*AsyncKernelComputer)(void* state, KernelCall* call,
                                            TF_AsyncOpKernelDoneCallback* done) noexcept nogil
ctypedef public void (*KernelDeleter)(void* state) noexcept nogil


cdef void add_text(KernelBuilder* builder, uint32_t field, const char* text) noexcept nogil:
    if builder != NULL:
        wire_put_bytes(&builder.kernel_def, field, slice_of(text))


cdef KernelBuilder* builder_new(const char* op_name, const char* device, KernelFunctions functions) noexcept nogil:
    cdef KernelBuilder* builder = <KernelBuilder*>memory_alloc_zeroed(1, sizeof(KernelBuilder))
    if builder != NULL:
        builder.functions = functions
    add_text(builder, KERNEL_OP, op_name)
    add_text(builder, KERNEL_DEVICE_TYPE, device)
    return builder


cdef public KernelBuilder* TF_NewKernelBuilder(const char* op_name, const char* device, KernelCreator create,
                                               KernelComputer compute, KernelDeleter destroy) noexcept nogil:
    return builder_new(op_name, device, KernelFunctions(<void*>create, <void*>compute, <void*>destroy, False))


cdef public KernelBuilder* TF_NewAsyncKernelBuilder(const char* op_name, const char* device, KernelCreator create,
                                                    AsyncKernelComputer compute, KernelDeleter destroy) noexcept nogil:
    return builder_new(op_name, device, KernelFunctions(<void*>create, <void*>compute, <void*>destroy, True))


cdef public void TF_DeleteKernelBuilder(KernelBuilder* builder) noexcept nogil:
    if builder != NULL:
        wire_writer_free(&builder.kernel_def)
        memory_free(builder)


cdef public void TF_KernelBuilder_TypeConstraint(KernelBuilder* builder, const char* name, TF_DataType type,
                                                 Status* status) noexcept nogil:
    cdef int64_t dtype = type
    cdef Attr allowed = Attr(name=slice_of(name), type=TF_ATTR_TYPE, is_list=True, count=1,
                             values=AttrValues(ints=&dtype))
    if not (begin_call(builder, "the builder", status) and not_null(name, "the attribute's name", status)):
        return
    if dtype_size(type) == 0:
        status_fail(status, TF_UNIMPLEMENTED, "%d is not a dtype", <int>type)
    else:
        attr_map_write(&builder.kernel_def, KERNEL_CONSTRAINT, AttrMap(items=&allowed, count=1))


cdef public void TF_KernelBuilder_HostMemory(KernelBuilder* builder, const char* name) noexcept nogil:
    add_text(builder, KERNEL_HOST_ARGUMENT, name)


cdef public void TF_KernelBuilder_Label(KernelBuilder* builder, const char* label) noexcept nogil:
    add_text(builder, KERNEL_LABEL, label)


cdef public void TF_KernelBuilder_Priority(KernelBuilder* builder, int32_t priority) noexcept nogil:
    if builder != NULL:
        wire_put_number(&builder.kernel_def, KERNEL_PRIORITY, WIRE_VARINT, <int64_t>priority)


cdef public void TF_RegisterKernelBuilderWithKernelDef(const char* kernel_def, const char* name, KernelBuilder* builder,
                                                       Status* status) noexcept nogil:
    if not begin_call(builder, "the builder", status):
        library_note_kernel(status)
        return
    if kernel_def != NULL:
        builder.kernel_def.bytes.count = 0
        wire_append(&builder.kernel_def, slice_of(kernel_def))
    register_plugin_kernel(&builder.kernel_def, builder.functions, status)
    TF_DeleteKernelBuilder(builder)


cdef public void TF_RegisterKernelBuilder(const char* name, KernelBuilder* builder, Status* status) noexcept nogil:
    TF_RegisterKernelBuilderWithKernelDef(NULL, name, builder, status)
