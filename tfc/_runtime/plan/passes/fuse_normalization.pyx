from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport slice_make
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_NONE, FORMULA_POW, FORMULA_RSQRT, FORMULA_SQRT
from tfc._runtime.ops.bindings.normalize cimport Normalization, normalize_f32
from tfc._runtime.ops.kernel cimport OP_IN_PLACE, OpContext
from tfc._runtime.plan.fused cimport become
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_node
from tfc._runtime.plan.passes.matching cimport Arithmetic, before_views, match_arithmetic, node_is_settled
from tfc._runtime.plan.passes.row_algebra cimport (
    ROW_CENTERED, RowForm, RowSubject, is_normalized, node_is_batch_norm, row_form_of, row_length,
)


cdef enum:
    FARTHEST_ROOT = 6  # In nodes, from the last of a normalisation back to its square root.
    FARTHEST_SPREAD = 8  # From there to the reduction.
    MOST_VISITS = 200

cdef struct FusedNormalization:
    Normalization normalization
    int gamma_input  # These are 0 for none.
    int beta_input

cdef struct NormalizationMatch:
    Node* last
    RowSubject subject
    RowForm form


cdef bint normalization_compute(OpContext* ctx) noexcept nogil:
    cdef const FusedNormalization* self = <const FusedNormalization*>ctx.state
    cdef Normalization normalization = self.normalization
    normalization.gamma = <const float*>ctx.inputs[self.gamma_input].data if self.gamma_input else NULL
    normalization.beta = <const float*>ctx.inputs[self.beta_input].data if self.beta_input else NULL
    normalize_f32(ctx.compute, &normalization, <const float*>ctx.inputs[0].data, <float*>ctx.outputs[0].data)
    return True


cdef bint become_normalization(Ir* ir, const NormalizationMatch* match) noexcept nogil:
    cdef const RowForm* form = &match.form
    cdef int count = 1 + (form.gamma != NULL) + (form.beta != NULL)
    cdef FusedNormalization fused = FusedNormalization(
        Normalization(rows=match.subject.rows, cols=match.subject.cols, subtracts_mean=form.part == ROW_CENTERED,
                      gain=form.gain, divisor=form.divisor, gamma=NULL, beta=NULL),
        gamma_input=form.gamma != NULL, beta_input=0 if form.beta == NULL else count - 1)
    cdef Value* inputs[3]
    inputs[:] = [match.subject.elements, form.gamma, NULL]
    if form.beta != NULL:
        inputs[fused.beta_input] = form.beta
    return become(ir, match.last, "FusedNormalization", normalization_compute, OP_IN_PLACE,
                  slice_make(&fused, sizeof(fused)), inputs, count)


cdef Node* source_node(Value* value) noexcept nogil:
    value = before_views(value)
    return NULL if value.is_constant else value.producer


cdef Value* first_operand(Ir* ir, Node* node) noexcept nogil:
    """Of arithmetic, numbers aside; else NULL."""
    cdef Arithmetic op
    if not match_arithmetic(ir, node, &op):
        return NULL
    return op.b.value if op.a.value == NULL else op.a.value


cdef bint normalizes(Ir* ir, NormalizationMatch* match, Value* elements, int64_t cols) noexcept nogil:
    if elements == NULL or cols < 2 or elements.tensor.size != match.last.output_tensors[0].size:
        return False
    match.subject = RowSubject(ir, before_views(elements), elements.tensor.size // cols, cols, MOST_VISITS)
    return (match.subject.rows * cols == elements.tensor.size and row_form_of(&match.subject, match.last, &match.form)
            and is_normalized(&match.form))


cdef bint normalizes_by_root(Ir* ir, NormalizationMatch* match, Node* node) noexcept nogil:
    """Under the root is a reduction of squares, of either the elements or something made from them by centering."""
    cdef Value* value
    cdef int64_t cols
    for _ in range(FARTHEST_SPREAD):
        value = first_operand(ir, node)
        if value != NULL:
            node = source_node(value)
    cols = row_length(ir, node)
    value = first_operand(ir, source_node(node.inputs[0])) if cols > 0 else NULL
    return value != NULL and (normalizes(ir, match, first_operand(ir, source_node(value)), cols)
                              or normalizes(ir, match, value, cols))


cdef bint match_normalization(Ir* ir, NormalizationMatch* match, Node* node, int distance) noexcept nogil:
    """Tries each square root that the node's arithmetic leads back to."""
    cdef int i
    if not node_is_settled(node):
        return False
    if node.kernel.formula in (FORMULA_SQRT, FORMULA_RSQRT, FORMULA_POW):
        return normalizes_by_root(ir, match, node)
    if node.kernel.formula == FORMULA_NONE:
        return node_is_batch_norm(node) and normalizes(ir, match, node.inputs[0], row_length(ir, node))
    for i in range(node.input_count if distance < FARTHEST_ROOT else 0):
        if i == 0 or node.inputs[i] != node.inputs[0]:
            if match_normalization(ir, match, source_node(node.inputs[i]), distance + 1):
                return True
    return False


cdef bint fuse_normalization(Ir* ir) noexcept nogil:
    cdef NormalizationMatch match
    cdef size_t position
    for position in range(ir.nodes.count, 0, -1):
        match.last = ir_node(ir, position - 1)
        if match_normalization(ir, &match, match.last, 0) and not become_normalization(ir, &match):
            return False
    return True
