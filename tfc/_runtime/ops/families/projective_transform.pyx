"""ImageProjectiveTransform: each output pixel is sampled where a homography sends it."""

from libc.math cimport floorf, roundf, trunc
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from tfc._runtime.core.base cimport Slice, parallel_for, slice_is
from tfc._runtime.core.dtype cimport REAL_TYPES, dtype_size
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_INT32, TF_INVALID_ARGUMENT, TF_UINT8, TF_DataType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.context cimport attr_string, check_rank, input_shape, input_with_rank, merge_dim, scratch_array
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.families.resize cimport elements_as_floats, resize_set_output
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op


cdef enum FillMode:
    FILL_CONSTANT, FILL_NEAREST, FILL_REFLECT, FILL_WRAP, FILL_UNKNOWN

cdef enum:
    COEFFICIENTS = 8

# Nearest sampling copies elements of the images' own type. For interpolation, the elements are float32.
cdef struct Warping:
    const char* images
    const int64_t* image_dims
    const Tensor* transforms
    char* output
    const int64_t* output_dims
    size_t pixel_bytes
    const char* fill_pixel
    FillMode fill_mode
    bint interpolates


cdef FillMode fill_mode(const OpContext* ctx) noexcept nogil:
    cdef Slice name = attr_string(ctx, "fill_mode")
    if slice_is(name, "CONSTANT"):
        return FILL_CONSTANT
    if slice_is(name, "NEAREST"):
        return FILL_NEAREST
    if slice_is(name, "REFLECT"):
        return FILL_REFLECT
    return FILL_WRAP if slice_is(name, "WRAP") else FILL_UNKNOWN


cdef bint interpolates(const OpContext* ctx) noexcept nogil:
    return slice_is(attr_string(ctx, "interpolation"), "BILINEAR")


cdef bint projective_transform_shape(OpContext* ctx) noexcept nogil:
    cdef Shape images, transforms
    cdef int64_t columns = COEFFICIENTS
    if not (interpolates(ctx) or slice_is(attr_string(ctx, "interpolation"), "NEAREST")):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "interpolation must be NEAREST or BILINEAR")
    if fill_mode(ctx) == FILL_UNKNOWN:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "fill_mode must be CONSTANT, NEAREST, REFLECT or WRAP")
    return (input_with_rank(ctx, 0, 4, "images", &images) and input_with_rank(ctx, 1, 2, "transforms", &transforms)
            and merge_dim(ctx, &columns, transforms.dims[1], "8 and the columns of transforms")
            and (transforms.dims[0] == 1
                 or merge_dim(ctx, &images.dims[0], transforms.dims[0], "the numbers of images and of transforms"))
            and (ctx.input_count == 3 or check_rank(ctx, 3, 0, 0, "fill_value"))
            and resize_set_output(ctx, images, 2))


cdef inline float whole_periods(float distance, float period, int64_t length) noexcept nogil:
    return <float>(trunc(distance / period) * length)


cdef float bring_inside(FillMode mode, float position, int64_t size) noexcept nogil:
    cdef float last = size - 1, length = size, period = 2 * size
    if mode == FILL_CONSTANT or 0 <= position <= last:
        return position
    if size <= 1:
        return 0
    if mode == FILL_WRAP:  # TensorFlow counts the periods as if they were one pixel shorter.
        position += whole_periods(-position, last, size) + (length if position < 0 else 0)
    elif mode == FILL_REFLECT and position < 0:
        position += whole_periods(-position, period, 2 * size)
        position = position + period if position < -length else -position - 1
    elif mode == FILL_REFLECT:
        position -= whole_periods(position, period, 2 * size)
        position = period - position - 1 if position >= length else position
    return 0 if position < 0 else last if position > last else position


cdef inline const char* pixel_at(const Warping* job, int64_t image, float y, float x) noexcept nogil:
    cdef int64_t height = job.image_dims[1], width = job.image_dims[2]
    if not (0 <= y < <double>height and 0 <= x < <double>width):
        return job.fill_pixel
    return job.images + ((image * height + <int64_t>y) * width + <int64_t>x) * job.pixel_bytes


cdef void interpolate(const Warping* job, int64_t image, float y, float x, float* pixel) noexcept nogil:
    cdef float one = 1, top = floorf(y), left = floorf(x), bottom = top + one, right = left + one
    cdef const float* top_left = <const float*>pixel_at(job, image, top, left)
    cdef const float* top_right = <const float*>pixel_at(job, image, top, right)
    cdef const float* bottom_left = <const float*>pixel_at(job, image, bottom, left)
    cdef const float* bottom_right = <const float*>pixel_at(job, image, bottom, right)
    cdef int64_t i
    for i in range(job.image_dims[3]):
        pixel[i] = ((bottom - y) * ((right - x) * top_left[i] + (x - left) * top_right[i])
                    + (y - top) * ((right - x) * bottom_left[i] + (x - left) * bottom_right[i]))


cdef void warp_pixel(const Warping* job, int64_t image, float row, float column, char* pixel) noexcept nogil:
    cdef const float* matrix = <const float*>job.transforms.data + (
        0 if job.transforms.size == COEFFICIENTS else image * COEFFICIENTS)
    cdef float one = 1, depth = matrix[6] * column + matrix[7] * row + one
    cdef float x = (matrix[0] * column + matrix[1] * row + matrix[2]) / depth
    cdef float y = (matrix[3] * column + matrix[4] * row + matrix[5]) / depth
    x = bring_inside(job.fill_mode, x, job.image_dims[2])
    y = bring_inside(job.fill_mode, y, job.image_dims[1])
    if depth == 0:
        memcpy(pixel, job.fill_pixel, job.pixel_bytes)
    elif job.interpolates:
        interpolate(job, image, y, x, <float*>pixel)
    else:
        memcpy(pixel, pixel_at(job, image, roundf(y), roundf(x)), job.pixel_bytes)


cdef void warp_rows(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const Warping* job = <const Warping*>argument
    cdef size_t row, column, height = job.output_dims[1], width = job.output_dims[2]
    for row in range(begin, end):
        for column in range(width):
            warp_pixel(job, row // height, row % height, column, job.output + (row * width + column) * job.pixel_bytes)


cdef void make_fill_pixel(const OpContext* ctx, TF_DataType dtype, char* pixel) noexcept nogil:
    """The fill value passes through the images' type, in which a uint8 wraps around."""
    cdef TF_DataType own = ctx.inputs[0].dtype
    cdef float value = (<const float*>ctx.inputs[3].data)[0] if ctx.input_count > 3 else 0
    cdef int64_t i, element = 0
    cdef int32_t whole = 0
    if own == TF_UINT8:
        convert_numbers(TF_FLOAT, &value, TF_INT32, &whole, 1)
        value = <uint8_t>whole
    convert_numbers(TF_FLOAT, &value, own, &element, 1)
    for i in range(input_shape(ctx, 0).dims[3]):
        convert_numbers(own, &element, dtype, pixel + i * dtype_size(dtype), 1)


cdef bint projective_transform_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* images = ctx.inputs[0]
    cdef const Tensor* output = &ctx.outputs[0]
    cdef const int64_t* dims = &output.shape.dims[0]
    cdef TF_DataType dtype = TF_FLOAT if interpolates(ctx) else images.dtype
    cdef bint converts = dtype != images.dtype
    cdef char* scratch = <char*>scratch_array(ctx, dims[3] + converts * (images.size + output.size), dtype_size(dtype))
    if scratch == NULL:
        return False
    cdef Warping job = Warping(
        images=<const char*>images.data, image_dims=&images.shape.dims[0], transforms=ctx.inputs[1],
        output=<char*>output.data, output_dims=dims, pixel_bytes=dims[3] * dtype_size(dtype), fill_pixel=scratch,
        fill_mode=fill_mode(ctx), interpolates=interpolates(ctx))
    make_fill_pixel(ctx, dtype, scratch)
    if converts:
        job.output = scratch + job.pixel_bytes
        job.images = <const char*>elements_as_floats(images, 0, images.size, <float*>job.output + output.size)
    parallel_for(ctx.compute.threads, dims[0] * dims[1], dims[2] * (40 + 2 * dims[3]), warp_rows, &job)
    if converts:
        convert_numbers(TF_FLOAT, job.output, output.dtype, output.data, output.size)
    return True


cdef public void define_projective_transform_ops() noexcept nogil:
    define_op("ImageProjectiveTransformV2", projective_transform_shape, projective_transform_compute, REAL_TYPES, 0)
    define_op("ImageProjectiveTransformV3", projective_transform_shape, projective_transform_compute, REAL_TYPES, 0)
