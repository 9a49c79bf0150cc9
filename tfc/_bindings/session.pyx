cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libtfc cimport (TF_DeleteSession, TF_DeleteSessionOptions, TF_DeleteTensor, TF_LoadSessionFromSavedModel,
                     TF_NewSession, TF_NewSessionOptions, TF_Output, TF_Session, TF_SessionOptions, TF_SessionRun,
                     TF_Tensor)

from tfc._bindings.graph cimport Graph, Output
from tfc._bindings.status cimport Status
from tfc._bindings.tensor cimport Tensor, tensor_of_tf_tensor

import os


cdef class _Array:
    """Owns a zeroed C array."""

    cdef void* data

    def __cinit__(self, size_t count, size_t element_size):
        self.data = PyMem_Calloc(count, element_size)
        if self.data == NULL:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.data)


cdef class _Options:
    """Owns a TF_SessionOptions."""

    cdef TF_SessionOptions* pointer

    def __cinit__(self):
        self.pointer = TF_NewSessionOptions()
        if self.pointer == NULL:
            raise MemoryError

    def __dealloc__(self):
        TF_DeleteSessionOptions(self.pointer)


cdef _Array output_array(list outputs):
    cdef _Array array = _Array(len(outputs), sizeof(TF_Output))
    for index in range(len(outputs)):
        (<TF_Output*>array.data)[index] = (<Output?>outputs[index]).value
    return array


@cython.no_gc_clear  # __dealloc__ needs deletion_status.
cdef class Session:
    """Owns a TF_Session. Several threads may run it at once."""

    cdef TF_Session* pointer
    cdef Status deletion_status  # Made beforehand, since __dealloc__ must not fail.

    def __cinit__(self):
        self.deletion_status = Status()

    def __init__(self):
        raise TypeError("use Session.from_graph or Session.from_saved_model")

    def __dealloc__(self):
        if self.pointer != NULL:
            TF_DeleteSession(self.pointer, self.deletion_status.pointer)

    @staticmethod
    def from_graph(Graph graph not None):
        cdef Session session = Session.__new__(Session)
        cdef _Options options = _Options()
        cdef Status status = Status()
        session.pointer = TF_NewSession(graph.pointer, options.pointer, status.pointer)
        status.raise_if_failed()
        return session

    @staticmethod
    def from_saved_model(folder, tags, Graph graph not None):
        """Fill an empty graph with the model's graph that has exactly these tags, and restore its variables."""
        cdef Session session = Session.__new__(Session)
        cdef _Options options = _Options()
        cdef Status status = Status()
        cdef bytes encoded_folder = os.fsencode(folder)
        cdef const char* path = encoded_folder
        cdef list encoded_tags = [tag.encode() for tag in tags]
        cdef int tag_count = len(encoded_tags)
        cdef _Array tag_array = _Array(tag_count, sizeof(char*))
        for index in range(tag_count):
            (<const char**>tag_array.data)[index] = encoded_tags[index]
        with nogil:
            session.pointer = TF_LoadSessionFromSavedModel(options.pointer, NULL, path, <const char**>tag_array.data,
                                                           tag_count, graph.pointer, NULL, status.pointer)
        status.raise_if_failed()
        return session

    def run(self, feeds, fetches):
        """Return a Tensor for each Output in fetches. Feeds are pairs of an Output and its Tensor."""
        cdef list pairs = list(feeds), fetched = list(fetches)
        cdef list values = [value for _, value in pairs]  # Keeps them alive while other threads run.
        cdef list results = []
        cdef int feed_count = len(values), fetch_count = len(fetched)
        cdef _Array inputs = output_array([output for output, _ in pairs]), outputs = output_array(fetched)
        cdef _Array input_values = _Array(feed_count, sizeof(TF_Tensor*))
        cdef _Array output_values = _Array(fetch_count, sizeof(TF_Tensor*))
        cdef Status status = Status()
        cdef TF_Tensor** fed = <TF_Tensor**>input_values.data
        cdef TF_Tensor** computed = <TF_Tensor**>output_values.data
        cdef TF_Tensor* result
        try:
            for index in range(feed_count):
                fed[index] = (<Tensor?>values[index]).resolve()
            with nogil:
                TF_SessionRun(self.pointer, NULL, <TF_Output*>inputs.data, fed, feed_count, <TF_Output*>outputs.data,
                              computed, fetch_count, NULL, 0, NULL, status.pointer)
            status.raise_if_failed()
            for index in range(fetch_count):
                result, computed[index] = computed[index], NULL
                results.append(tensor_of_tf_tensor(result))
        finally:
            for index in range(feed_count):
                TF_DeleteTensor(fed[index])
            for index in range(fetch_count):
                TF_DeleteTensor(computed[index])
        return results
