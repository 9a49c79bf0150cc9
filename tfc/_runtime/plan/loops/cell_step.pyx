"""Compiling goes back from the results, and asks each value for the `units` columns that are wanted of it. So slices
leave no trace, and a product of several gates becomes one for each. Functions return an array's number, or else 0."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from tfc._runtime.core.base cimport fingerprint_add, fingerprint_add_bytes, slice_of
from tfc._runtime.core.public_types cimport TF_FLOAT
from tfc._runtime.core.shape cimport Shape, shape_of_vector
from tfc._runtime.core.status cimport allocated, arena_new, either
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate_data, tensor_of_type, tensor_release
from tfc._runtime.ops.bindings.cell cimport (
    CELL_COPY, CELL_FINISHED, CELL_FORMULA, CELL_INPUT, CELL_MASK, CELL_MAX_ARRAYS, CELL_MAX_INSTRUCTIONS,
    CELL_NEXT_STATE, CELL_NUMBER, CELL_OUTPUT, CELL_OUT_OF_MEMORY, CELL_PRODUCT, CELL_STATE, CELL_TEMPORARY, Cell,
    CellArray, CellInstruction, CellOperation, CellOutcome, CellPlace, cell_pack, cell_packed_floats, cell_run,
    cell_schedule,
)
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_FIRST_UNARY
from tfc._runtime.ops.bindings.gemm cimport Matrix
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.constants cimport constant_compute, constant_forget, constant_publish, constant_recall
from tfc._runtime.plan.engine cimport Run, run_may_continue
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_add_value, ir_new, ir_node, ir_set_constant
from tfc._runtime.plan.loops.columns cimport column_source, columns_of, row_condition, rows_of
from tfc._runtime.plan.loops.counted_loop cimport (
    PORT_CARRIED, PORT_SEQUENCE, CountedLoop, LoopStep, Port, live_port, loop_output_count, loop_port_of,
)
from tfc._runtime.plan.passes.contraction_heads cimport Head, match_head
from tfc._runtime.plan.passes.matching cimport (
    Arithmetic, Term, before_views, is_float_array, match_arithmetic, node_is_settled,
)


cdef enum:
    MOST_NODES = 256  # Bounds the recursion.
    MOST_INPUTS = CELL_MAX_ARRAYS + CELL_MAX_INSTRUCTIONS
    MOST_ELEMENTS_WITHOUT_PRODUCT = 4096  # Beyond this, programs that work in cached pieces are faster.


cdef struct Columns:
    Value* value
    int64_t first


cdef struct Compiler:
    CountedLoop* loop
    Cell cell
    Columns contents[CELL_MAX_ARRAYS]  # These three are for each array,
    Columns weights[CELL_MAX_ARRAYS]  # and these two for those that a product writes.
    bint weights_are_transposed[CELL_MAX_ARRAYS]
    Value* inputs[MOST_INPUTS]
    int input_count
    size_t total_depth  # Of the products.


cdef int add_array(Compiler* self, CellPlace place, int index) noexcept nogil:
    cdef int number = self.cell.array_count
    if number == CELL_MAX_ARRAYS:
        return 0
    self.cell.arrays[number].place, self.cell.arrays[number].index = place, index
    self.cell.arrays[number].wide = place != CELL_NUMBER
    self.cell.array_count += 1
    return number


cdef CellInstruction* add_instruction(Compiler* self, CellOperation operation, int result, int a) noexcept nogil:
    """Each has a result of its own, so the arrays run out first."""
    cdef CellInstruction* instruction = &self.cell.instructions[self.cell.instruction_count]
    if result == 0 or a == 0:
        return NULL
    self.cell.instruction_count += 1
    instruction.operation, instruction.result, instruction.a = operation, result, a
    return instruction


cdef int add_input(Compiler* self, Value* value) noexcept nogil:
    self.inputs[self.input_count] = value
    self.input_count += 1
    return self.input_count - 1


cdef int outside_array(Compiler* self, CellPlace place, Value* value, int64_t columns, int64_t first) noexcept nogil:
    """For a constant, an invariant or a sequence, whose rows have so many columns."""
    cdef const Port* port = loop_port_of(self.loop, before_views(value))
    cdef int64_t rows = value.tensor.size // columns
    cdef CellArray* array
    cdef int number
    if not ((value.is_constant if port == NULL else port.kind != PORT_CARRIED)
            and rows in (1, <int64_t>self.cell.rows)):
        return 0
    number = add_array(self, place, self.input_count)
    if number != 0:
        add_input(self, value if port == NULL else port.outer)
        array = &self.cell.arrays[number]
        array.offset, array.row_stride = first, 0 if rows == 1 else columns
        array.step_stride = value.tensor.size if port != NULL and port.kind == PORT_SEQUENCE else 0
    return number


cdef int narrow_array(Compiler* self, CellPlace place, Value* value) noexcept nogil:
    cdef int number = outside_array(self, place, value, 1, 0)
    self.cell.arrays[number].wide = False
    return number


cdef int compile_term(Compiler* self, Term term, const Value* output, int64_t first) noexcept nogil:
    cdef int number
    if term.value == NULL:
        number = add_array(self, CELL_NUMBER, 0)
        self.cell.arrays[number].number = term.number
        return number
    if columns_of(term.value) == columns_of(output):
        return compile_columns(self, term.value, first)
    return narrow_array(self, CELL_INPUT, term.value)


cdef int compile_formula(Compiler* self, const Arithmetic* op, const Value* output, int64_t first) noexcept nogil:
    cdef int a = compile_term(self, op.a, output, first)
    cdef int b = a if a == 0 or op.formula >= FORMULA_FIRST_UNARY else compile_term(self, op.b, output, first)
    cdef CellInstruction* instruction
    if b == 0 or not (self.cell.arrays[a].wide or self.cell.arrays[b].wide):
        return 0
    instruction = add_instruction(self, CELL_FORMULA, add_array(self, CELL_TEMPORARY, 0), a)
    if instruction == NULL:
        return 0
    instruction.formula, instruction.b = op.formula, b
    return instruction.result


cdef int compile_product(Compiler* self, const Head* head, int64_t first) noexcept nogil:
    cdef size_t depth = head.contraction.geometry.in_channels
    cdef CellInstruction* instruction
    cdef int a
    if (head.contraction.is_convolution or columns_of(head.input) != <int64_t>depth
            or head.contraction.geometry.batch != self.cell.rows):
        return 0
    a = (compile_columns(self, head.input, 0) if depth == self.cell.units
         else outside_array(self, CELL_INPUT, head.input, depth, 0))
    instruction = add_instruction(self, CELL_PRODUCT, add_array(self, CELL_TEMPORARY, 0), a)
    if instruction == NULL:
        return 0
    instruction.depth = depth
    self.total_depth += depth
    self.weights[instruction.result] = Columns(value=head.weights, first=first)
    self.weights_are_transposed[instruction.result] = head.weights_are_transposed
    return instruction.result


cdef int compile_choice(Compiler* self, const Node* node, Value* condition, int64_t first) noexcept nogil:
    cdef int a = compile_term(self, Term(node.inputs[1], 0), node.outputs, first)
    cdef int b = compile_term(self, Term(node.inputs[2], 0), node.outputs, first) if a != 0 else 0
    cdef int mask = narrow_array(self, CELL_MASK, condition)
    cdef CellInstruction* instruction
    if b == 0 or mask == 0 or not (self.cell.arrays[a].wide and self.cell.arrays[b].wide):
        return 0
    instruction = add_instruction(self, CELL_COPY, add_array(self, CELL_TEMPORARY, 0), a)
    if instruction == NULL:
        return 0
    instruction.b, instruction.c = b, mask
    return instruction.result


cdef int compile_value(Compiler* self, Value* value, int64_t first) noexcept nogil:
    cdef Node* node = value.producer
    cdef Arithmetic op
    cdef Head head
    if value.is_constant or node == NULL:
        return outside_array(self, CELL_INPUT, value, columns_of(value), first)
    if rows_of(value) != <int64_t>self.cell.rows:
        return 0
    if match_arithmetic(self.loop.ir, node, &op):
        return compile_formula(self, &op, value, first)
    if match_head(self.loop.ir, node, &head):
        return compile_product(self, &head, first)
    return 0 if row_condition(node) == NULL else compile_choice(self, node, row_condition(node), first)


cdef int compile_columns(Compiler* self, Value* value, int64_t first) noexcept nogil:
    cdef int64_t skipped = 0
    cdef Value* whole
    cdef int number
    while not value.is_constant and value.producer != NULL:
        whole = column_source(self.loop.ir, value, &skipped)
        if whole == NULL:
            break
        value, first = whole, first + skipped
    for number in range(1, self.cell.array_count):
        if self.contents[number].value == value and self.contents[number].first == first:
            return number
    number = compile_value(self, value, first)
    self.contents[number] = Columns(value=value, first=first)
    return number


cdef bint compile_result(Compiler* self, int index) noexcept nogil:
    cdef const Port* port = live_port(self.loop, index)
    cdef int source = compile_columns(self, port.result, 0)
    cdef int target = add_array(self, CELL_NEXT_STATE if port.kind == PORT_CARRIED else CELL_OUTPUT, index)
    self.cell.arrays[target].row_stride = self.cell.units
    self.cell.arrays[target].step_stride = port.result.tensor.size if port.kept_rows > 1 else 0
    return add_instruction(self, CELL_COPY, target, source) != NULL


cdef bint might_be_cell(const CountedLoop* loop) noexcept nogil:
    cdef const Value* result
    cdef const Node* node
    cdef size_t i
    for i in range(loop.ir.nodes.count):
        node = ir_node(loop.ir, i)
        if not node_is_settled(node) or node.is_required or node.guard != NULL or i == MOST_NODES:
            return False
    for i in range(<size_t>loop_output_count(loop)):
        result = live_port(loop, i).result
        if not (is_float_array(result) and result.tensor.size == live_port(loop, 0).result.tensor.size
                and columns_of(result) == columns_of(live_port(loop, 0).result)):
            return False
    return 0 < loop_output_count(loop) < CELL_MAX_ARRAYS


cdef bint compile_cell(Compiler* self) noexcept nogil:
    cdef CountedLoop* loop = self.loop
    cdef const Value* result = live_port(loop, 0).result
    cdef int i
    self.cell.steps, self.cell.rows, self.cell.units = loop.passes, rows_of(result), columns_of(result)
    self.cell.state_count, self.cell.array_count = loop.counts[<int>PORT_CARRIED], 1
    for i in range(self.cell.state_count):
        add_input(self, live_port(loop, i).outer)
        self.contents[add_array(self, CELL_STATE, i)].value = live_port(loop, i).inner
    for i in range(loop_output_count(loop)):
        if not compile_result(self, i):
            return False
    return self.total_depth > 0 or result.tensor.size <= MOST_ELEMENTS_WITHOUT_PRODUCT


cdef Value* packed_columns(Ir* ir, Columns weights, bint are_transposed, size_t depth, size_t units) noexcept nogil:
    cdef Shape shape = shape_of_vector(cell_packed_floats(depth, units))
    cdef Tensor data = tensor_of_type(TF_FLOAT, &shape)
    cdef Value* packed = ir_add_value(ir, &data)
    cdef Matrix matrix
    cdef bint succeeded
    if packed == NULL:
        return NULL
    packed.is_constant, packed.fingerprint = True, weights.value.fingerprint
    fingerprint_add_bytes(&packed.fingerprint, slice_of(either(are_transposed, "cell rows", "cell columns")))
    fingerprint_add(&packed.fingerprint, weights.first)
    fingerprint_add(&packed.fingerprint, depth)
    fingerprint_add(&packed.fingerprint, units)
    if constant_recall(ir, packed):
        return packed
    if not (constant_compute(ir, weights.value) and tensor_allocate_data(&data, ir.status)):
        return NULL
    matrix = Matrix(NULL, 1, depth) if are_transposed else Matrix(NULL, weights.value.tensor.size // depth, 1)
    matrix.data = <const float*>weights.value.tensor.data + weights.first * matrix.col_stride
    cell_pack(depth, units, matrix, <float*>data.data)
    succeeded = ir_set_constant(ir, packed, &data, packed.fingerprint)
    tensor_release(&data)
    return packed if succeeded and constant_publish(ir, packed) else NULL


cdef bint pack_weights(Compiler* self) noexcept nogil:
    cdef CellInstruction* instruction
    cdef Value* packed
    cdef int i
    for i in range(self.cell.instruction_count):
        instruction = &self.cell.instructions[i]
        if instruction.operation == CELL_PRODUCT:
            packed = packed_columns(self.loop.ir, self.weights[instruction.result],
                                    self.weights_are_transposed[instruction.result], instruction.depth, self.cell.units)
            if packed == NULL:
                return False
            instruction.weights = add_input(self, packed)
    for i in range(self.cell.array_count):
        if self.weights[i].value != NULL:
            constant_forget(self.weights[i].value)
    return True


cdef bint may_continue(void* run) noexcept nogil:
    return run_may_continue(<Run*>run)


cdef bint cell_compute(OpContext* ctx) noexcept nogil:
    cdef const void* inputs[MOST_INPUTS]
    cdef float* outputs[CELL_MAX_ARRAYS]
    cdef CellOutcome outcome
    cdef int i
    for i in range(ctx.input_count):
        inputs[i] = ctx.inputs[i].data
    for i in range(ctx.output_count):
        outputs[i] = <float*>ctx.outputs[i].data
    outcome = cell_run(ctx.compute, <const Cell*>ctx.state, inputs, outputs, may_continue, ctx.run)
    return allocated(outcome != CELL_OUT_OF_MEMORY, ctx.status) and outcome == CELL_FINISHED


cdef bint make_cell_step(CountedLoop* loop, LoopStep* step) noexcept nogil:
    cdef Compiler* self = <Compiler*>ir_new(loop.ir, 1, sizeof(Compiler)) if might_be_cell(loop) else NULL
    if self == NULL:
        return False
    self.loop = loop
    if not (compile_cell(self) and pack_weights(self)):
        return False
    cell_schedule(&self.cell)
    step[0] = LoopStep(op_name="FusedCell", compute=cell_compute, inputs=&self.inputs[0], input_count=self.input_count,
                       state=arena_new(&loop.ir.kept, 1, sizeof(Cell), loop.ir.status), needs_spares=False,
                       flops=2.0 * self.cell.steps * self.cell.rows * self.cell.units * self.total_depth)
    if step.state != NULL:
        memcpy(step.state, &self.cell, sizeof(Cell))
    return step.state != NULL
