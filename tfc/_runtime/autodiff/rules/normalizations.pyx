"""Batch normalisation and local response normalisation.

Each op is differentiated as the function of all its inputs that it is. So the moments that a batch norm gives have
gradients, and that is how its second derivatives reach x through the saved ones.
"""

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport (
    add, add_gradients, cast, dim_of_term, divide, int32_scalar, int_vector, mul, neg, number_like, reshape_like,
    shape_of_term, size_of_term, sub, sum_to_shape_of,
)
from tfc._runtime.autodiff.builder cimport Term, apply, draft, nth
from tfc._runtime.autodiff.rule cimport (
    USES_ALL_X, USES_LATER_X, USES_X0, USES_X1, USES_X3, USES_Y, Backward, define_rule, dy_or_zeros, finish_like,
    forward_attr, forward_int,
)
from tfc._runtime.core.base cimport Slice, slice_is
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_INT32, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport either


cdef enum:  # Inputs of FusedBatchNorm.
    X, SCALE, OFFSET, MEAN, VARIANCE

cdef enum:  # Its outputs.
    Y, AVERAGE_MEAN, AVERAGE_VARIANCE, SAVED_MEAN, SAVED_VARIANCE, RESERVE


cdef double forward_float(const Backward* op, const char* name) noexcept nogil:
    return forward_attr(op, name).values.floats[0]


cdef Term* times(Term* x, double factor) noexcept nogil:
    return x if x == NULL or factor == 1 else mul(x, number_like(x, factor))


cdef Term* per_channel(Backward* op, Term* vector) noexcept nogil:
    """Shaped to broadcast against the images."""
    cdef Slice format = forward_attr(op, "data_format").values.strings[0]
    cdef int rank = op.x[0].tensor.shape.rank
    cdef int64_t[4] dims = [-1, 1, 1, 1]
    if not (slice_is(format, "NCHW") or slice_is(format, "NCDHW")):
        return vector
    if rank == UNKNOWN:
        rank = 4 if slice_is(format, "NCHW") else 5
    return apply("Reshape", vector, int_vector(op.builder, TF_INT32, dims, rank - 1))


cdef Term* count_per_channel(Term* images, Term* vector) noexcept nogil:
    return divide(cast(size_of_term(images), TF_FLOAT), cast(size_of_term(vector), TF_FLOAT))


cdef Term* inverse_deviation(Backward* op, Term* variance) noexcept nogil:
    """Rounded as in the fused kernel."""
    return divide(number_like(variance, 1),
                  apply("Sqrt", add(variance, number_like(variance, forward_float(op, "epsilon")))))


cdef void run_fused_gradient(Backward* op, Term* mean, Term* variance) noexcept nogil:
    cdef const char* name = either(op.rule.variant == 1, "FusedBatchNormGrad",
                                   either(op.rule.variant == 2, "FusedBatchNormGradV2", "FusedBatchNormGradV3"))
    cdef Term* gradients = finish_like(op, draft(name, op.dy[Y], op.x[X], op.x[SCALE], mean, variance,
                                                 op.y[RESERVE] if op.rule.variant == 3 else NULL))
    cdef int i
    for i in range(OFFSET + 1):
        op.dx[i] = nth(gradients, i)


cdef void add_gradient_through_moments(Backward* op) noexcept nogil:
    cdef double factor = forward_float(op, "exponential_avg_factor")
    cdef Term* dmean = add_gradients(op.dy[SAVED_MEAN], times(op.dy[AVERAGE_MEAN], factor))
    cdef Term* dvariance = op.dy[SAVED_VARIANCE]
    cdef Term* dx = NULL
    if dmean == NULL and dvariance == NULL and op.dy[AVERAGE_VARIANCE] == NULL:
        return
    cdef Term* count = count_per_channel(op.x[X], op.x[SCALE])
    cdef Term* one = number_like(count, 1)
    if op.dy[AVERAGE_VARIANCE] != NULL:  # The average is of unbiased variances.
        dvariance = add_gradients(dvariance, mul(times(op.dy[AVERAGE_VARIANCE], factor),
                                                 divide(count, apply("Maximum", sub(count, one), one))))
    if dvariance != NULL:
        dx = mul(sub(cast(op.x[X], TF_FLOAT), per_channel(op, op.y[SAVED_MEAN])),
                 per_channel(op, divide(times(dvariance, 2), count)))
    if dmean != NULL:
        dx = add_gradients(dx, per_channel(op, divide(dmean, count)))
    if dvariance == NULL:
        dx = apply("BroadcastTo", dx, shape_of_term(op.x[X]))
    op.dx[X] = add_gradients(op.dx[X], cast(dx, op.x[X].tensor.dtype))


cdef void training_rule(Backward* op) noexcept nogil:
    cdef double kept = 1 - forward_float(op, "exponential_avg_factor")
    if op.dy[Y] != NULL and (op.wanted[X] or op.wanted[SCALE] or op.wanted[OFFSET]):
        run_fused_gradient(op, op.y[SAVED_MEAN], op.y[SAVED_VARIANCE])
    if op.wanted[X]:
        add_gradient_through_moments(op)
    if op.wanted[MEAN] and kept != 0:
        op.dx[MEAN] = times(op.dy[AVERAGE_MEAN], kept)
    if op.wanted[VARIANCE] and kept != 0:
        op.dx[VARIANCE] = times(op.dy[AVERAGE_VARIANCE], kept)


cdef void inference_rule(Backward* op) noexcept nogil:
    op.dx[MEAN], op.dx[VARIANCE] = op.dy[AVERAGE_MEAN], op.dy[AVERAGE_VARIANCE]
    if op.dy[Y] == NULL:
        return
    cdef bint wants_moments = op.wanted[MEAN] or op.wanted[VARIANCE]
    cdef Term* inverse
    cdef Term* factor
    if not (op.wanted[SCALE] or op.wanted[OFFSET] or wants_moments):  # A frozen layer needs no sums.
        factor = per_channel(op, mul(op.x[SCALE], inverse_deviation(op, op.x[VARIANCE])))
        op.dx[X] = cast(mul(cast(op.dy[Y], TF_FLOAT), factor), op.x[X].tensor.dtype)
        return
    run_fused_gradient(op, op.x[MEAN], op.x[VARIANCE])
    if wants_moments:
        inverse = inverse_deviation(op, op.x[VARIANCE])
        factor = neg(mul(op.x[SCALE], inverse))
        op.dx[MEAN] = add_gradients(op.dx[MEAN], mul(factor, op.dx[OFFSET]))
        op.dx[VARIANCE] = add_gradients(op.dx[VARIANCE], mul(times(mul(factor, inverse), 0.5), op.dx[SCALE]))


cdef void batch_norm_rule(Backward* op) noexcept nogil:
    if forward_int(op, "is_training"):
        training_rule(op)
    else:
        inference_rule(op)


cdef void batch_norm_gradient_rule(Backward* op) noexcept nogil:
    """With z = (x - mean) inverse, the op gives scale inverse residue, sum(g z) and sum(g).

    The residue is g, in training less mean(g) + z mean(g z).
    """
    cdef TF_DataType dtype = op.x[0].tensor.dtype
    cdef Term* g = cast(op.x[0], TF_FLOAT)
    cdef Term* scale = per_channel(op, op.x[2])
    cdef Term* inverse = per_channel(op, inverse_deviation(op, op.x[4]))
    cdef Term* z = mul(sub(cast(op.x[1], TF_FLOAT), per_channel(op, op.x[3])), inverse)
    cdef Term* outer = cast(dy_or_zeros(op, 0), TF_FLOAT)
    cdef Term* dresidue = mul(outer, mul(scale, inverse))
    cdef Term* dproducts = per_channel(op, dy_or_zeros(op, 1))
    cdef Term* dsums = per_channel(op, dy_or_zeros(op, 2))
    cdef Term* residue = g
    cdef Term* dz = NULL
    cdef Term* count
    cdef Term* slope
    if forward_int(op, "is_training"):
        count = count_per_channel(g, scale)
        slope = divide(sum_to_shape_of(mul(g, z), scale), count)
        residue = sub(sub(g, divide(sum_to_shape_of(g, scale), count)), mul(z, slope))
        dproducts = sub(dproducts, divide(sum_to_shape_of(mul(dresidue, z), scale), count))
        dsums = sub(dsums, divide(sum_to_shape_of(dresidue, scale), count))
        dz = mul(dresidue, neg(slope))
    dz = add_gradients(dz, mul(g, dproducts))
    cdef Term* dscale = mul(sum_to_shape_of(mul(outer, residue), scale), inverse)
    if op.wanted[0]:
        op.dx[0] = cast(add(add(dresidue, dsums), mul(z, dproducts)), dtype)
    if op.wanted[1]:
        op.dx[1] = cast(mul(dz, inverse), dtype)
    if op.wanted[2]:
        op.dx[2] = reshape_like(dscale, op.x[2])
    if op.wanted[3]:
        op.dx[3] = reshape_like(neg(mul(sum_to_shape_of(dz, scale), inverse)), op.x[3])
    if op.wanted[4]:
        op.dx[4] = reshape_like(mul(add(mul(dscale, scale), sum_to_shape_of(mul(dz, z), scale)),
                                    times(mul(inverse, inverse), -0.5)), op.x[4])


cdef void response_norm_rule(Backward* op) noexcept nogil:
    op.dx[0] = finish_like(op, draft("LRNGrad", op.dy[0], op.x[0], op.y[0]))


cdef Term* neighbourhoods(Backward* op) noexcept nogil:
    """A matrix with ones where two channels are neighbours."""
    cdef Term* one = int32_scalar(op.builder, 1)
    cdef Term* channels = apply("Range", int32_scalar(op.builder, 0), dim_of_term(op.x[0], 3), one)
    cdef Term* distances = apply("Abs", sub(apply("ExpandDims", channels, one), channels))
    return cast(apply("LessEqual", distances, int32_scalar(op.builder, forward_int(op, "depth_radius"))),
                op.x[0].tensor.dtype)


cdef void response_norm_gradient_rule(Backward* op) noexcept nogil:
    """The op gives g / norm^beta - 2 alpha beta x (the sum over neighbours of g y / norm)."""
    cdef double alpha = forward_float(op, "alpha"), beta = forward_float(op, "beta")
    cdef Term* g = op.x[0]
    cdef Term* x = op.x[1]
    cdef Term* band = neighbourhoods(op)
    cdef Term* norm = add(times(apply("BatchMatMulV2", mul(x, x), band), alpha),
                          number_like(x, forward_float(op, "bias")))
    cdef Term* ratio = divide(op.x[2], norm)
    cdef Term* dsums = times(op.dy[0], -2 * alpha * beta)
    cdef Term* dterms = apply("BatchMatMulV2", mul(dsums, x), band)
    cdef Term* direct = mul(op.dy[0], apply("Pow", norm, number_like(x, -beta)))
    cdef Term* indirect = mul(dterms, ratio)
    cdef Term* weight = divide(g, norm)
    cdef Term* dnorm
    if op.wanted[0]:
        op.dx[0] = add(direct, indirect)
    if op.wanted[1]:
        dnorm = mul(weight, sub(times(direct, -beta), indirect))
        op.dx[1] = add(mul(dsums, apply("BatchMatMulV2", mul(g, ratio), band)),
                       mul(times(x, 2 * alpha), apply("BatchMatMulV2", dnorm, band)))
    if op.wanted[2]:
        op.dx[2] = mul(dterms, weight)


cdef void define_batch_norm(int version, const char* forward, const char* gradient) noexcept nogil:
    define_rule(forward, batch_norm_rule, USES_X0 | USES_X1 | USES_X3 | USES_LATER_X | USES_Y).variant = version
    define_rule(gradient, batch_norm_gradient_rule, USES_ALL_X)


cdef public void define_normalization_rules() noexcept nogil:
    define_batch_norm(1, "FusedBatchNorm", "FusedBatchNormGrad")
    define_batch_norm(2, "FusedBatchNormV2", "FusedBatchNormGradV2")
    define_batch_norm(3, "FusedBatchNormV3", "FusedBatchNormGradV3")
    define_rule("LRN", response_norm_rule, USES_X0 | USES_Y)
    define_rule("LRNGrad", response_norm_gradient_rule, USES_ALL_X)
