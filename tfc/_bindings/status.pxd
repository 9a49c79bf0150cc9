from libtfc cimport TF_Status


cdef class Status:
    cdef TF_Status* pointer
    cpdef raise_if_failed(self)


# Raises the tfc.errors.OpError that a failed status stands for.
cdef int check_status(const TF_Status* status) except -1

# Spares an allocation in calls that keep the GIL and run no client's deleter. Read it before any Python code runs.
cdef TF_Status* shared_status
