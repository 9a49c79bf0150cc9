"""Ops that parse Example messages into sparse, dense and ragged tensors. Columns are numbered in that order."""

from libc.stdint cimport INT32_MAX, int64_t

from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport (
    Arena, HashMap, Slice, arena_alloc, arena_empty, arena_free, hash_map_empty, hash_map_free, hash_map_get,
    hash_map_put, slice_width,
)
from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_name
from tfc._runtime.core.public_types cimport TF_INT32, TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport (
    MAX_RANK, UNKNOWN, Shape, shape_merge, shape_of_rank, shape_of_vector, shape_product, shape_size, shape_text,
)
from tfc._runtime.core.status cimport allocated, arena_new, either, status_fail, status_prefix
from tfc._runtime.core.tensor cimport (
    Tensor, copy_elements, tensor_allocate_data, tensor_element, tensor_set_int, tensor_string,
)
from tfc._runtime.formats.example cimport (
    ExampleReader, Feature, example_next_feature, example_reader, feature_length, feature_read,
)
from tfc._runtime.formats.tensor_proto cimport malformed
from tfc._runtime.ops.context cimport attr_int, attr_named, check_rank, input_shape, input_with_rank
from tfc._runtime.ops.dimensions cimport check_one_element, dim_add, dims_replace
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.packed_rows cimport packed_rows_allocate, packed_rows_shapes
from tfc._runtime.ops.region cimport fill_tensor
from tfc._runtime.ops.registry cimport define_op


cdef enum KeySource:
    KEYS_IN_SCALARS, KEYS_IN_VECTORS, KEYS_IN_ATTRIBUTES

cdef enum:
    NAMES_INPUT = 1
    FIRST_KEY_INPUT = 2


cdef struct Columns:
    int sparse
    int dense
    int ragged


cdef struct Column:
    Slice key
    bint is_dense
    Feature* features  # One for each example, as are the lengths.
    int64_t* lengths


cdef Columns count_columns(const OpContext* ctx) noexcept nogil:
    return Columns(sparse=attr_named(ctx, "sparse_types").count, dense=attr_named(ctx, "Tdense").count,
                   ragged=attr_named(ctx, "ragged_value_types").count)


cdef const Tensor* dense_default(const OpContext* ctx, Columns columns, int index) noexcept nogil:
    return ctx.inputs[ctx.input_count - columns.dense + index]


cdef bint check_count(OpContext* ctx, int64_t count, int64_t types, const char* what) noexcept nogil:
    return count in (types, UNKNOWN) or status_fail(ctx.status, TF_INVALID_ARGUMENT, "there are %ld %s for %ld types",
                                                    count, what, types)


cdef bint check_keys(OpContext* ctx, Columns columns) noexcept nogil:
    cdef int i
    if ctx.kernel.variant == KEYS_IN_ATTRIBUTES:
        return (check_count(ctx, attr_named(ctx, "sparse_keys").count, columns.sparse, "sparse keys")
                and check_count(ctx, attr_named(ctx, "dense_keys").count, columns.dense, "dense keys"))
    if ctx.kernel.variant == KEYS_IN_VECTORS:
        return (check_count(ctx, ctx.inputs[FIRST_KEY_INPUT].size, columns.sparse, "sparse keys")
                and check_count(ctx, ctx.inputs[FIRST_KEY_INPUT + 1].size, columns.dense, "dense keys")
                and check_count(ctx, ctx.inputs[FIRST_KEY_INPUT + 2].size, columns.ragged, "ragged keys"))
    for i in range(FIRST_KEY_INPUT, ctx.input_count - columns.dense):
        if not check_one_element(ctx, i, MAX_RANK, "a key"):
            return False
    return check_count(ctx, attr_int(ctx, "Ndense"), columns.dense, "dense keys")


cdef bint check_batch(OpContext* ctx, Shape* batch) noexcept nogil:
    batch[0] = input_shape(ctx, 0)[0]
    if ctx.kernel.variant == KEYS_IN_ATTRIBUTES:
        return input_with_rank(ctx, 0, 0, "the example", batch)
    if not (input_with_rank(ctx, 0, 1, "the examples", batch) if ctx.kernel.variant == KEYS_IN_SCALARS
            else check_rank(ctx, 0, 0, 1, "the examples")):
        return False
    if ctx.inputs[NAMES_INPUT].size > 0 and not shape_merge(batch, input_shape(ctx, NAMES_INPUT)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the names have shape %s, but the examples %s",
                           shape_text(input_shape(ctx, NAMES_INPUT)).chars, shape_text(batch).chars)
    return check_rank(ctx, NAMES_INPUT, 0, 1, "the names")


cdef bint has_variable_length(const Shape* shape) noexcept nogil:
    return shape.rank > 0 and shape.dims[0] == UNKNOWN


cdef bint check_dense(OpContext* ctx, int index, const Shape* shape, const Tensor* default) noexcept nogil:
    cdef Shape merged = default.shape
    cdef bint varies = has_variable_length(shape)
    if shape.rank == UNKNOWN or shape_product(shape, varies, shape.rank) < varies:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "dense feature %d cannot have shape %s", index,
                           shape_text(shape).chars)
    if default.size == UNKNOWN or (default.size == 1 if varies else default.size == 0 or shape_merge(&merged, shape)):
        return True
    return status_fail(ctx.status, TF_INVALID_ARGUMENT, "dense feature %d of shape %s cannot have a default of "
                       "shape %s", index, shape_text(shape).chars, shape_text(&default.shape).chars)


cdef bint parse_shape(OpContext* ctx) noexcept nogil:
    cdef Columns columns = count_columns(ctx)
    cdef const Attr* dense_shapes = attr_named(ctx, "dense_shapes")
    cdef int64_t sparse_count = attr_int(ctx, either(ctx.kernel.variant == KEYS_IN_SCALARS, "Nsparse", "num_sparse"))
    cdef Tensor* dense
    cdef Tensor* ragged
    cdef Shape batch
    cdef int64_t split_count
    cdef int i
    if not (check_count(ctx, sparse_count, columns.sparse, "sparse features")
            and check_count(ctx, dense_shapes.count, columns.dense, "dense shapes")
            and check_count(ctx, attr_named(ctx, "ragged_split_types").count, columns.ragged, "ragged splits")
            and check_keys(ctx, columns) and check_batch(ctx, &batch)):
        return False
    split_count = shape_size(&batch) if batch.rank else 0  # A scalar example has no splits at all.
    if batch.rank and not dim_add(ctx, &split_count, 1):
        return False
    dense = ctx.outputs + 3 * columns.sparse
    ragged = dense + columns.dense
    for i in range(columns.sparse):
        packed_rows_shapes(ctx, i, columns.sparse, UNKNOWN if batch.rank == UNKNOWN else batch.rank + 1)
    for i in range(columns.dense):
        if not check_dense(ctx, i, &dense_shapes.values.shapes[i], dense_default(ctx, columns, i)):
            return False
        if batch.rank != UNKNOWN:
            dense[i].shape = dense_shapes.values.shapes[i]
            if not dims_replace(ctx, &dense[i].shape, 0, 0, batch.dims, batch.rank):
                return False
    for i in range(columns.ragged):
        ragged[i].shape = shape_of_rank(1)
        ragged[columns.ragged + i].shape = shape_of_vector(split_count)
    return True


cdef Slice column_key(const OpContext* ctx, Columns columns, int index) noexcept nogil:
    cdef int input = FIRST_KEY_INPUT
    if ctx.kernel.variant == KEYS_IN_SCALARS:
        return tensor_string(ctx.inputs[FIRST_KEY_INPUT + index], 0)
    if ctx.kernel.variant == KEYS_IN_ATTRIBUTES:
        if index < columns.sparse:
            return attr_named(ctx, "sparse_keys").values.strings[index]
        return attr_named(ctx, "dense_keys").values.strings[index - columns.sparse]
    while index >= ctx.inputs[input].size:
        index -= <int>ctx.inputs[input].size
        input += 1
    return tensor_string(ctx.inputs[input], index)


cdef bint blame_example(OpContext* ctx, int64_t row) noexcept nogil:
    cdef Slice name
    if ctx.kernel.variant == KEYS_IN_ATTRIBUTES or ctx.inputs[NAMES_INPUT].size == 0:
        return status_prefix(ctx.status, "example %ld", row)
    name = tensor_string(ctx.inputs[NAMES_INPUT], row)
    return status_prefix(ctx.status, "example '%.*s'", slice_width(name), name.data)


cdef bint blame_feature(OpContext* ctx, const Column* column, int64_t row) noexcept nogil:
    status_prefix(ctx.status, "feature '%.*s'", slice_width(column.key), column.key.data)
    return blame_example(ctx, row)


cdef bint find_features(OpContext* ctx, const HashMap* by_key) noexcept nogil:
    """Of two features with one name the later counts, though one with no list does so only in a batch, if not dense."""
    cdef ExampleReader reader
    cdef Column* column
    cdef int64_t row
    for row in range(ctx.inputs[0].size):
        reader = example_reader(tensor_string(ctx.inputs[0], row))
        while example_next_feature(&reader):
            column = <Column*>hash_map_get(by_key, reader.name)
            if column != NULL and (reader.feature.dtype != 0 or (input_shape(ctx, 0).rank and not column.is_dense)):
                column.features[row] = reader.feature
        if reader.malformed:
            malformed(ctx.status, "Example")
            return blame_example(ctx, row)
    return True


cdef bint measure_features(OpContext* ctx, Column* column, TF_DataType dtype) noexcept nogil:
    cdef Feature feature
    cdef int64_t row
    for row in range(ctx.inputs[0].size):
        feature = column.features[row]
        if feature.dtype != 0 and feature.dtype != dtype:
            status_fail(ctx.status, TF_INVALID_ARGUMENT, "it holds %s, not %s", dtype_name(feature.dtype),
                        dtype_name(dtype))
            return blame_feature(ctx, column, row)
        column.lengths[row] = feature_length(feature)
        if column.lengths[row] < 0:
            malformed(ctx.status, "Feature")
            return blame_feature(ctx, column, row)
    return True


cdef bint read_end_to_end(OpContext* ctx, const Column* column, Tensor* values) noexcept nogil:
    cdef int64_t row, done = 0
    for row in range(ctx.inputs[0].size):
        if not feature_read(column.features[row], values, done, ctx.status):
            return False
        done += column.lengths[row]
    return True


cdef bint fill_ragged(OpContext* ctx, const Column* column, Tensor* values, Tensor* splits) noexcept nogil:
    cdef int64_t row, total = 0
    if not tensor_allocate_data(splits, ctx.status):
        return False
    for row in range(ctx.inputs[0].size + 1):
        total += column.lengths[row - 1] if row > 0 else 0
        if row < splits.size:
            tensor_set_int(splits, row, total)
    if splits.dtype == TF_INT32 and total > INT32_MAX:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "there are too many values for int32 splits")
    values.shape = shape_of_vector(total)
    return tensor_allocate_data(values, ctx.status) and read_end_to_end(ctx, column, values)


cdef bint fill_padded(OpContext* ctx, const Column* column, const Shape* shape, const Tensor* padding,
                      Tensor* output) noexcept nogil:
    cdef int64_t row, longest = 0, step = shape_product(shape, 1, shape.rank)
    for row in range(ctx.inputs[0].size):
        longest = max(longest, column.lengths[row])
        if column.lengths[row] % step:
            status_fail(ctx.status, TF_INVALID_ARGUMENT, "%ld values do not fit shape %s", column.lengths[row],
                        shape_text(shape).chars)
            return blame_feature(ctx, column, row)
    output.shape.dims[input_shape(ctx, 0).rank] = longest // step
    if not (tensor_allocate_data(output, ctx.status) and fill_tensor(ctx, output, padding.data)):
        return False
    for row in range(ctx.inputs[0].size):
        if not feature_read(column.features[row], output, row * longest, ctx.status):
            return False
    return True


cdef bint fill_fixed_row(OpContext* ctx, const Column* column, const Shape* shape, const Tensor* default,
                         Tensor* output, int64_t row) noexcept nogil:
    cdef int64_t size = shape_size(shape)
    if column.features[row].dtype == 0:
        if default.size == 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "it is missing, and has no default")
        return copy_elements(output.dtype, tensor_element(output, row * size), default.data, size, ctx.status)
    if column.lengths[row] != size:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%ld values do not fit shape %s", column.lengths[row],
                           shape_text(shape).chars)
    return feature_read(column.features[row], output, row * size, ctx.status)


cdef bint fill_dense(OpContext* ctx, const Column* column, const Shape* shape, const Tensor* default,
                     Tensor* output) noexcept nogil:
    cdef int64_t row
    if has_variable_length(shape):
        return fill_padded(ctx, column, shape, default, output)
    if not tensor_allocate_data(output, ctx.status):
        return False
    for row in range(ctx.inputs[0].size):
        if not fill_fixed_row(ctx, column, shape, default, output, row):
            return blame_feature(ctx, column, row)
    return True


cdef bint fill_column(OpContext* ctx, Columns columns, int index, Column* column) noexcept nogil:
    cdef Tensor* values = &ctx.outputs[(1 if index < columns.sparse else 2) * columns.sparse + index]
    if not measure_features(ctx, column, values.dtype):
        return False
    if column.is_dense:
        index -= columns.sparse
        return fill_dense(ctx, column, &attr_named(ctx, "dense_shapes").values.shapes[index],
                          dense_default(ctx, columns, index), values)
    if index >= columns.sparse:
        return fill_ragged(ctx, column, values, values + columns.ragged)
    return (packed_rows_allocate(ctx, index, columns.sparse, input_shape(ctx, 0).rank + 1, column.lengths,
                                 ctx.inputs[0].size) and read_end_to_end(ctx, column, values))


cdef bint parse_columns(OpContext* ctx, HashMap* by_key, Arena* arena) noexcept nogil:
    cdef Columns columns = count_columns(ctx)
    cdef int i, count = columns.sparse + columns.dense + columns.ragged
    cdef Column* table = <Column*>arena_new(arena, count, sizeof(Column), ctx.status)
    cdef int64_t* lengths = <int64_t*>arena_new(arena, ctx.inputs[0].size, sizeof(int64_t), ctx.status)
    if table == NULL or lengths == NULL:
        return False
    for i in range(count):
        table[i] = Column(key=column_key(ctx, columns, i), is_dense=0 <= i - columns.sparse < columns.dense,
                          features=<Feature*>arena_alloc(arena, ctx.inputs[0].size, sizeof(Feature)), lengths=lengths)
        if hash_map_get(by_key, table[i].key) != NULL:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the key '%.*s' is listed twice",
                               slice_width(table[i].key), table[i].key.data)
        if not allocated(table[i].features != NULL and hash_map_put(by_key, table[i].key, &table[i]), ctx.status):
            return False
    if not find_features(ctx, by_key):
        return False
    for i in range(count):
        if not fill_column(ctx, columns, i, &table[i]):
            return False
    return True


cdef bint parse_compute(OpContext* ctx) noexcept nogil:
    cdef HashMap by_key = hash_map_empty()
    cdef Arena arena = arena_empty()
    cdef bint succeeded = parse_columns(ctx, &by_key, &arena)
    hash_map_free(&by_key)
    arena_free(&arena)
    return succeeded


cdef public void define_example_ops() noexcept nogil:
    define_op("ParseExample", parse_shape, parse_compute, ALL_TYPES, OP_OWN_OUTPUTS).variant = KEYS_IN_SCALARS
    define_op("ParseExampleV2", parse_shape, parse_compute, ALL_TYPES, OP_OWN_OUTPUTS).variant = KEYS_IN_VECTORS
    define_op("ParseSingleExample", parse_shape, parse_compute, ALL_TYPES, OP_OWN_OUTPUTS).variant = KEYS_IN_ATTRIBUTES
