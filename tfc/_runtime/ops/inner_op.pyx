from tfc._runtime.core.base cimport slice_of
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.invoke cimport op_compute, op_context, op_infer
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport OpType, registry_find


cdef bint inner_op_run(OpContext* ctx, const char* name, const Tensor* first, const Tensor* second,
                       Tensor* result) noexcept nogil:
    cdef (Tensor*)[2] operands = [<Tensor*>first, <Tensor*>second]
    cdef OpContext inner
    cdef OpType type
    if not registry_find(slice_of(name), &type, ctx.status):
        return False
    inner = op_context(type.kernel, ctx.node_name, ctx.attrs, operands, 2, result, 1, ctx.status)
    inner.compute = ctx.compute
    return op_infer(&inner) and op_compute(&inner)
