from cpython.object cimport PyObject
from libc.stdint cimport int64_t
from libc.stdlib cimport free, malloc
from libtfc cimport (TF_OK, TF_RESOURCE_EXHAUSTED, TF_GetCode, TF_Message, TFC_CallDLManagedTensorVersionedDeleter,
                     TFC_DL_IS_COPIED, TFC_DL_READ_ONLY, TFC_DLManagedTensor, TFC_DLManagedTensorVersioned,
                     TFC_DLPackVersion, TFC_DLTensor, TFC_HandleFromDLPackVersioned, TFC_HandleToDLPackVersioned,
                     TFE_CallDLManagedTensorDeleter, TFE_DeleteTensorHandle, TFE_HandleToDLPack)

from tfc._bindings.arrays cimport copy_of_handle
from tfc._bindings.context cimport context
from tfc._bindings.status cimport Status

# With plain pointers, since a destructor must not count references to its capsule.
cdef extern from "Python.h":
    object PyCapsule_New(void* pointer, const char* name, void (*destructor)(PyObject*) noexcept)
    bint PyCapsule_IsValid(PyObject* capsule, const char* name)
    void* PyCapsule_GetPointer(PyObject* capsule, const char* name)
    int PyCapsule_SetName(PyObject* capsule, const char* name)

cdef const char* LEGACY = "dltensor"
cdef const char* VERSIONED = "dltensor_versioned"
cdef const char* USED_LEGACY = "used_dltensor"
cdef const char* USED_VERSIONED = "used_dltensor_versioned"


cdef check_exchange(Status status):
    if TF_GetCode(status.pointer) != TF_OK:
        error = MemoryError if TF_GetCode(status.pointer) == TF_RESOURCE_EXHAUSTED else BufferError
        raise error(TF_Message(status.pointer).decode())


cdef void delete_unconsumed(PyObject* capsule) noexcept:
    if PyCapsule_IsValid(capsule, VERSIONED):
        TFC_CallDLManagedTensorVersionedDeleter(PyCapsule_GetPointer(capsule, VERSIONED))
    elif PyCapsule_IsValid(capsule, LEGACY):
        TFE_CallDLManagedTensorDeleter(PyCapsule_GetPointer(capsule, LEGACY))


cdef export(TFE_TensorHandle* handle, bint is_versioned):
    cdef Status status = Status()
    cdef void* managed
    with nogil:
        managed = (TFC_HandleToDLPackVersioned(handle, status.pointer) if is_versioned
                   else TFE_HandleToDLPack(handle, status.pointer))
    check_exchange(status)
    try:
        return PyCapsule_New(managed, VERSIONED if is_versioned else LEGACY, delete_unconsumed)
    except MemoryError:
        if is_versioned:
            TFC_CallDLManagedTensorVersionedDeleter(managed)
        else:
            TFE_CallDLManagedTensorDeleter(managed)
        raise


cdef TFC_DLManagedTensorVersioned* versioned_in(capsule) noexcept:
    return <TFC_DLManagedTensorVersioned*>PyCapsule_GetPointer(<PyObject*>capsule, VERSIONED)


cdef capsule_of_handle(TFE_TensorHandle* handle, bint is_versioned, copy):
    shared = export(handle, True)  # This also refuses the dtypes that cannot be copied as bytes.
    if not copy:
        if is_versioned:
            return shared
        if copy is not None and versioned_in(shared).flags & TFC_DL_READ_ONLY:
            raise BufferError("the tensor is read-only, so sharing it needs max_version=(1, 0) or later")
        return export(handle, False)
    handle = copy_of_handle(handle)
    try:
        capsule = export(handle, is_versioned)
    finally:
        TFE_DeleteTensorHandle(handle)
    if is_versioned:
        versioned_in(capsule).flags |= TFC_DL_IS_COPIED
    return capsule


cdef void delete_upgraded(TFC_DLManagedTensorVersioned* upgraded) noexcept nogil:
    TFE_CallDLManagedTensorDeleter(upgraded.manager_ctx)
    free(upgraded)


cdef TFC_DLManagedTensorVersioned* upgrade(TFC_DLManagedTensor* legacy) except NULL:
    """Only the versioned import takes strides."""
    cdef TFC_DLManagedTensorVersioned* upgraded = <TFC_DLManagedTensorVersioned*>malloc(
        sizeof(TFC_DLManagedTensorVersioned))
    if upgraded == NULL:
        raise MemoryError
    upgraded[0] = TFC_DLManagedTensorVersioned(version=TFC_DLPackVersion(1, 0), manager_ctx=legacy,
                                               deleter=delete_upgraded, flags=0, dl_tensor=legacy.dl_tensor)
    return upgraded


cdef bint is_contiguous(const TFC_DLTensor* tensor) noexcept:
    cdef int64_t count = 1
    cdef bint is_dense = True
    cdef int axis
    if tensor.shape != NULL and tensor.strides != NULL:
        for axis in reversed(range(tensor.ndim)):
            is_dense = is_dense and (tensor.shape[axis] == 1 or tensor.strides[axis] == count)
            count *= tensor.shape[axis]
    return is_dense or count == 0


cdef TFE_TensorHandle* take_over(TFC_DLManagedTensorVersioned* managed, copy) except NULL:
    cdef Status status = Status()
    cdef TFE_TensorHandle* handle
    if copy is not None and not copy and managed.version.major == 1 and not is_contiguous(&managed.dl_tensor):
        raise BufferError("the data is not contiguous, so a tensor cannot share it, but copy is False")
    with nogil:
        handle = TFC_HandleFromDLPackVersioned(managed, status.pointer, context)
    check_exchange(status)
    return handle


cdef TFE_TensorHandle* handle_of_capsule(capsule, copy) except NULL:
    cdef PyObject* raw = <PyObject*>capsule
    cdef TFC_DLManagedTensorVersioned* managed
    cdef TFE_TensorHandle* handle
    cdef bint is_versioned = PyCapsule_IsValid(raw, VERSIONED)
    if is_versioned:
        managed = versioned_in(capsule)
    elif PyCapsule_IsValid(raw, LEGACY):
        managed = upgrade(<TFC_DLManagedTensor*>PyCapsule_GetPointer(raw, LEGACY))
    elif PyCapsule_IsValid(raw, USED_VERSIONED) or PyCapsule_IsValid(raw, USED_LEGACY):
        raise BufferError("the DLPack capsule has been consumed already")
    else:
        raise TypeError(f"expected an object with __dlpack__ or a DLPack capsule, got {type(capsule).__name__}")
    # Claimed before the GIL is released, so that no other thread takes it too.
    PyCapsule_SetName(raw, USED_VERSIONED if is_versioned else USED_LEGACY)
    cdef bint is_shared = managed.version.major != 1 or is_contiguous(&managed.dl_tensor)
    try:
        handle = take_over(managed, copy)
    except BaseException:
        PyCapsule_SetName(raw, VERSIONED if is_versioned else LEGACY)
        if not is_versioned:
            free(managed)
        raise
    if not (copy and is_shared):
        return handle
    try:
        return copy_of_handle(handle)
    finally:
        TFE_DeleteTensorHandle(handle)
