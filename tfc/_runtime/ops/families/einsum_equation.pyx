from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcmp, memset

from tfc._runtime.core.base cimport Slice, slice_width
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_check_rank, shape_text
from tfc._runtime.core.status cimport Status, status_fail, status_prefix


cdef enum:
    NO_ELLIPSIS = -1
    NO_LABEL = 255
    CHARACTER_COUNT = 256

# The text for one tensor. A symbol is a character, or CHARACTER_COUNT + n for the n-th ellipsis axis from the right.
cdef struct Term:
    int count
    int symbols[MAX_RANK]
    int ellipsis  # How many symbols come before it.

cdef struct Parser:
    EinsumEquation* equation
    Status* status
    uint8_t labels[CHARACTER_COUNT + MAX_RANK]  # By symbol.
    int ellipsis_rank
    bint has_unknown_ellipsis


cdef bint read_term(const char* text, const char* end, Term* term, Status* status) noexcept nogil:
    term.count = 0
    term.ellipsis = NO_ELLIPSIS
    while text < end:
        if text[0] != c".":
            if not shape_check_rank(term.count + 1, status):
                return False
            term.symbols[term.count] = <uint8_t>text[0]
            term.count += 1
            text += 1
        elif term.ellipsis == NO_ELLIPSIS and end - text >= 3 and memcmp(text, b"...", 3) == 0:
            term.ellipsis = term.count
            text += 3
        else:
            return status_fail(status, TF_INVALID_ARGUMENT, "periods may only form one ellipsis for each tensor")
    return True


cdef void expand_ellipsis(Term* term, int axis_count) noexcept nogil:
    cdef int i
    for i in range(term.count - 1, term.ellipsis - 1, -1):
        term.symbols[i + axis_count] = term.symbols[i]
    for i in range(axis_count):
        term.symbols[term.ellipsis + i] = CHARACTER_COUNT + axis_count - 1 - i
    term.count += axis_count


cdef bint merge_size(int symbol, int64_t* size, int64_t other, Status* status) noexcept nogil:
    cdef bint broadcasts = symbol >= CHARACTER_COUNT
    if size[0] == other or (broadcasts and other == 1):
        return True
    if size[0] == UNKNOWN or (broadcasts and size[0] == 1):
        size[0] = other
    elif other != UNKNOWN and broadcasts:
        return status_fail(status, TF_INVALID_ARGUMENT, "the ellipses cannot broadcast sizes %ld and %ld together",
                           size[0], other)
    elif other != UNKNOWN:
        return status_fail(status, TF_INVALID_ARGUMENT, "label '%c' has both size %ld and size %ld", symbol, size[0],
                           other)
    return True


cdef bint label_input(Parser* parser, Term* term, const Shape* shape, Subscripts* subscripts) noexcept nogil:
    cdef EinsumEquation* equation = parser.equation
    cdef int axis, symbol, spare = shape.rank - term.count
    cdef int64_t size
    if shape.rank == UNKNOWN:
        parser.has_unknown_ellipsis |= term.ellipsis != NO_ELLIPSIS
    elif spare < 0 or (spare > 0 and term.ellipsis == NO_ELLIPSIS):
        return status_fail(parser.status, TF_INVALID_ARGUMENT, "%d labels do not fit an input of shape %s", term.count,
                           shape_text(shape).chars)
    elif spare > 0:
        parser.ellipsis_rank = max(parser.ellipsis_rank, spare)
        expand_ellipsis(term, spare)
    subscripts.rank = term.count
    for axis in range(term.count):
        symbol = term.symbols[axis]
        size = UNKNOWN if shape.rank == UNKNOWN else shape.dims[axis]
        if parser.labels[symbol] == NO_LABEL:
            parser.labels[symbol] = equation.label_count
            equation.sizes[equation.label_count] = size
            equation.label_count += 1
        elif not merge_size(symbol, &equation.sizes[parser.labels[symbol]], size, parser.status):
            return False
        subscripts.labels[axis] = parser.labels[symbol]
    return True


cdef bint label_output(Parser* parser, Term* term, Subscripts* subscripts) noexcept nogil:
    cdef int axis
    if parser.ellipsis_rank > 0:
        if term.ellipsis == NO_ELLIPSIS:
            return status_fail(parser.status, TF_INVALID_ARGUMENT,
                               "the output needs an ellipsis for the %d axes that the inputs' ellipses stand for",
                               parser.ellipsis_rank)
        if not shape_check_rank(term.count + parser.ellipsis_rank, parser.status):
            return False
        expand_ellipsis(term, parser.ellipsis_rank)
    for axis in range(term.count):
        subscripts.labels[axis] = parser.labels[term.symbols[axis]]
        if subscripts.labels[axis] == NO_LABEL:
            return status_fail(parser.status, TF_INVALID_ARGUMENT, "the output's label '%c' is in no input",
                               term.symbols[axis])
    subscripts.rank = UNKNOWN if parser.has_unknown_ellipsis and term.ellipsis != NO_ELLIPSIS else term.count
    return True


cdef bint parse_terms(Parser* parser, Slice text, const Shape** shapes, int input_count) noexcept nogil:
    cdef size_t i, arrow = 0, comma = 0
    cdef int arrows = 0, terms = 1
    cdef Term term
    for i in range(text.size):
        if text.data[i] == c"-" and i + 1 < text.size and text.data[i + 1] == c">":
            arrow = i
            arrows += 1
        elif text.data[i] == c"," and arrows == 0:
            comma = i
            terms += 1
    if arrows != 1:
        return status_fail(parser.status, TF_INVALID_ARGUMENT, "there must be exactly one '->'")
    if terms > MAX_EINSUM_INPUTS:
        return status_fail(parser.status, TF_INVALID_ARGUMENT, "there can be one or two inputs, not %d", terms)
    if terms != input_count:
        return status_fail(parser.status, TF_INVALID_ARGUMENT, "it is for %d inputs, but there are %d", terms,
                           input_count)
    if not (read_term(text.data, text.data + (arrow if terms == 1 else comma), &term, parser.status)
            and label_input(parser, &term, shapes[0], &parser.equation.inputs[0])):
        return False
    if terms == 2 and not (read_term(text.data + comma + 1, text.data + arrow, &term, parser.status)
                           and label_input(parser, &term, shapes[1], &parser.equation.inputs[1])):
        return False
    return (read_term(text.data + arrow + 2, text.data + text.size, &term, parser.status)
            and label_output(parser, &term, &parser.equation.output))


cdef bint einsum_equation_parse(Slice text, const Shape** shapes, int input_count, EinsumEquation* equation,
                                Status* status) noexcept nogil:
    cdef Parser parser
    parser.equation = equation
    parser.status = status
    parser.ellipsis_rank = 0
    parser.has_unknown_ellipsis = False
    memset(parser.labels, NO_LABEL, sizeof(parser.labels))
    equation.input_count = input_count
    equation.label_count = 0
    return (parse_terms(&parser, text, shapes, input_count)
            or status_prefix(status, "equation '%.*s'", slice_width(text), text.data))
