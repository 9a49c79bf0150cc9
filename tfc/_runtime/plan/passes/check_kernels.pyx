from libc.stdio cimport snprintf

from tfc._runtime.core.base cimport (
    Vector, WireWriter, slice_of, vector_empty, vector_free, vector_pointer, vector_push_pointer, wire_append,
    wire_writer, wire_writer_free,
)
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.status cimport allocated, either, status_fail, status_out_of_memory
from tfc._runtime.ops.invoke cimport blame_node, op_compute, op_infer
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport op_type_is_placeholder
from tfc._runtime.ops.signature cimport signature_main_dtype
from tfc._runtime.plan.ir cimport Ir, Node, ir_node, node_context


cdef enum:
    MAX_NODES_NAMED = 3  # For each op and dtype.


cdef TF_DataType dtype_of(const Node* node) noexcept nogil:
    return signature_main_dtype(node.type.signature, node.attrs)


cdef void describe_group(Node** nodes, size_t count, WireWriter* text) noexcept nogil:
    """Lists the first node's op and dtype with the nodes that share them, and sets those to NULL."""
    cdef const Node* first = nodes[0]
    cdef size_t i, found = 0
    cdef char more[48]
    wire_append(text, slice_of(either(text.bytes.count == 0, "", "; ")))
    wire_append(text, slice_of(first.op_name))
    if <int>dtype_of(first) != 0:
        wire_append(text, slice_of(" of "))
        wire_append(text, slice_of(dtype_name(dtype_of(first))))
    for i in range(count):
        if nodes[i] == NULL or nodes[i].type.signature != first.type.signature or dtype_of(nodes[i]) != dtype_of(first):
            continue
        if found < MAX_NODES_NAMED:
            wire_append(text, slice_of(either(found == 0, " (node '", "', '")))
            wire_append(text, slice_of(nodes[i].name))
        found += 1
        nodes[i] = NULL
    snprintf(more, sizeof(more), "' and %zu more)", found - MAX_NODES_NAMED)
    wire_append(text, slice_of(either(found > MAX_NODES_NAMED, more, "')")))


cdef bint report_unfed(Ir* ir, Node* placeholder) noexcept nogil:
    """Before any step has had an effect, and before its declared shape is taken for a fact."""
    cdef OpContext ctx = node_context(ir, placeholder)
    return (op_infer(&ctx) and op_compute(&ctx)) or blame_node(ir.status, placeholder.name, placeholder.op_name)


cdef bint check_kernels(Ir* ir) noexcept nogil:
    cdef Vector lacking = vector_empty()
    cdef WireWriter text = wire_writer()
    cdef size_t i
    try:
        for i in range(ir.nodes.count):
            if ir_node(ir, i).input_count == 0 and op_type_is_placeholder(&ir_node(ir, i).type):
                return report_unfed(ir, ir_node(ir, i))
            if ir_node(ir, i).kernel == NULL and not vector_push_pointer(&lacking, ir_node(ir, i)):
                return status_out_of_memory(ir.status)
        for i in range(lacking.count):
            if vector_pointer(&lacking, i) != NULL:
                describe_group(<Node**>lacking.items + i, lacking.count - i, &text)
        return lacking.count == 0 or (allocated(not text.out_of_memory, ir.status) and status_fail(
            ir.status, TF_INVALID_ARGUMENT, "tfc has no kernel for %.*s", <int>text.bytes.count,
            <const char*>text.bytes.items))
    finally:
        vector_free(&lacking)
        wire_writer_free(&text)
