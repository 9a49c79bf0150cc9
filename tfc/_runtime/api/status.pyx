from libc.string cimport memcpy, strcmp, strlen

from tfc._runtime.core.base cimport memory_alloc, memory_alloc_zeroed, memory_free, vector_pointer, vector_push_pointer
from tfc._runtime.core.public_types cimport TF_INTERNAL, TF_INVALID_ARGUMENT, TF_OK, TF_Code
from tfc._runtime.core.status cimport Status, either, status_clear, status_fail, status_from_errno, status_message


cdef extern from "tensorflow/c/c_api_experimental.h":
    pass

ctypedef public void (*PayloadVisitor)(const char* key, const char* value, void* capture) noexcept nogil


cdef public Status* TF_NewStatus() noexcept nogil:
    return <Status*>memory_alloc_zeroed(1, sizeof(Status))


cdef public void TF_DeleteStatus(Status* status) noexcept nogil:
    if status != NULL:
        status_clear(status)
        memory_free(status)


cdef public void TF_SetStatus(Status* status, TF_Code code, const char* message) noexcept nogil:
    if status == NULL:
        return
    if code == TF_OK:
        status_clear(status)
    else:
        status_fail(status, code, "%s", either(message == NULL, "", message))


cdef public void TF_SetStatusFromIOError(Status* status, int error_code, const char* context) noexcept nogil:
    if status == NULL:
        return
    if error_code == 0:
        status_clear(status)
    else:
        status_from_errno(status, error_code, either(context == NULL, "", context))


cdef public void TF_SetPayload(Status* status, const char* key, const char* value) noexcept nogil:
    cdef size_t i, key_size, value_size
    cdef char* payload
    if status == NULL or status.code == TF_OK or key == NULL or value == NULL:
        return
    key_size, value_size = strlen(key) + 1, strlen(value) + 1
    payload = <char*>memory_alloc(key_size + value_size)
    if payload == NULL:
        return
    memcpy(payload, key, key_size)
    memcpy(payload + key_size, value, value_size)
    for i in range(status.payloads.count):
        if strcmp(<char*>vector_pointer(&status.payloads, i), payload) == 0:
            memory_free(vector_pointer(&status.payloads, i))
            (<char**>status.payloads.items)[i] = payload
            return
    if not vector_push_pointer(&status.payloads, payload):
        memory_free(payload)


cdef public void TF_ForEachPayload(const Status* status, PayloadVisitor visitor, void* capture) noexcept nogil:
    cdef const char* key
    cdef size_t i
    for i in range(0 if status == NULL or visitor == NULL else status.payloads.count):
        key = <const char*>vector_pointer(&status.payloads, i)
        visitor(key, key + strlen(key) + 1, capture)


cdef public TF_Code TF_GetCode(const Status* status) noexcept nogil:
    return TF_INVALID_ARGUMENT if status == NULL else status.code


cdef public const char* TF_Message(const Status* status) noexcept nogil:
    return <const char*>"the status is NULL" if status == NULL else status_message(status)


cdef public void TF_MakeInternalErrorStatus(Status* status, const char* message) noexcept nogil:
    TF_SetStatus(status, TF_INTERNAL, message)
