"""Random orders of rows, and random choices among classes."""

from libc.math cimport INFINITY, exp, isfinite
from libc.stdint cimport int64_t, uint64_t

from tfc._runtime.core.base cimport align_up, divide_up
from tfc._runtime.core.dtype cimport FLOAT_TYPES
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, copy_elements, tensor_element, tensor_int, tensor_set_int
from tfc._runtime.ops.context cimport check_rank, input_value, input_with_rank, same_shape_as_input, scratch_array
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.distributions cimport RESERVED_PER_SAMPLE
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.philox cimport PHILOX_BLOCK_WORDS, Philox, RandomWords, random_double, random_word, random_words
from tfc._runtime.ops.random_source cimport check_seed_input, input_as_generator, random_stream_reserve
from tfc._runtime.ops.region cimport STORED_TYPES
from tfc._runtime.ops.registry cimport define_op


cdef bint shuffle_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* rows = ctx.inputs[0]
    cdef int64_t i, other, size, count = rows.shape.dims[0] if rows.shape.rank else 1
    cdef int64_t* order = <int64_t*>scratch_array(ctx, count, sizeof(int64_t))
    cdef Philox generator
    cdef RandomWords words
    if order == NULL or not random_stream_reserve(ctx, divide_up(count - 1, PHILOX_BLOCK_WORDS), &generator):
        return False
    words = random_words(generator)
    size = rows.size // count
    for i in range(count):
        order[i] = i
    for i in range(count):
        other = i + <int64_t>random_word(&words) % (count - i)
        if not copy_elements(rows.dtype, tensor_element(ctx.outputs, i * size),
                             tensor_element(rows, order[other] * size), size, ctx.status):
            return False
        order[other] = order[i]
    return True


cdef bint multinomial_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* count = input_value(ctx, 1)
    cdef Shape* shape = &ctx.outputs[0].shape
    if not (input_with_rank(ctx, 0, 2, "logits", shape) and check_rank(ctx, 1, 0, 0, "num_samples")
            and (ctx.input_count == 2 or check_seed_input(ctx, 2))):
        return False
    if count != NULL and tensor_int(count, 0) < 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "num_samples cannot be negative")
    shape.dims[1] = UNKNOWN if count == NULL else tensor_int(count, 0)
    return True


cdef void accumulate_weights(double* weights, int64_t classes) noexcept nogil:
    """Turns logits into running sums. One that is not finite has no weight."""
    cdef double total = 0, largest = -INFINITY
    cdef int64_t i
    for i in range(classes):
        if isfinite(weights[i]):
            largest = max(largest, weights[i])
    for i in range(classes):
        if isfinite(weights[i]):
            total += exp(weights[i] - largest)
        weights[i] = total


cdef int64_t count_up_to(const double* sums, int64_t classes, double bound) noexcept nogil:
    cdef int64_t middle, low = 0, high = classes
    while low < high:
        middle = low + (high - low) // 2
        if sums[middle] <= bound:
            low = middle + 1
        else:
            high = middle
    return low


cdef bint multinomial_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* logits = ctx.inputs[0]
    cdef int64_t row, i, rows = logits.shape.dims[0], classes = logits.shape.dims[1]
    cdef int64_t count = ctx.outputs[0].shape.dims[1]
    cdef uint64_t reserved = rows * align_up(count, PHILOX_BLOCK_WORDS) * 2  # A double takes two words.
    cdef double* sums = <double*>scratch_array(ctx, classes, sizeof(double))
    cdef Philox generator
    cdef RandomWords words
    if classes == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "there are no classes to choose from")
    if ctx.input_count > 2:
        generator = input_as_generator(ctx, 2)
    elif not random_stream_reserve(ctx, reserved * RESERVED_PER_SAMPLE, &generator):
        return False
    words = random_words(generator)
    for row in range(0 if sums == NULL else rows):
        convert_numbers(logits.dtype, tensor_element(logits, row * classes), TF_DOUBLE, sums, classes)
        accumulate_weights(sums, classes)
        for i in range(row * count, (row + 1) * count):
            tensor_set_int(ctx.outputs, i, count_up_to(sums, classes, random_double(&words) * sums[classes - 1]))
    return sums != NULL


cdef public void define_random_choice_ops() noexcept nogil:
    define_op("RandomShuffle", same_shape_as_input, shuffle_compute, STORED_TYPES, 0)
    define_op("Multinomial", multinomial_shape, multinomial_compute, FLOAT_TYPES, 0)
    define_op("StatelessMultinomial", multinomial_shape, multinomial_compute, FLOAT_TYPES, 0)
