from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.attribute cimport Attr, AttrMap
from tfc._runtime.core.base cimport (
    Arena, Slice, arena_empty, arena_free, copy_bytes, hash_map_get, slice_make, slice_of,
)
from tfc._runtime.core.dtype cimport INEXACT_TYPES, dtype_in
from tfc._runtime.core.objects cimport object_is_unshared, object_release
from tfc._runtime.core.public_types cimport TF_ATTR_TYPE
from tfc._runtime.core.status cimport Status, arena_new, arena_text
from tfc._runtime.eager.context cimport context_add_function
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.formats.graph_def cimport FunctionDef, function_def_parse
from tfc._runtime.graph.function cimport Function
from tfc._runtime.graph.graph cimport Operation, TF_Output, graph_add_function, graph_reserve
from tfc._runtime.graph.request cimport Request, Selection, request_select, selection_free
from tfc._runtime.graph.to_function cimport FunctionOutline, graph_to_function
from tfc._runtime.ops.registry cimport OpType, registry_find
from tfc._runtime.tracing.op_call cimport OpCall, op_call_drop_outputs, op_call_prepare, single_attr
from tfc._runtime.tracing.tracer cimport Capture, Tracer, tracer_add, tracer_capture


cdef bint add_result(Tracer* self, Handle* result, TF_Output* output, Arena* scratch, Status* status) noexcept nogil:
    """Through an Identity, since TensorFlow wants a node of its own for each."""
    cdef int64_t dtype = result.value.dtype
    cdef Attr attr = single_attr("T", TF_ATTR_TYPE, &dtype)
    cdef OpType type
    cdef OpCall call
    if not (registry_find(slice_of("Identity"), &type, status)
            and op_call_prepare(&call, &type, AttrMap(items=&attr, count=1), &result, 1, scratch, status)
            and tracer_add(self, &call, status)):
        return False
    output[0] = call.outputs[0].symbol
    op_call_drop_outputs(&call)
    return True


cdef bint set_results(Tracer* self, Request* ends, Handle** results, int count, Arena* scratch,
                      Status* status) noexcept nogil:
    cdef TF_Output* fetches = <TF_Output*>arena_new(scratch, count, sizeof(TF_Output), status)
    cdef int i
    if fetches == NULL:
        return False
    for i in range(count):
        if not add_result(self, results[i], &fetches[i], scratch, status):
            return False
    ends.fetches, ends.fetch_count = fetches, count
    ends.targets, ends.target_count = <const Operation**>&self.last_effect, self.last_effect != NULL
    return True


cdef Function* convert(Tracer* self, FunctionOutline* outline, Handle** arguments, int count, Arena* scratch,
                       Status* status) noexcept nogil:
    """Leaves out the nodes that nothing needs."""
    cdef TF_Output* feeds = <TF_Output*>arena_new(scratch, count, sizeof(TF_Output), status)
    cdef Function* function = NULL
    cdef Selection needed
    cdef int i
    if feeds == NULL:
        return NULL
    for i in range(count):
        feeds[i] = arguments[i].symbol
    outline.ends.feeds, outline.ends.feed_count = feeds, count
    memset(&needed, 0, sizeof(needed))
    if request_select(&outline.ends, &needed, status):
        outline.body, outline.body_count = <const Operation**>needed.operations.items, <int>needed.operations.count
        function = graph_to_function(self.graph, outline, status)
    selection_free(&needed)
    return function


cdef Handle** list_arguments(Tracer* self, int* count, Arena* scratch, Status* status) noexcept nogil:
    cdef Handle** arguments = <Handle**>arena_new(scratch, self.parameters.count + self.captures.count,
                                                  sizeof(Handle*), status)
    cdef Capture* capture
    cdef size_t i
    if arguments == NULL:
        return NULL
    count[0] = <int>self.parameters.count
    copy_bytes(arguments, self.parameters.items, count[0] * sizeof(Handle*))
    for i in range(self.captures.count):
        capture = tracer_capture(self, i)
        capture.is_parameter |= (self.is_clients and dtype_in(capture.outer.value.dtype, INEXACT_TYPES)
                                 and not object_is_unshared(capture.outer))
        if capture.is_parameter:
            arguments[count[0]] = capture.inner
            count[0] += 1
    return arguments


cdef Function* tracer_finish(Tracer* self, const char* name, Handle** results, int result_count,
                             Status* status) noexcept nogil:
    cdef Arena scratch = arena_empty()
    cdef Handle** arguments = NULL
    cdef FunctionOutline outline
    cdef int count = 0
    memset(&outline, 0, sizeof(outline))
    outline.name = name
    try:
        if set_results(self, &outline.ends, results, result_count, &scratch, status):
            arguments = list_arguments(self, &count, &scratch, status)
        return NULL if arguments == NULL else convert(self, &outline, arguments, count, &scratch, status)
    finally:
        arena_free(&scratch)


cdef bint add_to_graph(Tracer* root, const FunctionDef* function, Status* status) noexcept nogil:
    cdef FunctionDef* copy
    cdef Slice proto
    if hash_map_get(&root.graph.functions_by_name, slice_of(function.signature.name)) != NULL:
        return True
    copy = <FunctionDef*>arena_new(&root.arena, 1, sizeof(FunctionDef), status)
    proto = slice_make(arena_text(&root.arena, function.proto, status), function.proto.size)
    if not (copy != NULL and proto.data != NULL and function_def_parse(proto, copy, &root.arena, status)
            and graph_reserve(root.graph, 0, 1, status)):
        return False
    graph_add_function(root.graph, copy)
    return True


cdef const char* tracer_publish(Tracer* self, const char* stem, Handle** arguments, int argument_count,
                                Handle** results, int result_count, Status* status) noexcept nogil:
    cdef Arena scratch = arena_empty()
    cdef Function* function = NULL
    cdef const char* name = NULL
    cdef FunctionOutline outline
    memset(&outline, 0, sizeof(outline))
    outline.name, outline.appends_hash = stem, True
    if set_results(self, &outline.ends, results, result_count, &scratch, status):
        function = convert(self, &outline, arguments, argument_count, &scratch, status)
    if function != NULL and (add_to_graph(self.root, &function.definition, status) if self.context == NULL
                             else context_add_function(self.context, function.definition.proto, status)):
        name = arena_text(&self.root.arena, slice_of(function.definition.signature.name), status)
    object_release(function)
    arena_free(&scratch)
    return name
