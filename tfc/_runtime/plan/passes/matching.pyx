from tfc._runtime.core.base cimport slice_is
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_NONE, Formula
from tfc._runtime.ops.context cimport attr_float, attr_string
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.ir cimport Ir, Node, node_context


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
