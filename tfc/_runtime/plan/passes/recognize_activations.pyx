from libc.math cimport INFINITY, M_2_PI, M_SQRT1_2, sqrt
from libc.stdint cimport uint32_t
from libc.string cimport memset

from tfc._runtime.ops.bindings.elementwise cimport (
    FORMULA_ADD, FORMULA_DIV, FORMULA_ERF, FORMULA_ERFC, FORMULA_GELU_ERF, FORMULA_GELU_ERFC, FORMULA_GELU_TANH,
    FORMULA_HARD_SIGMOID, FORMULA_HARD_SWISH, FORMULA_MAXIMUM, FORMULA_MINIMUM, FORMULA_MUL, FORMULA_NEG, FORMULA_NONE,
    FORMULA_POW, FORMULA_RELU, FORMULA_RELU6, FORMULA_SIGMOID, FORMULA_SQUARE, FORMULA_SUB, FORMULA_SWISH, FORMULA_TANH,
    PROGRAM_MAX_INSTRUCTIONS, SOURCE_CONSTANT, SOURCE_RESULT, Formula, Instruction, Program, Source,
)
from tfc._runtime.plan.passes.matching cimport is_about


cdef enum:
    POWERS = 4  # Polynomials are cubic at most, and have the lowest power first.

cdef enum Gate:
    GATE_UNKNOWN, GATE_NONE, GATE_SIGMOID, GATE_TANH, GATE_ERF, GATE_ERFC, GATE_CLAMP

# A function of x: outer(x) * (offset + gate(inner(x))), or without a gate just outer(x). Erfc is written in terms of
# erf, and has its own gate only to tell that the tail is to be accurate.
cdef struct Curve:
    Gate gate
    int gate_instruction
    double outer[POWERS]
    double offset
    double inner[POWERS]
    double low  # The limits of a clamp.
    double high


cdef Curve line(double constant, double slope) noexcept nogil:
    cdef Curve curve
    memset(&curve, 0, sizeof(curve))
    curve.gate, curve.outer[0], curve.outer[1] = GATE_NONE, constant, slope
    return curve


cdef int degree(const double* polynomial) noexcept nogil:
    cdef int power = POWERS - 1
    while power > 0 and polynomial[power] == 0:
        power -= 1
    return power


cdef bint is_constant_curve(const Curve* curve) noexcept nogil:
    return curve.gate == GATE_NONE and degree(curve.outer) == 0


cdef bint multiply_curve(Curve* a, Curve b) noexcept nogil:
    cdef Curve plain = b
    cdef int power, i
    if b.gate != GATE_NONE:
        plain, a[0] = a[0], b
    if plain.gate != GATE_NONE or degree(a.outer) + degree(plain.outer) >= POWERS:
        return False
    for power in range(POWERS - 1, -1, -1):
        a.outer[power] *= plain.outer[0]
        for i in range(power):
            a.outer[power] += a.outer[i] * plain.outer[power - i]
    return True


cdef bint add_curve(Curve* a, Curve b) noexcept nogil:
    """What is added to a gated curve must be a multiple of its outer polynomial."""
    cdef Curve plain = b
    cdef double ratio
    cdef int power
    if b.gate != GATE_NONE:
        plain, a[0] = a[0], b
    if a.gate == GATE_NONE:
        for power in range(POWERS):
            a.outer[power] += plain.outer[power]
        return True
    ratio = plain.outer[degree(a.outer)] / a.outer[degree(a.outer)]
    a.offset += ratio
    for power in range(POWERS):
        if not is_about(plain.outer[power], ratio * a.outer[power]):
            return False
    return plain.gate == GATE_NONE


cdef bint pass_through_gate(Curve* curve, Gate gate, int instruction) noexcept nogil:
    """The odd gates are given an argument that rises."""
    cdef Curve argument = curve[0]
    cdef double sign = -1 if gate in (GATE_TANH, GATE_ERF, GATE_ERFC) and argument.outer[1] < 0 else 1
    cdef int power
    curve[0] = line(-sign if gate == GATE_ERFC else sign, 0)
    curve.gate, curve.gate_instruction, curve.low, curve.high = gate, instruction, -INFINITY, INFINITY
    curve.offset = -sign if gate == GATE_ERFC else 0
    for power in range(POWERS):
        curve.inner[power] = sign * argument.outer[power]
    return argument.gate == GATE_NONE


cdef bint clamp_curve(Curve* curve, double low, double high, int instruction) noexcept nogil:
    if curve.gate == GATE_NONE:
        pass_through_gate(curve, GATE_CLAMP, instruction)
    if not (curve.gate == GATE_CLAMP and degree(curve.outer) == 0 and curve.outer[0] == 1 and curve.offset == 0
            and low <= curve.high and high >= curve.low):
        return False
    curve.low, curve.high = max(curve.low, low), min(curve.high, high)
    return True


cdef bint apply_formula(Formula formula, Curve* a, Curve b, int instruction) noexcept nogil:
    cdef Curve first = a[0]
    cdef double number = b.outer[0]
    if formula == FORMULA_ADD:
        return add_curve(a, b)
    if formula == FORMULA_SUB:
        return multiply_curve(&b, line(-1, 0)) and add_curve(a, b)
    if formula == FORMULA_MUL:
        return multiply_curve(a, b)
    if formula in (FORMULA_MAXIMUM, FORMULA_MINIMUM) and is_constant_curve(a) and not is_constant_curve(&b):
        a[0] = b
        return apply_formula(formula, a, first, instruction)
    if not is_constant_curve(&b):
        return False
    if formula in (FORMULA_DIV, FORMULA_NEG):
        return multiply_curve(a, line(1 / number if formula == FORMULA_DIV else -1, 0))
    if formula == FORMULA_SQUARE or (formula == FORMULA_POW and number == 2):
        return multiply_curve(a, first)
    if formula == FORMULA_POW:
        return number == 3 and multiply_curve(a, first) and multiply_curve(a, first)
    if formula in (FORMULA_RELU, FORMULA_RELU6):
        return clamp_curve(a, 0, 6 if formula == FORMULA_RELU6 else INFINITY, instruction)
    if formula == FORMULA_MAXIMUM:
        return clamp_curve(a, number, INFINITY, instruction)
    if formula == FORMULA_MINIMUM:
        return clamp_curve(a, -INFINITY, number, instruction)
    if formula in (FORMULA_ERF, FORMULA_ERFC):
        return pass_through_gate(a, GATE_ERF if formula == FORMULA_ERF else GATE_ERFC, instruction)
    return (formula in (FORMULA_SIGMOID, FORMULA_TANH)
            and pass_through_gate(a, GATE_TANH if formula == FORMULA_TANH else GATE_SIGMOID, instruction))


cdef bint is_odd_cubic(const double* polynomial, double linear, double cubic) noexcept nogil:
    return polynomial[0] == polynomial[2] == 0 and is_about(polynomial[1], linear) and is_about(polynomial[3], cubic)


cdef bint is_hard_sigmoid_over(const Curve* curve, double factor) noexcept nogil:
    """Whether the factor times the curve's offset and gate is hard sigmoid."""
    return (degree(curve.inner) == 1 and curve.offset + curve.low == 0 and is_about(factor * curve.inner[1], 1.0 / 6)
            and is_about(factor * (curve.offset + curve.inner[0]), 0.5)
            and is_about(factor * (curve.offset + curve.high), 1))


cdef Formula formula_of(const Curve* curve) noexcept nogil:
    cdef bint is_gelu_like = is_odd_cubic(curve.outer, 0.5, 0) and is_about(curve.offset, 1)
    if curve.gate == GATE_SIGMOID:
        if is_odd_cubic(curve.outer, 1, 0) and curve.offset == 0 and is_odd_cubic(curve.inner, 1, 0):
            return FORMULA_SWISH
    elif curve.gate == GATE_TANH:
        if is_gelu_like and is_odd_cubic(curve.inner, sqrt(M_2_PI), 0.044715 * sqrt(M_2_PI)):
            return FORMULA_GELU_TANH
    elif curve.gate in (GATE_ERF, GATE_ERFC):
        if is_gelu_like and is_odd_cubic(curve.inner, M_SQRT1_2, 0):
            return FORMULA_GELU_ERF if curve.gate == GATE_ERF else FORMULA_GELU_ERFC
    elif curve.gate == GATE_CLAMP:
        if degree(curve.outer) == 0 and is_hard_sigmoid_over(curve, curve.outer[0]):
            return FORMULA_HARD_SIGMOID
        if degree(curve.outer) == 1 and curve.outer[0] == 0 and is_hard_sigmoid_over(curve, curve.outer[1]):
            return FORMULA_HARD_SWISH
    return FORMULA_NONE


cdef bint curve_of(Source source, Source x, const Curve* results, Curve* curve) noexcept nogil:
    if source.kind == SOURCE_CONSTANT:
        curve[0] = line(source.constant, 0)
    elif source.kind == x.kind and source.index == x.index:
        curve[0] = line(0, 1)
    elif source.kind == SOURCE_RESULT and results[source.index].gate != GATE_UNKNOWN:
        curve[0] = results[source.index]
    else:
        return False
    return True


cdef uint32_t result_bit(Source source) noexcept nogil:
    return <uint32_t>(source.kind == SOURCE_RESULT) << source.index


cdef Source renumbered(Source source, const int* numbers) noexcept nogil:
    return Source(SOURCE_RESULT, numbers[source.index], 0) if source.kind == SOURCE_RESULT else source


cdef bint substitute(Program* program, int index, Instruction activation, int gate_instruction) noexcept nogil:
    """Drops the instructions that are no longer read. Declines if the gate would still have to be computed."""
    cdef int numbers[PROGRAM_MAX_INSTRUCTIONS]
    cdef uint32_t live = 1 << (program.count - 1)
    cdef Instruction instruction
    cdef int i, count = 0
    for i in range(program.count - 1, -1, -1):
        instruction = activation if i == index else program.instructions[i]
        if live >> i & 1:
            live |= result_bit(instruction.a) | result_bit(instruction.b)
    if live >> gate_instruction & 1 and gate_instruction != index:
        return False
    program.instructions[index] = activation
    for i in range(program.count):
        if live >> i & 1:
            instruction = program.instructions[i]
            program.instructions[count] = Instruction(instruction.formula, renumbered(instruction.a, numbers),
                                                      renumbered(instruction.b, numbers))
            numbers[i] = count
            count += 1
    program.count = count
    return True


cdef bint substitute_activation_of(Program* program, Source x) noexcept nogil:
    cdef Curve curves[PROGRAM_MAX_INSTRUCTIONS]
    cdef Instruction instruction
    cdef Curve b
    cdef int i
    for i in range(program.count):
        instruction = program.instructions[i]
        if not (curve_of(instruction.a, x, curves, &curves[i]) and curve_of(instruction.b, x, curves, &b)
                and apply_formula(instruction.formula, &curves[i], b, i)):
            curves[i].gate = GATE_UNKNOWN
    for i in range(program.count - 1, -1, -1):
        if curves[i].gate > GATE_NONE:
            instruction = Instruction(formula_of(&curves[i]), x, Source(SOURCE_CONSTANT, 0, 0))
            if instruction.formula != FORMULA_NONE and substitute(program, i, instruction, curves[i].gate_instruction):
                return True
    return False


cdef void recognize_activations(Program* program) noexcept nogil:
    cdef Source x
    cdef int read = 0
    while read < 2 * program.count:
        x = program.instructions[read // 2].b if read % 2 else program.instructions[read // 2].a
        read = 0 if x.kind != SOURCE_CONSTANT and substitute_activation_of(program, x) else read + 1
