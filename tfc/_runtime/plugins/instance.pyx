from libc.stdint cimport int32_t

from tfc._runtime.core.attribute cimport Attr, AttrMap, attr_type_name, attrs_find
from tfc._runtime.core.base cimport (
    Slice, WireReader, WireWriter, copy_bytes, counter_load, counter_store, mutex_lock, mutex_unlock, pointer_load,
    pointer_publish, slice_make, slice_of, slice_width, wire_append, wire_find, wire_get_bytes, wire_get_value,
    wire_put_bytes, wire_reader, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_OK, TF_UNIMPLEMENTED, TF_AttrType
from tfc._runtime.core.resources cimport resources_obtain
from tfc._runtime.core.status cimport Status, allocated, not_null, status_clear, status_fail, status_ok, status_pass_on
from tfc._runtime.formats.attr_value cimport attr_map_write
from tfc._runtime.formats.graph_def cimport NODE_ATTR, NODE_INPUT, NODE_NAME, NODE_OP
from tfc._runtime.formats.op_def cimport OpDef
from tfc._runtime.graph.exporter cimport operation_write
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.plugin_table cimport PluginEntry, PluginKernel
from tfc._runtime.ops.registry cimport OpType, registry_find
from tfc._runtime.plan.engine cimport Run
from tfc._runtime.plan.plugin_node cimport PluginNode
from tfc._runtime.plugins.op_spec cimport DEPRECATION_EXPLANATION, DEPRECATION_VERSION, OP_DEPRECATION


ctypedef void* (*CreateFunction)(Construction* construction) noexcept nogil
ctypedef void (*DeleteFunction)(void* state) noexcept nogil


cdef const Attr* plugin_attr(AttrMap attrs, const char* name, TF_AttrType type, bint is_list,
                             Status* status) noexcept nogil:
    cdef const Attr* attr = attrs_find(attrs, slice_of(name))
    status_clear(status)
    if not not_null(name, "the attribute's name", status):
        return NULL
    if attr == NULL:
        status_fail(status, TF_NOT_FOUND, "the node has no attribute '%s'", name)
    elif attr.is_list != is_list or (attr.type != type if attr.count else not is_list):
        status_fail(status, TF_INVALID_ARGUMENT, "attribute '%s' is of type %s, not %s", name,
                    attr_type_name(attr.type, attr.is_list), attr_type_name(type, is_list))
    return attr if status.code == TF_OK else NULL


cdef void delete_state(KernelInstance* instance) noexcept nogil:
    if instance.kernel.functions.destroy != NULL:
        (<DeleteFunction>instance.kernel.functions.destroy)(instance.state)


cdef void finalize(void* pointer) noexcept nogil:
    cdef KernelInstance* instance = <KernelInstance*>pointer
    if instance.is_made:
        delete_state(instance)
    wire_writer_free(&instance.node_def)


cdef void* instance_new(Slice name, Status* status) noexcept nogil:
    cdef KernelInstance* instance = <KernelInstance*>object_new(sizeof(KernelInstance) + name.size + 1, OBJECT_INTERNAL,
                                                                finalize, status)
    if instance != NULL:
        copy_bytes(instance + 1, name.data, name.size)
        instance.name = <const char*>(instance + 1)
    return instance


cdef KernelInstance* look_up(OpContext* ctx, const PluginNode* node) noexcept nogil:
    cdef WireWriter key = wire_writer()
    cdef void* instance = NULL
    wire_append(&key, slice_make(&ctx.kernel, sizeof(ctx.kernel)))
    wire_put_bytes(&key, NODE_NAME, slice_of("") if node == NULL else slice_of(node.function_name))
    attr_map_write(&key, NODE_ATTR, ctx.attrs)
    if allocated(not key.out_of_memory, ctx.status):
        instance = resources_obtain(ctx.resources, OBJECT_INTERNAL, wire_written(&key), slice_of(ctx.node_name),
                                    instance_new, ctx.status)
    wire_writer_free(&key)
    return <KernelInstance*>instance


cdef AttrMap all_attrs(const OpContext* ctx, const PluginNode* node) noexcept nogil:
    if node == NULL:
        return ctx.attrs
    return node.attrs


cdef void write_node_def(WireWriter* writer, const OpContext* ctx, const PluginNode* node) noexcept nogil:
    cdef WireReader inputs = wire_reader(slice_of("") if node == NULL else node.definition)
    if node != NULL and node.operation != NULL:
        mutex_lock(&(<Run*>ctx.run).engine.graph.lock)
        operation_write(writer, node.operation)
        mutex_unlock(&(<Run*>ctx.run).engine.graph.lock)
        return
    wire_put_bytes(writer, NODE_NAME, slice_of(ctx.node_name))
    wire_put_bytes(writer, NODE_OP, (<const PluginEntry*>ctx.kernel).op_name)
    while wire_find(&inputs, NODE_INPUT):
        wire_put_bytes(writer, NODE_INPUT, inputs.bytes)
    attr_map_write(writer, NODE_ATTR, all_attrs(ctx, node))


cdef bint check_deprecation(const OpContext* ctx, const OpDef* op) noexcept nogil:
    cdef Slice deprecation = wire_get_bytes(op.proto, OP_DEPRECATION)
    cdef Slice explanation = wire_get_bytes(deprecation, DEPRECATION_EXPLANATION)
    cdef int version = <int32_t>wire_get_value(deprecation, DEPRECATION_VERSION)
    if deprecation.size == 0 or graph_producer((<Run*>ctx.run).engine.graph) < version:
        return True
    return status_fail(ctx.status, TF_UNIMPLEMENTED, "graphs of version %d or later cannot use this op: %.*s", version,
                       slice_width(explanation), explanation.data)


cdef bint make(KernelInstance* instance, OpContext* ctx, const PluginNode* node) noexcept nogil:
    cdef Construction construction = Construction(instance=instance, attrs=all_attrs(ctx, node), failure=status_ok())
    cdef OpType type
    instance.kernel = <const PluginKernel*>ctx.kernel
    if not (registry_find(instance.kernel.entry.op_name, &type, ctx.status) and check_deprecation(ctx, type.signature)):
        return False
    instance.signature = type.signature
    wire_writer_free(&instance.node_def)
    instance.node_def = wire_writer()
    write_node_def(&instance.node_def, ctx, node)
    if not allocated(not instance.node_def.out_of_memory, ctx.status):
        return False
    if instance.kernel.functions.create != NULL:
        instance.state = (<CreateFunction>instance.kernel.functions.create)(&construction)
    if status_pass_on(&construction.failure, ctx.status):
        counter_store(&instance.is_made, True)
        return True
    delete_state(instance)
    status_clear(&construction.failure)
    return False


cdef const KernelInstance* kernel_instance_obtain(OpContext* ctx) noexcept nogil:
    cdef PluginNode* node = <PluginNode*>ctx.state  # NULL for an eager op.
    cdef KernelInstance* instance = NULL if node == NULL else <KernelInstance*>pointer_load(&node.instance)
    cdef bint is_made
    if instance != NULL:
        return instance
    instance = look_up(ctx, node)
    if instance != NULL and not counter_load(&instance.is_made):
        mutex_lock(&instance.lock)
        is_made = instance.is_made or make(instance, ctx, node)
        mutex_unlock(&instance.lock)
        if not is_made:
            return NULL
    if node != NULL:
        pointer_publish(&node.instance, instance)
    return instance
