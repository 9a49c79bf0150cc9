"""Elementwise ops whose results are bools."""

from libc.math cimport INFINITY, fabs, isnan
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t, uint8_t

from tfc._runtime.core.base cimport Slice, slice_equal, slice_make
from tfc._runtime.core.dtype cimport ALL_TYPES, FLOAT_TYPES, NUMBER_TYPES, QUANTIZED_TYPES, REAL_TYPES, dtype_size
from tfc._runtime.core.public_types cimport (
    TF_BOOL, TF_COMPLEX128, TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_STRING, TF_TString, TF_TString_GetDataPointer,
    TF_TString_GetSize,
)
from tfc._runtime.core.shape cimport Shape, shape_is_known
from tfc._runtime.core.status cimport status_clear
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_NONE
from tfc._runtime.ops.context cimport attr_float, attr_int, input_shape, scalar_shapes
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.numbers cimport Complex128, Complex64, Floating, Real, dispatch_real
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.tiles cimport (
    CHEAP_ELEMENT, Tile, broadcast_inputs_shape, define_elementwise, equal_inputs_shape, map_tiles,
)


cdef enum:
    EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, IS_NAN, IS_INFINITE, IS_FINITE, AND, OR, NOT

ctypedef fused Comparable:
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double
    Complex64
    Complex128


cdef void test_equality(Tile* tile, Comparable* a) noexcept nogil:
    cdef Comparable* b = <Comparable*>tile.inputs[1]
    cdef uint8_t* out = <uint8_t*>tile.output
    cdef uint8_t flip = tile.variant == NOT_EQUAL
    cdef size_t i, count = tile.count
    for i in range(count):
        out[i] = <uint8_t>(a[i] == b[i]) ^ flip


cdef inline Slice string_at(void* string) noexcept nogil:
    return slice_make(TF_TString_GetDataPointer(<TF_TString*>string), TF_TString_GetSize(<TF_TString*>string))


cdef void equality_tile(Tile* tile) noexcept nogil:
    cdef void* a = tile.inputs[0]
    cdef size_t size = dtype_size(tile.dtype)
    if tile.dtype == TF_STRING:
        (<uint8_t*>tile.output)[0] = slice_equal(string_at(a), string_at(tile.inputs[1])) == (tile.variant == EQUAL)
    elif tile.dtype == TF_FLOAT:
        test_equality[float](tile, <float*>a)
    elif tile.dtype == TF_DOUBLE:
        test_equality[double](tile, <double*>a)
    elif tile.dtype == TF_COMPLEX64:
        test_equality[Complex64](tile, <Complex64*>a)
    elif tile.dtype == TF_COMPLEX128:
        test_equality[Complex128](tile, <Complex128*>a)
    elif size == 1:
        test_equality[uint8_t](tile, <uint8_t*>a)
    elif size == 2:
        test_equality[uint16_t](tile, <uint16_t*>a)
    elif size == 4:
        test_equality[uint32_t](tile, <uint32_t*>a)
    else:
        test_equality[uint64_t](tile, <uint64_t*>a)


cdef bint equality_shape(OpContext* ctx) noexcept nogil:
    """Without incompatible_shape_error, shapes that do not broadcast give a scalar."""
    cdef const Shape* a = input_shape(ctx, 0)
    cdef const Shape* b = input_shape(ctx, 1)
    if attr_int(ctx, "incompatible_shape_error") or a.rank == 0 or b.rank == 0:
        return broadcast_inputs_shape(ctx)
    if shape_is_known(a) and shape_is_known(b) and not broadcast_inputs_shape(ctx):
        status_clear(ctx.status)
        return scalar_shapes(ctx)
    return True


cdef bint equality_compute(OpContext* ctx) noexcept nogil:
    if ctx.outputs[0].shape.rank < input_shape(ctx, 0).rank:
        (<uint8_t*>ctx.outputs[0].data)[0] = ctx.kernel.variant == NOT_EQUAL
        return True
    return map_tiles(ctx, ctx.inputs, 2, equality_tile, CHEAP_ELEMENT)


cdef void test_order(void* task, Real* a) noexcept nogil:
    cdef Tile* tile = <Tile*>task
    cdef Real* b = <Real*>tile.inputs[1]
    cdef uint8_t* out = <uint8_t*>tile.output
    cdef size_t i, count = tile.count
    if tile.variant in (GREATER, GREATER_EQUAL):
        a, b = b, a
    if tile.variant in (LESS, GREATER):
        for i in range(count):
            out[i] = a[i] < b[i]
    else:
        for i in range(count):
            out[i] = a[i] <= b[i]


cdef void classify(Tile* tile, Floating* x) noexcept nogil:
    cdef uint8_t* out = <uint8_t*>tile.output
    cdef size_t i, count = tile.count
    if tile.variant == IS_NAN:
        for i in range(count):
            out[i] = isnan(x[i]) != 0
    elif tile.variant == IS_INFINITE:
        for i in range(count):
            out[i] = fabs(x[i]) == INFINITY
    else:
        for i in range(count):
            out[i] = fabs(x[i]) < INFINITY


cdef void apply_logic(Tile* tile, uint8_t* a, uint8_t* b) noexcept nogil:
    cdef uint8_t* out = <uint8_t*>tile.output
    cdef size_t i, count = tile.count
    if tile.variant == AND:
        for i in range(count):
            out[i] = (a[i] != 0) & (b[i] != 0)
    elif tile.variant == OR:
        for i in range(count):
            out[i] = (a[i] | b[i]) != 0
    else:
        for i in range(count):
            out[i] = a[i] == 0


cdef void predicate_tile(Tile* tile) noexcept nogil:
    if tile.dtype == TF_BOOL:
        apply_logic(tile, <uint8_t*>tile.inputs[0], <uint8_t*>tile.inputs[1])
    elif tile.ctx.input_count == 2:
        dispatch_real(tile.dtype, tile, tile.inputs[0], test_order[float], test_order[double], test_order[int32_t],
                      test_order[int64_t], test_order[uint64_t])
    elif tile.dtype == TF_FLOAT:
        classify[float](tile, <float*>tile.inputs[0])
    else:
        classify[double](tile, <double*>tile.inputs[0])


cdef bint predicate_compute(OpContext* ctx) noexcept nogil:
    return map_tiles(ctx, ctx.inputs, ctx.input_count, predicate_tile, CHEAP_ELEMENT)


cdef void test_closeness(Tile* tile, Floating* a) noexcept nogil:
    cdef Floating* b = <Floating*>tile.inputs[1]
    cdef uint8_t* out = <uint8_t*>tile.output
    cdef Floating tolerance = attr_float(tile.ctx, "tolerance")
    cdef size_t i, count = tile.count
    for i in range(count):
        out[i] = <Floating>fabs(a[i] - b[i]) <= tolerance

cdef void closeness_tile(Tile* tile) noexcept nogil:
    if tile.dtype == TF_FLOAT:
        test_closeness[float](tile, <float*>tile.inputs[0])
    else:
        test_closeness[double](tile, <double*>tile.inputs[0])

cdef bint closeness_compute(OpContext* ctx) noexcept nogil:
    return map_tiles(ctx, ctx.inputs, 2, closeness_tile, CHEAP_ELEMENT)

cdef void define_predicate(const char* name, int64_t types, int variant) noexcept nogil:
    define_elementwise(name, broadcast_inputs_shape, predicate_compute, types, variant, FORMULA_NONE)


cdef public void define_predicate_ops() noexcept nogil:
    cdef int64_t comparable = NUMBER_TYPES | QUANTIZED_TYPES | 1 << TF_BOOL | 1 << TF_STRING
    define_op("Equal", equality_shape, equality_compute, comparable, OP_WIDEN_HALVES).variant = EQUAL
    define_op("NotEqual", equality_shape, equality_compute, comparable, OP_WIDEN_HALVES).variant = NOT_EQUAL
    define_op("ApproximateEqual", equal_inputs_shape, closeness_compute, 1 << TF_FLOAT | 1 << TF_DOUBLE, 0)
    define_predicate("Less", REAL_TYPES, LESS)
    define_predicate("LessEqual", REAL_TYPES, LESS_EQUAL)
    define_predicate("Greater", REAL_TYPES, GREATER)
    define_predicate("GreaterEqual", REAL_TYPES, GREATER_EQUAL)
    define_predicate("IsNan", FLOAT_TYPES, IS_NAN)
    define_predicate("IsInf", FLOAT_TYPES, IS_INFINITE)
    define_predicate("IsFinite", FLOAT_TYPES, IS_FINITE)
    define_predicate("LogicalAnd", ALL_TYPES, AND)
    define_predicate("LogicalOr", ALL_TYPES, OR)
    define_predicate("LogicalNot", ALL_TYPES, NOT)
