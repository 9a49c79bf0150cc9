# Names within one function, where arguments and nodes share a single namespace. A zeroed set is empty.

from tfc._runtime.core.base cimport Arena, HashMap, Slice, arena_free, hash_map_free
from tfc._runtime.core.status cimport Status


cdef struct FunctionNames:
    Arena arena
    HashMap taken  # For each, a size_t: the next suffix to try when it is asked for again.

# The name itself or, if that is taken, "name_0", "name_1" and so on. NULL if memory runs out.
cdef extern const char* function_names_claim(FunctionNames* names, Slice name, Status* status) noexcept nogil

# The same, after making a node's name into one that an argument may have.
cdef extern const char* function_names_claim_argument(FunctionNames* names, Slice name, Status* status) noexcept nogil

cdef inline void function_names_free(FunctionNames* names) noexcept nogil:
    arena_free(&names.arena)
    hash_map_free(&names.taken)
