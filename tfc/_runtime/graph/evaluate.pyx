from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport (
    Arena, Compute, HashMap, arena_free, compute_free, compute_make, float_mode_enter, float_mode_restore,
    hash_map_free, hash_map_get, hash_map_put, vector_pointer,
)
from tfc._runtime.core.status cimport Status, arena_new, status_out_of_memory
from tfc._runtime.core.tensor cimport Tensor, tensor_keep, tensor_of_type, tensor_release
from tfc._runtime.graph.graph cimport Operation, TF_Output, output_tensor
from tfc._runtime.graph.request cimport Request, Selection, operation_key, request_of, request_select, selection_free
from tfc._runtime.ops.invoke cimport blame_node, op_compute, op_context, op_infer, op_inputs_are_known
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport op_type_is, op_type_is_pure
from tfc._runtime.ops.signature cimport declared_attrs, kernel_for


cdef struct Evaluation:
    Selection selection
    HashMap outputs  # Each selected operation's tensors.
    Arena arena
    Compute compute


cdef Tensor* tensor_for(const Evaluation* self, TF_Output output) noexcept nogil:
    return <Tensor*>hash_map_get(&self.outputs, operation_key(output.oper)) + output.index


cdef bint evaluate(Evaluation* self, const Operation* operation, Status* status) noexcept nogil:
    cdef Tensor* outputs = <Tensor*>arena_new(&self.arena, operation.output_count, sizeof(Tensor), status)
    cdef Tensor** inputs = <Tensor**>arena_new(&self.arena, operation.input_count, sizeof(Tensor*), status)
    cdef AttrMap attrs = declared_attrs(operation.type.signature, operation.attrs)
    cdef OpContext ctx = op_context(kernel_for(&operation.type, operation.attrs), operation.name, attrs, inputs,
                                    operation.input_count, outputs, operation.output_count, status)
    cdef int i
    if outputs == NULL or inputs == NULL or not hash_map_put(&self.outputs, operation_key(operation), outputs):
        return status_out_of_memory(status)
    memcpy(outputs, operation.outputs, operation.output_count * sizeof(Tensor))
    if (ctx.kernel != operation.type.kernel or not op_type_is_pure(&operation.type) or ctx.output_count == 0
            or outputs[0].data != NULL):
        return True
    for i in range(operation.input_count):
        if hash_map_get(&self.outputs, operation_key(operation.inputs[i].source.oper)) == NULL:
            return True  # On a cycle.
        inputs[i] = tensor_for(self, operation.inputs[i].source)
    if op_type_is(&operation.type, "ReadFile"):  # Only a session knows which files may be read.
        return True
    ctx.compute = &self.compute
    if operation.is_generic or not op_inputs_are_known(&ctx) or (op_infer(&ctx) and op_compute(&ctx)):
        return True
    return blame_node(status, operation.name, operation.type.signature.name)


cdef void finish(Evaluation* self) noexcept nogil:
    cdef const Operation* operation
    cdef Tensor* outputs
    cdef size_t i
    cdef int index
    for i in range(self.selection.operations.count):
        operation = <const Operation*>vector_pointer(&self.selection.operations, i)
        outputs = <Tensor*>hash_map_get(&self.outputs, operation_key(operation))
        for index in range(0 if outputs == NULL else operation.output_count):
            tensor_release(&outputs[index])
    selection_free(&self.selection)
    hash_map_free(&self.outputs)
    arena_free(&self.arena)
    compute_free(&self.compute)


cdef bint graph_evaluate(TF_Output output, Tensor* value, Status* status) noexcept nogil:
    cdef uint64_t float_mode = float_mode_enter()
    cdef Evaluation self
    cdef Request request = request_of(NULL, 0, &output, 1, NULL, 0)
    cdef size_t i
    memset(&self, 0, sizeof(self))
    self.compute = compute_make(1)
    value[0] = tensor_of_type(output_tensor(output).dtype, NULL)
    try:
        if not request_select(&request, &self.selection, status):
            return False
        for i in range(self.selection.operations.count):
            if not evaluate(&self, <const Operation*>vector_pointer(&self.selection.operations, i), status):
                return False
        return tensor_for(&self, output).data == NULL or tensor_keep(value, tensor_for(&self, output), status)
    finally:
        finish(&self)
        float_mode_restore(float_mode)
