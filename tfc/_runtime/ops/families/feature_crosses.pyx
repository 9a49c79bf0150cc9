"""Ops that give, for each row, every combination of one feature from each column: joined as text, or hashed."""

from libc.stdint cimport INT64_MAX, int64_t, uint64_t

from tfc._runtime.core.base cimport (
    Slice, WireWriter, memory_alloc_zeroed, memory_free, slice_make, slice_of, wire_append, wire_writer,
    wire_writer_free,
)
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INT64, TF_INVALID_ARGUMENT, TF_STRING
from tfc._runtime.core.shape cimport MAX_RANK, Shape
from tfc._runtime.core.status cimport allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_element, tensor_int, tensor_string
from tfc._runtime.ops.bindings.stable_hashes cimport farm_hash, hash_concatenate, sip_hash
from tfc._runtime.ops.bindings.text cimport text_format
from tfc._runtime.ops.context cimport (
    attr_dtype, attr_int, attr_named, check_rank, input_with_rank, merge_dim, scratch_array,
)
from tfc._runtime.ops.dimensions cimport check_one_element, dim_multiply
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.packed_rows cimport packed_rows_allocate, packed_rows_shapes
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport string_store


cdef enum CrossVersion:
    CROSS_BY_ATTRIBUTES, CROSS_WITH_SEPARATOR, CROSS_WITH_SALT

cdef enum:
    SALTED_INTEGER_BYTES = 4  # TensorFlow hashes only the lower half of an int64.


cdef struct Column:
    const Tensor* values
    const Tensor* indices  # NULL for a dense column.
    int64_t begin  # The current row's values.
    int64_t end
    int64_t chosen


cdef struct Cross:
    Column* columns
    int column_count
    Slice separator
    int64_t bucket_count
    uint64_t hash_key
    const int64_t* salt  # Only for a strong hash.
    bint is_salted
    WireWriter text


cdef bint check_columns(OpContext* ctx) noexcept nogil:
    cdef int i, sparse_count = attr_named(ctx, "sparse_types").count
    cdef Shape indices, values, dense_shape
    if attr_int(ctx, "N") != sparse_count:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "there are %ld lists of indices, but %d of values",
                           attr_int(ctx, "N"), sparse_count)
    for i in range(sparse_count):
        if not (input_with_rank(ctx, i, 2, "the indices", &indices)
                and input_with_rank(ctx, sparse_count + i, 1, "the values", &values)
                and input_with_rank(ctx, 2 * sparse_count + i, 1, "a shape", &dense_shape)
                and merge_dim(ctx, &indices.dims[0], values.dims[0], "the numbers of indices and of values")
                and merge_dim(ctx, &indices.dims[1], 2, "the length of an index and a matrix's rank")
                and merge_dim(ctx, &dense_shape.dims[0], 2, "the length of a shape and a matrix's rank")):
            return False
    for i in range(attr_named(ctx, "dense_types").count):
        if not check_rank(ctx, 3 * sparse_count + i, 2, 2, "a dense input"):
            return False
    return True


cdef bint cross_shape(OpContext* ctx) noexcept nogil:
    cdef int last = ctx.input_count - 1
    cdef Shape salt
    if ctx.kernel.variant == CROSS_WITH_SEPARATOR and not check_rank(ctx, last, 0, 0, "the separator"):
        return False
    if ctx.kernel.variant == CROSS_WITH_SALT and not (
            check_one_element(ctx, last - 2, MAX_RANK, "num_buckets")
            and check_one_element(ctx, last - 1, MAX_RANK, "strong_hash")
            and input_with_rank(ctx, last, 1, "the salt", &salt)
            and merge_dim(ctx, &salt.dims[0], 2, "the lengths of the salt and of a key")):
        return False
    return check_columns(ctx) and packed_rows_shapes(ctx, 0, 1, 2)


cdef bint find_columns(OpContext* ctx, Cross* cross, int64_t* row_count) noexcept nogil:
    cdef int i, sparse_count = <int>attr_int(ctx, "N")
    cdef int64_t rows
    cdef Column* column
    row_count[0] = 0
    for i in range(cross.column_count):
        column = &cross.columns[i]
        column.values = ctx.inputs[sparse_count + i if i < sparse_count else 2 * sparse_count + i]
        column.indices = ctx.inputs[i] if i < sparse_count else NULL
        rows = tensor_int(ctx.inputs[2 * sparse_count + i], 0) if i < sparse_count else column.values.shape.dims[0]
        if rows < 0 or (i > 0 and rows != row_count[0]):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "column %d has the wrong batch size, %ld", i, rows)
        if column.values.dtype != TF_STRING and attr_dtype(ctx, "internal_type") == TF_STRING:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "column %d is int64, but internal_type is string", i)
        row_count[0] = rows
    return True


cdef bint enter_row(OpContext* ctx, Cross* cross, int64_t row, int64_t* cross_count) noexcept nogil:
    """Rows come in order, from 0. Sparse values count only for as long as their indices do too."""
    cdef Column* column
    cdef int i
    cross_count[0] = 1
    for i in range(cross.column_count):
        column = &cross.columns[i]
        column.begin = column.chosen = column.end = column.end if row > 0 else 0
        if column.indices == NULL:
            column.end += column.values.shape.dims[1]
        else:
            while column.end < column.values.size and tensor_int(column.indices, 2 * column.end) == row:
                column.end += 1
        if not dim_multiply(ctx, cross_count, column.end - column.begin):
            return False
    return True


cdef bint choose_next(Cross* cross) noexcept nogil:
    """False once the row's combinations are used up."""
    cdef int i
    for i in range(cross.column_count - 1, -1, -1):
        cross.columns[i].chosen += 1
        if cross.columns[i].chosen < cross.columns[i].end:
            return True
        cross.columns[i].chosen = cross.columns[i].begin
    return False


cdef uint64_t hash_feature(const Cross* cross, const Column* column) noexcept nogil:
    cdef Slice feature
    if column.values.dtype == TF_STRING:
        feature = tensor_string(column.values, column.chosen)
    elif cross.salt != NULL or (cross.is_salted and column.indices != NULL):
        feature = slice_make(tensor_element(column.values, column.chosen), SALTED_INTEGER_BYTES)
    else:
        return tensor_int(column.values, column.chosen)
    return farm_hash(feature) if cross.salt == NULL else sip_hash(cross.salt[0], cross.salt[1], feature)


cdef int64_t hash_chosen(const Cross* cross) noexcept nogil:
    cdef uint64_t feature, hashed = cross.hash_key
    cdef int i
    for i in range(cross.column_count):
        feature = hash_feature(cross, &cross.columns[i])
        hashed = feature if i == 0 and cross.is_salted else hash_concatenate(hashed, feature)
    return hashed % <uint64_t>(cross.bucket_count if cross.bucket_count > 0 else INT64_MAX)


cdef void join_chosen(Cross* cross) noexcept nogil:
    cdef const Column* column
    cdef int i
    for i in range(cross.column_count):
        column = &cross.columns[i]
        if i > 0:
            wire_append(&cross.text, cross.separator)
        if column.values.dtype == TF_STRING:
            wire_append(&cross.text, tensor_string(column.values, column.chosen))
        else:
            text_format(&cross.text, "%ld", tensor_int(column.values, column.chosen))


cdef bint cross_rows(OpContext* ctx, Cross* cross, int64_t row_count) noexcept nogil:
    cdef int64_t* lengths = <int64_t*>scratch_array(ctx, row_count, sizeof(int64_t))
    cdef Tensor* values = &ctx.outputs[1]
    cdef int64_t row, done = 0
    cdef bint has_more
    if lengths == NULL:
        return False
    for row in range(row_count):
        if not enter_row(ctx, cross, row, &lengths[row]):
            return False
    if not packed_rows_allocate(ctx, 0, 1, 2, lengths, row_count):
        return False
    for row in range(row_count):
        has_more = enter_row(ctx, cross, row, &lengths[row]) and lengths[row] > 0
        while has_more:
            if values.dtype == TF_INT64:
                (<int64_t*>values.data)[done] = hash_chosen(cross)
            else:
                join_chosen(cross)
                if not string_store(values, done, &cross.text, ctx.status):
                    return False
            done += 1
            has_more = choose_next(cross)
    return True


cdef bint cross_compute(OpContext* ctx) noexcept nogil:
    cdef int last = ctx.input_count - 1
    cdef Cross cross = Cross(
        columns=NULL, column_count=attr_named(ctx, "sparse_types").count + attr_named(ctx, "dense_types").count,
        separator=slice_of("_X_"), bucket_count=attr_int(ctx, "num_buckets"), hash_key=attr_int(ctx, "hash_key"),
        salt=NULL, is_salted=ctx.kernel.variant == CROSS_WITH_SALT, text=wire_writer())
    cdef int64_t row_count
    cdef bint succeeded
    if ctx.kernel.variant == CROSS_WITH_SEPARATOR:
        cross.separator = tensor_string(ctx.inputs[last], 0)
    elif cross.is_salted:
        cross.bucket_count = tensor_int(ctx.inputs[last - 2], 0)
        cross.salt = <int64_t*>ctx.inputs[last].data if tensor_int(ctx.inputs[last - 1], 0) else NULL
    cross.columns = <Column*>memory_alloc_zeroed(cross.column_count, sizeof(Column))
    succeeded = (allocated(cross.columns != NULL, ctx.status) and find_columns(ctx, &cross, &row_count)
                 and cross_rows(ctx, &cross, row_count))
    memory_free(cross.columns)
    wire_writer_free(&cross.text)
    return succeeded


cdef public void define_feature_cross_ops() noexcept nogil:
    define_op("SparseCross", cross_shape, cross_compute, ALL_TYPES, OP_OWN_OUTPUTS).variant = CROSS_BY_ATTRIBUTES
    define_op("SparseCrossV2", cross_shape, cross_compute, ALL_TYPES, OP_OWN_OUTPUTS).variant = CROSS_WITH_SEPARATOR
    define_op("SparseCrossHashed", cross_shape, cross_compute, ALL_TYPES, OP_OWN_OUTPUTS).variant = CROSS_WITH_SALT
