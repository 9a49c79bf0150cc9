from tfc._runtime.api.support cimport begin_call, buffer_copy, check_array, client_bytes
from tfc._runtime.core.base cimport Slice, mutex_lock, mutex_unlock, slice_of, vector_pointer
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_OK, TF_Buffer
from tfc._runtime.core.status cimport Status, not_null, status_clear
from tfc._runtime.formats.graph_def cimport FunctionDef
from tfc._runtime.formats.text_printer cimport text_print
from tfc._runtime.formats.text_schema cimport TEXT_FUNCTION
from tfc._runtime.graph.function cimport Function, function_get_attr, function_new, function_set_attr
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output
from tfc._runtime.graph.library cimport library_copy_function, library_remove_function
from tfc._runtime.graph.request cimport request_of
from tfc._runtime.graph.to_function cimport FunctionOutline, graph_to_function


cdef extern from "tensorflow/c/c_api.h":
    ctypedef struct TF_FunctionOptions


cdef public Function* TF_FunctionImportFunctionDef(const void* proto, size_t length, Status* status) noexcept nogil:
    status_clear(status)
    return function_new(client_bytes(proto, length), status)


cdef public void TF_DeleteFunction(Function* function) noexcept nogil:
    object_release(function)


cdef public const char* TF_FunctionName(Function* function) noexcept nogil:
    return <const char*>NULL if function == NULL else function.definition.signature.name


cdef public void TF_FunctionToFunctionDef(Function* function, TF_Buffer* buffer, Status* status) noexcept nogil:
    if begin_call(function, "the function", status):
        buffer_copy(buffer, function.definition.proto, status)


cdef public char* TF_FunctionDebugString(Function* function, size_t* length) noexcept nogil:
    return text_print(slice_of("") if function == NULL else function.definition.proto, TEXT_FUNCTION, length)


cdef public void TF_FunctionSetAttrValueProto(Function* function, const char* name, const void* proto, size_t length,
                                              Status* status) noexcept nogil:
    if begin_call(function, "the function", status):
        function_set_attr(function, slice_of(name), client_bytes(proto, length), status)


cdef public void TF_FunctionGetAttrValueProto(Function* function, const char* name, TF_Buffer* buffer,
                                              Status* status) noexcept nogil:
    cdef Slice value
    if begin_call(function, "the function", status) and function_get_attr(function, slice_of(name), &value, status):
        buffer_copy(buffer, value, status)


cdef public Function* TF_GraphToFunctionWithControlOutputs(
        const Graph* graph, const char* name, unsigned char appends_hash, int body_count, const Operation* const* body,
        int input_count, const TF_Output* inputs, int output_count, const TF_Output* outputs,
        const char* const* output_names, int effect_count, const Operation* const* effects,
        const char* const* effect_names, const TF_FunctionOptions* options, const char* description,
        Status* status) noexcept nogil:
    cdef FunctionOutline outline = FunctionOutline(
        name=name, appends_hash=appends_hash, description=description, body=<const Operation**>body,
        body_count=body_count, ends=request_of(inputs, input_count, outputs, output_count, effects, effect_count),
        output_names=<const char**>output_names, effect_names=<const char**>effect_names)
    return graph_to_function(<Graph*>graph, &outline, status) if begin_call(graph, "the graph", status) else NULL


cdef public Function* TF_GraphToFunction(
        const Graph* graph, const char* name, unsigned char appends_hash, int body_count, const Operation* const* body,
        int input_count, const TF_Output* inputs, int output_count, const TF_Output* outputs,
        const char* const* output_names, const TF_FunctionOptions* options, const char* description,
        Status* status) noexcept nogil:
    return TF_GraphToFunctionWithControlOutputs(graph, name, appends_hash, body_count, body, input_count, inputs,
                                                output_count, outputs, output_names, 0, NULL, NULL, options,
                                                description, status)


cdef public void TF_GraphCopyFunction(Graph* graph, const Function* function, const Function* gradient,
                                      Status* status) noexcept nogil:
    if begin_call(graph, "the graph", status) and not_null(function, "the function", status):
        library_copy_function(graph, &function.definition,
                              <const FunctionDef*>NULL if gradient == NULL else &gradient.definition, status)


cdef public void TF_GraphRemoveFunction(Graph* graph, const char* name, Status* status) noexcept nogil:
    if begin_call(graph, "the graph", status):
        library_remove_function(graph, slice_of(name), status)


cdef public int TF_GraphNumFunctions(Graph* graph) noexcept nogil:
    cdef int count = 0
    if graph != NULL:
        mutex_lock(&graph.lock)
        count = <int>graph.functions.count
        mutex_unlock(&graph.lock)
    return count


cdef public int TF_GraphGetFunctions(Graph* graph, Function** functions, int most, Status* status) noexcept nogil:
    cdef int count = 0
    if not (begin_call(graph, "the graph", status) and check_array(functions, max(most, 0), "functions", status)):
        return 0
    mutex_lock(&graph.lock)
    while count < min(most, <int>graph.functions.count) and status.code == TF_OK:
        functions[count] = function_new((<FunctionDef*>vector_pointer(&graph.functions, count)).proto, status)
        count += 1
    mutex_unlock(&graph.lock)
    while count > 0 and status.code != TF_OK:
        count -= 1
        object_release(functions[count])
        functions[count] = NULL
    return count
