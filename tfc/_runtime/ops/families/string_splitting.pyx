"""Ops that split a vector of strings into a sparse matrix of tokens."""

from libc.stdint cimport int64_t
from libc.string cimport memchr

from tfc._runtime.core.base cimport Slice, Vector, slice_make, vector_empty, vector_free, vector_push
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.status cimport allocated
from tfc._runtime.core.tensor cimport tensor_string
from tfc._runtime.ops.bindings.text cimport ascii_is_space, text_find, text_from, text_strip_front
from tfc._runtime.ops.context cimport attr_int, check_rank, scratch_array
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.packed_rows cimport packed_rows_allocate, packed_rows_shapes
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport string_store_bytes


cdef enum SplitRule:
    AT_ANY_BYTE, AT_SEPARATOR


cdef struct Splitter:
    Slice separator
    bint skips_empty
    int64_t most_splits  # Negative for no limit.
    Vector tokens  # Of slices.
    bint out_of_memory


cdef void add_token(Splitter* splitter, const char* data, size_t size) noexcept nogil:
    cdef Slice* token = <Slice*>vector_push(&splitter.tokens, sizeof(Slice))
    if token == NULL:
        splitter.out_of_memory = True
    else:
        token[0] = slice_make(data, size)


cdef void split_at_any_byte(Splitter* splitter, Slice text) noexcept nogil:
    cdef size_t i, begin = 0
    if splitter.separator.size == 0 or text.size == 0:
        for i in range(text.size):
            add_token(splitter, text.data + i, 1)
        return
    for i in range(text.size + 1):
        if i == text.size or memchr(splitter.separator.data, text.data[i], splitter.separator.size) != NULL:
            if i > begin or not splitter.skips_empty:
                add_token(splitter, text.data + begin, i - begin)
            begin = i + 1


cdef void split_at_white_space(Splitter* splitter, Slice text) noexcept nogil:
    cdef int64_t splits = 0
    cdef size_t size
    while splits != splitter.most_splits:
        text = text_strip_front(text)
        if text.size == 0:
            return
        size = 0
        while size < text.size and not ascii_is_space(text.data[size]):
            size += 1
        add_token(splitter, text.data, size)
        text = text_strip_front(text_from(text, size))
        splits += 1
    add_token(splitter, text.data, text.size)


cdef void split_at_separator(Splitter* splitter, Slice text) noexcept nogil:
    cdef int64_t splits = 0
    cdef size_t size
    while splits != splitter.most_splits:
        size = text_find(text, splitter.separator)
        if size == text.size:
            break
        add_token(splitter, text.data, size)
        text = text_from(text, size + splitter.separator.size)
        splits += 1
    add_token(splitter, text.data, text.size)


cdef bint split_shape(OpContext* ctx) noexcept nogil:
    return (check_rank(ctx, 0, 1, 1, "the input") and check_rank(ctx, 1, 0, 0, "the separator")
            and packed_rows_shapes(ctx, 0, 1, 2))


cdef bint split_rows(OpContext* ctx, Splitter* splitter) noexcept nogil:
    cdef int64_t i, before, row_count = ctx.inputs[0].size
    cdef int64_t* lengths = <int64_t*>scratch_array(ctx, row_count, sizeof(int64_t))
    if lengths == NULL:
        return False
    for i in range(row_count):
        before = splitter.tokens.count
        if ctx.kernel.variant == AT_ANY_BYTE:
            split_at_any_byte(splitter, tensor_string(ctx.inputs[0], i))
        elif splitter.separator.size == 0:
            split_at_white_space(splitter, tensor_string(ctx.inputs[0], i))
        else:
            split_at_separator(splitter, tensor_string(ctx.inputs[0], i))
        lengths[i] = splitter.tokens.count - before
    if not (allocated(not splitter.out_of_memory, ctx.status)
            and packed_rows_allocate(ctx, 0, 1, 2, lengths, row_count)):
        return False
    for i in range(ctx.outputs[1].size):
        if not string_store_bytes(&ctx.outputs[1], i, (<Slice*>splitter.tokens.items)[i], ctx.status):
            return False
    return True


cdef bint split_compute(OpContext* ctx) noexcept nogil:
    cdef Splitter splitter = Splitter(
        separator=tensor_string(ctx.inputs[1], 0), skips_empty=attr_int(ctx, "skip_empty") != 0,
        most_splits=attr_int(ctx, "maxsplit"), tokens=vector_empty(), out_of_memory=False)
    cdef bint succeeded = split_rows(ctx, &splitter)
    vector_free(&splitter.tokens)
    return succeeded


cdef public void define_string_splitting_ops() noexcept nogil:
    define_op("StringSplit", split_shape, split_compute, ALL_TYPES, OP_OWN_OUTPUTS).variant = AT_ANY_BYTE
    define_op("StringSplitV2", split_shape, split_compute, ALL_TYPES, OP_OWN_OUTPUTS).variant = AT_SEPARATOR
