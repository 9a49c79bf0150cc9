from libc.stdint cimport int32_t
from libc.stdio cimport snprintf
from libc.string cimport strlen

from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport (
    Arena, Slice, WireWriter, arena_empty, arena_free, slice_is, slice_make, slice_of, slice_width, wire_get_bytes,
    wire_get_value, wire_is_valid, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.public_types cimport TF_ATTR_TYPE, TF_INVALID_ARGUMENT, TF_OK
from tfc._runtime.core.status cimport Status, allocated, arena_new, arena_text, status_fail, status_prefix
from tfc._runtime.formats.attr_value cimport attr_map_parse
from tfc._runtime.formats.fields cimport OP_NAME
from tfc._runtime.formats.op_def cimport NO_ATTR, OpDef, op_def_find_attr, op_def_parse
from tfc._runtime.formats.tensor_proto cimport malformed
from tfc._runtime.ops.context cimport unknown_shapes
from tfc._runtime.ops.dataflow_roles cimport DATAFLOW_NONE, dataflow_role
from tfc._runtime.ops.kernel cimport OP_LOWERED, OP_OWN_OUTPUTS, OpFunction
from tfc._runtime.ops.plugin_table cimport (
    KERNEL_CONSTRAINT, KERNEL_DEVICE_TYPE, KERNEL_LABEL, KERNEL_OP, KERNEL_PRIORITY, OP_FROM_PLUGIN, KernelFunctions,
    PluginEntry, PluginKernel, PluginOp, plugin_table_add_kernel, plugin_table_add_op,
)
from tfc._runtime.ops.registry cimport (
    OpType, op_type_calls_functions, op_type_is_placeholder, registry_find, registry_has,
)
from tfc._runtime.ops.signature cimport signature_prepare
from tfc._runtime.plan.ir cimport private_kernel
from tfc._runtime.plugins.kernel_call cimport kernel_call_compute
from tfc._runtime.plugins.op_library cimport library_note_kernel, library_note_op
from tfc._runtime.plugins.op_spec cimport op_spec_compile


cdef PluginEntry* entry_new(size_t size, const WireWriter* proto, Arena* arena, Status* status) noexcept nogil:
    cdef PluginEntry* entry = <PluginEntry*>arena_new(arena, 1, size, status)
    if entry == NULL or not allocated(not proto.out_of_memory, status):
        return NULL
    entry.proto = slice_make(arena_text(arena, wire_written(proto), status), proto.bytes.count)
    return NULL if entry.proto.data == NULL else entry


cdef bint check_defaults(const OpDef* op, Status* status) noexcept nogil:
    cdef int i
    for i in range(op.attr_count):
        if op.attrs[i].has_default and not op.attrs[i].default_is_valid:
            return status_fail(status, TF_INVALID_ARGUMENT, "attribute '%s' does not allow its own default",
                               op.attrs[i].name.data)
    return True


cdef bint add_op(PluginOp* op, OpFunction infer, void* shape_function, Arena* arena, Status* status) noexcept nogil:
    if op == NULL or not op_def_parse(op.entry.proto, &op.signature, arena, status):
        return False
    signature_prepare(&op.signature, arena)
    op.entry.kernel.infer, op.entry.kernel.flags = infer, OP_LOWERED
    op.entry.op_name, op.entry.arena = slice_of(op.signature.name), arena[0]
    op.shape_function = shape_function
    return check_defaults(&op.signature, status) and plugin_table_add_op(op, status)


cdef void register_plugin_op(const WireWriter* draft, OpFunction infer, void* shape_function,
                             Status* status) noexcept nogil:
    cdef WireWriter proto = wire_writer()
    cdef Arena arena = arena_empty()
    cdef Slice name
    if not allocated(not draft.out_of_memory, status):
        pass
    elif not (op_spec_compile(wire_written(draft), &proto, status)
              and add_op(<PluginOp*>entry_new(sizeof(PluginOp), &proto, &arena, status), infer, shape_function, &arena,
                         status)):
        name = wire_get_bytes(wire_written(draft), OP_NAME)
        status_prefix(status, "op '%.*s'", slice_width(name), name.data)
        arena_free(&arena)
    library_note_op(wire_written(&proto), status)
    wire_writer_free(&proto)


cdef bint check_constraint(const Attr* allowed, const OpDef* op, Status* status) noexcept nogil:
    """The op is NULL if it has not been defined yet."""
    cdef int index = NO_ATTR if op == NULL else op_def_find_attr(op, allowed.name)
    if allowed.type != TF_ATTR_TYPE or allowed.count == 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "the constraint on '%.*s' lists no dtypes",
                           slice_width(allowed.name), allowed.name.data)
    return op == NULL or (index != NO_ATTR and op.attrs[index].type == TF_ATTR_TYPE) or status_fail(
        status, TF_INVALID_ARGUMENT, "the op has no attribute '%.*s' that holds dtypes", slice_width(allowed.name),
        allowed.name.data)


cdef bint is_structural(const OpType* type) noexcept nogil:
    return op_type_calls_functions(type) or op_type_is_placeholder(type) or dataflow_role(type) != DATAFLOW_NONE


cdef bint check_kernel(const PluginKernel* kernel, Status* status) noexcept nogil:
    cdef OpType type = OpType(signature=NULL, kernel=NULL, function=NULL)
    cdef int i
    if kernel.entry.op_name.size == 0 or kernel.device.size == 0 or kernel.functions.compute == NULL:
        return status_fail(status, TF_INVALID_ARGUMENT, "it needs an op's name, a device type and a compute function")
    if registry_has(kernel.entry.op_name):
        if not registry_find(kernel.entry.op_name, &type, status):
            return False
        if is_structural(&type) and (slice_is(kernel.device, "CPU") or slice_is(kernel.device, "DEFAULT")):
            return status_fail(status, TF_INVALID_ARGUMENT, "placeholders, calls and control flow take no kernels")
    for i in range(kernel.constraints.count):
        if not check_constraint(&kernel.constraints.items[i], type.signature, status):
            return False
    return True


cdef bint add_kernel(PluginKernel* kernel, KernelFunctions functions, Arena* arena, Status* status) noexcept nogil:
    cdef Slice proto = kernel.entry.proto
    cdef Slice name = wire_get_bytes(proto, KERNEL_OP)
    cdef size_t room = name.size + strlen("plugin:") + 1
    cdef char* step_name = <char*>arena_new(arena, room, 1, status)
    if not (step_name != NULL and (wire_is_valid(proto) or malformed(status, "KernelDef"))
            and attr_map_parse(proto, KERNEL_CONSTRAINT, True, &kernel.constraints, arena, status)):
        return False
    snprintf(step_name, room, "plugin:%.*s", slice_width(name), name.data)
    kernel.entry.kernel = private_kernel(unknown_shapes, kernel_call_compute, OP_OWN_OUTPUTS | OP_FROM_PLUGIN, 0)
    kernel.entry.op_name, kernel.entry.arena = name, arena[0]
    kernel.step_name, kernel.functions = step_name, functions
    kernel.device, kernel.label = wire_get_bytes(proto, KERNEL_DEVICE_TYPE), wire_get_bytes(proto, KERNEL_LABEL)
    kernel.priority = <int32_t>wire_get_value(proto, KERNEL_PRIORITY)
    return check_kernel(kernel, status) and plugin_table_add_kernel(kernel, status)


cdef void register_plugin_kernel(const WireWriter* kernel_def, KernelFunctions functions,
                                 Status* status) noexcept nogil:
    cdef Arena arena = arena_empty()
    cdef PluginKernel* kernel = <PluginKernel*>entry_new(sizeof(PluginKernel), kernel_def, &arena, status)
    cdef Slice name
    if kernel != NULL and not add_kernel(kernel, functions, &arena, status):
        name = wire_get_bytes(kernel.entry.proto, KERNEL_OP)
        status_prefix(status, "a kernel for '%.*s'", slice_width(name), name.data)
    if status.code != TF_OK:
        arena_free(&arena)
    library_note_kernel(status)
