from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memmove

from tfc._runtime.core.base cimport Vector, copy_bytes, saturating_mul
from tfc._runtime.core.dtype cimport dtype_is_plain
from tfc._runtime.core.public_types cimport TF_OK
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_merge, shape_of_rank, shape_size
from tfc._runtime.core.status cimport arena_new
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_of_type
from tfc._runtime.ops.context cimport attr_dtype, attr_int
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.list_items cimport input_as_item_shape
from tfc._runtime.ops.region cimport copy_rows
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_new, ir_node, ir_prune, node_context, node_is, private_kernel
from tfc._runtime.plan.loops.counted_loop cimport (
    PORT_COLLECTED, PORT_INVARIANT, PORT_SEQUENCE, CountedLoop, Port, Progression, add_settled_node, add_view,
    loop_add_port, loop_port, loop_port_of,
)
from tfc._runtime.plan.loops.counters cimport known_integer, progression_at, progression_of
from tfc._runtime.plan.passes.matching cimport known_input, node_is_settled


cdef struct RowChoice:
    Progression indices
    int64_t count


cdef bint rows_compute(OpContext* ctx) noexcept nogil:
    cdef const RowChoice* choice = <const RowChoice*>ctx.state
    cdef int64_t length = ctx.outputs[0].size // choice.count
    return copy_rows(ctx, choice.count, length, ctx.outputs, 0, length, ctx.inputs[0], choice.indices.first * length,
                     choice.indices.step * length)


cdef Value* take_rows(CountedLoop* loop, Vector* nodes, Value* source, RowChoice choice,
                      const Shape* shape) noexcept nogil:
    cdef RowChoice* state
    cdef Node* node
    if shape_size(shape) == source.tensor.size and (choice.count == 1 or choice.indices.step == 1):
        return add_view(loop.ir, nodes, loop.node.name, source, shape)
    state = <RowChoice*>arena_new(&loop.ir.kept, 1, sizeof(RowChoice), loop.ir.status)
    node = add_settled_node(loop.ir, nodes, loop.node.name, "TakeRows", private_kernel(NULL, rows_compute, 0, 0),
                            &source, 1, 1) if state != NULL else NULL
    if node == NULL:
        return NULL
    state[0] = choice
    node.state, node.output_tensors[0] = state, tensor_of_type(source.tensor.dtype, shape)
    return node.outputs


cdef bint stacked_shape(const Tensor* item, int64_t count, Shape* shape) noexcept nogil:
    if item.size <= 0 or item.shape.rank == MAX_RANK or saturating_mul(tensor_bytes(item), count) > <size_t>INT64_MAX:
        return False
    shape[0] = shape_of_rank(item.shape.rank + 1)
    shape.dims[0] = count
    copy_bytes(&shape.dims[1], item.shape.dims, item.shape.rank * sizeof(int64_t))
    return True


cdef bint allows_item(Ir* ir, Node* node, int shape_index, const Tensor* item) noexcept nogil:
    """Whether the element_dtype and, unless the index is negative, the element_shape of a list op allow it."""
    cdef OpContext ctx = node_context(ir, node)
    cdef Shape declared
    if not (dtype_is_plain(item.dtype) and item.size > 0 and attr_dtype(&ctx, "element_dtype") == item.dtype):
        return False
    return shape_index < 0 or (
        known_input(node, shape_index) != NULL and input_as_item_shape(&ctx, shape_index, &declared)
        and shape_merge(&declared, &item.shape))


cdef bint stays_within(const CountedLoop* loop, Progression indices, int64_t length) noexcept nogil:
    return 0 <= indices.first < length and 0 <= progression_at(indices, loop.passes - 1) < length


cdef bint find_sequence(CountedLoop* loop, Node* read) noexcept nogil:
    """A read that does not qualify stays as it is."""
    cdef const Port* source = loop_port_of(loop, read.inputs[0])
    cdef Node* unstack = source.outer.producer if source != NULL and source.kind == PORT_INVARIANT else NULL
    cdef RowChoice choice
    cdef Shape shape
    cdef Tensor item
    cdef Port* port
    if not (node_is(unstack, "TensorListFromTensor") and node_is_settled(unstack)):
        return True
    shape = unstack.inputs[0].tensor.shape
    shape.rank -= 1
    memmove(shape.dims, &shape.dims[1], shape.rank * sizeof(int64_t))
    item, choice.count = tensor_of_type(unstack.inputs[0].tensor.dtype, &shape), loop.passes
    if not (allows_item(loop.ir, unstack, 1, &item) and allows_item(loop.ir, read, 2, &item)
            and progression_of(loop, read.inputs[1], &choice.indices) and choice.indices.step != 0
            and stays_within(loop, choice.indices, unstack.inputs[0].tensor.shape.dims[0])
            and stacked_shape(&item, loop.passes, &shape)):
        return True
    port = loop_add_port(loop, PORT_SEQUENCE, take_rows(loop, &loop.before, unstack.inputs[0], choice, &shape), &item)
    if port != NULL:
        read.outputs[0].replacement, read.is_required = port.inner, False
    return port != NULL


cdef bint find_sequences(CountedLoop* loop) noexcept nogil:
    cdef size_t position
    for position in range(loop.ir.nodes.count):
        if node_is(ir_node(loop.ir, position), "TensorListGetItem"):
            if not find_sequence(loop, ir_node(loop.ir, position)):
                return False
    ir_prune(loop.ir)
    return loop.ir.status.code == TF_OK


cdef bint accept_reader(CountedLoop* loop, Port* port, Node* reader, const Tensor* item, int64_t length) noexcept nogil:
    cdef OpContext ctx = node_context(loop.ir, reader)
    cdef int64_t index = UNKNOWN
    if node_is(reader, "TensorListStack"):
        port.kept_rows = length
        return attr_int(&ctx, "num_elements") in (UNKNOWN, length) and allows_item(loop.ir, reader, 1, item)
    if not (node_is(reader, "TensorListGetItem") and known_integer(reader.inputs[1], &index) and 0 <= index < length):
        return False
    if index != progression_at(port.progression, loop.passes - 1):
        port.kept_rows = length
    return allows_item(loop.ir, reader, 2, item)


cdef bint collect_list(CountedLoop* loop, int variable, Node** later, size_t later_count) noexcept nogil:
    cdef Port* port = loop_port(loop, variable)
    cdef Node* reserve = port.outer.producer
    cdef Node* write = loop.ir.results[variable].producer
    cdef const Tensor* item
    cdef int64_t length = 0
    cdef size_t position = 0
    cdef Shape shape
    cdef int found = 0
    if not (node_is(reserve, "TensorListReserve") and known_integer(reserve.inputs[1], &length)
            and node_is(write, "TensorListSetItem") and write.inputs[0] == port.inner and port.inner.uses == 1
            and write.outputs[0].uses == 1 and not write.is_required):
        return False
    item = write.inputs[2].tensor
    if not (allows_item(loop.ir, reserve, 0, item) and allows_item(loop.ir, write, -1, item)
            and progression_of(loop, write.inputs[1], &port.progression) and stacked_shape(item, length, &shape)
            and stays_within(loop, port.progression, length)
            and (length == 1 or (length == loop.passes and port.progression.step != 0))):
        return False
    port.kind, port.kept_rows = PORT_COLLECTED, 1
    port.readers = <Node**>ir_new(loop.ir, port.output.uses, sizeof(Node*))
    while port.readers != NULL and found < port.output.uses and position < later_count:
        if later[position].input_count > 0 and later[position].inputs[0] == port.output:
            if not accept_reader(loop, port, later[position], item, length):
                return False
            port.readers[found] = later[position]
            found += 1
        position += 1
    loop.ir.results[variable] = write.inputs[2]
    return found == port.output.uses


cdef bint replace_list_readers(CountedLoop* loop, const Port* port, Value* rows) noexcept nogil:
    """The rows are in the order of the passes, which is that of the list or else the reverse."""
    cdef int64_t index = 0
    cdef RowChoice choice
    cdef Node* reader
    cdef int i
    for i in range(port.output.uses):
        reader = port.readers[i]
        choice = RowChoice(indices=port.progression, count=port.kept_rows)
        if node_is(reader, "TensorListStack"):
            reader.outputs[0].replacement = take_rows(loop, &loop.ir.nodes, rows, choice, &rows.tensor.shape)
        else:
            known_integer(reader.inputs[1], &index)
            choice.indices.first = 0 if port.kept_rows == 1 else progression_at(port.progression, index)
            choice.count = 1
            reader.outputs[0].replacement = take_rows(loop, &loop.ir.nodes, rows, choice, &port.result.tensor.shape)
        reader.is_required = False
        if reader.outputs[0].replacement == NULL:
            return False
    return True
