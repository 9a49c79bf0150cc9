from libtfc cimport TF_OK, TF_DeleteStatus, TF_GetCode, TF_Message, TF_NewStatus

from tfc.errors import _BY_CODE


cdef int check_status(const TF_Status* status) except -1:
    cdef int code = TF_GetCode(status)
    if code == TF_OK:
        return 0
    cdef bytes message = TF_Message(status)
    raise _BY_CODE[code](message.decode("utf-8", "backslashreplace"))


cdef TF_Status* new_status() except NULL:
    cdef TF_Status* status = TF_NewStatus()
    if status == NULL:
        raise MemoryError
    return status


cdef class Status:
    """Owns a TF_Status."""

    def __cinit__(self):
        self.pointer = new_status()

    def __dealloc__(self):
        TF_DeleteStatus(self.pointer)

    cpdef raise_if_failed(self):
        check_status(self.pointer)


shared_status = new_status()
