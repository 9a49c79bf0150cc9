"""CropAndResize: boxes of images, each sampled on a grid of one size."""

from libc.math cimport isfinite, roundf
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from tfc._runtime.core.base cimport parallel_for, slice_is
from tfc._runtime.core.dtype cimport REAL_TYPES
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_INVALID_ARGUMENT, TF_OUT_OF_RANGE
from tfc._runtime.core.shape cimport Shape, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.context cimport attr_float, attr_string, input_shape, input_with_rank, merge_dim, scratch_array
from tfc._runtime.ops.families.resize cimport (
    Sample, elements_as_floats, resize_set_output, rounded_product, sample_between,
)
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op


cdef struct Cropping:
    const float* images
    const int64_t* image_dims
    const float* boxes
    const int32_t* image_indices
    const Tensor* crops
    bint takes_nearest
    float outside_value


cdef bint crop_and_resize_shape(OpContext* ctx) noexcept nogil:
    cdef Shape images, boxes, indices
    cdef int64_t corners = 4
    if not input_with_rank(ctx, 0, 4, "image", &images):
        return False
    if images.dims[1] == 0 or images.dims[2] == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "images of shape %s have no pixels",
                           shape_text(&images).chars)
    images.dims[0] = 0
    if ctx.inputs[1].size != 0 or ctx.inputs[2].size != 0:  # Without boxes, any shapes will do.
        if not (input_with_rank(ctx, 1, 2, "boxes", &boxes) and input_with_rank(ctx, 2, 1, "box_ind", &indices)
                and merge_dim(ctx, &corners, boxes.dims[1], "4 and the columns of boxes")
                and merge_dim(ctx, &boxes.dims[0], indices.dims[0], "the lengths of boxes and box_ind")):
            return False
        images.dims[0] = boxes.dims[0]
    return resize_set_output(ctx, images, 3)


cdef bint locate(const Cropping* job, const float* box, int axis, int64_t index, Sample* sample) noexcept nogil:
    """Finds a row (axis 0) or a column of a crop. False if it lies outside the image."""
    cdef int64_t size = job.image_dims[1 + axis], steps = job.crops.shape.dims[1 + axis] - 1
    cdef float position, last = size - 1, begin = box[axis], end = box[axis + 2]
    if steps == 0:
        position = <float>(0.5 * (begin + end) * last)
    else:
        position = rounded_product(begin, last) + rounded_product(index, (end - begin) * last / steps)
    if not 0 <= position <= last:
        return False
    sample[0] = sample_between(roundf(position) if job.takes_nearest else position, size)
    return True


cdef inline float mix(float low, float high, float weight) noexcept nogil:
    return low + (high - low) * weight


cdef void sample_pixel(const Cropping* job, const float* image, Sample y, Sample x, float* pixel) noexcept nogil:
    cdef int64_t i, channels = job.image_dims[3], left = x.low * channels, right = x.high * channels
    cdef const float* top = image + y.low * job.image_dims[2] * channels
    cdef const float* bottom = image + y.high * job.image_dims[2] * channels
    if job.takes_nearest:
        memcpy(pixel, top + left, channels * sizeof(float))
        return
    for i in range(channels):
        pixel[i] = mix(mix(top[left + i], top[right + i], x.weight),
                       mix(bottom[left + i], bottom[right + i], x.weight), y.weight)


cdef void crop_rows(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const Cropping* job = <const Cropping*>argument
    cdef const int64_t* dims = &job.crops.shape.dims[0]
    cdef int64_t row, column, i, box, image_size = job.image_dims[1] * job.image_dims[2] * dims[3]
    cdef Sample y = Sample(low=0, high=0, weight=0), x = y
    cdef bint is_inside
    cdef float* pixel
    for row in range(<int64_t>begin, <int64_t>end):
        box = row // dims[1]
        is_inside = locate(job, job.boxes + 4 * box, 0, row % dims[1], &y)
        for column in range(dims[2]):
            pixel = <float*>job.crops.data + (row * dims[2] + column) * dims[3]
            if is_inside and locate(job, job.boxes + 4 * box, 1, column, &x):
                sample_pixel(job, job.images + job.image_indices[box] * image_size, y, x, pixel)
            else:
                for i in range(dims[3]):
                    pixel[i] = job.outside_value


cdef bint check_boxes(OpContext* ctx) noexcept nogil:
    cdef int64_t i, batch = input_shape(ctx, 0).dims[0]
    for i in range(ctx.inputs[2].size):
        if not 0 <= tensor_int(ctx.inputs[2], i) < batch:
            return status_fail(ctx.status, TF_OUT_OF_RANGE, "box_ind[%ld] = %ld is not in [0, %ld)", i,
                               tensor_int(ctx.inputs[2], i), batch)
    for i in range(ctx.inputs[1].size):
        if not isfinite((<const float*>ctx.inputs[1].data)[i]):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "box %ld is not finite", i // 4)
    return True


cdef bint crop_and_resize_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* images = ctx.inputs[0]
    cdef const int64_t* dims = &ctx.outputs[0].shape.dims[0]
    cdef float* room = <float*>scratch_array(ctx, 0 if images.dtype == TF_FLOAT else images.size, sizeof(float))
    if room == NULL or not check_boxes(ctx):
        return False
    cdef Cropping job = Cropping(
        images=elements_as_floats(images, 0, images.size, room), image_dims=&images.shape.dims[0],
        boxes=<const float*>ctx.inputs[1].data, image_indices=<const int32_t*>ctx.inputs[2].data,
        crops=&ctx.outputs[0], takes_nearest=slice_is(attr_string(ctx, "method"), "nearest"),
        outside_value=attr_float(ctx, "extrapolation_value"))
    parallel_for(ctx.compute.threads, dims[0] * dims[1], dims[2] * (20 + 2 * dims[3]), crop_rows, &job)
    return True


cdef public void define_crop_and_resize_ops() noexcept nogil:
    define_op("CropAndResize", crop_and_resize_shape, crop_and_resize_compute, REAL_TYPES, 0)
