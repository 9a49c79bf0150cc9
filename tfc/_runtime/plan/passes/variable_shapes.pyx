from libc.limits cimport INT_MAX
from libc.stdint cimport int64_t
from libc.string cimport strlen, strncmp

from tfc._runtime.core.attribute cimport attrs_find
from tfc._runtime.core.base cimport (
    Fingerprint, counter_load, fingerprint_add, fingerprint_add_bytes, fingerprint_start, slice_make, slice_of,
    vector_push,
)
from tfc._runtime.core.objects cimport object_retain
from tfc._runtime.core.public_types cimport TF_FLOAT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_equal, shape_of_rank, shape_of_vector, shape_size
from tfc._runtime.core.status cimport allocated, arena_new
from tfc._runtime.core.tensor cimport (
    Tensor, tensor_allocate, tensor_bytes, tensor_of_type, tensor_release, tensor_set_int,
)
from tfc._runtime.core.variable cimport Variable, variable_describe
from tfc._runtime.ops.context cimport attr_int, input_shape, set_output_shape
from tfc._runtime.ops.families.gather cimport gather_result_shape
from tfc._runtime.ops.kernel cimport OP_READS_RESOURCE, Kernel, OpContext
from tfc._runtime.plan.branches cimport node_is_choice, node_is_while
from tfc._runtime.plan.ir cimport (
    FrozenVariable, Ir, Node, Value, ir_add_value, ir_node, ir_set_constant, node_has_flag, node_is,
)
from tfc._runtime.plan.passes.variable_writes cimport VariableWrites, first_write, may_be_any_variable, variable_behind


cdef struct Assumptions:
    Ir* ir
    Tensor** arguments  # May be NULL, as may
    const VariableWrites* writes  # this.
    bint may_have_changed  # A node so far could have given some variable another shape.


cdef FrozenVariable* rely_on_variable(Ir* ir, Variable* variable, const int64_t* counter,
                                      int64_t version) noexcept nogil:
    cdef FrozenVariable* record = <FrozenVariable*>vector_push(&ir.frozen, sizeof(FrozenVariable))
    if allocated(record != NULL, ir.status):
        record[0] = FrozenVariable(variable=<Variable*>object_retain(variable), counter=counter, version=version,
                                   stowage=NULL)
    return record


cdef Variable* variable_in(const Tensor* handle) noexcept nogil:
    cdef Value value
    value.tensor = <Tensor*>handle
    return variable_behind(&value)


cdef Shape steady_shape(const Tensor* handle) noexcept nogil:
    cdef Variable* variable = variable_in(handle)
    cdef Tensor value
    if variable == NULL or variable_describe(variable, &value) == 0 or counter_load(&variable.shape_version) > 1:
        return shape_of_rank(UNKNOWN)
    return value.shape


cdef bint read_shape(OpContext* ctx) noexcept nogil:
    return set_output_shape(ctx, 0, <const Shape*>ctx.state)


cdef bint gather_shape(OpContext* ctx) noexcept nogil:
    cdef int64_t batch_dims = attr_int(ctx, "batch_dims")
    return batch_dims < 0 or gather_result_shape(ctx, <const Shape*>ctx.state, input_shape(ctx, 1), batch_dims,
                                                 batch_dims, &ctx.outputs[0].shape)


cdef bint answer_with_shape(Ir* ir, Node* node, const Shape* shape) noexcept nogil:
    cdef Shape length = shape_of_vector(shape.rank)
    cdef Fingerprint fingerprint = fingerprint_start()
    cdef Tensor sizes
    cdef int axis
    if not tensor_allocate(&sizes, node.output_tensors[0].dtype, &length, ir.status):
        return False
    for axis in range(shape.rank):
        tensor_set_int(&sizes, axis, shape.dims[axis])
    fingerprint_add(&fingerprint, sizes.dtype)
    fingerprint_add_bytes(&fingerprint, slice_make(sizes.data, tensor_bytes(&sizes)))
    node.outputs[0].replacement, node.is_required = ir_add_value(ir, &sizes), False
    try:
        return node.outputs[0].replacement != NULL and ir_set_constant(ir, node.outputs[0].replacement, &sizes,
                                                                       fingerprint)
    finally:
        tensor_release(&sizes)


cdef bint assume(Ir* ir, Node* node, const Shape* shape) noexcept nogil:
    cdef Kernel* kernel
    if node_is(node, "VariableShape"):
        return not 0 < shape_size(shape) <= INT_MAX or answer_with_shape(ir, node, shape)
    kernel = <Kernel*>arena_new(&ir.kept, 1, sizeof(Kernel) + sizeof(Shape), ir.status)
    if kernel == NULL:
        return False
    kernel[0] = node.kernel[0]
    kernel.infer = gather_shape if node_is(node, "ResourceGather") else read_shape
    (<Shape*>(kernel + 1))[0] = shape[0]
    node.kernel, node.state = kernel, kernel + 1
    return True


cdef const Tensor* argument_behind(const Assumptions* self, const Value* value) noexcept nogil:
    cdef int i
    for i in range(self.ir.argument_count if self.arguments != NULL and value.producer == NULL else 0):
        if self.ir.arguments[i] == value:
            return self.arguments[i]
    return NULL


cdef bint assume_for_constant(Ir* ir, Node* node, Variable* variable) noexcept nogil:
    """A handle's declared shape is one that other runs have no reason to change meanwhile."""
    cdef int64_t version = counter_load(&variable.shape_version)
    cdef Node* maker = node.inputs[0].producer
    cdef Tensor value = tensor_of_type(TF_FLOAT, NULL)
    if not node_is(maker, "VarHandleOp"):
        value.shape = steady_shape(node.inputs[0].tensor)
    elif (variable_describe(variable, &value) == 0
          or not shape_equal(&value.shape, attrs_find(maker.attrs, slice_of("shape")).values.shapes)):
        return True
    return value.shape.rank == UNKNOWN or (rely_on_variable(ir, variable, &variable.shape_version, version) != NULL
                                           and assume(ir, node, &value.shape))


cdef bint consider_reader(const Assumptions* self, Node* node, size_t position) noexcept nogil:
    cdef const Tensor* argument = argument_behind(self, node.inputs[0])
    cdef Variable* variable = variable_behind(node.inputs[0])
    cdef Shape shape
    if argument != NULL:
        shape = steady_shape(argument)
        return self.may_have_changed or shape.rank == UNKNOWN or assume(self.ir, node, &shape)
    if variable == NULL or self.arguments != NULL or (
            self.may_have_changed and (self.writes == NULL or first_write(self.writes, variable) < position)):
        return True
    return assume_for_constant(self.ir, node, variable)


cdef bint has_prefix(const Node* node, const char* prefix) noexcept nogil:
    return strncmp(node.op_name, prefix, strlen(prefix)) == 0


cdef bint keeps_shapes(const Node* node) noexcept nogil:
    if node_is(node, "AssignVariableOp"):
        return attrs_find(node.attrs, slice_of("validate_shape")).values.ints[0]
    return (node_has_flag(node, OP_READS_RESOURCE) or node_is(node, "AssignAddVariableOp")
            or node_is(node, "AssignSubVariableOp") or has_prefix(node, "ResourceApply")
            or has_prefix(node, "ResourceScatter"))


cdef bint may_change_shapes(const Node* node) noexcept nogil:
    cdef int i
    for i in range(node.input_count):
        if variable_behind(node.inputs[i]) != NULL or may_be_any_variable(node.inputs[i]):
            return not keeps_shapes(node)
    return node_is_choice(node) or node_is_while(node)  # Their functions may name a variable.


cdef bint assume_shapes(Assumptions self) noexcept nogil:
    cdef Node* node
    cdef size_t position
    for position in range(self.ir.nodes.count):
        node = ir_node(self.ir, position)
        if not (node_is(node, "ReadVariableOp") or node_is(node, "ResourceGather") or node_is(node, "VariableShape")):
            self.may_have_changed |= may_change_shapes(node)
        elif node.outputs[0].replacement == NULL and not consider_reader(&self, node, position):
            return False
    return True


cdef bint assume_variable_shapes(Ir* ir, const VariableWrites* writes) noexcept nogil:
    return assume_shapes(Assumptions(ir, NULL, writes, False))


cdef bint assume_argument_shapes(Ir* ir, Tensor** arguments) noexcept nogil:
    return assume_shapes(Assumptions(ir, arguments, NULL, False))
