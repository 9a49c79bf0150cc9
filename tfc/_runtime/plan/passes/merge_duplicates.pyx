from tfc._runtime.core.base cimport (
    Fingerprint, HashMap, Slice, hash_map_empty, hash_map_free, hash_map_get, hash_map_put, hash_map_reserve,
    slice_make,
)
from tfc._runtime.core.shape cimport shape_equal
from tfc._runtime.core.status cimport allocated
from tfc._runtime.plan.ir cimport Ir, Node, ir_node


cdef bint outputs_match(const Node* a, const Node* b) noexcept nogil:
    cdef int i
    if a.output_count != b.output_count:
        return False
    for i in range(a.output_count):
        if (a.output_tensors[i].dtype != b.output_tensors[i].dtype
                or not shape_equal(&a.output_tensors[i].shape, &b.output_tensors[i].shape)):
            return False
    return True


cdef bint merge_duplicates(Ir* ir) noexcept nogil:
    cdef HashMap seen = hash_map_empty()
    cdef Node* node
    cdef Node* first
    cdef Slice key
    cdef size_t position
    cdef int i
    if not allocated(hash_map_reserve(&seen, ir.nodes.count), ir.status):
        return False
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        if node.output_count == 0:
            continue
        key = slice_make(&node.outputs[0].fingerprint, sizeof(Fingerprint))
        first = <Node*>hash_map_get(&seen, key)
        if first == NULL:
            hash_map_put(&seen, key, node)
        elif first.guard in (NULL, node.guard) and outputs_match(first, node):
            for i in range(node.output_count):
                node.outputs[i].replacement = &first.outputs[i]
    hash_map_free(&seen)
    return True
