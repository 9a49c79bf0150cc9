cimport cython
from libtfc cimport TF_Graph, TF_Operation, TF_Output


cdef class Graph:
    cdef TF_Graph* pointer
    cdef dict last_suffixes  # By op type, for naming operations.
    cdef object __weakref__


@cython.final
cdef class Operation:
    cdef readonly Graph graph
    cdef TF_Operation* pointer


@cython.final
cdef class Output:
    cdef readonly Graph graph
    cdef TF_Output value


# These take a name or an object, which must be of this graph.
cdef Operation operation_in(Graph graph, key)
cdef Output output_in(Graph graph, key)
