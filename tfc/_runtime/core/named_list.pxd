# An array of structs that each start with their name, a const char*, in the order of those names.

from tfc._runtime.core.status cimport Status


cdef struct NamedList:
    void* items
    int count
    size_t item_size

cdef inline void* named_item(const NamedList* named, int index) noexcept nogil:
    return <char*>named.items + index * named.item_size

cdef inline const char* named_item_name(const NamedList* named, int index) noexcept nogil:
    return (<const char**>named_item(named, index))[0]

# Puts a list that has just been filled in order. Its names must differ.
cdef extern void named_list_sort(NamedList* named) noexcept nogil

# For an index from a client. `role` says what an item is.
cdef extern void* named_list_get(const NamedList* named, int index, const char* role, Status* status) noexcept nogil

# The index, or -1.
cdef extern int named_list_find(const NamedList* named, const char* name) noexcept nogil

# Ends the message of a failure with "; the OWNER has: a, b". Returns false.
cdef extern bint named_list_suggest(const NamedList* named, const char* owner, Status* status) noexcept nogil
