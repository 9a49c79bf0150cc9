from libc.stdint cimport SIZE_MAX
from libc.string cimport strlen

from tfc._runtime.core.base cimport (
    Fingerprint, Slice, hash_map_get, hash_map_put, mutex_lock, mutex_unlock, slice_make, vector_pointer,
)
from tfc._runtime.core.objects cimport OBJECT_VARIABLE, Object
from tfc._runtime.core.public_types cimport TF_RESOURCE
from tfc._runtime.core.status cimport Status, allocated, status_clear
from tfc._runtime.core.variable cimport Variable
from tfc._runtime.formats.graph_def cimport FunctionDef
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.ops.kernel cimport OP_CALLS_FUNCTIONS, OP_READS_RESOURCE
from tfc._runtime.plan.branches cimport branch_count, branch_reference, node_is_choice, node_is_while
from tfc._runtime.plan.engine cimport Run
from tfc._runtime.plan.inlining cimport callee_find
from tfc._runtime.plan.ir cimport (
    Ir, Node, Value, ir_empty, ir_free, ir_new, ir_node, ir_prune, node_context, node_has_flag, node_is,
)
from tfc._runtime.plan.lowering cimport Branch, lower, origin_of_branch
from tfc._runtime.plan.passes.forward_identities cimport forward_identities


cdef extern from "<string.h>" nogil:
    void* memmem(const void* haystack, size_t haystack_size, const void* needle, size_t needle_size)


cdef enum:
    MAX_FUNCTIONS_SEARCHED = 64  # For one node. They may call each other without end.


cdef struct Search:
    VariableWrites* writes
    Status* status
    size_t position  # Of the plan's node that is being searched.
    int functions_left


cdef Variable* variable_behind(const Value* value) noexcept nogil:
    cdef Object* instance
    if value.tensor.dtype != TF_RESOURCE or value.tensor.data == NULL or value.tensor.shape.rank != 0:
        return NULL
    instance = (<Object**>value.tensor.data)[0]
    return <Variable*>instance if instance != NULL and instance.kind == OBJECT_VARIABLE else NULL


cdef Slice key_of(const Variable* variable) noexcept nogil:
    return slice_make(&variable.name, sizeof(char*))


cdef size_t first_write(const VariableWrites* writes, const Variable* variable) noexcept nogil:
    return <size_t>hash_map_get(&writes.positions, key_of(variable)) - 1


cdef bint note_write(Search* self, const Value* handle) noexcept nogil:
    cdef const Variable* variable = variable_behind(handle)
    return variable == NULL or first_write(self.writes, variable) != SIZE_MAX or allocated(
        hash_map_put(&self.writes.positions, key_of(variable), <void*>(self.position + 1)), self.status)


cdef bint lower_with_handles(Ir* inner, Node* node, int index) noexcept nogil:
    """Lowers one of the node's functions, with the variables' handles as constants."""
    cdef int i, first = 1 if node_is_choice(node) else 0
    cdef Branch branch
    branch.loop, branch.argument_count = NULL, node.input_count - first
    branch.constants = <const Fingerprint**>ir_new(inner, branch.argument_count, sizeof(void*))
    if branch.constants == NULL or not callee_find(inner, branch_reference(node.attrs, index), &branch.callee):
        return False
    for i in range(branch.argument_count):
        if variable_behind(node.inputs[first + i]) != NULL:
            branch.constants[i] = &node.inputs[first + i].fingerprint
    return (lower(inner, origin_of_branch(&branch), node_context(inner, node).inputs + first, branch.argument_count,
                  True) and forward_identities(inner))


cdef bint only_passes_on(const Node* node, int index, const Value* result) noexcept nogil:
    """Whether a loop's body returns the handle that it got, and nothing takes that from the loop."""
    return (node_is_while(node) and index < node.input_count and node.outputs[index].uses == 0
            and variable_behind(result) == variable_behind(node.inputs[index]))


cdef bint search_function(Search* self, Run* run, Node* node, int index) noexcept nogil:
    cdef Ir inner = ir_empty(run)
    cdef size_t position
    cdef int i
    self.functions_left -= 1
    try:
        if self.functions_left < 0 or not lower_with_handles(&inner, node, index):
            status_clear(self.status)  # The function is at fault only if it is called.
            return note_inputs(self, node)
        ir_prune(&inner)
        for position in range(inner.nodes.count):
            if not search_node(self, run, ir_node(&inner, position)):
                return False
        for i in range(inner.result_count):
            if not (only_passes_on(node, i, inner.results[i]) or note_write(self, inner.results[i])):
                return False
        return True
    finally:
        ir_free(&inner)


cdef bint note_inputs(Search* self, const Node* node) noexcept nogil:
    cdef int i
    for i in range(node.input_count):
        if not note_write(self, node.inputs[i]):
            return False
    return True


cdef bint search_node(Search* self, Run* run, Node* node) noexcept nogil:
    cdef bint takes_variables = False
    cdef int i
    if not (node_is_choice(node) or node_is_while(node)):
        return node_has_flag(node, OP_READS_RESOURCE) or note_inputs(self, node)
    for i in range(node.input_count):
        takes_variables |= variable_behind(node.inputs[i]) != NULL
    for i in range(branch_count(node.attrs) if takes_variables else 0):
        if not search_function(self, run, node, i):
            return False
    return True


cdef bint functions_make_handles(Graph* graph) noexcept nogil:
    cdef Slice proto
    cdef bint found = False
    cdef size_t i
    mutex_lock(&graph.lock)
    for i in range(graph.functions.count):
        proto = (<const FunctionDef*>vector_pointer(&graph.functions, i)).proto
        found = found or memmem(proto.data, proto.size, b"VarHandleOp", strlen("VarHandleOp")) != NULL
    mutex_unlock(&graph.lock)
    return found


cdef bint may_be_any_variable(const Value* handle) noexcept nogil:
    cdef const Node* maker = handle.producer
    return handle.tensor.dtype == TF_RESOURCE and variable_behind(handle) == NULL and (maker == NULL or not (
        maker.input_count == 0 or node_is(maker, "TensorArrayV3") or node_is(maker, "TensorArrayGradV3")
        or node_is(maker, "StackV2")))


cdef bint find_variable_writes(Ir* ir, VariableWrites* writes) noexcept nogil:
    cdef bint calls_functions = False
    cdef Search search
    cdef Node* node
    cdef size_t position
    cdef int i
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        search = Search(writes=writes, status=ir.status, position=position, functions_left=MAX_FUNCTIONS_SEARCHED)
        if not search_node(&search, ir.run, node):
            return False
        calls_functions |= node_has_flag(node, OP_CALLS_FUNCTIONS)
        for i in range(0 if node_has_flag(node, OP_READS_RESOURCE) else node.input_count):
            writes.could_be_any |= may_be_any_variable(node.inputs[i])
    writes.could_be_any |= calls_functions and functions_make_handles(ir.run.engine.graph)
    return True
