# Equally shaped matrices that lie within a tensor, followed through the nodes that only move its elements.

from tfc._runtime.core.shape cimport Shape
from tfc._runtime.ops.bindings.attention cimport HeadMatrices
from tfc._runtime.ops.region cimport Region
from tfc._runtime.plan.ir cimport Ir, Value


cdef struct Heads:
    Value* value
    size_t count
    size_t rows
    size_t cols
    HeadMatrices matrices  # Without data.

cdef enum HeadLayout:
    LAYOUT_ANY
    LAYOUT_DENSE_ROWS
    LAYOUT_DENSE_ROWS_OR_COLUMNS
    LAYOUT_DENSE_OR_UNIFORM_ROWS

cdef extern bint heads_have_layout(const Heads* heads, HeadLayout layout) noexcept nogil

# The region's elements, in order, are those of the heads' tensor; the heads become matrices in the region's tensor.
# False, changing nothing, if strides cannot describe them there, or not in this layout. The caller sets the value.
cdef extern bint heads_move(Heads* heads, const Region* region, HeadLayout layout) noexcept nogil

# From a tensor of this shape into an operand that is broadcast to it.
cdef extern bint heads_move_to_operand(Heads* heads, Value* operand, const Shape* shape) noexcept nogil

# Goes back through views, transposes, splits, slices and repetitions, but never gives up the layout once it has it.
# Given a scale, it also goes through multiplications by a number, which the scale takes on.
cdef extern void heads_trace_back(Ir* ir, Heads* heads, HeadLayout layout, float* scale) noexcept nogil

# Goes on through the transposes that alone read the heads, for as long as rows stay dense.
cdef extern void heads_trace_forward(Heads* heads) noexcept nogil
