# Filling string tensors, and reading numbers from strings.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.core.public_types cimport TF_TString
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor, string_assign
from tfc._runtime.ops.kernel cimport OpContext


# Appends an output element's text to an empty writer, whose memory the caller checks.
ctypedef bint (*StringMaker)(OpContext* ctx, int64_t index, WireWriter* text, void* argument) noexcept nogil

# Makes each element of output 0, in order.
cdef extern bint strings_make(OpContext* ctx, StringMaker make, void* argument) noexcept nogil

# Stores what was written as an element, and empties the writer.
cdef extern bint string_store(Tensor* tensor, int64_t index, WireWriter* text, Status* status) noexcept nogil

# Stores the number that the text spells, in a tensor of 32-bit or 64-bit numbers. The scratch writer is empty.
cdef extern bint string_store_number(Tensor* tensor, int64_t index, Slice text, WireWriter* scratch,
                                     Status* status) noexcept nogil

cdef inline bint string_store_bytes(Tensor* tensor, int64_t index, Slice bytes, Status* status) noexcept nogil:
    return string_assign(<TF_TString*>tensor.data + index, bytes, status)
