from libc.string cimport memcpy, memset

from tfc._runtime.core.base cimport slice_make
from tfc._runtime.core.shape cimport Shape, shape_size
from tfc._runtime.core.status cimport allocated, arena_new
from tfc._runtime.ops.bindings.attention cimport (
    ATTENTION_MAX_STEPS, SCORE_KEEP, Attention, HeadMatrices, ScoreStep, attention_f32,
)
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport Region, region_of
from tfc._runtime.plan.fused cimport become
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_node
from tfc._runtime.plan.passes.score_chain cimport ScoreChain, ScoreNode, match_score_chain
from tfc._runtime.plan.passes.strided_heads cimport (
    LAYOUT_ANY, LAYOUT_DENSE_OR_UNIFORM_ROWS, LAYOUT_DENSE_ROWS, LAYOUT_DENSE_ROWS_OR_COLUMNS, HeadLayout, Heads,
    heads_have_layout, heads_move, heads_move_to_operand, heads_trace_back, heads_trace_forward,
)
from tfc._runtime.plan.passes.strided_products cimport StridedProduct


cdef enum:
    MOST_HEADS = 1 << 16  # In the whole batch. The plan keeps an offset for each.
    MOST_HEAD_DEPTH = 1024  # Deeper products are better off with the blocking of a plain one.

cdef enum:  # The step's inputs. The operands of the score steps follow, and then that of the weight step.
    INPUT_QUERY, INPUT_KEY, INPUT_VALUE, FIRST_OPERAND

cdef struct AttentionMatch:
    Ir* ir
    ScoreChain chain
    int query_axis  # Of the second product's output; -1 if there is one query.
    int value_axis
    Attention attention
    Heads scores
    size_t* spare_offsets
    Value* inputs[FIRST_OPERAND + ATTENTION_MAX_STEPS + 1]
    int input_count


cdef bint attention_compute(OpContext* ctx) noexcept nogil:
    cdef Attention attention = (<const Attention*>ctx.state)[0]
    cdef ScoreStep* step
    cdef int i, index = FIRST_OPERAND
    attention.query.data = ctx.inputs[INPUT_QUERY].data
    attention.key.data = ctx.inputs[INPUT_KEY].data
    attention.value.data = ctx.inputs[INPUT_VALUE].data
    attention.output.data = ctx.outputs[0].data
    for i in range(attention.step_count + 1):
        step = &attention.steps[i] if i < attention.step_count else &attention.weight_step
        if step.action != SCORE_KEEP:
            step.operand.data = ctx.inputs[index].data
            index += 1
    return allocated(attention_f32(ctx.compute, &attention), ctx.status)


cdef int longest_axis_without(const Region* operand) noexcept nogil:
    """Among the axes of several elements that the operand lacks; -1 if there is none."""
    cdef int axis, longest = -1
    for axis in range(operand.rank):
        if operand.strides[axis] == 0 and operand.dims[axis] > (1 if longest < 0 else operand.dims[longest]):
            longest = axis
    return longest


cdef int query_axis_of(const Region* weights, const Region* values) noexcept nogil:
    """Of the axes that only the weights have, that which lies nearest to the keys."""
    cdef int axis, nearest = -1
    for axis in range(weights.rank):
        if values.strides[axis] == 0 and weights.strides[axis] != 0:
            if nearest < 0 or weights.strides[axis] < weights.strides[nearest]:
                nearest = axis
    return nearest


cdef bint measure_attention(AttentionMatch* self, const Shape* scores) noexcept nogil:
    """The second product defines the heads: they are the axes of its output besides queries and value depth."""
    cdef const StridedProduct* weighing = &self.chain.weighing
    cdef const Region* weights = &weighing.operands[self.chain.weights_input]
    cdef Attention* attention = &self.attention
    memset(attention, 0, sizeof(Attention))
    attention.depth, attention.keys = self.chain.scoring.depth, weighing.depth
    self.query_axis = query_axis_of(weights, &weighing.operands[1 - self.chain.weights_input])
    self.value_axis = longest_axis_without(weights)
    if (self.value_axis < 0 or weighing.depth_strides[self.chain.weights_input] != 1
            or weighing.depth != scores.dims[scores.rank - 1]):
        return False
    attention.queries = 1 if self.query_axis < 0 else weights.dims[self.query_axis]
    attention.value_depth = weights.dims[self.value_axis]
    attention.heads = weighing.node.output_tensors[0].size // (attention.queries * attention.value_depth)
    return (attention.heads <= MOST_HEADS and max(attention.depth, attention.value_depth) <= MOST_HEAD_DEPTH
            and attention.heads * attention.queries == <size_t>shape_size(scores) // attention.keys)


cdef size_t* take_offsets(AttentionMatch* self) noexcept nogil:
    self.spare_offsets += self.attention.heads
    return self.spare_offsets - self.attention.heads


cdef Heads heads_in(AttentionMatch* self, Value* value, const Region* region) noexcept nogil:
    """The queries by the value depth, in a region that has the dims of the second product's output."""
    cdef size_t* offsets = take_offsets(self)
    cdef size_t head, rest
    cdef int axis
    for head in range(self.attention.heads):
        rest, offsets[head] = head, 0
        for axis in range(region.rank - 1, -1, -1):
            if axis not in (self.query_axis, self.value_axis):
                offsets[head] += rest % region.dims[axis] * region.strides[axis]
                rest //= region.dims[axis]
    return Heads(value, self.attention.heads, self.attention.queries, self.attention.value_depth,
                 HeadMatrices(NULL, offsets, 0 if self.query_axis < 0 else region.strides[self.query_axis],
                              region.strides[self.value_axis]))


cdef Heads copy_of_scores(AttentionMatch* self) noexcept nogil:
    cdef Heads copy = self.scores
    copy.matrices.offsets = take_offsets(self)
    memcpy(copy.matrices.offsets, self.scores.matrices.offsets, copy.count * sizeof(size_t))
    return copy


cdef bint take_input(AttentionMatch* self, Heads* heads, HeadLayout layout, float* scale,
                     HeadMatrices* matrices) noexcept nogil:
    heads_trace_back(self.ir, heads, layout, scale)
    matrices[0] = heads.matrices
    self.inputs[self.input_count] = heads.value
    self.input_count += 1
    return heads_have_layout(heads, layout)


cdef bint take_queries_and_keys(AttentionMatch* self, float* scale) noexcept nogil:
    cdef const StridedProduct* scoring = &self.chain.scoring
    cdef Heads factors[2]
    cdef int i, query
    for i in range(2):
        factors[i] = copy_of_scores(self)
        heads_trace_back(self.ir, &factors[i], LAYOUT_ANY, NULL)
        if factors[i].value != scoring.node.outputs or not heads_move(&factors[i], &scoring.operands[i], LAYOUT_ANY):
            return False
        factors[i].value = scoring.node.inputs[i]
    query = factors[0].matrices.col_stride != 0
    if factors[query].matrices.col_stride != 0 or factors[1 - query].matrices.row_stride != 0:
        return False
    factors[query].cols = factors[1 - query].rows = scoring.depth
    factors[query].matrices.col_stride = scoring.depth_strides[query]
    factors[1 - query].matrices.row_stride = scoring.depth_strides[1 - query]
    return (take_input(self, &factors[query], LAYOUT_DENSE_ROWS, scale, &self.attention.query)
            and take_input(self, &factors[1 - query], LAYOUT_DENSE_ROWS_OR_COLUMNS, scale, &self.attention.key))


cdef bint take_values(AttentionMatch* self) noexcept nogil:
    cdef const StridedProduct* weighing = &self.chain.weighing
    cdef int index = 1 - self.chain.weights_input
    cdef Heads values = heads_in(self, weighing.node.inputs[index], &weighing.operands[index])
    values.rows, values.matrices.row_stride = weighing.depth, weighing.depth_strides[index]
    return take_input(self, &values, LAYOUT_DENSE_ROWS_OR_COLUMNS, NULL, &self.attention.value)


cdef bint take_step(AttentionMatch* self, const ScoreNode* score, ScoreStep* step) noexcept nogil:
    cdef Heads operand = copy_of_scores(self)
    step[0] = score.step
    return score.operand == NULL or (heads_move_to_operand(&operand, score.operand, score.shape)
                                     and take_input(self, &operand, LAYOUT_DENSE_OR_UNIFORM_ROWS, NULL, &step.operand))


cdef bint take_inputs(AttentionMatch* self) noexcept nogil:
    cdef ScoreChain* chain = &self.chain
    cdef int i
    self.input_count, self.attention.step_count = 0, chain.count
    self.scores = heads_in(self, chain.first_scores, &chain.weighing.operands[chain.weights_input])
    self.scores.cols, self.scores.matrices.col_stride = self.attention.keys, 1
    if not (take_queries_and_keys(self, &chain.before_softmax[chain.count - 1].step.scale) and take_values(self)):
        return False
    if self.attention.heads == 1 and (self.inputs[INPUT_KEY].is_constant or self.inputs[INPUT_VALUE].is_constant):
        return False  # These are dense layers, which gain more from weights that are packed once.
    for i in range(chain.count):
        if not take_step(self, &chain.before_softmax[chain.count - 1 - i], &self.attention.steps[i]):
            return False
    return take_step(self, &chain.after_softmax, &self.attention.weight_step)


cdef bint become_attention(AttentionMatch* self, Node* node, const char* name) noexcept nogil:
    cdef const Attention* attention = &self.attention
    node.name = name
    node.flops = 2.0 * attention.heads * attention.queries * attention.keys * (attention.depth + attention.value_depth)
    return become(self.ir, node, "FusedAttention", attention_compute, 0, slice_make(attention, sizeof(Attention)),
                  self.inputs, self.input_count)


cdef bint fuse_chain(AttentionMatch* self, const char* name) noexcept nogil:
    """False only on failure, not when the operands do not suit the kernel."""
    cdef Node* product = self.chain.weighing.node
    cdef size_t tables = FIRST_OPERAND + self.chain.count + 3  # With the weight step's, the scores' and the output's.
    cdef Region whole
    cdef Heads output
    self.spare_offsets = <size_t*>arena_new(&self.ir.kept, self.attention.heads, tables * sizeof(size_t),
                                            self.ir.status)
    if self.spare_offsets == NULL:
        return False
    region_of(&whole, product.output_tensors)
    output = heads_in(self, product.outputs, &whole)
    if not (heads_have_layout(&output, LAYOUT_DENSE_ROWS) and take_inputs(self)):
        return True
    heads_trace_forward(&output)
    self.attention.output = output.matrices
    return become_attention(self, output.value.producer, name)


cdef bint fuse_attention(Ir* ir) noexcept nogil:
    cdef AttentionMatch self
    cdef Node* node
    cdef size_t position
    self.ir = ir
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        if match_score_chain(ir, node, &self.chain) and measure_attention(&self, &node.output_tensors[0].shape):
            if not fuse_chain(&self, node.name):
                return False
    return True
