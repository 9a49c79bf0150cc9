"""Matrix products and Einstein summation."""

from libc.stdint cimport int64_t
from libc.string cimport memchr

from tfc._runtime.autodiff.algebra cimport (
    add, cast, conjugate, int32_scalar, int_vector, ones_like, rank_of_term, sub, sum_to_shape_of,
)
from tfc._runtime.autodiff.builder cimport Term, apply, draft, draft_finish, draft_set, with_int
from tfc._runtime.autodiff.pointwise cimport range_below
from tfc._runtime.autodiff.rule cimport BILINEAR, Backward, define_rule, forward_attr, forward_int
from tfc._runtime.core.base cimport Slice, copy_bytes
from tfc._runtime.core.public_types cimport TF_INT32
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape


cdef enum:
    MAX_EQUATION = 8 * MAX_RANK  # Room for the three tensors of a valid one.

cdef struct Text:
    size_t size
    char chars[MAX_EQUATION]

# Of the gradient of one of Einsum's inputs. Each is the subscripts of a tensor.
cdef struct Labels:
    Text own
    Text other
    Text output


cdef Term* matmul(Term* a, Term* b, bint flips_a, bint flips_b) noexcept nogil:
    return draft_finish(with_int(with_int(draft("MatMul", a, b), "transpose_a", flips_a), "transpose_b", flips_b))


cdef void matmul_rule(Backward* op) noexcept nogil:
    cdef bint flips_a = forward_int(op, "transpose_a"), flips_b = forward_int(op, "transpose_b")
    cdef Term* dy = op.dy[0]
    cdef Term* other
    if op.wanted[0]:
        other = conjugate(op.x[1])
        op.dx[0] = matmul(other, dy, flips_b, True) if flips_a else matmul(dy, other, False, not flips_b)
    if op.wanted[1]:
        other = conjugate(op.x[0])
        op.dx[1] = matmul(dy, other, True, flips_a) if flips_b else matmul(other, dy, not flips_a, False)


cdef Term* batch_matmul(Term* a, Term* b, bint flips_a, bint flips_b) noexcept nogil:
    return draft_finish(with_int(with_int(draft("BatchMatMulV2", a, b), "adj_x", flips_a), "adj_y", flips_b))


cdef Term* as_rows(Term* x, int64_t width) noexcept nogil:
    cdef int64_t[2] dims = [-1, width]
    return apply("Reshape", x, int_vector(x.builder, TF_INT32, dims, 2))


cdef void batch_matmul_rule(Backward* op) noexcept nogil:
    cdef bint flips_a = forward_int(op, "adj_x"), flips_b = forward_int(op, "adj_y")
    cdef const Shape* right = &op.x[1].tensor.shape
    cdef Term* dy = op.dy[0]
    cdef Term* other
    cdef int i
    if op.wanted[0]:
        other = cast(op.x[1], dy.tensor.dtype)
        op.dx[0] = batch_matmul(other, dy, flips_b, True) if flips_a else batch_matmul(dy, other, False, not flips_b)
    if op.wanted[1]:
        other = cast(op.x[0], dy.tensor.dtype)
        if right.rank == 2 and op.x[1].tensor.size > 0 and not flips_a:  # One product then also sums the batch.
            other, dy = as_rows(other, right.dims[flips_b]), as_rows(dy, right.dims[not flips_b])
        op.dx[1] = batch_matmul(dy, other, True, flips_a) if flips_b else batch_matmul(other, dy, not flips_a, False)
    for i in range(2):
        if op.wanted[i]:
            op.dx[i] = cast(sum_to_shape_of(op.dx[i], op.x[i]), op.x[i].tensor.dtype)


cdef void append(Text* text, const char* chars, size_t count) noexcept nogil:
    count = min(count, MAX_EQUATION - text.size)
    copy_bytes(text.chars + text.size, chars, count)
    text.size += count


cdef int find(const Text* text, char label) noexcept nogil:
    """The position, or UNKNOWN."""
    cdef const char* found = <const char*>memchr(text.chars, label, text.size)
    return UNKNOWN if found == NULL else <int>(found - &text.chars[0])


cdef Labels read_labels(Slice equation, int index) noexcept nogil:
    cdef Labels labels
    cdef Text* current = &labels.own if index == 0 else &labels.other
    cdef size_t i = 0
    labels.own.size = labels.other.size = labels.output.size = 0
    while i < equation.size:
        if equation.data[i] == c"-" and i + 1 < equation.size and equation.data[i + 1] == c">":
            current = &labels.output
            i += 1
        elif equation.data[i] == c",":
            current = &labels.other if index == 0 else &labels.own
        else:
            append(current, equation.data + i, 1)
        i += 1
    return labels


cdef void replace_ellipsis(Text* text, const Text* letters) noexcept nogil:
    cdef Text old = text[0]
    cdef int position = find(text, c".")
    if position != UNKNOWN:
        text.size = position
        append(text, letters.chars, letters.size)
        append(text, old.chars + position + 3, old.size - position - 3)


cdef void spell_out_ellipsis(Labels* labels, int output_rank) noexcept nogil:
    """Einsum sums over letters, but never over an ellipsis."""
    cdef int count = output_rank + 3 - <int>labels.output.size
    cdef char letter = c"A"
    cdef Text letters
    letters.size = 0
    while <int>letters.size < count:
        if find(&labels.own, letter) == find(&labels.other, letter) == find(&labels.output, letter) == UNKNOWN:
            append(&letters, &letter, 1)
        letter += 1
    replace_ellipsis(&labels.other, &letters)
    replace_ellipsis(&labels.output, &letters)


cdef Term* einsum(Term* a, const Text* of_a, Term* b, const Text* of_b, const Text* of_result) noexcept nogil:
    """b may be NULL."""
    cdef Text text = of_a[0]
    cdef Slice equation
    if b != NULL:
        append(&text, ",", 1)
        append(&text, of_b.chars, of_b.size)
    append(&text, "->", 2)
    append(&text, of_result.chars, of_result.size)
    equation.data, equation.size = &text.chars[0], text.size
    return draft_finish(draft_set(draft("Einsum", a, b), "equation", &equation, 1))


cdef Term* undo_ellipsis_broadcast(Term* gradient, Term* x, int position) noexcept nogil:
    """The axes that x lacks are at the start of the ellipsis."""
    cdef Term* start
    if position > 0 and (x.tensor.shape.rank == UNKNOWN or gradient.tensor.shape.rank != x.tensor.shape.rank):
        start = int32_scalar(x.builder, position)
        gradient = apply("Sum", gradient, add(start, range_below(sub(rank_of_term(gradient), rank_of_term(x)))))
    return sum_to_shape_of(gradient, x)


cdef Term* einsum_gradient(Backward* op, int index) noexcept nogil:
    cdef Labels labels = read_labels(forward_attr(op, "equation").values.strings[0], index)
    cdef Term* other = conjugate(op.x[1 - index]) if op.input_count == 2 else NULL
    cdef Term* gradient = op.dy[0]
    cdef Text result, shared
    cdef char label
    cdef size_t i
    result.size = shared.size = 0
    if find(&labels.own, c".") == UNKNOWN and find(&labels.output, c".") != UNKNOWN:
        if gradient.tensor.shape.rank == UNKNOWN:
            append(&result, "...", 3)
        else:
            spell_out_ellipsis(&labels, gradient.tensor.shape.rank)
    append(&result, labels.own.chars, labels.own.size)
    for i in range(result.size):
        label = result.chars[i]
        if label == c"." or find(&labels.other, label) != UNKNOWN or find(&labels.output, label) != UNKNOWN:
            append(&shared, &label, 1)
    gradient = einsum(gradient, &labels.output, other, &labels.other, &shared)
    if shared.size < result.size:  # The gradient repeats along the labels that only this input has.
        gradient = einsum(gradient, &shared, ones_like(op.x[index]), &labels.own, &result)
    if other == NULL or find(&result, c".") == UNKNOWN:
        return gradient
    return undo_ellipsis_broadcast(gradient, op.x[index], find(&result, c"."))


cdef void einsum_rule(Backward* op) noexcept nogil:
    cdef int i
    for i in range(op.input_count):
        if op.wanted[i]:
            op.dx[i] = einsum_gradient(op, i)


cdef public void define_product_rules() noexcept nogil:
    define_rule("MatMul", matmul_rule, BILINEAR)
    define_rule("BatchMatMul", batch_matmul_rule, BILINEAR)
    define_rule("BatchMatMulV2", batch_matmul_rule, BILINEAR)
    define_rule("BatchMatMulV3", batch_matmul_rule, BILINEAR)
    define_rule("Einsum", einsum_rule, BILINEAR)
