from libc.stdint cimport uint8_t

from tfc._runtime.core.base cimport hash_map_get, hash_map_put, slice_make
from tfc._runtime.core.public_types cimport TF_BOOL, TF_INT32, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape
from tfc._runtime.core.status cimport allocated, status_fail
from tfc._runtime.core.tensor cimport tensor_set_int
from tfc._runtime.ops.context cimport (
    allocate_output, check_rank, input_shape, input_value, scalar_shapes, set_output_shape, share_output,
    unknown_shapes,
)
from tfc._runtime.ops.dataflow_roles cimport shape_generalize
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, Kernel, OpContext
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_add_private_node, ir_add_scalar, ir_new, node_is, private_kernel


cdef enum:
    UNION = 2  # As a variant, beside the two senses.


cdef bint guard_compute(OpContext* ctx) noexcept nogil:
    """The second input is live, and so can be read, only if the first is true."""
    cdef bint truth = is_true(ctx.inputs[0])
    if ctx.kernel.variant == UNION:
        truth = truth or is_true(ctx.inputs[1])
    elif truth:
        if not check_rank(ctx, 1, 0, 0, "the predicate"):
            return False
        truth = is_true(ctx.inputs[1]) == ctx.kernel.variant
    (<uint8_t*>ctx.outputs[0].data)[0] = truth
    return True


cdef Value* guard_value(Guards* self, const Guard* guard) noexcept nogil:
    cdef Value* value = self.base if guard == NULL else guard.value
    return ir_add_scalar(self.ir, TF_BOOL, True) if value == NULL else value


cdef Value* add_guard_node(Guards* self, const char* name, const Guard* first, Value* second,
                           int variant) noexcept nogil:
    cdef Kernel kernel = private_kernel(scalar_shapes, guard_compute, 0, variant)
    cdef Value* inputs[2]
    cdef Node* node = NULL
    inputs[:] = [guard_value(self, first), second]
    if inputs[0] != NULL:
        node = ir_add_private_node(self.ir, name, "Switch", kernel, inputs, 2, 1)
    if node == NULL:
        return NULL
    node.guard = NULL
    node.output_tensors[0].dtype = TF_BOOL
    return node.outputs


cdef bint guard_restrict(Guards* self, const char* name, Guard** guard, Value* predicate, bint sense) noexcept nogil:
    cdef size_t key_size = sizeof(Guard) - sizeof(Value*)
    cdef Guard wanted
    while node_is(predicate.producer, "Identity"):
        predicate = predicate.producer.inputs[0]
    wanted.parent, wanted.predicate, wanted.sense = guard[0], predicate, sense
    guard[0] = <Guard*>hash_map_get(&self.known, slice_make(&wanted, key_size))
    if guard[0] != NULL:
        return True
    wanted.value = add_guard_node(self, name, wanted.parent, predicate, sense)
    guard[0] = NULL if wanted.value == NULL else <Guard*>ir_new(self.ir, 1, sizeof(Guard))
    if guard[0] == NULL:
        return False
    guard[0][0] = wanted
    return allocated(hash_map_put(&self.known, slice_make(guard[0], key_size), guard[0]), self.ir.status)


cdef bint implies(const Guard* guard, const Guard* other) noexcept nogil:
    if other == NULL:
        return True
    while guard != NULL and guard != other and not (guard.predicate == other.value and guard.sense):
        guard = guard.parent
    return guard != NULL


cdef bint guard_intersect(Guards* self, const char* name, Guard** guard, Guard* other) noexcept nogil:
    if implies(guard[0], other):
        return True
    if implies(other, guard[0]):
        guard[0] = other
        return True
    return guard_restrict(self, name, guard, other.value, True)


cdef bint guard_unite(Guards* self, const char* name, Guard** guard, Guard* other) noexcept nogil:
    cdef Value* union_value
    if implies(other, guard[0]):
        return True
    if implies(guard[0], other):
        guard[0] = other
        return True
    if guard[0].parent == other.parent and guard[0].predicate == other.predicate:
        guard[0] = other.parent
        return True
    union_value = add_guard_node(self, name, guard[0], other.value, UNION)
    guard[0] = NULL
    return union_value != NULL and guard_restrict(self, name, guard, union_value, True)


cdef int first_live(OpContext* ctx) noexcept nogil:
    """UNKNOWN before the run."""
    cdef int i
    for i in range(ctx.input_count // 2):
        if input_value(ctx, i) == NULL:
            break
        if is_true(ctx.inputs[i]):
            return i
    return UNKNOWN


cdef bint merge_shape(OpContext* ctx) noexcept nogil:
    cdef int i, count = ctx.input_count // 2, live = first_live(ctx)
    cdef Shape shape = ctx.inputs[count + max(live, 0)].shape
    for i in range(count if live == UNKNOWN else 0):
        shape_generalize(&shape, input_shape(ctx, count + i))
    return scalar_shapes(ctx) and set_output_shape(ctx, 0, &shape)


cdef bint merge_compute(OpContext* ctx) noexcept nogil:
    cdef int live = first_live(ctx)
    if not allocate_output(ctx, 1, &ctx.outputs[1].shape):
        return False
    tensor_set_int(&ctx.outputs[1], 0, live)
    return share_output(ctx, 0, ctx.inputs[ctx.input_count // 2 + live])


cdef Node* add_merge(Ir* ir, const char* name, Value** inputs, int count) noexcept nogil:
    cdef Node* node = ir_add_private_node(ir, name, "Merge",
                                          private_kernel(merge_shape, merge_compute, OP_OWN_OUTPUTS, 0), inputs,
                                          2 * count, 2)
    if node != NULL:
        node.output_tensors[0].dtype = inputs[count].tensor.dtype
        node.output_tensors[1].dtype = TF_INT32
    return node


cdef bint require_compute(OpContext* ctx) noexcept nogil:
    return is_true(ctx.inputs[0]) or status_fail(ctx.status, TF_INVALID_ARGUMENT,
                                                 "it has no value, since it lies on a branch that was not taken")


cdef bint require_live(Ir* ir, const char* name, const Guard* guard) noexcept nogil:
    cdef Value* value
    cdef Node* node
    if guard == NULL:
        return True
    value = guard.value
    node = ir_add_private_node(ir, name, "Fetch", private_kernel(unknown_shapes, require_compute, 0, 0), &value, 1, 0)
    if node != NULL:
        node.is_required = True
    return node != NULL
