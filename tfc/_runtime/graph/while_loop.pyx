"""The loop is written as a GraphDef and imported. Each part's placeholders become Identity nodes of the same names."""

from libc.stdint cimport int64_t, uint32_t
from libc.stdio cimport snprintf
from libc.string cimport memset

from tfc._runtime.core.attribute cimport Attr, AttrMap, AttrValues
from tfc._runtime.core.base cimport (
    WIRE_VARINT, Slice, WireWriter, arena_free, copy_bytes, memory_alloc_zeroed, memory_free, slice_of, vector_free,
    vector_pointer, vector_push, wire_append, wire_begin, wire_end, wire_put_bytes, wire_put_number, wire_writer,
    wire_writer_free, wire_written,
)
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport (
    TF_ATTR_INT, TF_ATTR_STRING, TF_ATTR_TYPE, TF_BOOL, TF_INVALID_ARGUMENT, TF_AttrType, TF_DataType,
)
from tfc._runtime.core.shape cimport shape_text
from tfc._runtime.core.status cimport Status, allocated, either, not_null, status_fail, status_prefix
from tfc._runtime.formats.attr_value cimport attr_map_write
from tfc._runtime.formats.fields cimport keep_written
from tfc._runtime.formats.graph_def cimport (
    CONTROL_SLOT, GRAPH_NODE, GRAPH_VERSIONS, NODE_ATTR, NODE_INPUT, NODE_NAME, NODE_OP, VERSIONS_PRODUCER,
)
from tfc._runtime.graph.attr_builder cimport build_numbers
from tfc._runtime.graph.description cimport Description, description_finish, description_new
from tfc._runtime.graph.exporter cimport graph_write_library, input_write, operation_write_in_scope
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output, graph_check_output, graph_new, output_tensor
from tfc._runtime.graph.import_options cimport ImportOptions, ImportResults, InputMapping
from tfc._runtime.graph.importer cimport graph_import


cdef enum:
    ARRAY_COUNT = 4

cdef struct LoopWriter:
    const WhileLoop* loop
    Slice name
    WireWriter condition_scope
    WireWriter body_scope
    WireWriter proto


cdef bint add_placeholder(Graph* part, const char* prefix, int index, TF_DataType dtype, TF_Output* output,
                          Status* status) noexcept nogil:
    cdef Description* description
    cdef char name[32]
    snprintf(name, sizeof(name), "%s%d", prefix, index)
    description = description_new(part, "Placeholder", name)
    build_numbers(NULL if description == NULL else &description.builder, "dtype", TF_ATTR_TYPE, False, &dtype, 1)
    output[0] = TF_Output(description_finish(description, status), 0)
    return output.oper != NULL


cdef bint start(WhileLoop* loop, const TF_Output* initial_values, Status* status) noexcept nogil:
    cdef TF_DataType dtype
    cdef int i
    loop.condition_inputs = <TF_Output*>(loop + 1)
    loop.body_inputs = loop.condition_inputs + loop.count
    loop.body_outputs = loop.body_inputs + loop.count
    loop.initial_values = loop.body_outputs + loop.count
    loop.condition = graph_new(status)
    loop.body = graph_new(status)
    if loop.condition == NULL or loop.body == NULL:
        return False
    for i in range(loop.count):
        if not graph_check_output(loop.graph, initial_values[i], status):
            return status_prefix(status, "input %d", i)
        loop.initial_values[i] = initial_values[i]
        loop.body_outputs[i].index = -1
        dtype = output_tensor(initial_values[i]).dtype
        if not (add_placeholder(loop.condition, "cond_input", i, dtype, &loop.condition_inputs[i], status)
                and add_placeholder(loop.body, "body_input", i, dtype, &loop.body_inputs[i], status)):
            return False
    return True


cdef WhileLoop* while_loop_new(Graph* graph, const TF_Output* initial_values, int count, Status* status) noexcept nogil:
    cdef WhileLoop* loop
    if count < 1 or initial_values == NULL:
        status_fail(status, TF_INVALID_ARGUMENT, "a loop needs at least one input")
        return NULL
    loop = <WhileLoop*>memory_alloc_zeroed(1, sizeof(WhileLoop) + ARRAY_COUNT * sizeof(TF_Output) * count)
    if not allocated(loop != NULL, status):
        return NULL
    loop.graph = <Graph*>object_retain(graph)
    loop.count = count
    if start(loop, initial_values, status):
        return loop
    while_loop_delete(loop)
    return NULL


cdef void while_loop_delete(WhileLoop* loop) noexcept nogil:
    if loop != NULL:
        object_release(loop.graph)
        object_release(loop.condition)
        object_release(loop.body)
        memory_free(loop)


cdef bint check_result(const Graph* part, TF_Output result, TF_DataType dtype, Status* status) noexcept nogil:
    if result.oper == NULL:
        return status_fail(status, TF_INVALID_ARGUMENT, "it is not set")
    return graph_check_output(part, result, status) and (output_tensor(result).dtype == dtype or status_fail(
        status, TF_INVALID_ARGUMENT, "it must be %s, but is %s", dtype_name(dtype),
        dtype_name(output_tensor(result).dtype)))


cdef bint check_results(const WhileLoop* loop, TF_Output test, Status* status) noexcept nogil:
    cdef int i
    if not check_result(loop.condition, test, TF_BOOL, status):
        return status_prefix(status, "cond_output")
    if output_tensor(test).shape.rank > 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "cond_output must be a scalar, but has shape %s",
                           shape_text(&output_tensor(test).shape).chars)
    for i in range(loop.count):
        if not check_result(loop.body, loop.body_outputs[i], output_tensor(loop.initial_values[i]).dtype, status):
            return status_prefix(status, "body_outputs[%d]", i)
    return True


cdef void append_name(WireWriter* writer, Slice loop_name, const char* op, int variable) noexcept nogil:
    cdef char text[40]
    snprintf(text, sizeof(text), either(variable == 0, "/%s", "/%s_%d"), op, variable)
    wire_append(writer, loop_name)
    wire_append(writer, slice_of(text))


cdef void write_name(LoopWriter* self, uint32_t field, const char* op, int variable, const char* suffix) noexcept nogil:
    cdef size_t begun = wire_begin(&self.proto, field)
    append_name(&self.proto, self.name, op, variable)
    wire_append(&self.proto, slice_of(suffix))
    wire_end(&self.proto, begun)


cdef void write_attr(LoopWriter* self, const char* name, TF_AttrType type, void* value) noexcept nogil:
    cdef Attr attr = Attr(name=slice_of(name), type=type, is_list=False, count=1, values=AttrValues(any=value))
    attr_map_write(&self.proto, NODE_ATTR, AttrMap(items=&attr, count=1))


cdef size_t begin_node(LoopWriter* self, const char* op, int variable) noexcept nogil:
    cdef size_t begun = wire_begin(&self.proto, GRAPH_NODE)
    write_name(self, NODE_NAME, op, variable, "")
    wire_put_bytes(&self.proto, NODE_OP, slice_of(op))
    return begun


cdef void end_node(LoopWriter* self, size_t begun, int variable) noexcept nogil:
    cdef int64_t dtype = output_tensor(self.loop.initial_values[variable]).dtype
    write_attr(self, "T", TF_ATTR_TYPE, &dtype)
    wire_end(&self.proto, begun)


cdef void write_frame(LoopWriter* self, int variable) noexcept nogil:
    cdef int64_t merged_count = 2
    cdef size_t begun = begin_node(self, "Enter", variable)
    input_write(&self.proto, self.loop.initial_values[variable], slice_of(""))
    write_attr(self, "frame_name", TF_ATTR_STRING, &self.name)
    end_node(self, begun, variable)
    begun = begin_node(self, "Merge", variable)
    write_name(self, NODE_INPUT, "Enter", variable, "")
    write_name(self, NODE_INPUT, "NextIteration", variable, "")
    write_attr(self, "N", TF_ATTR_INT, &merged_count)
    end_node(self, begun, variable)
    begun = begin_node(self, "Switch", variable)
    write_name(self, NODE_INPUT, "Merge", variable, "")
    write_name(self, NODE_INPUT, "LoopCond", 0, "")
    end_node(self, begun, variable)
    begun = begin_node(self, "NextIteration", variable)
    input_write(&self.proto, self.loop.body_outputs[variable], wire_written(&self.body_scope))
    end_node(self, begun, variable)
    begun = begin_node(self, "Exit", variable)
    write_name(self, NODE_INPUT, "Switch", variable, "")
    end_node(self, begun, variable)


cdef void write_part(LoopWriter* self, const Graph* part, Slice scope, const char* source_op,
                     const char* source_suffix) noexcept nogil:
    """A node without inputs waits for the first variable, which puts it in the frame and in this part."""
    cdef TF_Output pivot = TF_Output(<Operation*>vector_pointer(&part.operations, 0), CONTROL_SLOT)
    cdef Operation* operation
    cdef size_t i, begun, name
    for i in range(part.operations.count):
        operation = <Operation*>vector_pointer(&part.operations, i)
        begun = wire_begin(&self.proto, GRAPH_NODE)
        if i < <size_t>self.loop.count:
            name = wire_begin(&self.proto, NODE_NAME)
            wire_append(&self.proto, scope)
            wire_append(&self.proto, slice_of(operation.name))
            wire_end(&self.proto, name)
            wire_put_bytes(&self.proto, NODE_OP, slice_of("Identity"))
            write_name(self, NODE_INPUT, source_op, <int>i, source_suffix)
            end_node(self, begun, <int>i)
            continue
        operation_write_in_scope(&self.proto, operation, scope)
        if operation.input_count + operation.control_count == 0:
            input_write(&self.proto, pivot, scope)
        wire_end(&self.proto, begun)
    graph_write_library(&self.proto, part)


cdef void write_loop(LoopWriter* self, TF_Output test) noexcept nogil:
    cdef size_t begun
    cdef int i
    append_name(&self.condition_scope, self.name, "cond/", 0)
    append_name(&self.body_scope, self.name, "body/", 0)
    for i in range(self.loop.count):
        write_frame(self, i)
    begun = begin_node(self, "LoopCond", 0)
    input_write(&self.proto, test, wire_written(&self.condition_scope))
    wire_end(&self.proto, begun)
    write_part(self, self.loop.condition, wire_written(&self.condition_scope), "Merge", "")
    write_part(self, self.loop.body, wire_written(&self.body_scope), "Switch", ":1")
    begun = wire_begin(&self.proto, GRAPH_VERSIONS)
    wire_put_number(&self.proto, VERSIONS_PRODUCER, WIRE_VARINT, min(self.loop.condition.producer,
                                                                     self.loop.body.producer))
    wire_end(&self.proto, begun)


cdef bint ask_for_exits(const LoopWriter* self, ImportOptions* options, Status* status) noexcept nogil:
    cdef WireWriter name = wire_writer()
    cdef InputMapping* wanted
    cdef Slice kept
    cdef int i
    try:
        for i in range(self.loop.count):
            name.bytes.count = 0
            append_name(&name, self.name, "Exit", i)
            wanted = <InputMapping*>vector_push(&options.return_outputs, sizeof(InputMapping))
            if not (allocated(wanted != NULL, status) and keep_written(&name, &kept, &options.strings, status)):
                return False
            wanted[0] = InputMapping(name=kept.data, index=0, replacement=TF_Output(NULL, 0))
        return True
    finally:
        wire_writer_free(&name)


cdef bint while_loop_finish(const WhileLoop* loop, const char* name, TF_Output test, TF_Output* outputs,
                            Status* status) noexcept nogil:
    cdef LoopWriter self = LoopWriter(loop=loop, name=slice_of(name), condition_scope=wire_writer(),
                                      body_scope=wire_writer(), proto=wire_writer())
    cdef ImportOptions options
    cdef ImportResults results
    cdef bint succeeded
    if not (not_null(name, "the loop's name", status) and check_results(loop, test, status)):
        return False
    memset(&options, 0, sizeof(options))
    memset(&results, 0, sizeof(results))
    options.extends_graph = options.ignores_colocations = True
    write_loop(&self, test)
    options.is_incomplete = self.condition_scope.out_of_memory or self.body_scope.out_of_memory
    succeeded = (allocated(not self.proto.out_of_memory, status) and ask_for_exits(&self, &options, status)
                 and graph_import(loop.graph, wire_written(&self.proto), &options, &results, status))
    if succeeded:
        copy_bytes(outputs, results.outputs, loop.count * sizeof(TF_Output))
    wire_writer_free(&self.condition_scope)
    wire_writer_free(&self.body_scope)
    wire_writer_free(&self.proto)
    vector_free(&options.return_outputs)
    arena_free(&options.strings)
    arena_free(&results.arena)
    return succeeded
