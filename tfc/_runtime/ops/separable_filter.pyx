from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport parallel_for, saturating_add, saturating_mul
from tfc._runtime.core.public_types cimport TF_FLOAT
from tfc._runtime.core.shape cimport shape_product
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.context cimport input_shape, scratch_array
from tfc._runtime.ops.families.resize cimport elements_as_floats
from tfc._runtime.ops.kernel cimport OpContext


cdef struct TapTable:
    Tap* taps  # `stride` for each output position.
    int64_t* counts
    int64_t stride

cdef struct Filtering:
    const Tensor* images
    const Tensor* output
    TapTable[2] tables
    float* lines  # Two rows of the source's size for each thread.


cdef void add_four_rows(const float* image, int64_t size, const Tap* taps, float* mixed) noexcept nogil:
    cdef (const float*)[4] rows
    cdef float[4] weights
    cdef int64_t i
    for i in range(4):
        rows[i], weights[i] = image + taps[i].index * size, taps[i].weight
    for i in range(size):
        mixed[i] = (mixed[i] + rows[0][i] * weights[0] + rows[1][i] * weights[1] + rows[2][i] * weights[2]
                    + rows[3][i] * weights[3])


cdef void mix_rows(const Filtering* job, int64_t row, float* mixed, float* room) noexcept nogil:
    cdef int64_t height = job.output.shape.dims[1], size = shape_product(&job.images.shape, 2, 4)
    cdef int64_t k, i, y = row % height, top = row // height * job.images.shape.dims[1]
    cdef const Tap* taps = job.tables[0].taps + y * job.tables[0].stride
    cdef int64_t count = job.tables[0].counts[y], fours = count // 4 if job.images.dtype == TF_FLOAT else 0
    cdef const float* source
    cdef Tap tap
    memset(mixed, 0, size * sizeof(float))
    for k in range(fours):
        add_four_rows(<const float*>job.images.data + top * size, size, taps + 4 * k, mixed)
    for k in range(4 * fours, count):
        tap = taps[k]
        source = elements_as_floats(job.images, (top + tap.index) * size, size, room)
        for i in range(size):
            mixed[i] += source[i] * tap.weight


cdef void mix_columns(const Filtering* job, const float* mixed, float* line) noexcept nogil:
    cdef int64_t x, i, k, channels = job.output.shape.dims[3]
    cdef const Tap* taps
    cdef float total
    for x in range(job.output.shape.dims[2]):
        taps = job.tables[1].taps + x * job.tables[1].stride
        for i in range(channels):
            total = 0
            for k in range(job.tables[1].counts[x]):
                total += mixed[taps[k].index * channels + i] * taps[k].weight
            line[x * channels + i] = total


cdef void filter_rows(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const Filtering* job = <const Filtering*>argument
    cdef size_t row, size = shape_product(&job.images.shape, 2, 4)
    cdef float* mixed = job.lines + 2 * thread * size
    for row in range(begin, end):
        mix_rows(job, row, mixed, mixed + size)
        mix_columns(job, mixed, <float*>job.output.data + row * shape_product(&job.output.shape, 2, 4))


cdef bint separable_filter_apply(OpContext* ctx, const AxisFilter* axes) noexcept nogil:
    cdef const int64_t* dims = ctx.outputs[0].shape.dims
    cdef size_t line_size = shape_product(input_shape(ctx, 0), 2, 4)
    cdef size_t tap_count = dims[1] * axes[0].most_taps + dims[2] * axes[1].most_taps
    cdef size_t size = saturating_add(saturating_mul(tap_count, sizeof(Tap)), (dims[1] + dims[2]) * sizeof(int64_t))
    cdef int64_t* counts = <int64_t*>scratch_array(
        ctx, saturating_add(size, 2 * ctx.compute.threads * line_size * sizeof(float)), 1)
    cdef Filtering job
    cdef int64_t axis, i
    if counts == NULL:
        return False
    cdef Tap* taps = <Tap*>(counts + dims[1] + dims[2])
    for axis in range(2):
        job.tables[axis] = TapTable(taps=taps, counts=counts, stride=axes[axis].most_taps)
        for i in range(dims[1 + axis]):
            counts[i] = axes[axis].find_taps(&axes[axis], i, taps)
            taps += axes[axis].most_taps
        counts += dims[1 + axis]
    job.images = ctx.inputs[0]
    job.output = &ctx.outputs[0]
    job.lines = <float*>taps
    parallel_for(ctx.compute.threads, dims[0] * dims[1],
                 line_size * axes[0].most_taps // 4 + dims[2] * dims[3] * axes[1].most_taps, filter_rows, &job)
    return True
