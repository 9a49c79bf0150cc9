from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport begin_call, buffer_fill, check_array, tensor_for_client
from tfc._runtime.core.base cimport (
    WireWriter, copy_bytes, hash_map_get, mutex_lock, mutex_unlock, slice_of, vector_pointer, wire_append, wire_writer,
    wire_writer_free, wire_written,
)
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_Buffer
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_from_dims, shape_text
from tfc._runtime.core.status cimport Status, status_clear, status_fail, status_ok
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.text_printer cimport text_print
from tfc._runtime.formats.text_schema cimport TEXT_GRAPH
from tfc._runtime.graph.evaluate cimport graph_evaluate
from tfc._runtime.graph.exporter cimport graph_write, graph_write_versions
from tfc._runtime.graph.graph cimport (
    Graph, Operation, TF_Output, graph_check_output, graph_find_type, graph_new, output_tensor,
)
from tfc._runtime.graph.operation cimport output_refine_shape
from tfc._runtime.ops.registry cimport OpType


cdef public Graph* TF_NewGraph() noexcept nogil:
    cdef Status ignored = status_ok()
    return graph_new(&ignored)


cdef public void TF_DeleteGraph(Graph* graph) noexcept nogil:
    object_release(graph)


cdef public Operation* TF_GraphOperationByName(Graph* graph, const char* name) noexcept nogil:
    cdef Operation* operation
    if graph == NULL:
        return NULL
    mutex_lock(&graph.lock)
    operation = <Operation*>hash_map_get(&graph.operations_by_name, slice_of(name))
    mutex_unlock(&graph.lock)
    return operation


cdef public Operation* TF_GraphNextOperation(Graph* graph, size_t* position) noexcept nogil:
    cdef Operation* operation = NULL
    if graph == NULL or position == NULL:
        return NULL
    mutex_lock(&graph.lock)
    if position[0] < graph.operations.count:
        operation = <Operation*>vector_pointer(&graph.operations, position[0])
        position[0] += 1
    mutex_unlock(&graph.lock)
    return operation


cdef void serialize(Graph* graph, void (*write)(WireWriter*, const Graph*) noexcept nogil, TF_Buffer* buffer,
                    Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    if begin_call(graph, "the graph", status):
        mutex_lock(&graph.lock)
        write(&writer, graph)
        mutex_unlock(&graph.lock)
        buffer_fill(buffer, &writer, status)


cdef public void TF_GraphToGraphDef(Graph* graph, TF_Buffer* graph_def, Status* status) noexcept nogil:
    serialize(graph, graph_write, graph_def, status)


cdef public void TF_GraphVersions(Graph* graph, TF_Buffer* version_def, Status* status) noexcept nogil:
    serialize(graph, graph_write_versions, version_def, status)


cdef public const char* TF_GraphDebugString(Graph* graph, size_t* length) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    cdef char* text
    if graph != NULL:
        mutex_lock(&graph.lock)
        graph_write(&writer, graph)
        mutex_unlock(&graph.lock)
    text = NULL if writer.out_of_memory else text_print(wire_written(&writer), TEXT_GRAPH, length)
    wire_writer_free(&writer)
    return text


cdef public void TF_GraphGetOpDef(Graph* graph, const char* name, TF_Buffer* op_def, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    cdef OpType type
    if begin_call(graph, "the graph", status):
        mutex_lock(&graph.lock)
        if graph_find_type(graph, slice_of(name), &type, status):
            wire_append(&writer, type.signature.proto)
            buffer_fill(op_def, &writer, status)
        mutex_unlock(&graph.lock)


cdef bint read_shape(Graph* graph, TF_Output output, Shape* shape, Status* status) noexcept nogil:
    status_clear(status)
    if not graph_check_output(graph, output, status):
        return False
    mutex_lock(&graph.lock)
    shape[0] = output_tensor(output).shape
    mutex_unlock(&graph.lock)
    return True


cdef public int TF_GraphGetTensorNumDims(Graph* graph, TF_Output output, Status* status) noexcept nogil:
    cdef Shape shape
    return shape.rank if read_shape(graph, output, &shape, status) else UNKNOWN


cdef public void TF_GraphGetTensorShape(Graph* graph, TF_Output output, int64_t* dims, int num_dims,
                                        Status* status) noexcept nogil:
    cdef Shape shape
    if not read_shape(graph, output, &shape, status):
        return
    if num_dims != shape.rank:
        status_fail(status, TF_INVALID_ARGUMENT, "the shape is %s, whose rank is not %d", shape_text(&shape).chars,
                    num_dims)
    elif num_dims > 0 and check_array(dims, num_dims, "dimensions", status):
        copy_bytes(dims, shape.dims, num_dims * sizeof(int64_t))


cdef public void TF_GraphSetTensorShape(Graph* graph, TF_Output output, const int64_t* dims, int num_dims,
                                        Status* status) noexcept nogil:
    cdef Shape shape
    status_clear(status)
    if graph_check_output(graph, output, status) and shape_from_dims(&shape, dims, num_dims, status):
        mutex_lock(&graph.lock)
        output_refine_shape(output, &shape, status)
        mutex_unlock(&graph.lock)


cdef public unsigned char TF_TryEvaluateConstant(Graph* graph, TF_Output output, Tensor** result,
                                                 Status* status) noexcept nogil:
    cdef Tensor value
    cdef bint succeeded
    if not begin_call(result, "the place for the result", status):
        return False
    result[0] = NULL
    if not graph_check_output(graph, output, status):
        return False
    mutex_lock(&graph.lock)
    succeeded = graph_evaluate(output, &value, status)
    mutex_unlock(&graph.lock)
    if succeeded and value.data != NULL:
        result[0] = tensor_for_client(&value, status)
    return result[0] != NULL
