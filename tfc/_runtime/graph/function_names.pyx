from libc.stdio cimport snprintf

from tfc._runtime.core.base cimport Slice, copy_bytes, hash_map_get, hash_map_put, slice_make, slice_of
from tfc._runtime.core.status cimport Status, allocated, arena_new, either


cdef enum:
    LONGEST_SUFFIX = 24


cdef const char* function_names_claim(FunctionNames* names, Slice name, Status* status) noexcept nogil:
    cdef size_t* suffix = <size_t*>hash_map_get(&names.taken, name)
    cdef size_t* entry = <size_t*>arena_new(&names.arena, 1, sizeof(size_t) + name.size + LONGEST_SUFFIX, status)
    cdef char* text
    if entry == NULL:
        return NULL
    text = <char*>(entry + 1)
    copy_bytes(text, name.data, name.size)
    while suffix != NULL and hash_map_get(&names.taken, slice_of(text)) != NULL:
        snprintf(text + name.size, LONGEST_SUFFIX, "_%zu", suffix[0])
        suffix[0] += 1
    return either(allocated(hash_map_put(&names.taken, slice_of(text), entry), status), text, NULL)


cdef const char* function_names_claim_argument(FunctionNames* names, Slice name, Status* status) noexcept nogil:
    cdef char* text = <char*>arena_new(&names.arena, name.size, 1, status)
    cdef size_t i, length = 0
    cdef char letter
    if text == NULL:
        return NULL
    for i in range(name.size):
        letter = name.data[i] - c"A" + c"a" if c"A" <= name.data[i] <= c"Z" else name.data[i]
        if c"a" <= letter <= c"z" or length > 0:
            text[length] = letter if c"a" <= letter <= c"z" or c"0" <= letter <= c"9" else c"_"
            length += 1
    return function_names_claim(names, slice_make(text, length) if length else slice_of("unknown"), status)
