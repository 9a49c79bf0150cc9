from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport (
    Slice, copy_bytes, counter_add, counter_load, counter_store, mutex_lock, mutex_unlock,
)
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport OBJECT_VARIABLE, Object, object_new
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport shape_equal, shape_text
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.core.tensor cimport Tensor, storage_keep, tensor_keep, tensor_release, tensor_share


cdef int64_t last_version


cdef void finalize(void* instance) noexcept nogil:
    tensor_release(&(<Variable*>instance).value)


cdef void* variable_new(Slice name, Status* status) noexcept nogil:
    cdef Variable* variable = <Variable*>object_new(sizeof(Variable) + name.size + 1, OBJECT_VARIABLE, finalize, status)
    if variable != NULL:
        variable.name = <char*>(variable + 1)
        copy_bytes(variable.name, name.data, name.size)
    return variable


cdef Variable* variable_of(const Tensor* handle, Status* status) noexcept nogil:
    cdef Object* instance = (<Object**>handle.data)[0] if handle.size > 0 else NULL
    if instance != NULL and instance.kind == OBJECT_VARIABLE:
        return <Variable*>instance
    status_fail(status, TF_INVALID_ARGUMENT, "the resource handle does not refer to a variable")
    return NULL


cdef int64_t variable_snapshot(Variable* variable, Tensor* value) noexcept nogil:
    cdef int64_t version
    mutex_lock(&variable.lock)
    tensor_share(value, &variable.value)
    version = variable.version
    mutex_unlock(&variable.lock)
    return version


cdef bint fail_uninitialized(const Variable* variable, Status* status) noexcept nogil:
    return status_fail(status, TF_FAILED_PRECONDITION, "variable '%s' has not been initialised", variable.name)


cdef bint variable_check_initialized(const Variable* variable, Status* status) noexcept nogil:
    return counter_load(&variable.version) != 0 or fail_uninitialized(variable, status)


cdef int64_t variable_read(Variable* variable, TF_DataType dtype, Tensor* value, Status* status) noexcept nogil:
    cdef Tensor snapshot
    cdef int64_t version = variable_snapshot(variable, &snapshot)
    if version == 0:
        return fail_uninitialized(variable, status)
    if snapshot.dtype != dtype:
        tensor_release(&snapshot)
        return status_fail(status, TF_INVALID_ARGUMENT, "variable '%s' holds %s, not %s", variable.name,
                           dtype_name(snapshot.dtype), dtype_name(dtype))
    value[0] = snapshot
    return version


cdef bint variable_assign(Variable* variable, const Tensor* value, bint keep_shape, Status* status) noexcept nogil:
    cdef Tensor kept, old
    cdef bint fits
    if not tensor_keep(&kept, value, status):
        return False
    mutex_lock(&variable.lock)
    old = variable.value
    fits = old.data == NULL or (old.dtype == value.dtype and (not keep_shape or shape_equal(&old.shape, &value.shape)))
    if fits:
        variable.value = kept
        counter_store(&variable.version, counter_add(&last_version, 1))
    mutex_unlock(&variable.lock)
    tensor_release(&old if fits else &kept)
    return fits or status_fail(
        status, TF_INVALID_ARGUMENT, "variable '%s' holds %s%s, and cannot be assigned %s%s", variable.name,
        dtype_name(old.dtype), shape_text(&old.shape).chars, dtype_name(value.dtype), shape_text(&value.shape).chars)


cdef bint variable_replace(Variable* variable, int64_t version, Tensor* value) noexcept nogil:
    cdef bint is_current
    storage_keep(value.storage)
    mutex_lock(&variable.lock)
    is_current = variable.version == version
    if is_current:
        variable.value, value[0] = value[0], variable.value
        counter_store(&variable.version, counter_add(&last_version, 1))
    mutex_unlock(&variable.lock)
    tensor_release(value)
    return is_current


cdef bint variable_clear(Variable* variable) noexcept nogil:
    cdef Tensor old
    cdef bint had_value
    mutex_lock(&variable.lock)
    old, had_value = variable.value, variable.version != 0
    memset(&variable.value, 0, sizeof(Tensor))
    counter_store(&variable.version, 0)
    mutex_unlock(&variable.lock)
    tensor_release(&old)
    return had_value
