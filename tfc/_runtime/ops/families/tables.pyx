"""Lookup tables."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, slice_of
from tfc._runtime.core.dtype cimport ALL_TYPES, INDEX_TYPES, dtype_in, dtype_name
from tfc._runtime.core.objects cimport OBJECT_TABLE, object_retain
from tfc._runtime.core.public_types cimport (
    TF_BOOL, TF_DOUBLE, TF_FLOAT, TF_INT32, TF_INT64, TF_INVALID_ARGUMENT, TF_STRING, TF_UNIMPLEMENTED, TF_VARIANT,
    TF_DataType,
)
from tfc._runtime.core.resources cimport resources_obtain
from tfc._runtime.core.shape cimport Shape, shape_equal, shape_is_known, shape_of_rank, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type, tensor_release, tensor_set_int, tensor_string
from tfc._runtime.ops.context cimport (
    allocate_output, attr_dtype, attr_int, attr_named, attr_string, check_rank, input_shape, scalar_shapes,
    set_output_shape, unknown_shapes,
)
from tfc._runtime.ops.dimensions cimport dims_replace
from tfc._runtime.ops.handles cimport input_resource, node_resource, output_resource
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OP_READS_RESOURCE, OpContext
from tfc._runtime.ops.lookup_table cimport (
    LookupTable, TableType, lookup_export, lookup_fill, lookup_find, lookup_insert, lookup_new, lookup_remove,
    lookup_settle_type, lookup_size,
)
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.vocabulary cimport VocabularyFormat, vocabulary_read


cdef enum TableVariant:
    MUTABLE = 1
    OF_TENSORS = 2
    ANONYMOUS = 4


cdef int64_t value_types(TF_DataType key, int variant) noexcept nogil:
    cdef int64_t types = 1 << TF_INT32 | 1 << TF_FLOAT | 1 << TF_DOUBLE
    if key == TF_STRING:
        return types | 1 << TF_INT64 | 1 << TF_BOOL | (0 if variant & MUTABLE else 1 << TF_STRING)
    if key == TF_INT64:
        return types | 1 << TF_INT64 | 1 << TF_STRING | (1 << TF_VARIANT if variant & ~ANONYMOUS == MUTABLE else 0)
    return types | (0 if variant & MUTABLE else 1 << TF_STRING)


cdef bint read_type(OpContext* ctx, TableType* type) noexcept nogil:
    type[0] = TableType(key_dtype=attr_dtype(ctx, "key_dtype"), value_dtype=attr_dtype(ctx, "value_dtype"),
                        value_shape=shape_of_rank(0), is_mutable=ctx.kernel.variant & MUTABLE)
    if not dtype_in(type.value_dtype, value_types(type.key_dtype, ctx.kernel.variant)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "such a table cannot map %s to %s",
                           dtype_name(type.key_dtype), dtype_name(type.value_dtype))
    if not ctx.kernel.variant & OF_TENSORS:
        return True
    type.value_shape = attr_named(ctx, "value_shape").values.shapes[0]
    return (type.value_shape.rank == 1 and shape_is_known(&type.value_shape)) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "value_shape must be that of a vector, but is %s",
        shape_text(&type.value_shape).chars)


cdef void* obtain_table(OpContext* ctx) noexcept nogil:
    """A new reference. Unless a name shares it, the table belongs to its node."""
    cdef Slice name = attr_string(ctx, "shared_name")
    if ctx.kernel.variant & ANONYMOUS:
        return lookup_new(name, ctx.status)
    if name.size == 0 and not attr_int(ctx, "use_node_name_sharing"):
        return object_retain(node_resource(ctx, OBJECT_TABLE, lookup_new))
    return object_retain(resources_obtain(ctx.resources, OBJECT_TABLE, attr_string(ctx, "container"),
                                          name if name.size else slice_of(ctx.node_name), lookup_new, ctx.status))


cdef bint handle_compute(OpContext* ctx) noexcept nogil:
    cdef TableType type
    return (read_type(ctx, &type) and output_resource(ctx, obtain_table(ctx))
            and lookup_settle_type((<LookupTable**>ctx.outputs[0].data)[0], &type, ctx.status))


cdef LookupTable* input_table(OpContext* ctx, const Tensor* keys, const Tensor* values) noexcept nogil:
    """Checks the dtypes of those tensors that are not NULL."""
    cdef LookupTable* table = <LookupTable*>input_resource(ctx, OBJECT_TABLE, "a table")
    cdef TableType type
    if table == NULL:
        return NULL
    type.key_dtype = table.type.key_dtype if keys == NULL else keys.dtype
    type.value_dtype = table.type.value_dtype if values == NULL else values.dtype
    return table if lookup_settle_type(table, &type, ctx.status) else NULL


cdef bint values_shape(OpContext* ctx, const LookupTable* table, Shape* shape) noexcept nogil:
    shape[0] = ctx.inputs[1].shape
    return dims_replace(ctx, shape, shape.rank, shape.rank, table.type.value_shape.dims, table.type.value_shape.rank)


cdef bint check_values(OpContext* ctx, const LookupTable* table) noexcept nogil:
    cdef Shape needed
    return values_shape(ctx, table, &needed) and (shape_equal(&needed, input_shape(ctx, 2)) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "keys of shape %s need values of shape %s, not %s",
        shape_text(input_shape(ctx, 1)).chars, shape_text(&needed).chars, shape_text(input_shape(ctx, 2)).chars))


cdef bint check_mutable(OpContext* ctx, const LookupTable* table) noexcept nogil:
    return table.type.is_mutable or status_fail(ctx.status, TF_UNIMPLEMENTED, "a static table cannot be changed")


cdef bint find_shape(OpContext* ctx) noexcept nogil:
    """Only a table of scalars takes a scalar default."""
    return input_shape(ctx, 2).rank != 0 or set_output_shape(ctx, 0, input_shape(ctx, 1))


cdef bint find_compute(OpContext* ctx) noexcept nogil:
    cdef LookupTable* table = input_table(ctx, ctx.inputs[1], ctx.inputs[2])
    cdef Shape shape
    return (table != NULL and (shape_equal(input_shape(ctx, 2), &table.type.value_shape) or check_values(ctx, table))
            and values_shape(ctx, table, &shape) and allocate_output(ctx, 0, &shape)
            and lookup_find(table, ctx.inputs[1], ctx.inputs[2], ctx.outputs, ctx.compute.threads, ctx.status))


cdef bint size_compute(OpContext* ctx) noexcept nogil:
    cdef LookupTable* table = input_table(ctx, NULL, NULL)
    if table != NULL:
        tensor_set_int(ctx.outputs, 0, lookup_size(table))
    return table != NULL


cdef bint export_shape(OpContext* ctx) noexcept nogil:
    ctx.outputs[0].shape = shape_of_rank(1)
    return True


cdef bint export_compute(OpContext* ctx) noexcept nogil:
    cdef LookupTable* table = input_table(ctx, &ctx.outputs[0], &ctx.outputs[1])
    return table != NULL and lookup_export(table, &ctx.outputs[0], &ctx.outputs[1], ctx.status)


cdef bint import_compute(OpContext* ctx) noexcept nogil:
    cdef LookupTable* table = input_table(ctx, ctx.inputs[1], ctx.inputs[2])
    if table == NULL or not check_values(ctx, table):
        return False
    if ctx.inputs[1].size == 0 and not table.type.is_mutable:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "a static table needs at least one key")
    return lookup_fill(table, ctx.inputs[1], ctx.inputs[2], ctx.status)


cdef bint initialize_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 1, 1, 1, "keys") and check_rank(ctx, 2, 1, 1, "values")


cdef bint initialize_compute(OpContext* ctx) noexcept nogil:
    return input_static_table(ctx) != NULL and import_compute(ctx)


cdef bint insert_compute(OpContext* ctx) noexcept nogil:
    cdef LookupTable* table = input_table(ctx, ctx.inputs[1], ctx.inputs[2])
    return (table != NULL and check_values(ctx, table) and check_mutable(ctx, table)
            and lookup_insert(table, ctx.inputs[1], ctx.inputs[2], ctx.status))


cdef bint remove_compute(OpContext* ctx) noexcept nogil:
    cdef LookupTable* table = input_table(ctx, ctx.inputs[1], NULL)
    if table == NULL or not check_mutable(ctx, table):
        return False
    lookup_remove(table, ctx.inputs[1])
    return True


cdef LookupTable* input_static_table(OpContext* ctx) noexcept nogil:
    cdef LookupTable* table = input_table(ctx, NULL, NULL)
    if table != NULL and table.type.is_mutable:
        status_fail(ctx.status, TF_INVALID_ARGUMENT, "only a static table can be initialised")
        return NULL
    return table


cdef bint from_file_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 1, 0, 0, "filename")


cdef bint from_file_compute(OpContext* ctx) noexcept nogil:
    cdef LookupTable* table = input_static_table(ctx)
    cdef VocabularyFormat format = VocabularyFormat(
        key_column=attr_int(ctx, "key_index"), value_column=attr_int(ctx, "value_index"),
        delimiter=attr_string(ctx, "delimiter"), line_count=attr_int(ctx, "vocab_size"), offset=attr_int(ctx, "offset"))
    cdef Tensor keys, values
    if table == NULL or lookup_size(table) > 0:  # Models run a shared table's initialiser once for each of its users.
        return table != NULL
    keys = tensor_of_type(table.type.key_dtype, NULL)
    values = tensor_of_type(table.type.value_dtype, NULL)
    try:
        return (vocabulary_read(tensor_string(ctx.inputs[1], 0), &format, &keys, &values, ctx.status)
                and lookup_fill(table, &keys, &values, ctx.status))
    finally:
        tensor_release(&keys)
        tensor_release(&values)


cdef void define_table(const char* name, int variant) noexcept nogil:
    define_op(name, scalar_shapes, handle_compute, INDEX_TYPES | 1 << TF_STRING, OP_READS_RESOURCE).variant = variant


cdef public void define_table_ops() noexcept nogil:
    define_table("HashTableV2", 0)
    define_table("MutableHashTableV2", MUTABLE)
    define_table("MutableHashTableOfTensorsV2", MUTABLE | OF_TENSORS)
    define_table("AnonymousHashTable", ANONYMOUS)
    define_table("AnonymousMutableHashTable", ANONYMOUS | MUTABLE)
    define_table("AnonymousMutableHashTableOfTensors", ANONYMOUS | MUTABLE | OF_TENSORS)
    define_op("LookupTableFindV2", find_shape, find_compute, ALL_TYPES, OP_READS_RESOURCE | OP_OWN_OUTPUTS)
    define_op("LookupTableSizeV2", scalar_shapes, size_compute, ALL_TYPES, OP_READS_RESOURCE)
    define_op("LookupTableExportV2", export_shape, export_compute, ALL_TYPES, OP_READS_RESOURCE | OP_OWN_OUTPUTS)
    define_op("LookupTableImportV2", unknown_shapes, import_compute, ALL_TYPES, 0)
    define_op("LookupTableInsertV2", unknown_shapes, insert_compute, ALL_TYPES, 0)
    define_op("LookupTableRemoveV2", unknown_shapes, remove_compute, ALL_TYPES, 0)
    define_op("InitializeTableV2", initialize_shape, initialize_compute, ALL_TYPES, 0)
    define_op("InitializeTableFromTextFileV2", from_file_shape, from_file_compute, ALL_TYPES, 0)
