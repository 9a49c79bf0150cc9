"""The ops that tfc can run, as a KernelList."""

from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport begin_call, buffer_from
from tfc._runtime.core.attribute cimport Attr, AttrMap, AttrValues
from tfc._runtime.core.base cimport (
    Slice, WireReader, WireWriter, slice_is, slice_of, wire_begin, wire_end, wire_find, wire_get_bytes, wire_put_bytes,
    wire_reader, wire_writer, wire_writer_free,
)
from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_ATTR_TYPE, TF_OK, TF_Buffer, TF_DataType
from tfc._runtime.core.status cimport Status, status_clear
from tfc._runtime.formats.attr_value cimport attr_map_write
from tfc._runtime.formats.fields cimport OP_LIST_OP, OP_NAME
from tfc._runtime.formats.op_def cimport AttrDef, OpDef
from tfc._runtime.ops.kernel cimport Kernel
from tfc._runtime.ops.plugin_table cimport (
    KERNEL_CONSTRAINT, KERNEL_DEVICE_TYPE, KERNEL_LIST_KERNEL, KERNEL_OP, plugin_kernels_write, plugin_op_named,
)
from tfc._runtime.ops.registry cimport OpType, op_type_is_call, registry_find, registry_has, registry_op_list
from tfc._runtime.plan.references cimport find_resource_form


cdef enum:
    DTYPE_LIMIT = 64


cdef const AttrDef* constrained_attr(const OpDef* op) noexcept nogil:
    """The one that Kernel.types is about."""
    cdef const AttrDef* found = NULL
    cdef int i
    for i in range(op.attr_count):
        if op.attrs[i].type == TF_ATTR_TYPE and not op.attrs[i].is_list:
            if found == NULL or slice_is(op.attrs[i].name, "T"):
                found = &op.attrs[i]
    return found


cdef void write_constraint(WireWriter* writer, const AttrDef* declared, int64_t types) noexcept nogil:
    cdef int64_t dtypes[DTYPE_LIMIT]
    cdef Attr allowed = Attr(name=declared.name, type=TF_ATTR_TYPE, is_list=True, count=0, values=AttrValues(any=NULL))
    cdef int dtype
    allowed.values.ints = dtypes
    for dtype in range(DTYPE_LIMIT):
        dtypes[allowed.count] = dtype
        allowed.count += dtype_in(<TF_DataType>dtype, types & declared.valid_dtypes)
    attr_map_write(writer, KERNEL_CONSTRAINT, AttrMap(items=&allowed, count=1))


cdef const Kernel* running_kernel(const OpType* type) noexcept nogil:
    """An op on references is run by its form for resources, if that takes the same inputs."""
    cdef OpType form
    if not find_resource_form(type, &form):
        return type.kernel
    return form.kernel if form.signature.inputs.count == type.signature.inputs.count else NULL


cdef bint write_kernel(WireWriter* writer, Slice name, Status* status) noexcept nogil:
    cdef const Kernel* kernel
    cdef OpType type
    cdef size_t begun
    if not registry_find(name, &type, status):
        return False
    kernel = running_kernel(&type)
    if kernel != NULL or op_type_is_call(&type):
        begun = wire_begin(writer, KERNEL_LIST_KERNEL)
        wire_put_bytes(writer, KERNEL_OP, name)
        wire_put_bytes(writer, KERNEL_DEVICE_TYPE, slice_of("CPU"))
        if kernel != NULL and kernel.types != ALL_TYPES and constrained_attr(type.signature) != NULL:
            write_constraint(writer, constrained_attr(type.signature), kernel.types)
        wire_end(writer, begun)
    return True


cdef TF_Buffer* finish(WireWriter* writer, Status* status) noexcept nogil:
    if status.code == TF_OK:
        return buffer_from(writer, status)
    wire_writer_free(writer)
    return NULL


cdef public TF_Buffer* TF_GetAllRegisteredKernels(Status* status) noexcept nogil:
    cdef WireReader ops = wire_reader(registry_op_list())
    cdef WireWriter writer = wire_writer()
    status_clear(status)
    while status.code == TF_OK and wire_find(&ops, OP_LIST_OP):
        write_kernel(&writer, wire_get_bytes(ops.bytes, OP_NAME), status)
    plugin_kernels_write(&writer, NULL)
    return finish(&writer, status)


cdef public TF_Buffer* TF_GetRegisteredKernelsForOp(const char* name, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    if begin_call(name, "the op's name", status):
        if registry_has(slice_of(name)) and plugin_op_named(slice_of(name)) == NULL:
            write_kernel(&writer, slice_of(name), status)
        plugin_kernels_write(&writer, name)
    return finish(&writer, status)
