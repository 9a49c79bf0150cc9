from libtfc cimport TF_Status


cdef class Status:
    cdef TF_Status* pointer
    cpdef raise_if_failed(self)
