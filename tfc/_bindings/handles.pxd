# Between lists of Tensors and C's arrays of handles. None stands for NULL.

cimport cython
from libtfc cimport TFE_TensorHandle


@cython.final
cdef class Handles:
    cdef TFE_TensorHandle** items
    cdef int count
    cdef list lenders  # None if the handles are its own.

    # Moves its own handles into Tensors.
    cdef list take(self)


cdef Handles borrowed_handles(list tensors)

# All NULL, for a call to fill.
cdef Handles empty_handles(int count)
