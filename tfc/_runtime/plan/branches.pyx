from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport Attr, AttrMap, FunctionRef
from tfc._runtime.core.dtype cimport INTEGER_TYPES, dtype_in, dtype_name
from tfc._runtime.core.public_types cimport TF_ATTR_FUNC, TF_BOOL, TF_DOUBLE, TF_FLOAT, TF_INVALID_ARGUMENT, TF_STRING
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_string
from tfc._runtime.ops.context cimport check_rank
from tfc._runtime.ops.kernel cimport OpContext


cdef int branch_count(AttrMap attrs) noexcept nogil:
    cdef int i, count = 0
    for i in range(attrs.count):
        if attrs.items[i].type == TF_ATTR_FUNC:
            count += attrs.items[i].count
    return count


cdef const FunctionRef* branch_reference(AttrMap attrs, int index) noexcept nogil:
    cdef const Attr* attr = attrs.items
    while attr.type != TF_ATTR_FUNC or index >= attr.count:
        if attr.type == TF_ATTR_FUNC:
            index -= attr.count
        attr += 1
    return &attr.values.functions[index]


cdef bint tensor_truth(const Tensor* tensor, bint* truth, Status* status) noexcept nogil:
    if tensor.shape.rank > 0:
        truth[0] = tensor.size > 0
    elif tensor.dtype == TF_STRING:
        truth[0] = tensor_string(tensor, 0).size > 0
    elif tensor.dtype == TF_FLOAT:
        truth[0] = (<const float*>tensor.data)[0] != 0
    elif tensor.dtype == TF_DOUBLE:
        truth[0] = (<const double*>tensor.data)[0] != 0
    elif dtype_in(tensor.dtype, INTEGER_TYPES | 1 << TF_BOOL):
        truth[0] = tensor_int(tensor, 0) != 0
    else:
        return status_fail(status, TF_INVALID_ARGUMENT, "a %s cannot be a condition", dtype_name(tensor.dtype))
    return True


cdef bint choose_branch(OpContext* ctx, int* chosen) noexcept nogil:
    cdef int64_t index, last = branch_count(ctx.attrs) - 1
    cdef bint truth = False
    if ctx.kernel.variant == CONTROL_IF:
        if not tensor_truth(ctx.inputs[0], &truth, ctx.status):
            return False
        chosen[0] = 0 if truth else 1
        return True
    if not check_rank(ctx, 0, 0, 0, "the branch index"):
        return False
    index = tensor_int(ctx.inputs[0], 0)
    chosen[0] = <int>(index if 0 <= index <= last else last)
    return True
