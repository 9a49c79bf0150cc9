from libtfc cimport TF_Tensor


cdef class Tensor:
    cdef TF_Tensor* pointer  # Whoever makes a Tensor by __new__ sets this before Python code can see it.
