from libc.stdio cimport snprintf
from libc.string cimport strstr

from tfc._runtime.core.shape cimport Shape, shape_product
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.context cimport attr_int, attr_string, input_shape
from tfc._runtime.ops.families.einsum_equation cimport MAX_EINSUM_INPUTS, EinsumEquation, einsum_equation_parse
from tfc._runtime.ops.kernel cimport OpContext


cdef double product_flops(const OpContext* ctx) noexcept nogil:
    cdef const Shape* a = input_shape(ctx, 0)
    cdef bint is_transposed = attr_int(ctx, "transpose_a") or attr_int(ctx, "adj_x")
    return 2.0 * ctx.outputs[0].size * a.dims[a.rank - 1 - is_transposed]

cdef double einsum_flops(OpContext* ctx) noexcept nogil:
    cdef const Shape* shapes[MAX_EINSUM_INPUTS]
    cdef EinsumEquation equation
    cdef double flops = 2
    cdef int label
    shapes[:] = [input_shape(ctx, 0), input_shape(ctx, 1)]
    if not einsum_equation_parse(attr_string(ctx, "equation"), shapes, 2, &equation, ctx.status):
        return 0
    for label in range(equation.label_count):
        flops *= equation.sizes[label]
    return flops

cdef double filter_flops(const char* op_name, const OpContext* ctx) noexcept nogil:
    """Each element of the forward result takes one output channel's share of the filter."""
    cdef const Tensor* result = ctx.inputs[2] if strstr(op_name, "Backprop") else ctx.outputs
    cdef const Shape* filter = &(ctx.outputs if strstr(op_name, "BackpropFilter") else ctx.inputs[1]).shape
    return 2.0 * result.size * shape_product(filter, 0, filter.rank - (2 if strstr(op_name, "Depthwise") else 1))

cdef bint is_listed(const char* op_name, const char* names) noexcept nogil:
    cdef char word[48]
    return snprintf(word, sizeof(word), " %s ", op_name) < <int>sizeof(word) and strstr(names, word) != NULL

cdef double op_flops(const char* op_name, OpContext* ctx) noexcept nogil:
    if is_listed(op_name, " MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 "):
        return product_flops(ctx)
    if is_listed(op_name, " Conv Conv2D Conv2DBackpropInput Conv2DBackpropFilter Conv3D Conv3DBackpropInputV2 "
                          "Conv3DBackpropFilterV2 DepthwiseConv2dNative DepthwiseConv2dNativeBackpropInput "
                          "DepthwiseConv2dNativeBackpropFilter "):
        return filter_flops(op_name, ctx)
    return einsum_flops(ctx) if is_listed(op_name, " Einsum ") and ctx.input_count == 2 else 0
