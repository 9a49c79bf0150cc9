from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport COMPLEX_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_COMPLEX64
from tfc._runtime.core.tensor cimport Tensor


# In place. Real dtypes stay as they are.
cdef inline void conjugate_tensor(Tensor* tensor) noexcept nogil:
    cdef int64_t i
    for i in range(tensor.size if dtype_in(tensor.dtype, COMPLEX_TYPES) else 0):
        if tensor.dtype == TF_COMPLEX64:
            (<float*>tensor.data)[2 * i + 1] = -(<float*>tensor.data)[2 * i + 1]
        else:
            (<double*>tensor.data)[2 * i + 1] = -(<double*>tensor.data)[2 * i + 1]
