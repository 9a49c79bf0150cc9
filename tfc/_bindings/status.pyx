from libtfc cimport TF_OK, TF_DeleteStatus, TF_GetCode, TF_Message, TF_NewStatus

from tfc._errors import Code, StatusError


cdef class Status:
    """Owns a TF_Status."""

    def __cinit__(self):
        self.pointer = TF_NewStatus()
        if self.pointer == NULL:
            raise MemoryError

    def __dealloc__(self):
        TF_DeleteStatus(self.pointer)

    cpdef raise_if_failed(self):
        if TF_GetCode(self.pointer) != TF_OK:
            message = TF_Message(self.pointer).decode("utf-8", "backslashreplace")
            raise StatusError(Code(<int>TF_GetCode(self.pointer)), message)
