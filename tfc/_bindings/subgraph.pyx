"""Part of a graph as a function."""

from libtfc cimport (TF_DeleteFunction, TF_Function, TF_FunctionToFunctionDef, TF_GraphToFunction, TF_Operation,
                     TF_Output)

from tfc._bindings.graph cimport Graph, operation_in, output_in
from tfc._bindings.scratch cimport Array, Buffer, encode
from tfc._bindings.status cimport Status


def function_def_of(Graph graph not None, name, list body not None, list inputs not None, list outputs not None):
    """Return the serialized FunctionDef. The lists hold names in the graph."""
    cdef Status status = Status()
    cdef Buffer serialized = Buffer()
    cdef Array operations = Array(len(body), sizeof(TF_Operation*))
    cdef Array storage = Array(len(inputs) + len(outputs), sizeof(TF_Output))
    cdef TF_Output* ends = <TF_Output*>storage.data
    cdef int input_count = len(inputs)
    for index, key in enumerate(body):
        (<TF_Operation**>operations.data)[index] = operation_in(graph, key).pointer
    for index, key in enumerate(inputs + outputs):
        ends[index] = output_in(graph, key).value
    cdef TF_Function* function = TF_GraphToFunction(
        graph.pointer, encode(name), False, len(body), <const TF_Operation**>operations.data, input_count, ends,
        len(outputs), ends + input_count, NULL, NULL, NULL, status.pointer)
    status.raise_if_failed()
    TF_FunctionToFunctionDef(function, serialized.pointer, status.pointer)
    TF_DeleteFunction(function)
    status.raise_if_failed()
    return serialized.read()
