from tfc._runtime.core.base cimport Arena, Slice, arena_empty, arena_free, slice_make
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release
from tfc._runtime.core.status cimport Status, arena_text
from tfc._runtime.formats.graph_def cimport FunctionBody, function_body_parse, function_def_parse


cdef void finalize(void* instance) noexcept nogil:
    arena_free(&(<Function*>instance).arena)


cdef bint parse(Function* function, Slice proto, Status* status) noexcept nogil:
    cdef const char* copy = arena_text(&function.arena, proto, status)
    cdef Arena scratch = arena_empty()
    cdef FunctionBody body
    try:
        return (copy != NULL
                and function_def_parse(slice_make(copy, proto.size), &function.definition, &function.arena, status)
                and function_body_parse(&function.definition, &body, &scratch, status))
    finally:
        arena_free(&scratch)


cdef Function* function_new(Slice proto, Status* status) noexcept nogil:
    cdef Function* function = <Function*>object_new(sizeof(Function), OBJECT_INTERNAL, finalize, status)
    if function == NULL or parse(function, proto, status):
        return function
    object_release(function)
    return NULL
