from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libtfc cimport TF_DeleteBuffer, TF_NewBuffer


cdef class Array:
    """Owns a zeroed C array."""

    def __cinit__(self, size_t count, size_t element_size):
        self.data = PyMem_Calloc(count, element_size)
        if self.data == NULL:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.data)


cdef class Buffer:
    """Owns a TF_Buffer, to receive a result."""

    def __cinit__(self):
        self.pointer = TF_NewBuffer()
        if self.pointer == NULL:
            raise MemoryError

    def __dealloc__(self):
        TF_DeleteBuffer(self.pointer)

    cdef bytes read(self):
        return (<const char*>self.pointer.data)[:self.pointer.length] if self.pointer.length else b""


cdef bytes encode(text):
    if not isinstance(text, str):
        raise TypeError(f"expected a name, got {type(text).__name__}")
    if "\0" in text:
        raise ValueError(f"the name {text!r} holds a NUL")
    return text.encode("utf-8", "surrogateescape")


cdef str decode(const char* text):
    return text.decode("utf-8", "surrogateescape")
