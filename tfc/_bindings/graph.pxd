from libtfc cimport TF_Graph, TF_Operation, TF_Output


cdef class Graph:
    cdef TF_Graph* pointer


cdef class Operation:
    cdef readonly Graph graph
    cdef TF_Operation* pointer


cdef class Output:
    cdef readonly Graph graph
    cdef TF_Output value
