from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport (
    Slice, copy_bytes, counter_add, counter_load, counter_store, mutex_lock, mutex_unlock,
)
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport (
    OBJECT_VARIABLE, Object, object_is_unshared, object_new, object_release, object_retain,
)
from tfc._runtime.core.public_types cimport (
    TF_FAILED_PRECONDITION, TF_FLOAT, TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_Code, TF_DataType,
)
from tfc._runtime.core.shape cimport shape_equal, shape_text
from tfc._runtime.core.status cimport Status, status_clear, status_fail, status_ok
from tfc._runtime.core.stowage cimport Stowage, stowage_new, stowage_read
from tfc._runtime.core.tensor cimport (
    Tensor, storage_keep, tensor_clone, tensor_keep, tensor_of_type, tensor_release, tensor_share,
)


cdef enum:
    LEAST_STOWED_FLOATS = 8 * 1024

cdef int64_t last_version


cdef void finalize(void* instance) noexcept nogil:
    tensor_release(&(<Variable*>instance).value)
    drop_stowage(<Variable*>instance)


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


cdef int64_t variable_describe(Variable* variable, Tensor* value) noexcept nogil:
    cdef int64_t version
    mutex_lock(&variable.lock)
    value[0] = tensor_of_type(variable.value.dtype, &variable.value.shape)
    version = variable.version
    mutex_unlock(&variable.lock)
    return version


cdef int64_t variable_stow(Variable* variable, Tensor* value, Stowage** stowage) noexcept nogil:
    cdef Status ignored = status_ok()
    cdef int64_t version
    mutex_lock(&variable.lock)
    if variable.value.data != NULL and variable.value.dtype == TF_FLOAT and variable.value.size >= LEAST_STOWED_FLOATS:
        variable.stowage = stowage_new(&variable.value, &ignored)
    stowage[0] = <Stowage*>object_retain(variable.stowage)
    tensor_share(value, &variable.value)
    version = variable.version
    mutex_unlock(&variable.lock)
    status_clear(&ignored)
    return version


cdef void drop_stowage(Variable* variable) noexcept nogil:
    object_release(variable.stowage)
    variable.stowage = NULL


cdef bint fail_uninitialized(const Variable* variable, TF_Code code, Status* status) noexcept nogil:
    return status_fail(status, code, "variable '%s' has not been initialised", variable.name)


cdef bint variable_check_initialized(const Variable* variable, Status* status) noexcept nogil:
    return counter_load(&variable.version) != 0 or fail_uninitialized(variable, TF_FAILED_PRECONDITION, status)


cdef bint check_dtype(const Variable* variable, const Tensor* value, TF_DataType dtype, Status* status) noexcept nogil:
    return value.dtype == dtype or status_fail(status, TF_INVALID_ARGUMENT, "variable '%s' holds %s, not %s",
                                               variable.name, dtype_name(value.dtype), dtype_name(dtype))


cdef bint bring_out(Variable* variable, TF_DataType dtype, TF_Code if_uninitialized, Status* status) noexcept nogil:
    """Makes sure that a locked variable has a value of this dtype, with its data."""
    if variable.version == 0:
        return fail_uninitialized(variable, if_uninitialized, status)
    if not check_dtype(variable, &variable.value, dtype, status):
        return False
    if variable.stowage != NULL and stowage_read(variable.stowage, &variable.value, status):
        drop_stowage(variable)
    return variable.stowage == NULL


cdef bint variable_read(Variable* variable, TF_DataType dtype, Tensor* value, Status* status) noexcept nogil:
    cdef bint succeeded
    mutex_lock(&variable.lock)
    succeeded = bring_out(variable, dtype, TF_FAILED_PRECONDITION, status)
    if succeeded:
        tensor_share(value, &variable.value)
    mutex_unlock(&variable.lock)
    return succeeded


cdef bint variable_assign(Variable* variable, const Tensor* value, bint keep_shape, Status* status) noexcept nogil:
    cdef Tensor kept, old
    cdef bint fits
    if not tensor_keep(&kept, value, status):
        return False
    mutex_lock(&variable.lock)
    old = variable.value
    fits = variable.version == 0 or (old.dtype == value.dtype
                                     and (not keep_shape or shape_equal(&old.shape, &value.shape)))
    if fits:
        drop_stowage(variable)
        variable.value = kept
        if not shape_equal(&old.shape, &kept.shape):
            counter_add(&variable.shape_version, 1)
        counter_store(&variable.version, counter_add(&last_version, 1))
    mutex_unlock(&variable.lock)
    tensor_release(&old if fits else &kept)
    return fits or status_fail(
        status, TF_INVALID_ARGUMENT, "variable '%s' holds %s%s, and cannot be assigned %s%s", variable.name,
        dtype_name(old.dtype), shape_text(&old.shape).chars, dtype_name(value.dtype), shape_text(&value.shape).chars)


cdef bint variable_clear(Variable* variable) noexcept nogil:
    cdef Tensor old
    cdef bint had_value
    mutex_lock(&variable.lock)
    old, had_value = variable.value, variable.version != 0
    memset(&variable.value, 0, sizeof(Tensor))
    drop_stowage(variable)
    counter_store(&variable.version, 0)
    counter_add(&variable.shape_version, 1)
    mutex_unlock(&variable.lock)
    tensor_release(&old)
    return had_value


cdef bint make_editable(Variable* variable, TF_DataType dtype, Status* status) noexcept nogil:
    cdef Tensor copy
    if not bring_out(variable, dtype, TF_NOT_FOUND, status):
        return False
    if object_is_unshared(variable.value.storage):
        return True
    if not tensor_clone(&copy, &variable.value, status):
        return False
    tensor_release(&variable.value)
    variable.value = copy
    return storage_keep(copy.storage)


cdef bint variable_begin_edit(Variable* variable, TF_DataType dtype, Status* status) noexcept nogil:
    mutex_lock(&variable.lock)
    if make_editable(variable, dtype, status):
        return True
    mutex_unlock(&variable.lock)
    return False


cdef void variable_end_edit(Variable* variable) noexcept nogil:
    counter_store(&variable.version, counter_add(&last_version, 1))
    mutex_unlock(&variable.lock)
