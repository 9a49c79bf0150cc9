from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext


# Runs another op's kernel on two tensors, with this op's attributes and threads. The result needs its dtype. It gets
# new data unless it has some, which for an op with OP_IN_PLACE may be an operand's.
cdef extern bint inner_op_run(OpContext* ctx, const char* name, const Tensor* first, const Tensor* second,
                              Tensor* result) noexcept nogil
