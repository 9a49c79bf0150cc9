from libc.math cimport INFINITY, isfinite
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcmp

from tfc._runtime.core.shape cimport Shape, shape_product, shape_size
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.elementwise cimport (
    FORMULA_ADD, FORMULA_DIV, FORMULA_MAXIMUM, FORMULA_MINIMUM, FORMULA_MUL, FORMULA_NEG, FORMULA_POW,
    FORMULA_RECIPROCAL, FORMULA_RSQRT, FORMULA_SQRT, FORMULA_SQUARE, FORMULA_SQUARED_DIFFERENCE, FORMULA_SUB, Formula,
)
from tfc._runtime.ops.bindings.normalize cimport Adjustment, RowDivisor
from tfc._runtime.ops.context cimport attr_float, attr_int, attr_string
from tfc._runtime.ops.families.reductions cimport reduction_axes
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.ir cimport Ir, Node, Value, node_context, node_is
from tfc._runtime.plan.passes.matching cimport (
    Arithmetic, Term, before_views, is_about, is_float_array, match_arithmetic, node_is_settled, node_is_settled_view,
    uniform_element,
)


cdef RowForm plain_form(RowPart part, double gain) noexcept nogil:
    cdef Adjustment none = Adjustment(scale=1, floor=-INFINITY, offset=0)
    return RowForm(part=part, gain=gain, is_divided=False, divisor=RowDivisor(False, none, none), gamma=NULL, beta=NULL)


cdef bint is_plain_form(const RowForm* form) noexcept nogil:
    """Whether it is only a part and a gain."""
    return not form.is_divided and form.gamma == NULL and form.beta == NULL


cdef bint is_number_form(const RowForm* form) noexcept nogil:
    return form.part == ROW_ONE and is_plain_form(form)


cdef bint same_divisor(const RowDivisor* a, const RowDivisor* b) noexcept nogil:
    return memcmp(a, b, sizeof(RowDivisor)) == 0


cdef Adjustment* open_adjustment(RowForm* form) noexcept nogil:
    """The adjustment that a spread or divisor has got to, with the gain moved into it. NULL for other forms."""
    cdef Adjustment* adjustment = &form.divisor.before_root if form.part == ROW_SPREAD else &form.divisor.after_root
    if not (form.part in (ROW_SPREAD, ROW_DIVISOR) and is_plain_form(form) and 0 < <float>form.gain < INFINITY):
        return NULL
    adjustment[0] = Adjustment(adjustment.scale * form.gain, adjustment.floor * form.gain,
                               adjustment.offset * form.gain)
    form.gain = 1
    return adjustment


cdef bint invert_form(RowForm* form) noexcept nogil:
    if not is_plain_form(form) or form.part not in (ROW_ONE, ROW_DIVISOR):
        return False
    form.part, form.is_divided, form.gain = ROW_ONE, form.part == ROW_DIVISOR, 1 / form.gain
    return True


cdef bint take_root(RowForm* form) noexcept nogil:
    if form.part != ROW_SPREAD or open_adjustment(form) == NULL:
        return False
    form.part = ROW_DIVISOR
    return True


cdef bint multiply_forms(RowForm* a, RowForm b) noexcept nogil:
    if a.part == ROW_ONE:
        a[0], b = b, a[0]
    a.gain *= b.gain
    if b.part != ROW_ONE:
        if not (a.part == b.part and a.part <= ROW_ZERO and is_plain_form(a) and is_plain_form(&b)):
            return False
        a.divisor.is_centered = a.part == ROW_CENTERED
        a.part = ROW_ZERO if a.part == ROW_ZERO else ROW_SQUARED_MEAN if a.part == ROW_MEAN else ROW_SQUARE
        return True
    if (a.beta != NULL or b.beta != NULL or (a.gamma != NULL and b.gamma != NULL) or (a.is_divided and b.is_divided)
            or (a.part > ROW_MEAN and not is_plain_form(&b))):
        return False
    if b.is_divided:
        a.is_divided, a.divisor = True, b.divisor
    if b.gamma != NULL:
        a.gamma = b.gamma
    return True


cdef bint add_to_statistic(RowForm* a, const RowForm* b) noexcept nogil:
    cdef RowForm untouched = plain_form(ROW_SPREAD, 1)
    cdef Adjustment* adjustment
    if b.part == ROW_ZERO:
        return isfinite(b.gain)
    if b.part == ROW_SQUARED_MEAN:
        if not (a.part == ROW_SPREAD and same_divisor(&a.divisor, &untouched.divisor) and is_about(-b.gain, a.gain)):
            return False
        a.divisor.is_centered = True
        return True
    adjustment = open_adjustment(a) if is_number_form(b) else NULL
    if adjustment != NULL:
        adjustment.offset += b.gain
    return adjustment != NULL


cdef bint add_forms(RowForm* a, RowForm b) noexcept nogil:
    if a.part == ROW_ONE or b.part in (ROW_ELEMENT, ROW_SPREAD):
        a[0], b = b, a[0]
    if a.part >= ROW_SPREAD:
        return add_to_statistic(a, &b)
    if not ROW_ELEMENT <= a.part <= ROW_MEAN or (a.beta != NULL and b.beta != NULL):
        return False
    if b.part == ROW_ONE:
        if a.beta != NULL or b.gamma == NULL or b.is_divided or b.gain != 1:
            return False
        a.beta = b.gamma
        return True
    if not (a.part == ROW_ELEMENT and b.part == ROW_MEAN and is_about(-b.gain, a.gain) and a.gamma == b.gamma
            and a.is_divided == b.is_divided and same_divisor(&a.divisor, &b.divisor)):
        return False
    a.part, a.beta = ROW_CENTERED, a.beta if b.beta == NULL else b.beta
    return True


cdef bint bound_form(RowForm* a, RowForm b, Formula formula) noexcept nogil:
    """A statistic may be bounded from below, and the divisor's reciprocal from above."""
    cdef Adjustment* adjustment
    if is_number_form(a):
        a[0], b = b, a[0]
    if not is_number_form(&b):
        return False
    if formula == FORMULA_MINIMUM:
        if not (a.part == ROW_ONE and a.is_divided and b.gain > 0):
            return False
        a.part, a.is_divided, a.gain = ROW_DIVISOR, False, 1 / a.gain
        return bound_form(a, plain_form(ROW_ONE, 1 / b.gain), FORMULA_MAXIMUM) and invert_form(a)
    adjustment = open_adjustment(a)
    if adjustment == NULL or adjustment.offset != 0 or not isfinite(b.gain):
        return False
    adjustment.floor = max(adjustment.floor, <float>b.gain)
    return True


cdef bint combine_forms(Formula formula, RowForm* a, RowForm b) noexcept nogil:
    cdef double number = b.gain if is_number_form(&b) else 0
    if formula == FORMULA_ADD:
        return add_forms(a, b)
    if formula == FORMULA_SUB:
        return multiply_forms(&b, plain_form(ROW_ONE, -1)) and add_forms(a, b)
    if formula == FORMULA_SQUARED_DIFFERENCE:
        return combine_forms(FORMULA_SUB, a, b) and multiply_forms(a, a[0])
    if formula in (FORMULA_MUL, FORMULA_DIV):
        return (formula == FORMULA_MUL or invert_form(&b)) and multiply_forms(a, b)
    if formula in (FORMULA_MAXIMUM, FORMULA_MINIMUM):
        return bound_form(a, b, formula)
    if formula == FORMULA_NEG:
        return multiply_forms(a, plain_form(ROW_ONE, -1))
    if formula == FORMULA_RECIPROCAL:
        return invert_form(a)
    if formula == FORMULA_SQUARE or (formula == FORMULA_POW and number == 2):
        return multiply_forms(a, a[0])
    if formula == FORMULA_SQRT or (formula == FORMULA_POW and number == 0.5):
        return take_root(a)
    return (formula == FORMULA_RSQRT or (formula == FORMULA_POW and number == -0.5)) and take_root(a) and invert_form(a)


cdef bint average_form(RowForm* form, double gain) noexcept nogil:
    if not is_plain_form(form) or form.part not in (ROW_ELEMENT, ROW_CENTERED, ROW_SQUARE):
        return False
    form.part = ROW_MEAN if form.part == ROW_ELEMENT else ROW_ZERO if form.part == ROW_CENTERED else ROW_SPREAD
    form.gain *= gain
    return True


cdef int64_t row_length(Ir* ir, Node* node) noexcept nogil:
    cdef const Shape* shape
    cdef OpContext ctx
    cdef uint32_t axes
    cdef int axis
    if not (node_is_settled(node) and (node_is(node, "Mean") or node_is(node, "Sum") or node_is_batch_norm(node))
            and is_float_array(node.inputs[0])):
        return 0
    ctx, shape = node_context(ir, node), &node.inputs[0].tensor.shape
    if node_is_batch_norm(node):
        if not (attr_int(&ctx, "is_training") and attr_string(&ctx, "data_format").data[1] == c"C"):
            return 0
        return shape_product(shape, 2, shape.rank) if shape.dims[0] == 1 else 0
    axes, axis = reduction_axes(&ctx), shape.rank
    while axis > 0 and (axes >> (axis - 1) & 1 or shape.dims[axis - 1] == 1):
        axis -= 1
    return shape_product(shape, axis, shape.rank) if shape_product(shape, 0, axis) == node.output_tensors[0].size else 0


cdef bint value_form(RowSubject* subject, Value* value, RowForm* form) noexcept nogil:
    if before_views(value) == subject.elements:
        form[0] = plain_form(ROW_ELEMENT, 1)
        return True
    return (not value.is_constant and value.producer != NULL and value == value.producer.outputs
            and row_form_of(subject, value.producer, form) and (value.uses == 1 or not is_normalized(form)))


cdef bint fills_axes(const Shape* part, const Shape* whole, bint are_first) noexcept nogil:
    """Whether a shape that broadcasts to another has all of its first or last axes, and nothing of the rest."""
    cdef int i, axis, skipped = whole.rank - part.rank
    cdef int64_t size = 1
    for i in range(whole.rank):
        axis = i if are_first else whole.rank - 1 - i
        if (1 if axis < skipped else part.dims[axis - skipped]) != whole.dims[axis]:
            break
        size *= whole.dims[axis]
    return size == shape_size(part)


cdef bint term_form(RowSubject* subject, Term term, const Tensor* result, RowForm* form) noexcept nogil:
    cdef const Tensor* tensor
    if term.value == NULL:
        form[0] = plain_form(ROW_ONE, term.number)
        return True
    tensor = term.value.tensor
    if tensor.size == result.size or (tensor.size == subject.rows and fills_axes(&tensor.shape, &result.shape, True)):
        if value_form(subject, term.value, form):
            return True
    form[0] = plain_form(ROW_ONE, 1)
    form.gamma = before_views(term.value)
    return (result.size == subject.elements.tensor.size and tensor.size == subject.cols
            and fills_axes(&tensor.shape, &result.shape, False))


cdef bint batch_norm_form(RowSubject* subject, Node* node, RowForm* form) noexcept nogil:
    cdef const float* scale = <const float*>uniform_element(subject.ir, node.inputs[1])
    cdef const float* offset = <const float*>uniform_element(subject.ir, node.inputs[2])
    cdef OpContext ctx = node_context(subject.ir, node)
    cdef int i
    for i in range(1, node.output_count):
        if node.outputs[i].uses > 0:
            return False
    if scale == NULL or offset == NULL or offset[0] != 0 or before_views(node.inputs[0]) != subject.elements:
        return False
    form[0] = plain_form(ROW_CENTERED, scale[0])
    form.is_divided = form.divisor.is_centered = True
    form.divisor.before_root.offset = attr_float(&ctx, "epsilon")
    return True


cdef bint row_form_of(RowSubject* subject, Node* node, RowForm* form) noexcept nogil:
    cdef const Tensor* result = node.output_tensors
    cdef Arithmetic op
    cdef RowForm second
    subject.budget -= 1
    if subject.budget < 0 or result.size not in (subject.rows, subject.elements.tensor.size):
        return False
    if node_is_settled_view(node):
        return is_float_array(node.inputs[0]) and value_form(subject, node.inputs[0], form)
    if match_arithmetic(subject.ir, node, &op):
        return (term_form(subject, op.a, result, form) and term_form(subject, op.b, result, &second)
                and combine_forms(op.formula, form, second))
    if row_length(subject.ir, node) != subject.cols or node.inputs[0].tensor.size != subject.elements.tensor.size:
        return False
    if node_is_batch_norm(node):
        return batch_norm_form(subject, node, form)
    return value_form(subject, node.inputs[0], form) and average_form(form, subject.cols if node_is(node, "Sum") else 1)
