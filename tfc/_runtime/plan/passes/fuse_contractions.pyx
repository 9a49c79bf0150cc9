from libc.math cimport INFINITY, isfinite, isnan, sqrt
from libc.stdint cimport int64_t
from libc.string cimport strlen, strncmp, strstr

from tfc._runtime.core.base cimport memory_alloc_zeroed, memory_free
from tfc._runtime.core.shape cimport Shape, shape_of_rank, shape_product
from tfc._runtime.core.status cimport allocated
from tfc._runtime.ops.bindings.conv cimport ConvGeometry, WindowAxis, conv_suits_bfloat16
from tfc._runtime.ops.bindings.elementwise cimport (
    FORMULA_ADD, FORMULA_DIV, FORMULA_MAXIMUM, FORMULA_MINIMUM, FORMULA_MUL, FORMULA_RELU, FORMULA_RELU6, FORMULA_SUB,
    Formula,
)
from tfc._runtime.ops.bindings.gemm cimport Epilogue
from tfc._runtime.ops.context cimport attr_float, attr_int
from tfc._runtime.ops.data_format cimport has_channels_first
from tfc._runtime.ops.kernel cimport OP_VIEW, OpContext
from tfc._runtime.plan.constants cimport constant_compute
from tfc._runtime.plan.fused cimport FusedContraction, become_contraction
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_node, node_context, node_has_flag
from tfc._runtime.plan.packed_weights cimport Weights, packed_weights
from tfc._runtime.plan.passes.contraction_heads cimport Head, match_head
from tfc._runtime.plan.passes.matching cimport Arithmetic, Term, match_arithmetic, sole_reader


cdef struct Fusion:
    Ir* ir
    Head head  # Its output advances as nodes are absorbed.
    Value* residual
    size_t cols
    float* scale  # These four have a number for each column,
    float* bias
    float* step_scale  # and these two are those of the node being considered.
    float* step_bias
    bint has_failed


cdef bint takes_affine_steps(const Fusion* self) noexcept nogil:
    cdef const Epilogue* epilogue = &self.head.contraction.epilogue
    return self.residual == NULL and epilogue.low == -INFINITY and epilogue.high == INFINITY


cdef const float* constant_floats(Fusion* self, Value* value) noexcept nogil:
    if not value.is_constant or self.has_failed:
        return NULL
    self.has_failed = not constant_compute(self.ir, value)
    return <const float*>value.tensor.data


cdef bint spread_over_columns(Fusion* self, Term term, const Shape* whole, float* columns) noexcept nogil:
    """False unless the term is a constant that, broadcast to `whole`, is the same in every row."""
    cdef const float* data = &term.number
    cdef Shape shape = shape_of_rank(0) if term.value == NULL else term.value.tensor.shape
    cdef int axis, skipped = whole.rank - shape.rank, first = 0
    cdef int64_t rest, index, stride
    cdef size_t col
    while first < shape.rank and shape.dims[first] == 1:
        first += 1
    if self.cols % shape_product(whole, skipped + first, whole.rank) != 0:
        return False
    if term.value != NULL:
        data = constant_floats(self, term.value)
    for col in range(0 if data == NULL else self.cols):
        rest, index, stride = col, 0, 1
        for axis in range(shape.rank - 1, first - 1, -1):
            index += rest % shape.dims[axis] * stride
            stride *= shape.dims[axis]
            rest //= whole.dims[skipped + axis]
        columns[col] = data[index]
    return data != NULL


cdef bint apply_step(Fusion* self) noexcept nogil:
    """Refuses what would turn into NaN once it is multiplied out."""
    cdef size_t col
    for col in range(self.cols):
        if not (isfinite(self.scale[col] * self.step_scale[col]) and isfinite(self.bias[col] * self.step_scale[col])):
            return False
    for col in range(self.cols):
        self.scale[col] *= self.step_scale[col]
        self.bias[col] = self.bias[col] * self.step_scale[col] + self.step_bias[col]
    return True


cdef bint absorb_affine(Fusion* self, const Node* node, Formula formula, Term other, bint comes_first) noexcept nogil:
    cdef float number
    cdef size_t col
    if not (takes_affine_steps(self) and (formula != FORMULA_DIV or comes_first)
            and spread_over_columns(self, other, &node.output_tensors[0].shape, self.step_bias)):
        return False
    for col in range(self.cols):
        number = self.step_bias[col]
        if formula == FORMULA_ADD:
            self.step_scale[col] = 1
        elif formula == FORMULA_SUB:
            self.step_scale[col] = 1 if comes_first else -1
            self.step_bias[col] = -number if comes_first else number
        else:
            self.step_scale[col] = number if formula == FORMULA_MUL else 1 / number
            self.step_bias[col] = 0
    return apply_step(self)


cdef bint absorb_batch_norm(Fusion* self, Node* node) noexcept nogil:
    cdef OpContext ctx = node_context(self.ir, node)
    cdef const float* statistics[5]  # As the op's inputs: x, scale, offset, mean, variance.
    cdef double epsilon = attr_float(&ctx, "epsilon")
    cdef size_t col
    cdef int i
    if (not takes_affine_steps(self) or attr_int(&ctx, "is_training") or has_channels_first(&ctx)
            or node.inputs[0] != self.head.output):
        return False
    for i in range(1, node.output_count):
        if node.outputs[i].uses > 0:
            return False
    for i in range(1, 5):
        statistics[i] = constant_floats(self, node.inputs[i])
        if statistics[i] == NULL or node.inputs[i].tensor.size != <int64_t>self.cols:
            return False
    for col in range(self.cols):
        self.step_scale[col] = <float>(statistics[1][col] / sqrt(statistics[4][col] + epsilon))
        self.step_bias[col] = statistics[2][col] - statistics[3][col] * self.step_scale[col]
    return apply_step(self)


cdef bint absorb_residual(Fusion* self, Value* other) noexcept nogil:
    if other == NULL or other.tensor.size != self.head.output.tensor.size or not takes_affine_steps(self):
        return False
    self.residual = other
    return True


cdef bint absorb_clamp(Fusion* self, float low, float high) noexcept nogil:
    cdef Epilogue* epilogue = &self.head.contraction.epilogue
    if isnan(low) or isnan(high):
        return False
    epilogue.low = min(max(epilogue.low, low), high)
    epilogue.high = min(max(epilogue.high, low), high)
    return True


cdef bint absorb_arithmetic(Fusion* self, const Node* node, const Arithmetic* op) noexcept nogil:
    cdef bint comes_first = node.inputs[0] == self.head.output
    cdef Term other = op.b if comes_first else op.a
    if op.formula in (FORMULA_ADD, FORMULA_SUB, FORMULA_MUL, FORMULA_DIV):
        return (absorb_affine(self, node, op.formula, other, comes_first)
                or (op.formula == FORMULA_ADD and absorb_residual(self, other.value)))
    if op.formula in (FORMULA_RELU, FORMULA_RELU6):
        return absorb_clamp(self, 0, 6 if op.formula == FORMULA_RELU6 else INFINITY)
    if op.formula == FORMULA_MAXIMUM and other.value == NULL:
        return absorb_clamp(self, other.number, INFINITY)
    return op.formula == FORMULA_MINIMUM and other.value == NULL and absorb_clamp(self, -INFINITY, other.number)


cdef bint absorb(Fusion* self, Node* node) noexcept nogil:
    cdef Arithmetic op
    if node == NULL or node.output_count == 0 or node.output_tensors[0].size != self.head.output.tensor.size:
        return False
    if strncmp(node.op_name, "FusedBatchNorm", strlen("FusedBatchNorm")) == 0 and node.input_count == 5:
        return strstr(node.op_name, "Grad") == NULL and absorb_batch_norm(self, node)
    return node_has_flag(node, OP_VIEW) or (match_arithmetic(self.ir, node, &op) and absorb_arithmetic(self, node, &op))


cdef void consider_bfloat16(FusedContraction* contraction) noexcept nogil:
    """A product that uses it runs as a convolution of images of one pixel."""
    cdef ConvGeometry geometry = contraction.geometry
    if not contraction.is_convolution:
        geometry.groups = 1
        geometry.depth = geometry.height = geometry.width = WindowAxis(1, 1, 1, 1, 1, 0)
    if conv_suits_bfloat16(&geometry):
        contraction.geometry = geometry
        contraction.is_convolution = contraction.geometry.uses_bfloat16 = True


cdef bint fuse(Fusion* self, const char* name) noexcept nogil:
    """The last node absorbed takes over the work, since by then the residual is ready too."""
    cdef Weights weights
    cdef Value* packed
    cdef size_t col
    for col in range(self.cols):
        self.scale[col] = 1
    while absorb(self, sole_reader(self.head.output)):
        self.head.output = self.head.output.consumer.outputs
    if self.ir.run.engine.allows_bfloat16 and not self.head.weights_are_transposed:
        consider_bfloat16(&self.head.contraction)
    weights = Weights(self.head.weights, self.head.weights_are_transposed, self.scale, self.bias)
    packed = NULL if self.has_failed else packed_weights(self.ir, &self.head.contraction, weights)
    self.head.output.producer.name = name
    return packed != NULL and become_contraction(self.ir, self.head.output.producer, &self.head.contraction,
                                                 self.head.input, packed, self.residual)


cdef bint fuse_contractions(Ir* ir) noexcept nogil:
    cdef Fusion self
    cdef bint succeeded = True
    cdef size_t position = 0
    self.ir = ir
    while succeeded and position < ir.nodes.count:
        if match_head(ir, ir_node(ir, position), &self.head):
            self.residual, self.has_failed = NULL, False
            self.cols = self.head.contraction.geometry.out_channels
            self.scale = <float*>memory_alloc_zeroed(self.cols, 4 * sizeof(float))
            if not allocated(self.scale != NULL, ir.status):
                return False
            self.bias = self.scale + self.cols
            self.step_scale = self.bias + self.cols
            self.step_bias = self.step_scale + self.cols
            succeeded = fuse(&self, ir_node(ir, position).name)
            memory_free(self.scale)
        position += 1
    return succeeded
