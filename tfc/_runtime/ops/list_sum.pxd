from tfc._runtime.ops.kernel cimport OpContext


# AddN of tensor lists, which goes item by item with the context's own kernel. An unset item adds nothing.
cdef extern bint add_input_lists(OpContext* ctx) noexcept nogil
