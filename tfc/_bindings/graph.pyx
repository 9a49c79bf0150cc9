from libc.stdint cimport int64_t
from libtfc cimport (TF_Buffer, TF_DeleteGraph, TF_DeleteImportGraphDefOptions, TF_GraphGetTensorNumDims,
                     TF_GraphGetTensorShape, TF_GraphImportGraphDef, TF_GraphNextOperation, TF_GraphOperationByName,
                     TF_ImportGraphDefOptions, TF_Input, TF_NewGraph, TF_NewImportGraphDefOptions, TF_OperationInput,
                     TF_OperationName, TF_OperationNumControlOutputs, TF_OperationNumInputs, TF_OperationNumOutputs,
                     TF_OperationOpType, TF_OperationOutputNumConsumers, TF_OperationOutputType)

from tfc._bindings.status cimport Status

from tfc._dtypes import value_dtype


cdef Operation wrap_operation(Graph graph, TF_Operation* pointer):
    cdef Operation operation = Operation.__new__(Operation)
    operation.graph = graph
    operation.pointer = pointer
    return operation


cdef Output wrap_output(Graph graph, TF_Output value):
    cdef Output output = Output.__new__(Output)
    output.graph = graph
    output.value = value
    return output


cdef class Graph:
    """Owns a TF_Graph."""

    def __cinit__(self):
        self.pointer = TF_NewGraph()
        if self.pointer == NULL:
            raise MemoryError

    def __dealloc__(self):
        TF_DeleteGraph(self.pointer)

    def import_graph_def(self, bytes serialized not None):
        """Add all the nodes of a binary GraphDef, or none."""
        cdef Status status = Status()
        cdef TF_Buffer buffer = TF_Buffer(<const char*>serialized, len(serialized), NULL)
        cdef TF_ImportGraphDefOptions* options = TF_NewImportGraphDefOptions()
        if options == NULL:
            raise MemoryError
        with nogil:
            TF_GraphImportGraphDef(self.pointer, &buffer, options, status.pointer)
            TF_DeleteImportGraphDefOptions(options)
        status.raise_if_failed()

    def operations(self):
        """In the order they were added."""
        cdef size_t position = 0
        cdef TF_Operation* pointer = TF_GraphNextOperation(self.pointer, &position)
        operations = []
        while pointer != NULL:
            operations.append(wrap_operation(self, pointer))
            pointer = TF_GraphNextOperation(self.pointer, &position)
        return operations

    def find_output(self, str name not None):
        """The tensor called "node:index", or just "node" for index 0. None if there is no such tensor."""
        node, colon, index = name.partition(":")
        if "\0" in node or (colon and not index.isdecimal()):
            return None
        cdef TF_Operation* pointer = TF_GraphOperationByName(self.pointer, node.encode("utf-8", "surrogateescape"))
        if pointer == NULL or int(index or 0) >= TF_OperationNumOutputs(pointer):
            return None
        return wrap_output(self, TF_Output(pointer, int(index or 0)))


cdef class Operation:
    """A node, which keeps its graph alive."""

    def __init__(self):
        raise TypeError("operations come from a Graph")

    @property
    def name(self):
        return TF_OperationName(self.pointer).decode("utf-8", "surrogateescape")

    @property
    def type(self):
        return TF_OperationOpType(self.pointer).decode("utf-8", "surrogateescape")

    @property
    def inputs(self):
        """The outputs that feed it."""
        return [
            wrap_output(self.graph, TF_OperationInput(TF_Input(self.pointer, index)))
            for index in range(TF_OperationNumInputs(self.pointer))
        ]

    @property
    def outputs(self):
        return [
            wrap_output(self.graph, TF_Output(self.pointer, index))
            for index in range(TF_OperationNumOutputs(self.pointer))
        ]

    @property
    def has_consumers(self):
        """Whether another operation reads one of its outputs or waits for it."""
        for index in range(TF_OperationNumOutputs(self.pointer)):
            if TF_OperationOutputNumConsumers(TF_Output(self.pointer, index)) > 0:
                return True
        return TF_OperationNumControlOutputs(self.pointer) > 0


cdef class Output:
    """A tensor of a graph, which it keeps alive."""

    def __init__(self):
        raise TypeError("outputs come from a Graph")

    @property
    def operation(self):
        return wrap_operation(self.graph, self.value.oper)

    @property
    def name(self):
        return f"{self.operation.name}:{self.value.index}"

    @property
    def dtype(self):
        return value_dtype(<int>TF_OperationOutputType(self.value))

    @property
    def shape(self):
        """As far as it is known before a run."""
        cdef Status status = Status()
        cdef int rank = TF_GraphGetTensorNumDims(self.graph.pointer, self.value, status.pointer)
        status.raise_if_failed()
        if rank < 0:
            return None
        storage = bytearray(rank * sizeof(int64_t))
        TF_GraphGetTensorShape(self.graph.pointer, self.value, <int64_t*><char*>storage, rank, status.pointer)
        status.raise_if_failed()
        return tuple([size if size >= 0 else None for size in memoryview(storage).cast("q")])
