from tfc._runtime.ops.bindings.elementwise cimport (
    PROGRAM_MAX_INSTRUCTIONS, PROGRAM_MAX_OPERANDS, SOURCE_CONSTANT, SOURCE_OPERAND, SOURCE_RESULT, Instruction,
    Program, Source,
)
from tfc._runtime.plan.fused cimport FusedContraction, become_program, become_view, contraction_of, program_of
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_node
from tfc._runtime.plan.passes.matching cimport Arithmetic, Term, match_arithmetic, sole_source
from tfc._runtime.plan.passes.recognize_activations cimport recognize_activations


# Nodes whose outputs only the region reads, but for the first. Each comes before those that it reads.
cdef struct Region:
    Node* nodes[PROGRAM_MAX_INSTRUCTIONS]
    Arithmetic steps[PROGRAM_MAX_INSTRUCTIONS]
    int count
    # What it reads from outside, and how often. There is room to try one node too many.
    Value* operands[PROGRAM_MAX_OPERANDS + 1]
    int reads[PROGRAM_MAX_OPERANDS + 1]
    int operand_count


cdef int operand_index(const Region* region, const Value* value) noexcept nogil:
    """The number of operands if it is not one."""
    cdef int i = 0
    while i < region.operand_count and region.operands[i] != value:
        i += 1
    return i


cdef void note_read(Region* region, Value* value) noexcept nogil:
    cdef int index = operand_index(region, value)
    if value == NULL:
        return
    if index == region.operand_count:
        region.operands[index] = value
        region.reads[index] = 0
        region.operand_count += 1
    region.reads[index] += 1


cdef void add_step(Region* region, Node* node, const Arithmetic* step) noexcept nogil:
    region.nodes[region.count] = node
    region.steps[region.count] = step[0]
    region.count += 1
    note_read(region, step.a.value)
    note_read(region, step.b.value)


cdef bint absorb_operand(Ir* ir, Region* region, int index) noexcept nogil:
    """A smaller operand stays outside, where it is computed once and not for each piece of the output."""
    cdef Value* value = region.operands[index]
    cdef Region grown
    cdef Arithmetic step
    if (value.is_constant or region.reads[index] != value.uses
            or value.tensor.size != region.nodes[0].output_tensors[0].size
            or not match_arithmetic(ir, value.producer, &step)):
        return False
    grown = region[0]
    grown.operand_count -= 1
    grown.operands[index] = grown.operands[grown.operand_count]
    grown.reads[index] = grown.reads[grown.operand_count]
    add_step(&grown, value.producer, &step)
    if grown.operand_count > PROGRAM_MAX_OPERANDS:
        return False
    region[0] = grown
    value.uses = 0
    return True


cdef void grow(Ir* ir, Region* region) noexcept nogil:
    cdef int index = 0
    while index < region.operand_count and region.count < PROGRAM_MAX_INSTRUCTIONS:
        index = 0 if absorb_operand(ir, region, index) else index + 1


cdef int step_of(const Region* region, const Value* value) noexcept nogil:
    """The number of steps if the region does not compute it."""
    cdef int i = 0
    while i < region.count and region.nodes[i].outputs != value:
        i += 1
    return i


cdef Source source_of(const Region* region, Term term) noexcept nogil:
    cdef int step = step_of(region, term.value)
    if term.value == NULL:
        return Source(SOURCE_CONSTANT, 0, term.number)
    if step < region.count:
        return Source(SOURCE_RESULT, region.count - 1 - step, 0)
    return Source(SOURCE_OPERAND, operand_index(region, term.value), 0)


cdef void compile_region(const Region* region, Program* program) noexcept nogil:
    cdef const Arithmetic* step
    cdef int i
    program.count = region.count
    for i in range(region.count):
        step = &region.steps[region.count - 1 - i]
        program.instructions[i] = Instruction(step.formula, source_of(region, step.a), source_of(region, step.b))


cdef bint fuse_elementwise(Ir* ir) noexcept nogil:
    cdef Arithmetic step
    cdef Program program
    cdef Region region
    cdef Node* node
    cdef size_t position
    for position in range(ir.nodes.count, 0, -1):
        node = ir_node(ir, position - 1)
        if not match_arithmetic(ir, node, &step) or node.outputs[0].uses == 0:
            continue
        region.count = region.operand_count = 0
        add_step(&region, node, &step)
        grow(ir, &region)
        compile_region(&region, &program)
        recognize_activations(&program)
        if not become_program(ir, node, &program, region.operands, region.operand_count):
            return False
    return True


cdef bint fuse_activations(Ir* ir) noexcept nogil:
    cdef FusedContraction* contraction
    cdef Node* node
    cdef size_t position
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        if program_of(node) == NULL or node.input_count != 1:
            continue
        contraction = contraction_of(sole_source(node.inputs[0]))
        if contraction != NULL and contraction.epilogue.activation == NULL:
            contraction.epilogue.activation = program_of(node)
            if not become_view(ir, node, node.inputs[0]):
                return False
    return True
