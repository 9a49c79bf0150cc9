from libc.stdio cimport snprintf
from libc.string cimport memcpy, memset, strlen

from tfc._runtime.core.base cimport (
    Arena, HashMap, Slice, copy_bytes, hash_map_empty, hash_map_get, hash_map_put, slice_make, slice_of, slice_width,
    vector_pointer,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, arena_new, status_fail, status_out_of_memory
from tfc._runtime.graph.graph cimport Graph, Operation, node_name_is_valid
from tfc._runtime.graph.import_options cimport ImportOptions


cdef enum:
    LONGEST_SUFFIX = 24


cdef bint collect_scopes(Namer* namer, Status* status) noexcept nogil:
    cdef const char* name
    cdef size_t i, end
    for i in range(namer.graph.operations.count):
        name = (<Operation*>vector_pointer(&namer.graph.operations, i)).name
        for end in range(strlen(name)):
            if name[end] == c"/" and not hash_map_put(&namer.scopes, slice_make(name, end), name):
                return status_out_of_memory(status)
    return True


cdef bint is_taken(const Namer* namer, Slice name) noexcept nogil:
    return hash_map_get(&namer.graph.operations_by_name, name) != NULL or hash_map_get(&namer.scopes, name) != NULL


cdef const char* numbered(const Namer* namer, Slice name, Arena* arena, Status* status) noexcept nogil:
    cdef char* text = <char*>arena_new(arena, name.size + LONGEST_SUFFIX, 1, status)
    cdef size_t number = 0
    if text == NULL:
        return NULL
    memcpy(text, name.data, name.size)
    while number == 0 or is_taken(namer, slice_of(text)) or hash_map_get(namer.imported, slice_of(text)) != NULL:
        number += 1
        snprintf(text + name.size, LONGEST_SUFFIX, "_%zu", number)
    return text


cdef bint check_name(Slice name, Status* status) noexcept nogil:
    return node_name_is_valid(name) or status_fail(status, TF_INVALID_ARGUMENT, "'%.*s' is not a valid name for a node",
                                                   slice_width(name), name.data)


cdef bint namer_start(Namer* namer, const Graph* graph, const HashMap* imported, const ImportOptions* options,
                      Arena* arena, Status* status) noexcept nogil:
    namer[0] = Namer(graph=graph, imported=imported, uniquifies=options.uniquifies_names, prefix=options.prefix,
                     scopes=hash_map_empty())
    if namer.prefix.size > 0 and namer.prefix.data[namer.prefix.size - 1] == c"/":
        namer.prefix.size -= 1
    if (options.uniquifies_names or options.uniquifies_prefix) and not collect_scopes(namer, status):
        return False
    if options.prefix.size == 0:
        return True
    if not check_name(namer.prefix, status):
        return False
    if options.uniquifies_prefix and is_taken(namer, namer.prefix):
        namer.prefix = slice_of(numbered(namer, namer.prefix, arena, status))
    return namer.prefix.data != NULL


cdef const char* namer_name(const Namer* namer, Slice name, Arena* arena, Status* status) noexcept nogil:
    cdef size_t start = namer.prefix.size + 1 if namer.prefix.size else 0
    cdef char* text
    if not check_name(name, status):
        return NULL
    if start == 0 and namer.uniquifies and is_taken(namer, name):
        return numbered(namer, name, arena, status)
    text = <char*>arena_new(arena, start + name.size + 1, 1, status)
    if text == NULL:
        return NULL
    memset(text, c"/", start)
    copy_bytes(text, namer.prefix.data, namer.prefix.size)
    memcpy(text + start, name.data, name.size)
    if hash_map_get(&namer.graph.operations_by_name, slice_of(text)) != NULL:
        status_fail(status, TF_INVALID_ARGUMENT, "the graph already has a node named '%s'", text)
        return NULL
    return text
