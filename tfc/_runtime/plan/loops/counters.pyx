from libc.stdint cimport INT32_MAX, INT32_MIN, INT64_MAX, int64_t

from tfc._runtime.core.dtype cimport INDEX_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_BOOL
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.plan.ir cimport Node, Value, node_is
from tfc._runtime.plan.loops.counted_loop cimport PORT_CARRIED, CountedLoop, Port, Progression, loop_port, loop_port_of


cdef enum:
    MAX_CONJUNCTION_DEPTH = 4
    UNCOUNTED = -1


cdef bint known_integer(const Value* value, int64_t* number) noexcept nogil:
    cdef const Tensor* tensor = value.tensor
    if not (value.is_constant and tensor.data != NULL and tensor.shape.rank == 0
            and dtype_in(tensor.dtype, INDEX_TYPES)):
        return False
    number[0] = tensor_int(tensor, 0)
    return INT32_MIN <= number[0] <= INT32_MAX


cdef const Value* without_offset(const Value* value, int64_t* offset) noexcept nogil:
    """The value that this one exceeds by a constant, which may be itself."""
    cdef const Node* node = value.producer
    cdef bint adds = node_is(node, "AddV2") or node_is(node, "Add")
    if (adds or node_is(node, "Sub")) and known_integer(node.inputs[1], offset):
        offset[0] *= 1 if adds else -1
        return node.inputs[0]
    if adds and known_integer(node.inputs[0], offset):
        return node.inputs[1]
    offset[0] = 0
    return value


cdef void find_counters(CountedLoop* loop) noexcept nogil:
    cdef Port* port
    cdef int i
    for i in range(loop.ir.result_count):
        port = loop_port(loop, i)
        port.is_counter = (port.kind == PORT_CARRIED and known_integer(port.outer, &port.progression.first)
                           and without_offset(loop.ir.results[i], &port.progression.step) == port.inner)


cdef bint constant_or_counter(const CountedLoop* loop, const Value* value, Progression* progression) noexcept nogil:
    cdef const Port* port = loop_port_of(loop, value)
    if port != NULL:
        progression[0] = port.progression
        return port.is_counter
    progression.step = 0
    return known_integer(value, &progression.first)


cdef bint progression_of(const CountedLoop* loop, const Value* value, Progression* progression) noexcept nogil:
    cdef int64_t offset = 0
    if not constant_or_counter(loop, value if value.is_constant else without_offset(value, &offset), progression):
        return False
    progression.first += offset
    return True


cdef int64_t passes_while_less(const CountedLoop* loop, const Value* less, const Value* more,
                               bint may_equal) noexcept nogil:
    cdef Progression low, high
    cdef int64_t gap, closing
    if not (constant_or_counter(loop, less, &low) and constant_or_counter(loop, more, &high)):
        return UNCOUNTED
    gap, closing = high.first - low.first + may_equal, low.step - high.step
    return 0 if gap <= 0 else INT64_MAX if closing <= 0 else (gap + closing - 1) // closing


cdef int64_t passes_allowed(const CountedLoop* loop, const Value* truth, int depth) noexcept nogil:
    cdef const Node* node = truth.producer
    if truth.tensor.dtype != TF_BOOL or truth.tensor.shape.rank != 0:
        return UNCOUNTED
    if truth.is_constant:
        return INT64_MAX if truth.tensor.data != NULL and tensor_int(truth.tensor, 0) else UNCOUNTED
    if node_is(node, "LogicalAnd") and depth < MAX_CONJUNCTION_DEPTH:
        return min(passes_allowed(loop, node.inputs[0], depth + 1), passes_allowed(loop, node.inputs[1], depth + 1))
    if node_is(node, "Less") or node_is(node, "LessEqual"):
        return passes_while_less(loop, node.inputs[0], node.inputs[1], node_is(node, "LessEqual"))
    if node_is(node, "Greater") or node_is(node, "GreaterEqual"):
        return passes_while_less(loop, node.inputs[1], node.inputs[0], node_is(node, "GreaterEqual"))
    return UNCOUNTED


cdef bint count_passes(CountedLoop* loop, const Value* condition) noexcept nogil:
    cdef const Port* port
    cdef size_t i
    loop.passes = passes_allowed(loop, condition, 0)
    if not 1 <= loop.passes <= INT32_MAX:
        return False
    for i in range(loop.ports.count):
        port = loop_port(loop, i)
        if port.is_counter and not INT32_MIN <= progression_at(port.progression, loop.passes) <= INT32_MAX:
            return False
    return True
