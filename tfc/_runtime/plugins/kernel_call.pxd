# One run of a plug-in's kernel. A reference reaches it as a handle, although the signature gives it another dtype.

from libc.stdint cimport int64_t, uintptr_t

from tfc._runtime.core.base cimport MEMORY_ALIGNMENT
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes
from tfc._runtime.formats.op_def cimport ArgDef
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plugins.held_variables cimport HeldVariables
from tfc._runtime.plugins.instance cimport KernelInstance


cdef extern from "tensorflow/c/kernels_experimental.h":
    pass

cdef struct KernelCall "TF_OpKernelContext":
    Object header  # A holder of locks may keep it beyond its end,
    OpContext* op  # when this is NULL.
    const KernelInstance* instance
    Status failure
    HeldVariables variables
    int64_t deferred  # These two change in the monitor.
    bint awaits_done

# The compute function of every PluginKernel.
cdef extern bint kernel_call_compute(OpContext* ctx) noexcept nogil

# Fails the run, unless it has failed already or the status is TF_OK. The call may be NULL.
cdef extern void kernel_call_fail(KernelCall* call, const Status* status) noexcept nogil

# These three reset the status, and check the call and the index.
cdef extern bint kernel_call_check(const KernelCall* call, Status* status) noexcept nogil
cdef extern Tensor* call_input(const KernelCall* call, int index, Status* status) noexcept nogil
cdef extern Tensor* call_output(const KernelCall* call, int index, Status* status) noexcept nogil

# The argument that a valid index falls in, and the dtype that the signature gives it.
cdef extern const ArgDef* call_argument(const KernelCall* call, bint is_output, int index,
                                        TF_DataType* dtype) noexcept nogil

# The input's elements, which for a reference are its variable's, for the caller to release.
cdef extern bint call_read_input(KernelCall* call, int index, Tensor* value, Status* status) noexcept nogil

# For an output that is to have elements of this dtype, or else to be a reference to such.
cdef extern bint call_check_output(const KernelCall* call, int index, TF_DataType dtype, bint is_ref,
                                   Status* status) noexcept nogil

# Replaces the output, which has passed that check, by a share of the value.
cdef extern bint call_set_output(KernelCall* call, int index, const Tensor* value, Status* status) noexcept nogil

# A tensor for the plug-in to delete, over the very same elements; or NULL.
cdef extern Tensor* tensor_to_write(const Tensor* value, Status* status) noexcept nogil

# The same, but over a copy unless the value has a whole block of aligned memory to itself, as in TensorFlow.
cdef extern Tensor* tensor_to_read(const Tensor* value, Status* status) noexcept nogil

cdef inline bint fills_aligned_storage(const Tensor* value) noexcept nogil:
    return (value.storage != NULL and value.storage.bytes == tensor_bytes(value)
            and <uintptr_t>value.data % MEMORY_ALIGNMENT == 0)
