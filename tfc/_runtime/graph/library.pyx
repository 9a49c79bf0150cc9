from libc.string cimport memset, strcmp

from tfc._runtime.core.base cimport (
    Arena, HashMap, Slice, WireReader, arena_adopt, arena_empty, arena_free, counter_add, hash_map_free, hash_map_get,
    hash_map_put, hash_map_reserve, mutex_lock, mutex_unlock, slice_make, slice_of, slice_width, vector_free,
    vector_pointer, vector_push_pointer, wire_find, wire_get_bytes, wire_reader,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, arena_new, arena_text, status_fail
from tfc._runtime.formats.attr_value cimport MAP_KEY, MAP_VALUE
from tfc._runtime.formats.fields cimport LIBRARY_GRADIENT
from tfc._runtime.formats.graph_def cimport GRAPH_LIBRARY, FunctionDef, function_def_parse, function_defs_match
from tfc._runtime.graph.graph cimport Graph, graph_add_function, graph_remove_function, graph_reserve
from tfc._runtime.ops.registry cimport registry_has


cdef void* find_in_either(const HashMap* first, const HashMap* second, Slice name) noexcept nogil:
    cdef void* found = hash_map_get(first, name)
    return hash_map_get(second, name) if found == NULL else found


cdef bint library_stage_function(NewFunctions* staged, const Graph* graph, const FunctionDef* function,
                                 Status* status) noexcept nogil:
    cdef Slice name = slice_of(function.signature.name)
    cdef const FunctionDef* existing = <FunctionDef*>find_in_either(&graph.functions_by_name, &staged.by_name, name)
    if registry_has(name) or (existing != NULL and not function_defs_match(existing, function)):
        return status_fail(status, TF_INVALID_ARGUMENT, "another function or op is already named '%s'", name.data)
    return existing != NULL or allocated(hash_map_put(&staged.by_name, name, function)
                                         and vector_push_pointer(&staged.functions, function), status)


cdef bint stage_gradient(NewFunctions* staged, const Graph* graph, Slice name, const char* gradient,
                         Status* status) noexcept nogil:
    cdef const char* existing = <const char*>find_in_either(&graph.gradients, &staged.gradients, name)
    if existing == NULL:
        return allocated(hash_map_put(&staged.gradients, name, gradient), status)
    return strcmp(existing, gradient) == 0 or status_fail(
        status, TF_INVALID_ARGUMENT, "the gradient of '%.*s' is already '%s', so it cannot be '%s'", slice_width(name),
        name.data, existing, gradient)


cdef bint library_stage_gradients(NewFunctions* staged, const Graph* graph, Slice graph_def, Arena* arena,
                                  Status* status) noexcept nogil:
    cdef WireReader entries, libraries = wire_reader(graph_def)
    cdef const char* gradient
    while wire_find(&libraries, GRAPH_LIBRARY):
        entries = wire_reader(libraries.bytes)
        while wire_find(&entries, LIBRARY_GRADIENT):
            gradient = arena_text(arena, wire_get_bytes(entries.bytes, MAP_VALUE), status)
            if gradient == NULL or not stage_gradient(staged, graph, wire_get_bytes(entries.bytes, MAP_KEY), gradient,
                                                      status):
                return False
    return True


cdef bint library_reserve(const NewFunctions* staged, Graph* graph, Status* status) noexcept nogil:
    return (graph_reserve(graph, 0, staged.functions.count, status)
            and allocated(hash_map_reserve(&graph.gradients, staged.gradients.count), status))


cdef void library_commit(const NewFunctions* staged, Graph* graph) noexcept nogil:
    cdef size_t i
    for i in range(staged.functions.count):
        graph_add_function(graph, <FunctionDef*>vector_pointer(&staged.functions, i))
    for i in range(staged.gradients.capacity):
        if staged.gradients.entries[i].value != NULL:
            hash_map_put(&graph.gradients, staged.gradients.entries[i].key, staged.gradients.entries[i].value)


cdef void library_free(NewFunctions* staged) noexcept nogil:
    vector_free(&staged.functions)
    hash_map_free(&staged.by_name)
    hash_map_free(&staged.gradients)


cdef const char* stage_copy(NewFunctions* staged, const Graph* graph, const FunctionDef* function, Arena* arena,
                            Status* status) noexcept nogil:
    """Gives the copy's name, or NULL."""
    cdef FunctionDef* copy = <FunctionDef*>arena_new(arena, 1, sizeof(FunctionDef), status)
    cdef Slice proto = slice_make(arena_text(arena, function.proto, status), function.proto.size)
    if (copy != NULL and proto.data != NULL and function_def_parse(proto, copy, arena, status)
            and library_stage_function(staged, graph, copy, status)):
        return copy.signature.name
    return NULL


cdef bint library_copy_function(Graph* graph, const FunctionDef* function, const FunctionDef* gradient,
                                Status* status) noexcept nogil:
    cdef Arena arena = arena_empty()
    cdef NewFunctions staged
    cdef const char* name
    cdef const char* gradient_name
    memset(&staged, 0, sizeof(staged))
    mutex_lock(&graph.lock)
    try:
        name = stage_copy(&staged, graph, function, &arena, status)
        if name != NULL and gradient != NULL:
            gradient_name = stage_copy(&staged, graph, gradient, &arena, status)
            if gradient_name == NULL or not stage_gradient(&staged, graph, slice_of(name), gradient_name, status):
                return False
        if name == NULL or not library_reserve(&staged, graph, status):
            return False
        library_commit(&staged, graph)
        if staged.functions.count + staged.gradients.count > 0:
            arena_adopt(&graph.arena, &arena)
        return True
    finally:
        mutex_unlock(&graph.lock)
        library_free(&staged)
        arena_free(&arena)


cdef bint library_remove_function(Graph* graph, Slice name, Status* status) noexcept nogil:
    cdef const FunctionDef* function
    mutex_lock(&graph.lock)
    function = <const FunctionDef*>hash_map_get(&graph.functions_by_name, name)
    if function != NULL:
        graph_remove_function(graph, function)
        counter_add(&graph.revision, 1)
    mutex_unlock(&graph.lock)
    return function != NULL or status_fail(status, TF_INVALID_ARGUMENT, "the graph has no function '%.*s'",
                                           slice_width(name), name.data)
