# The nodes of an attention, from the product that gives its scores to the one that weighs its values.

from tfc._runtime.core.shape cimport Shape
from tfc._runtime.ops.bindings.attention cimport ATTENTION_MAX_STEPS, ScoreStep
from tfc._runtime.plan.ir cimport Ir, Node, Value
from tfc._runtime.plan.passes.strided_products cimport StridedProduct


cdef struct ScoreNode:
    ScoreStep step  # Without its operand,
    Value* operand  # which is broadcast to the shape; NULL for a step that only scales.
    const Shape* shape

# Between the two products every value has one reader. From `first_scores` on, the scores keep their order.
cdef struct ScoreChain:
    StridedProduct scoring
    Value* first_scores  # The product, or a transpose of it.
    int count  # At least 1.
    ScoreNode before_softmax[ATTENTION_MAX_STEPS]  # The last comes first.
    ScoreNode after_softmax
    StridedProduct weighing
    int weights_input

cdef extern bint match_score_chain(Ir* ir, Node* softmax, ScoreChain* chain) noexcept nogil
