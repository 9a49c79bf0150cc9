"""Fourier transforms. The adjoint of each is its inverse, scaled. A rule's variant is the number of axes."""

from libc.stdio cimport snprintf

from tfc._runtime.autodiff.algebra cimport (
    add, cast, dim_of_term, divide, int32_scalar, mul, number_like, shape_of_term, sub, zeros_like,
)
from tfc._runtime.autodiff.builder cimport Term, apply, draft, draft_finish, with_int
from tfc._runtime.autodiff.pointwise cimport compare_with_zero, range_below
from tfc._runtime.autodiff.rule cimport LINEAR, Backward, define_rule, finish_like
from tfc._runtime.core.shape cimport UNKNOWN, shape_equal


cdef Term* apply_inverse(Backward* op, Term* x, Term* lengths) noexcept nogil:
    cdef const char* name = op.rule.op_name
    cdef char inverse[16]
    snprintf(inverse, sizeof(inverse), "I%s", name)
    return finish_like(op, draft(name + 1 if name[0] == c"I" else &inverse[0], x, lengths))


cdef Term* point_count(Backward* op, Term* signal) noexcept nogil:
    """In the signal's dtype."""
    cdef Term* count = dim_of_term(signal, -1)
    cdef int axis
    for axis in range(-op.rule.variant, -1):
        count = mul(count, dim_of_term(signal, axis))
    return cast(count, signal.tensor.dtype)


cdef void fft_rule(Backward* op) noexcept nogil:
    op.dx[0] = mul(apply_inverse(op, op.dy[0], NULL), point_count(op, op.dy[0]))


cdef void ifft_rule(Backward* op) noexcept nogil:
    op.dx[0] = divide(apply_inverse(op, op.dy[0], NULL), point_count(op, op.dy[0]))


cdef Term* bin_multiplicities(Term* spectrum, Term* length) noexcept nogil:
    """A bin of a real signal's spectrum stands for its mirror image too, unless it is its own."""
    cdef Term* bins = range_below(dim_of_term(spectrum, -1))
    cdef Term* is_own_mirror = apply("LogicalOr", compare_with_zero("Equal", bins),
                                     apply("Equal", add(bins, bins), length))
    return apply("SelectV2", is_own_mirror, number_like(spectrum, 1), number_like(spectrum, 2))


cdef Term* undo_cropping(Term* gradient, Term* x) noexcept nogil:
    """An empty axis is the only kind that a transform lengthens instead."""
    cdef Term* shape
    cdef Term* origin
    cdef Term* common
    if x.tensor.size != UNKNOWN and shape_equal(&gradient.tensor.shape, &x.tensor.shape):
        return gradient
    shape = shape_of_term(x)
    origin, common = zeros_like(shape), apply("Minimum", shape, shape_of_term(gradient))
    return apply("Pad", apply("Slice", gradient, origin, common),
                 draft_finish(with_int(draft("Pack", origin, sub(shape, common)), "axis", 1)))


cdef void rfft_rule(Backward* op) noexcept nogil:
    cdef Term* zero = int32_scalar(op.builder, 0)
    cdef Term* length = apply("GatherV2", op.x[1], int32_scalar(op.builder, op.rule.variant - 1), zero)
    cdef Term* weights = divide(cast(apply("Prod", op.x[1], zero), op.dy[0].tensor.dtype),
                                bin_multiplicities(op.dy[0], length))
    op.dx[0] = undo_cropping(apply_inverse(op, mul(op.dy[0], weights), op.x[1]), op.x[0])


cdef void irfft_rule(Backward* op) noexcept nogil:
    cdef Term* spectrum = apply_inverse(op, op.dy[0], op.x[1])
    cdef Term* weights = divide(bin_multiplicities(spectrum, dim_of_term(op.dy[0], -1)),
                                cast(point_count(op, op.dy[0]), spectrum.tensor.dtype))
    op.dx[0] = undo_cropping(mul(spectrum, weights), op.x[0])


cdef public void define_fourier_rules() noexcept nogil:
    define_rule("FFT", fft_rule, LINEAR).variant = 1
    define_rule("FFT2D", fft_rule, LINEAR).variant = 2
    define_rule("FFT3D", fft_rule, LINEAR).variant = 3
    define_rule("IFFT", ifft_rule, LINEAR).variant = 1
    define_rule("IFFT2D", ifft_rule, LINEAR).variant = 2
    define_rule("IFFT3D", ifft_rule, LINEAR).variant = 3
    define_rule("RFFT", rfft_rule, LINEAR).variant = 1
    define_rule("RFFT2D", rfft_rule, LINEAR).variant = 2
    define_rule("RFFT3D", rfft_rule, LINEAR).variant = 3
    define_rule("IRFFT", irfft_rule, LINEAR).variant = 1
    define_rule("IRFFT2D", irfft_rule, LINEAR).variant = 2
    define_rule("IRFFT3D", irfft_rule, LINEAR).variant = 3
