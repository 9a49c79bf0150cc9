# Owners of what a call of the C API needs for a moment.

from libtfc cimport TF_Buffer


cdef class Array:
    cdef void* data


cdef class Buffer:
    cdef TF_Buffer* pointer
    cdef bytes read(self)


# Refuses a NUL, at which C would cut the text short.
cdef bytes encode(text)
cdef str decode(const char* text)
