"""Defining ops, for plug-ins."""

from libc.stdint cimport int64_t, uint32_t

from tfc._runtime.api.shape_functions cimport ShapeInference
from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.base cimport (
    WIRE_VARINT, WireWriter, memory_alloc_zeroed, memory_free, slice_of, wire_begin, wire_end, wire_put_bytes,
    wire_put_number, wire_writer_free,
)
from tfc._runtime.core.public_types cimport CBool
from tfc._runtime.core.status cimport Status, status_clear, status_ok, status_pass_on
from tfc._runtime.formats.fields cimport OP_ATTR, OP_INPUT, OP_IS_STATEFUL, OP_NAME, OP_OUTPUT
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.plugin_table cimport PluginOp
from tfc._runtime.plugins.op_library cimport library_note_op
from tfc._runtime.plugins.op_spec cimport (
    DEPRECATION_EXPLANATION, DEPRECATION_VERSION, OP_ALLOWS_UNINITIALIZED_INPUT, OP_DEPRECATION, OP_IS_AGGREGATE,
    OP_IS_COMMUTATIVE,
)
from tfc._runtime.plugins.registration cimport register_plugin_op


cdef extern from "tensorflow/c/ops.h":
    pass

cdef struct OpBuilder "TF_OpDefinitionBuilder":
    WireWriter draft
    void* shape_function

ctypedef public void (*PluginShapeFunction)(ShapeInference* inference, Status* status) noexcept nogil


cdef bint call_shape_function(OpContext* ctx) noexcept nogil:
    cdef PluginShapeFunction function = <PluginShapeFunction>(<const PluginOp*>ctx.kernel).shape_function
    cdef ShapeInference inference = ShapeInference(op=ctx)
    cdef Status outcome = status_ok()
    if function != NULL:
        function(&inference, &outcome)
    try:
        return status_pass_on(&outcome, ctx.status)
    finally:
        status_clear(&outcome)


cdef void add_text(OpBuilder* builder, uint32_t field, const char* text) noexcept nogil:
    if builder != NULL:
        wire_put_bytes(&builder.draft, field, slice_of(text))


cdef void set_flag(OpBuilder* builder, uint32_t field, bint value) noexcept nogil:
    if builder != NULL:
        wire_put_number(&builder.draft, field, WIRE_VARINT, value)


cdef public OpBuilder* TF_NewOpDefinitionBuilder(const char* op_name) noexcept nogil:
    cdef OpBuilder* builder = <OpBuilder*>memory_alloc_zeroed(1, sizeof(OpBuilder))
    add_text(builder, OP_NAME, op_name)
    return builder


cdef public void TF_DeleteOpDefinitionBuilder(OpBuilder* builder) noexcept nogil:
    if builder != NULL:
        wire_writer_free(&builder.draft)
        memory_free(builder)


cdef public void TF_RegisterOpDefinition(OpBuilder* builder, Status* status) noexcept nogil:
    if begin_call(builder, "the builder", status):
        register_plugin_op(&builder.draft, call_shape_function, builder.shape_function, status)
    else:
        library_note_op(slice_of(""), status)
    TF_DeleteOpDefinitionBuilder(builder)


cdef public void TF_OpDefinitionBuilderAddAttr(OpBuilder* builder, const char* spec) noexcept nogil:
    add_text(builder, OP_ATTR, spec)


cdef public void TF_OpDefinitionBuilderAddInput(OpBuilder* builder, const char* spec) noexcept nogil:
    add_text(builder, OP_INPUT, spec)


cdef public void TF_OpDefinitionBuilderAddOutput(OpBuilder* builder, const char* spec) noexcept nogil:
    add_text(builder, OP_OUTPUT, spec)


cdef public void TF_OpDefinitionBuilderSetIsCommutative(OpBuilder* builder, CBool value) noexcept nogil:
    set_flag(builder, OP_IS_COMMUTATIVE, value)


cdef public void TF_OpDefinitionBuilderSetIsAggregate(OpBuilder* builder, CBool value) noexcept nogil:
    set_flag(builder, OP_IS_AGGREGATE, value)


cdef public void TF_OpDefinitionBuilderSetIsStateful(OpBuilder* builder, CBool value) noexcept nogil:
    set_flag(builder, OP_IS_STATEFUL, value)


cdef public void TF_OpDefinitionBuilderSetAllowsUninitializedInput(OpBuilder* builder, CBool value) noexcept nogil:
    set_flag(builder, OP_ALLOWS_UNINITIALIZED_INPUT, value)


cdef public void TF_OpDefinitionBuilderDeprecated(OpBuilder* builder, int version,
                                                  const char* explanation) noexcept nogil:
    cdef size_t begun
    if builder != NULL:
        begun = wire_begin(&builder.draft, OP_DEPRECATION)
        wire_put_number(&builder.draft, DEPRECATION_VERSION, WIRE_VARINT, <int64_t>version)
        add_text(builder, DEPRECATION_EXPLANATION, explanation)
        wire_end(&builder.draft, begun)


cdef public void TF_OpDefinitionBuilderSetShapeInferenceFunction(OpBuilder* builder,
                                                                 PluginShapeFunction function) noexcept nogil:
    if builder != NULL:
        builder.shape_function = <void*>function
