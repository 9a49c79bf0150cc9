"""Shuffled and random datasets, and the generators that give each pass over them its seeds."""

from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint64_t

from tfc._runtime.core.base cimport Vector, counter_add, vector_free, vector_pointer, vector_push_pointer
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, OBJECT_SEED_GENERATOR, Object, object_new, object_retain
from tfc._runtime.core.public_types cimport TF_INT64, TF_INVALID_ARGUMENT, TF_RESOURCE
from tfc._runtime.core.status cimport Status, status_fail, status_out_of_memory
from tfc._runtime.core.tensor cimport Tensor, tensor_set_int
from tfc._runtime.core.tensor_tuple cimport TensorTuple, tuple_free
from tfc._runtime.data.dataset cimport (
    INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Cursor, Dataset, cursor_pull, define_dataset_op, define_running_op,
    input_setting, output_dataset, run_has_failed, scalar_element,
)
from tfc._runtime.data.sequencing cimport repeat_output_dataset
from tfc._runtime.ops.context cimport attr_int, scalar_shapes
from tfc._runtime.ops.handles cimport output_resource
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.philox cimport (
    PHILOX_BLOCK_WORDS, Philox, PhiloxBlock, RandomWords, philox_from_seeds, philox_next, philox_skip, random_word,
    random_words,
)
from tfc._runtime.plan.engine cimport Run


cdef enum:
    NO_INPUT = -1

cdef struct SeedGenerator:
    Object header
    Philox generator
    bint varies  # If so, each pass takes the generator's next two words as its seeds. Else it takes the generator.
    int64_t passes

cdef struct Draws:
    Object header
    RandomWords words
    Vector ring  # Of TensorTuple*: what waits to be drawn, and NULL in the other places.
    uint64_t first  # These two are not yet reduced to places in the ring.
    uint64_t end


cdef SeedGenerator* seed_generator_new(OpContext* ctx, int seed_input, bint varies) noexcept nogil:
    cdef int64_t seed = 0, seed2 = 0
    cdef SeedGenerator* self
    cdef Philox generator
    if seed_input != NO_INPUT and not (input_setting(ctx, seed_input, "seed", INT64_MIN, &seed)
                                       and input_setting(ctx, seed_input + 1, "seed2", INT64_MIN, &seed2)):
        return NULL
    if not philox_from_seeds(&generator, seed, seed2, ctx.status):
        return NULL
    self = <SeedGenerator*>object_new(sizeof(SeedGenerator), OBJECT_SEED_GENERATOR, NULL, ctx.status)
    if self != NULL:
        self.generator, self.varies = generator, varies
    return self


cdef Philox generator_for_pass(SeedGenerator* self) noexcept nogil:
    cdef Philox generator = self.generator
    cdef PhiloxBlock block
    cdef int64_t word
    if not self.varies:
        return generator
    word = 2 * (counter_add(&self.passes, 1) - 1)
    philox_skip(&generator, word // PHILOX_BLOCK_WORDS)
    block = philox_next(&generator)
    word %= PHILOX_BLOCK_WORDS
    return Philox(key=block.words[word], counter_low=0, counter_high=block.words[word + 1])


cdef void finalize_draws(void* instance) noexcept nogil:
    cdef Draws* self = <Draws*>instance
    cdef size_t i
    for i in range(self.ring.count):
        tuple_free(<TensorTuple*>vector_pointer(&self.ring, i))
    vector_free(&self.ring)


cdef bint begin_draws(Cursor* cursor, Status* status) noexcept nogil:
    cdef Draws* draws = <Draws*>object_new(sizeof(Draws), OBJECT_INTERNAL, finalize_draws, status)
    if draws != NULL:
        draws.words = random_words(generator_for_pass(<SeedGenerator*>cursor.dataset.helper))
    cursor.helper = draws
    return draws != NULL


cdef bint give_seeds(OpContext* ctx, Dataset* dataset, int seed_input, bint varies) noexcept nogil:
    """A generator in the last input takes precedence over the seeds, unless it is the dummy."""
    cdef const Tensor* handle = ctx.inputs[ctx.input_count - 1]
    cdef Object* given = (<Object**>handle.data)[0] if handle.dtype == TF_RESOURCE and handle.size > 0 else NULL
    if given != NULL and given.kind != OBJECT_SEED_GENERATOR:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the resource handle does not refer to a seed generator")
    dataset.prepare = begin_draws
    dataset.helper = seed_generator_new(ctx, seed_input, varies) if given == NULL else object_retain(given)
    return dataset.helper != NULL


cdef TensorTuple* random_next(Cursor* cursor, Run* run) noexcept nogil:
    cdef TensorTuple* element = scalar_element(TF_INT64, run.status)
    if element != NULL:
        tensor_set_int(element.items, 0, random_word(&(<Draws*>cursor.helper).words))
    return element


cdef bint random_compute(OpContext* ctx) noexcept nogil:
    cdef Dataset* self = output_dataset(ctx, random_next, 0)
    if self != NULL:
        self.cardinality = INFINITE_CARDINALITY
    return self != NULL and give_seeds(ctx, self, 0, attr_int(ctx, "rerandomize_each_iteration"))


cdef inline TensorTuple** place_in_ring(const Cursor* cursor, uint64_t position) noexcept nogil:
    return <TensorTuple**>(<Draws*>cursor.helper).ring.items + position % <uint64_t>cursor.dataset.count


cdef bint fill_ring(Cursor* cursor, Run* run) noexcept nogil:
    """It grows with what arrives, so a buffer larger than the input costs nothing."""
    cdef Draws* draws = <Draws*>cursor.helper
    cdef uint64_t size = cursor.dataset.count
    cdef TensorTuple* element
    while draws.end - draws.first < size:
        if draws.end == draws.ring.count and draws.end < size and not vector_push_pointer(&draws.ring, NULL):
            return status_out_of_memory(run.status)
        element = cursor_pull(cursor, 0, run)
        if element == NULL:
            return not run_has_failed(run)
        place_in_ring(cursor, draws.end)[0] = element
        draws.end += 1
    return True


cdef TensorTuple* shuffle_next(Cursor* cursor, Run* run) noexcept nogil:
    """The oldest element takes the place of the one that is drawn."""
    cdef Draws* draws = <Draws*>cursor.helper
    cdef TensorTuple** drawn
    cdef TensorTuple** oldest
    cdef TensorTuple* element
    if not fill_ring(cursor, run) or draws.first == draws.end:
        return NULL
    drawn = place_in_ring(cursor, draws.first + random_word(&draws.words) % (draws.end - draws.first))
    oldest = place_in_ring(cursor, draws.first)
    element = drawn[0]
    drawn[0] = oldest[0]
    oldest[0] = NULL
    draws.first += 1
    return element


cdef bint shuffle_compute(OpContext* ctx) noexcept nogil:
    cdef Dataset* self = output_dataset(ctx, shuffle_next, 1)
    cdef bint has_seeds = ctx.inputs[2].dtype != TF_RESOURCE
    if self == NULL or not input_setting(ctx, 1, "buffer_size", INT64_MIN, &self.count):
        return False
    if self.count == UNKNOWN_CARDINALITY:
        self.count = INT64_MAX
    elif self.count <= 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "buffer_size must be positive, or -2 for the whole "
                           "dataset, but is %ld", self.count)
    self.prompt_inputs, self.is_shuffled = 0, True
    return give_seeds(ctx, self, 2 if has_seeds else NO_INPUT,
                      not has_seeds or attr_int(ctx, "reshuffle_each_iteration"))


cdef bint shuffle_and_repeat_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t count
    return (input_setting(ctx, 4, "count", -1, &count)
            and (count != 0 or status_fail(ctx.status, TF_INVALID_ARGUMENT, "count cannot be 0"))
            and shuffle_compute(ctx) and repeat_output_dataset(ctx, count))


cdef bint seed_generator_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t varies = True
    return ((ctx.input_count < 3 or input_setting(ctx, 2, "reshuffle", 0, &varies))
            and output_resource(ctx, seed_generator_new(ctx, 0, varies != 0)))


cdef bint do_nothing(OpContext* ctx) noexcept nogil:
    """The dummy is a null handle, and a generator lasts for as long as something refers to it."""
    return True


cdef public void define_dataset_shuffling_ops() noexcept nogil:
    define_dataset_op("RandomDataset", random_compute)
    define_dataset_op("RandomDatasetV2", random_compute)
    define_dataset_op("ExperimentalRandomDataset", random_compute)
    define_dataset_op("ShuffleDatasetV2", shuffle_compute)
    define_dataset_op("ShuffleDatasetV3", shuffle_compute)
    define_dataset_op("ShuffleAndRepeatDatasetV2", shuffle_and_repeat_compute)
    # Their signatures call these two stateless, yet each node has a generator of its own.
    define_running_op("ShuffleDataset", scalar_shapes, shuffle_compute, 0)
    define_running_op("ShuffleAndRepeatDataset", scalar_shapes, shuffle_and_repeat_compute, 0)
    define_dataset_op("AnonymousSeedGenerator", seed_generator_compute)
    define_dataset_op("AnonymousRandomSeedGenerator", seed_generator_compute)
    define_dataset_op("DummySeedGenerator", do_nothing)
    define_dataset_op("DeleteSeedGenerator", do_nothing)
    define_dataset_op("DeleteRandomSeedGenerator", do_nothing)
