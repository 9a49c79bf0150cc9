"""Resizing by filters of more than two taps: area, bicubic, and those of ScaleAndTranslate."""

from libc.float cimport FLT_MIN
from libc.math cimport M_PI, ceilf, expf, fabsf, floorf, rintf, sinf
from libc.stdint cimport int32_t, int64_t
from libc.string cimport strlen, strncasecmp

from tfc._runtime.core.base cimport Slice, slice_width
from tfc._runtime.core.dtype cimport REAL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.ops.context cimport attr_int, attr_string, check_rank, input_shape
from tfc._runtime.ops.families.resize cimport nearest_inside, resize_scale, resize_shape, rounded_product
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.separable_filter cimport AxisFilter, Tap, separable_filter_apply


cdef enum FilterKind:
    FILTER_LANCZOS1, FILTER_LANCZOS3, FILTER_LANCZOS5, FILTER_GAUSSIAN, FILTER_BOX, FILTER_TRIANGLE
    FILTER_KEYS_CUBIC, FILTER_MITCHELL_CUBIC
    FILTER_COUNT

cdef extern from *:
    """
    static const char *const FILTER_NAMES[] = {"lanczos1", "lanczos3", "lanczos5",  "gaussian",
                                               "box",      "triangle", "keyscubic", "mitchellcubic"};
    static const float FILTER_RADII[] = {1, 3, 5, 1.5, 1, 1, 2, 2};
    """
    const char* FILTER_NAMES[]
    const float FILTER_RADII[]

cdef enum:
    BICUBIC_STEPS = 1024  # Positions between two pixels are rounded to this many.


cdef float cubic(float x, double slope) noexcept nogil:
    """Keys' piecewise cubic, for x in [0, 2], with this slope at 1."""
    if x < 1:
        return <float>(((slope + 2) * x - (slope + 3)) * x * x + 1)
    return <float>((((x - 5.0) * x + 8) * x - 4) * slope)


cdef float filter_weight(int kind, float x) noexcept nogil:
    cdef float radius = FILTER_RADII[kind], angle = <float>M_PI * x
    if x >= radius:
        return 0
    if kind == FILTER_GAUSSIAN:
        return expf(-2 * x * x)
    if kind == FILTER_BOX:
        return 0.5 if x == 0.5 else <float>(x < 0.5)
    if kind == FILTER_TRIANGLE:
        return 1 - x
    if kind == FILTER_KEYS_CUBIC:
        return cubic(x, -0.5)
    if kind == FILTER_MITCHELL_CUBIC:
        return <float>(((21.0 * x - 36) * x * x + 16 if x < 1 else ((36 - 7.0 * x) * x - 60) * x + 32) / 18)
    return 1 if x <= 1e-3 else radius * sinf(angle) * sinf(angle / radius) / (angle * angle)


cdef int64_t normalize(Tap* taps, int64_t count) noexcept nogil:
    """Makes the weights add up to 1. Returns how many taps remain: none, if they cancel out."""
    cdef float total = 0
    cdef int64_t k
    for k in range(count):
        total += taps[k].weight
    if not fabsf(total) >= 1000 * FLT_MIN:
        return 0
    for k in range(count):
        taps[k].weight /= total
    return count


cdef int64_t area_taps(const AxisFilter* axis, int64_t position, Tap* taps) noexcept nogil:
    cdef float begin = rounded_product(position, axis.scale), end = rounded_product(position + 1, axis.scale)
    cdef int64_t k, count = min(max(<int64_t>(ceilf(end) - floorf(begin)), 1), axis.most_taps)
    cdef float pixel, covered
    for k in range(count):
        pixel = floorf(begin) + k
        covered = axis.scale if pixel < begin and pixel + 1 > end else min(pixel + 1, end) - max(pixel, begin)
        taps[k] = Tap(index=<int32_t>nearest_inside(pixel, axis.source_size),
                      weight=covered / axis.scale if axis.scale else 1)  # Aligning one pixel's corners gives scale 0.
    return count


cdef int64_t bicubic_taps(const AxisFilter* axis, int64_t position, Tap* taps) noexcept nogil:
    """With half-pixel centres, what lies beyond an edge is left out. Otherwise the edge is repeated."""
    cdef float centre = rounded_product(position + axis.shift, axis.scale) - axis.shift
    cdef float fraction = rintf((centre - floorf(centre)) * <int>BICUBIC_STEPS) / <int>BICUBIC_STEPS
    cdef int64_t k, pixel
    for k in range(4):
        pixel = <int64_t>floorf(centre) + k - 1
        taps[k] = Tap(index=<int32_t>min(max(pixel, 0), axis.source_size - 1),
                      weight=cubic(fabsf(k - 1 - fraction), -0.5 if axis.shift else -0.75))
        if axis.shift and taps[k].index != pixel:
            taps[k].weight = 0
    return normalize(taps, 4) if axis.shift else 4


cdef int64_t kernel_taps(const AxisFilter* axis, int64_t position, Tap* taps) noexcept nogil:
    cdef float half = 0.5, reach = FILTER_RADII[axis.kind] * axis.stretch, shrink = <float>1 / axis.stretch
    cdef float centre = rounded_product(position + half, axis.scale) + axis.shift, size = axis.source_size
    if not 0 <= centre <= size:
        return 0
    cdef int64_t first = nearest_inside(max(ceilf(centre - reach - half), <float>0), axis.source_size)
    cdef int64_t last = nearest_inside(min(floorf(centre + reach - half), size), axis.source_size)
    cdef int64_t k, count = min(last + 1 - first, axis.most_taps)
    for k in range(count):
        taps[k] = Tap(index=<int32_t>(first + k),
                      weight=filter_weight(axis.kind, fabsf((first + k + half - centre) * shrink)))
    return normalize(taps, count)


cdef bint resample(OpContext* ctx, bint by_area) noexcept nogil:
    cdef AxisFilter[2] axes
    cdef int i
    for i in range(2):
        axes[i].source_size = input_shape(ctx, 0).dims[1 + i]
        axes[i].scale = resize_scale(ctx, axes[i].source_size, ctx.outputs[0].shape.dims[1 + i])
        axes[i].shift = 0.5 if attr_int(ctx, "half_pixel_centers") else 0
        axes[i].find_taps = area_taps if by_area else bicubic_taps
        axes[i].most_taps = <int64_t>ceilf(axes[i].scale) + 2 if by_area else 4
    return separable_filter_apply(ctx, axes)


cdef bint area_compute(OpContext* ctx) noexcept nogil:
    return resample(ctx, True)


cdef bint bicubic_compute(OpContext* ctx) noexcept nogil:
    return resample(ctx, False)


cdef int filter_kind(const OpContext* ctx) noexcept nogil:
    """FILTER_COUNT for an unknown name."""
    cdef Slice name = attr_string(ctx, "kernel_type")
    cdef int kind
    for kind in range(<int>FILTER_COUNT):
        if strlen(FILTER_NAMES[kind]) == name.size and strncasecmp(FILTER_NAMES[kind], name.data, name.size) == 0:
            return kind
    return FILTER_COUNT


cdef bint check_pair(OpContext* ctx, int index, const char* what) noexcept nogil:
    return check_rank(ctx, index, 1, 1, what) and (ctx.inputs[index].size in (UNKNOWN, 2) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "%s must have 2 elements, but has %ld", what, ctx.inputs[index].size))


cdef bint scale_and_translate_shape(OpContext* ctx) noexcept nogil:
    cdef Slice name = attr_string(ctx, "kernel_type")
    if filter_kind(ctx) == FILTER_COUNT:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "there is no kernel_type '%.*s'", slice_width(name),
                           name.data)
    return check_pair(ctx, 2, "scale") and check_pair(ctx, 3, "translation") and resize_shape(ctx)


cdef bint scale_and_translate_compute(OpContext* ctx) noexcept nogil:
    cdef const float* scales = <const float*>ctx.inputs[2].data
    cdef AxisFilter[2] axes
    cdef int i
    for i in range(2):
        if not scales[i] > 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "scale must be positive, but holds %g", scales[i])
        axes[i].find_taps = kernel_taps
        axes[i].kind = filter_kind(ctx)
        axes[i].source_size = input_shape(ctx, 0).dims[1 + i]
        axes[i].scale = <float>(1.0 / scales[i])
        axes[i].shift = -axes[i].scale * (<const float*>ctx.inputs[3].data)[i]
        axes[i].stretch = axes[i].scale if attr_int(ctx, "antialias") and axes[i].scale > 1 else 1
        axes[i].most_taps = <int64_t>min(2.0 * ceilf(FILTER_RADII[axes[i].kind] * axes[i].stretch) + 1,
                                         <double>axes[i].source_size)
    return separable_filter_apply(ctx, axes)


cdef public void define_resampling_ops() noexcept nogil:
    define_op("ResizeArea", resize_shape, area_compute, REAL_TYPES, 0)
    define_op("ResizeBicubic", resize_shape, bicubic_compute, REAL_TYPES, 0)
    define_op("ScaleAndTranslate", scale_and_translate_shape, scale_and_translate_compute, REAL_TYPES, 0)
