# A record never keeps a list just for its length, since the next change to the list would then have to copy it. The
# length goes in the list's description instead, where a scalar leaves the first size unused.

from libc.stdint cimport int64_t

from tfc._runtime.core.objects cimport OBJECT_TENSOR_LIST
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.core.tensor_list cimport TensorList


cdef inline void describe_list_length(Tensor* description, const Tensor* variant) noexcept nogil:
    cdef const TensorList* items
    if variant.shape.rank == 0 and variant.data != NULL:
        items = (<TensorList**>variant.data)[0]
        if items != NULL and items.header.kind == OBJECT_TENSOR_LIST:
            description.shape.dims[0] = items.items.count

cdef inline int64_t described_list_length(const Tensor* description) noexcept nogil:
    return description.shape.dims[0]
