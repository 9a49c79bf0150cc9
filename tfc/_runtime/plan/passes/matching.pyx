from libc.float cimport FLT_EPSILON
from libc.math cimport fabs, isnormal
from libc.string cimport memcmp

from tfc._runtime.core.base cimport slice_is
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.status cimport status_clear
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_DIV, FORMULA_MUL, FORMULA_NONE, Formula
from tfc._runtime.ops.context cimport attr_float, attr_string
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.constants cimport constant_compute
from tfc._runtime.plan.ir cimport Ir, Node, Value, node_context, node_is


cdef Term term_of(const Node* node, int index) noexcept nogil:
    cdef const Tensor* known = known_input(node, index)
    if known != NULL and known.size == 1:
        return Term(value=NULL, number=(<const float*>known.data)[0])
    return Term(value=node.inputs[index], number=0)


cdef bint match_arithmetic(Ir* ir, Node* node, Arithmetic* arithmetic) noexcept nogil:
    cdef OpContext ctx
    if not (node_is_settled(node) and node.kernel.formula != FORMULA_NONE and is_float_array(node.outputs)
            and is_float_array(node.inputs[0])):
        return False
    ctx = node_context(ir, node)
    arithmetic.formula = <Formula>node.kernel.formula
    arithmetic.a = term_of(node, 0)
    arithmetic.b = term_of(node, 1) if node.input_count > 1 else Term(value=NULL, number=attr_float(&ctx, "alpha"))
    return not slice_is(attr_string(&ctx, "data_format"), "NCHW")


cdef Value* scaled_operand(Ir* ir, Node* node, float* scale) noexcept nogil:
    cdef Arithmetic op
    cdef float product
    if not (match_arithmetic(ir, node, &op) and op.formula in (FORMULA_MUL, FORMULA_DIV)):
        return NULL
    if op.formula == FORMULA_MUL and op.a.value == NULL:
        op.a, op.b = op.b, op.a
    product = scale[0] * op.b.number if op.formula == FORMULA_MUL else scale[0] / op.b.number
    if op.a.value == NULL or op.b.value != NULL or not isnormal(product):
        return NULL
    scale[0] = product
    return op.a.value


cdef const void* uniform_element(Ir* ir, Value* value) noexcept nogil:
    cdef size_t size = dtype_size(value.tensor.dtype)
    cdef const char* data
    if node_is(value.producer, "Fill") and node_is_settled(value.producer):
        value = value.producer.inputs[1]
    if not value.is_constant or value.tensor.size <= 0:
        return NULL
    if not constant_compute(ir, value):
        status_clear(ir.status)  # The value stays in the plan, which will meet the failure again.
        return NULL
    data = <const char*>value.tensor.data
    return data if memcmp(data, data + size, tensor_bytes(value.tensor) - size) == 0 else NULL


cdef bint is_about(double number, double exact) noexcept nogil:
    return fabs(number - exact) <= 3 * FLT_EPSILON * fabs(exact)
