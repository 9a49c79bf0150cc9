"""Ops that read or change parts of a variable, at a cost that does not grow with the rest of it."""

from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport NUMBER_TYPES, REAL_TYPES
from tfc._runtime.core.public_types cimport TF_BOOL, TF_VARIANT
from tfc._runtime.core.tensor cimport Tensor, tensor_release
from tfc._runtime.core.variable cimport Variable, variable_of, variable_read
from tfc._runtime.ops.context cimport unknown_shapes
from tfc._runtime.ops.families.scatter cimport scatter_at_rows, scatter_at_tuples
from tfc._runtime.ops.float8 cimport FLOAT8_TYPES
from tfc._runtime.ops.inner_op cimport inner_op_run
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OP_READS_RESOURCE, OpContext
from tfc._runtime.ops.region cimport COMMON_QUANTIZED_TYPES, STORED_TYPES, VALUE_TYPES
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.slice_spec cimport SliceSpec, slice_spec_assign, slice_spec_parse
from tfc._runtime.ops.updates cimport (
    UPDATE_ADD, UPDATE_ASSIGN, UPDATE_DIVIDE, UPDATE_MAXIMUM, UPDATE_MINIMUM, UPDATE_MULTIPLY, UPDATE_SUBTRACT,
    UpdateKind,
)
from tfc._runtime.ops.variable_edit cimport edit_variables


cdef bint gather_nd_compute(OpContext* ctx) noexcept nogil:
    cdef Variable* variable = variable_of(ctx.inputs[0], ctx.status)
    cdef Tensor table
    if variable == NULL or not variable_read(variable, ctx.outputs[0].dtype, &table, ctx.status):
        return False
    try:
        return inner_op_run(ctx, "GatherNd", &table, ctx.inputs[1], ctx.outputs)
    finally:
        tensor_release(&table)


cdef bint change_rows(OpContext* ctx, Tensor** values) noexcept nogil:
    return scatter_at_rows(ctx, <UpdateKind>ctx.kernel.variant, values[0], ctx.inputs[1], ctx.inputs[2])


cdef bint rows_compute(OpContext* ctx) noexcept nogil:
    return edit_variables(ctx, 1, ctx.inputs[2].dtype, change_rows)


cdef bint change_at_tuples(OpContext* ctx, Tensor** values) noexcept nogil:
    return scatter_at_tuples(ctx, <UpdateKind>ctx.kernel.variant, values[0], ctx.inputs[1], ctx.inputs[2])


cdef bint tuples_compute(OpContext* ctx) noexcept nogil:
    return edit_variables(ctx, 1, ctx.inputs[2].dtype, change_at_tuples)


cdef bint change_slice(OpContext* ctx, Tensor** values) noexcept nogil:
    cdef SliceSpec spec
    return slice_spec_parse(ctx, &values[0].shape, &spec) and slice_spec_assign(ctx, &spec, values[0], ctx.inputs[4])


cdef bint slice_compute(OpContext* ctx) noexcept nogil:
    return edit_variables(ctx, 1, ctx.inputs[4].dtype, change_slice)


cdef void define_scatters(const char* by_row, const char* by_tuple, UpdateKind kind, int64_t types) noexcept nogil:
    define_op(by_row, unknown_shapes, rows_compute, types, 0).variant = kind
    if by_tuple != NULL:
        define_op(by_tuple, unknown_shapes, tuples_compute, types, 0).variant = kind


cdef public void define_variable_slice_ops() noexcept nogil:
    define_op("ResourceGatherNd", unknown_shapes, gather_nd_compute, STORED_TYPES, OP_READS_RESOURCE | OP_OWN_OUTPUTS)
    define_op("ResourceStridedSliceAssign", unknown_shapes, slice_compute,
              STORED_TYPES | FLOAT8_TYPES | COMMON_QUANTIZED_TYPES, 0)
    define_scatters("ResourceScatterUpdate", "ResourceScatterNdUpdate", UPDATE_ASSIGN, VALUE_TYPES | 1 << TF_VARIANT)
    define_scatters("ResourceScatterAdd", "ResourceScatterNdAdd", UPDATE_ADD, NUMBER_TYPES | 1 << TF_BOOL)
    define_scatters("ResourceScatterSub", "ResourceScatterNdSub", UPDATE_SUBTRACT, NUMBER_TYPES)
    define_scatters("ResourceScatterMin", "ResourceScatterNdMin", UPDATE_MINIMUM, REAL_TYPES)
    define_scatters("ResourceScatterMax", "ResourceScatterNdMax", UPDATE_MAXIMUM, REAL_TYPES)
    define_scatters("ResourceScatterMul", NULL, UPDATE_MULTIPLY, NUMBER_TYPES)
    define_scatters("ResourceScatterDiv", NULL, UPDATE_DIVIDE, NUMBER_TYPES)
