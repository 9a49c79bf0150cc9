# Works out what a value is in terms of the rows of one tensor, so that any spelling of a normalisation is understood.

from libc.stdint cimport int64_t

from tfc._runtime.ops.bindings.normalize cimport RowDivisor
from tfc._runtime.plan.ir cimport Ir, Node, Value, node_is


cdef enum RowPart:
    ROW_ONE
    ROW_ELEMENT
    ROW_CENTERED  # An element less its row's mean.
    ROW_MEAN
    ROW_ZERO  # The mean of centered elements, and its square.
    ROW_SQUARE  # Of an element, or of a centered one if the divisor says so.
    ROW_SQUARED_MEAN
    ROW_SPREAD  # The divisor, up to its root.
    ROW_DIVISOR

# gain * part / divisor * gamma + beta. The last three may be absent, and gamma and beta have a number for each column.
cdef struct RowForm:
    RowPart part
    double gain
    bint is_divided
    RowDivisor divisor
    Value* gamma
    Value* beta

cdef struct RowSubject:
    Ir* ir
    Value* elements  # Not a view.
    int64_t rows
    int64_t cols
    int budget  # Of nodes to look at.

# How many adjacent elements each output of the node stands for, if it is a Mean or Sum over last axes or a batch norm
# that takes each channel's moments from one run of elements; else 0.
cdef extern int64_t row_length(Ir* ir, Node* node) noexcept nogil

# False if the node's first output has no such form, or repeats the work of a normalised value that has other readers.
cdef extern bint row_form_of(RowSubject* subject, Node* node, RowForm* form) noexcept nogil


cdef inline bint is_normalized(const RowForm* form) noexcept nogil:
    return form.is_divided and form.part in (ROW_ELEMENT, ROW_CENTERED)


cdef inline bint node_is_batch_norm(const Node* node) noexcept nogil:
    return node_is(node, "FusedBatchNorm") or node_is(node, "FusedBatchNormV2") or node_is(node, "FusedBatchNormV3")
