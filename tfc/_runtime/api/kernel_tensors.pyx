"""The inputs, outputs and temporaries of a plug-in's kernel."""

from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport begin_call, check_array, client_tensors_delete
from tfc._runtime.core.base cimport WireReader, slice_equal, slice_of, wire_find, wire_reader
from tfc._runtime.core.dtype cimport REF_TYPE_OFFSET
from tfc._runtime.core.public_types cimport (
    TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_RESOURCE, TF_STRING, CBool, TF_DataType,
)
from tfc._runtime.core.status cimport Status, not_null, status_clear, status_fail, status_ok
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate_data, tensor_describe, tensor_release
from tfc._runtime.formats.op_def cimport ArgDef
from tfc._runtime.ops.context cimport input_is_spare
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.plugin_table cimport KERNEL_HOST_ARGUMENT
from tfc._runtime.ops.signature cimport args_find
from tfc._runtime.plugins.kernel_call cimport (
    KernelCall, call_argument, call_check_output, call_input, call_output, call_read_input, call_set_output,
    fills_aligned_storage, kernel_call_check, kernel_call_fail, tensor_to_read, tensor_to_write,
)
from tfc._runtime.plugins.public_types cimport TF_AllocatorAttributes, TF_InputRange_Args


cdef public int TF_NumInputs(KernelCall* call) noexcept nogil:
    return 0 if call == NULL or call.op == NULL else call.op.input_count


cdef public int TF_NumOutputs(KernelCall* call) noexcept nogil:
    return 0 if call == NULL or call.op == NULL else call.op.output_count


cdef const ArgDef* checked_argument(const KernelCall* call, bint is_output, int index, TF_DataType* dtype,
                                    Status* status) noexcept nogil:
    if (call_output(call, index, status) if is_output else call_input(call, index, status)) == NULL:
        return NULL
    return call_argument(call, is_output, index, dtype)


cdef TF_DataType declared_dtype(KernelCall* call, bint is_output, int index) noexcept nogil:
    cdef Status status = status_ok()
    cdef TF_DataType dtype = <TF_DataType>0
    cdef const ArgDef* arg = checked_argument(call, is_output, index, &dtype, &status)
    kernel_call_fail(call, &status)
    status_clear(&status)
    return <TF_DataType>(<int>dtype + (REF_TYPE_OFFSET if arg != NULL and arg.is_ref else 0))


cdef public TF_DataType TF_InputDatatype(KernelCall* call, int index) noexcept nogil:
    return declared_dtype(call, False, index)


cdef public TF_DataType TF_ExpectedOutputDataType(KernelCall* call, int index) noexcept nogil:
    return declared_dtype(call, True, index)


cdef public CBool TF_IsRefInput(KernelCall* call, int index, Status* status) noexcept nogil:
    cdef TF_DataType dtype
    cdef const ArgDef* arg = checked_argument(call, False, index, &dtype, status)
    return arg != NULL and arg.is_ref


cdef bint is_pinned_to_host(const KernelCall* call, bint is_output, int index, Status* status) noexcept nogil:
    cdef TF_DataType dtype = <TF_DataType>0
    cdef const ArgDef* arg = checked_argument(call, is_output, index, &dtype, status)
    cdef WireReader names
    if arg == NULL:
        return False
    names = wire_reader(call.instance.kernel.entry.proto)
    while wire_find(&names, KERNEL_HOST_ARGUMENT):
        if slice_equal(names.bytes, arg.name):
            return True
    return dtype in (TF_STRING, TF_RESOURCE)


cdef public CBool TF_IsHostMemoryInput(KernelCall* call, int index, Status* status) noexcept nogil:
    return is_pinned_to_host(call, False, index, status)


cdef public CBool TF_IsHostMemoryOutput(KernelCall* call, int index, Status* status) noexcept nogil:
    return is_pinned_to_host(call, True, index, status)


cdef public void TF_GetInput(KernelCall* call, int index, Tensor** tensor, Status* status) noexcept nogil:
    cdef Tensor* lent
    cdef Tensor value
    if begin_call(tensor, "the place for the tensor", status) and call_read_input(call, index, &value, status):
        lent = tensor_to_read(&value, status)
        tensor_release(&value)
        if lent != NULL:
            tensor[0] = lent


cdef bint find_inputs(const KernelCall* call, const char* name, int* start, int* length, Status* status) noexcept nogil:
    return kernel_call_check(call, status) and not_null(name, "the input's name", status) and (
        args_find(call.instance.signature.inputs, call.op.attrs, slice_of(name), start, length)
        or status_fail(status, TF_INVALID_ARGUMENT, "the op has no input '%s'", name))


cdef public void TF_InputRange(KernelCall* call, const char* name, TF_InputRange_Args* args) noexcept nogil:
    cdef int start = 0, length = 0
    cdef bint is_found
    if args != NULL and args.status != NULL:
        is_found = find_inputs(call, name, &start, &length, <Status*>args.status)
        args.start, args.stop = start if is_found else -1, start + length if is_found else -1


cdef public void TF_GetInputByName(KernelCall* call, const char* name, Tensor** tensor, Status* status) noexcept nogil:
    cdef int start = 0, length = 0
    if not find_inputs(call, name, &start, &length, status):
        return
    if length == 1:
        TF_GetInput(call, start, tensor, status)
    else:
        status_fail(status, TF_INVALID_ARGUMENT, "input '%s' is a list of %d tensors", name, length)


cdef public void TF_SetOutput(KernelCall* call, int index, const Tensor* tensor, Status* status) noexcept nogil:
    if begin_call(tensor, "the tensor", status) and call_check_output(call, index, tensor.dtype, False, status):
        call_set_output(call, index, tensor, status)


cdef public Tensor* TF_GetMutableOutput(KernelCall* call, int index, Status* status) noexcept nogil:
    cdef const Tensor* output = call_output(call, index, status)
    if output == NULL or not call_check_output(call, index, output.dtype, False, status):
        return NULL
    if output.storage != NULL:
        return tensor_to_write(output, status)
    status_fail(status, TF_FAILED_PRECONDITION, "output %d has not been set", index)
    return NULL


cdef Tensor* allocate(TF_DataType dtype, const int64_t* dims, int rank, Status* status) noexcept nogil:
    cdef Tensor* tensor = NULL
    cdef Tensor value
    if (check_array(dims, rank, "sizes", status) and tensor_describe(&value, dtype, dims, rank, status)
            and tensor_allocate_data(&value, status)):
        tensor = tensor_to_write(&value, status)
        tensor_release(&value)
    return tensor


cdef Tensor* as_output(KernelCall* call, int index, Tensor* tensor, Status* status) noexcept nogil:
    if tensor != NULL and not call_set_output(call, index, tensor, status):
        client_tensors_delete(&tensor, 1)
    return tensor


cdef public Tensor* TF_AllocateOutput(KernelCall* call, int index, TF_DataType dtype, const int64_t* dims, int rank,
                                      size_t length, Status* status) noexcept nogil:
    if not call_check_output(call, index, dtype, False, status):
        return NULL
    return as_output(call, index, allocate(dtype, dims, rank, status), status)


cdef bint can_become(const OpContext* op, int index, const Tensor* output) noexcept nogil:
    cdef const Tensor* candidate = op.inputs[index]
    return (candidate.dtype == output.dtype and candidate.size == output.size and input_is_spare(op, index)
            and fills_aligned_storage(candidate))


cdef public Tensor* TF_ForwardInputOrAllocateOutput(KernelCall* call, const int* candidates, int candidate_count,
                                                    int index, const int64_t* dims, int rank, int* forwarded,
                                                    Status* status) noexcept nogil:
    cdef const Tensor* output = call_output(call, index, status)
    cdef int i, chosen = -1
    cdef Tensor wanted
    if not (output != NULL and call_check_output(call, index, output.dtype, False, status)
            and check_array(candidates, candidate_count, "candidates", status)
            and check_array(dims, rank, "sizes", status)
            and tensor_describe(&wanted, output.dtype, dims, rank, status)):
        return NULL
    for i in range(candidate_count):
        if call_input(call, candidates[i], status) == NULL:
            return NULL
        if chosen < 0 and can_become(call.op, candidates[i], &wanted):
            chosen = candidates[i]
    if forwarded != NULL:
        forwarded[0] = chosen
    if chosen < 0:
        return as_output(call, index, allocate(wanted.dtype, dims, rank, status), status)
    wanted.data, wanted.storage = call.op.inputs[chosen].data, call.op.inputs[chosen].storage
    return as_output(call, index, tensor_to_write(&wanted, status), status)


cdef public Tensor* TF_AllocateTemp(KernelCall* call, TF_DataType dtype, const int64_t* dims, int rank,
                                    TF_AllocatorAttributes* attributes, Status* status) noexcept nogil:
    if not kernel_call_check(call, status):
        return NULL
    if attributes != NULL and attributes.struct_size == 0:
        status_fail(status, TF_INVALID_ARGUMENT, "the struct_size of the allocator's attributes is not set")
        return NULL
    return allocate(dtype, dims, rank, status)
