from libc.math cimport fabs
from libc.string cimport memset

from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.attention cimport (
    ATTENTION_MAX_STEPS, SCORE_ADD, SCORE_KEEP_IF, SCORE_KEEP_UNLESS, SCORE_MULTIPLY, SCORE_SUBTRACT,
)
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_ADD, FORMULA_MUL, FORMULA_SUB
from tfc._runtime.plan.ir cimport Ir, Node, Value, node_is
from tfc._runtime.plan.passes.matching cimport (
    Arithmetic, after_views, is_float_array, match_arithmetic, node_is_settled, scaled_operand, sole_reader,
    sole_source, uniform_element,
)
from tfc._runtime.plan.passes.strided_products cimport match_strided_product


cdef enum:
    LONGEST_CHAIN = 8  # Of nodes between the first product and the softmax.


cdef ScoreNode idle_score_node() noexcept nogil:
    cdef ScoreNode idle
    memset(&idle, 0, sizeof(idle))
    idle.step.scale = 1
    return idle


cdef bint match_selection(Ir* ir, const Node* node, int index, ScoreNode* result) noexcept nogil:
    cdef const float* filler
    cdef int condition_rank
    if index == 0 or not (node_is(node, "SelectV2") or node_is(node, "Select")):
        return False
    condition_rank = node.inputs[0].tensor.shape.rank
    filler = <const float*>uniform_element(ir, node.inputs[3 - index])
    if filler == NULL or (node_is(node, "Select") and condition_rank != result.shape.rank):
        return False
    result.step.action, result.step.filler = SCORE_KEEP_IF if index == 1 else SCORE_KEEP_UNLESS, filler[0]
    result.operand = node.inputs[0]
    return True


cdef bint match_score_node(Ir* ir, Node* node, int index, ScoreNode* result) noexcept nogil:
    """As a step with an operand, on the scores that are its input of this index."""
    cdef Arithmetic op
    result[0] = idle_score_node()
    result.shape = &node.output_tensors[0].shape
    if node.output_count != 1 or node.inputs[index].tensor.size != node.output_tensors[0].size:
        return False
    if not match_arithmetic(ir, node, &op):
        return match_selection(ir, node, index, result)
    if op.formula not in (FORMULA_ADD, FORMULA_SUB, FORMULA_MUL) or (op.formula == FORMULA_SUB and index == 1):
        return False
    result.step.action = (SCORE_ADD if op.formula == FORMULA_ADD else SCORE_SUBTRACT if op.formula == FORMULA_SUB
                          else SCORE_MULTIPLY)
    result.operand = node.inputs[1 - index]
    return True


cdef bint only_shifts(const ScoreNode* score) noexcept nogil:
    """Whether it adds one number to all the scores, too small to round any of them away. The softmax undoes that."""
    cdef const Tensor* operand = score.operand.tensor
    return (score.step.action in (SCORE_ADD, SCORE_SUBTRACT) and score.operand.is_constant and operand.size == 1
            and operand.data != NULL and fabs((<const float*>operand.data)[0]) <= 1)


cdef bint match_scores(Ir* ir, Value* scores, ScoreChain* chain, int length) noexcept nogil:
    """Goes backwards. On failure the chain's steps are as they were."""
    cdef Node* node = sole_source(scores)
    cdef int index, count = chain.count
    cdef ScoreNode score, last = chain.before_softmax[max(count - 1, 0)]
    cdef float scale = last.step.scale
    if match_strided_product(ir, sole_source(node.inputs[0]) if node_is(node, "Transpose") else node, &chain.scoring):
        chain.first_scores, chain.count = scores, max(count, 1)
        return True
    if length == LONGEST_CHAIN or not node_is_settled(node):
        return False
    scores = scaled_operand(ir, node, &scale)
    if scores != NULL:
        chain.count = max(count, 1)
        chain.before_softmax[chain.count - 1].step.scale = scale
        if match_scores(ir, scores, chain, length + 1):
            return True
    for index in range(node.input_count if scores == NULL and count < ATTENTION_MAX_STEPS else 0):
        if match_score_node(ir, node, index, &score):
            chain.count = count
            chain.before_softmax[max(count - 1, 0)] = last
            if count > 0 or not only_shifts(&score):
                chain.before_softmax[count] = score
                chain.count += 1
            if match_scores(ir, node.inputs[index], chain, length + 1):
                return True
    chain.count = count
    chain.before_softmax[max(count - 1, 0)] = last
    return False


cdef int input_index(const Node* node, const Value* value) noexcept nogil:
    cdef int index = 0
    while index < node.input_count - 1 and node.inputs[index] != value:
        index += 1
    return index


cdef bint match_weighing(Ir* ir, Value* weights, ScoreChain* chain) noexcept nogil:
    """One step may come first, if it commutes with dividing the weights by their total."""
    cdef Node* reader = sole_reader(weights)
    cdef ScoreNode score
    chain.after_softmax = idle_score_node()
    if reader != NULL and match_score_node(ir, reader, input_index(reader, weights), &score):
        if score.step.action in (SCORE_ADD, SCORE_SUBTRACT) or score.step.filler != 0:
            return False
        chain.after_softmax = score
        weights = after_views(reader.outputs)
        reader = sole_reader(weights)
    if not match_strided_product(ir, reader, &chain.weighing):
        return False
    chain.weights_input = input_index(reader, weights)
    return True


cdef bint match_score_chain(Ir* ir, Node* softmax, ScoreChain* chain) noexcept nogil:
    if not (node_is(softmax, "Softmax") and node_is_settled(softmax) and is_float_array(softmax.outputs)):
        return False
    chain.count = 0
    chain.before_softmax[0] = idle_score_node()
    return match_weighing(ir, after_views(softmax.outputs), chain) and match_scores(ir, softmax.inputs[0], chain, 0)
