from libc.stdlib cimport bsearch, qsort
from libc.string cimport strcmp

from tfc._runtime.core.base cimport (
    WireWriter, slice_make, slice_of, wire_append, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.public_types cimport TF_OUT_OF_RANGE
from tfc._runtime.core.status cimport Status, status_fail, status_message


cdef int by_name(const void* a, const void* b) noexcept nogil:
    return strcmp((<const char**>a)[0], (<const char**>b)[0])


cdef void named_list_sort(NamedList* named) noexcept nogil:
    qsort(named.items, named.count, named.item_size, by_name)


cdef void* named_list_get(const NamedList* named, int index, const char* role, Status* status) noexcept nogil:
    if 0 <= index < named.count:
        return named_item(named, index)
    status_fail(status, TF_OUT_OF_RANGE, "no %s at index %d; there are %d", role, index, named.count)
    return NULL


cdef int named_list_find(const NamedList* named, const char* name) noexcept nogil:
    cdef char* found = <char*>bsearch(&name, named.items, named.count, named.item_size, by_name)
    return -1 if found == NULL else <int>((found - <char*>named.items) // named.item_size)


cdef bint named_list_suggest(const NamedList* named, const char* owner, Status* status) noexcept nogil:
    cdef WireWriter names = wire_writer()
    cdef int i
    wire_append(&names, slice_of(named_item_name(named, 0)) if named.count else slice_of("none"))
    for i in range(1, named.count):
        wire_append(&names, slice_of(", "))
        wire_append(&names, slice_of(named_item_name(named, i)))
    wire_append(&names, slice_make(<const char*>"", 1))
    if not names.out_of_memory:
        status_fail(status, status.code, "%s; the %s has: %s", status_message(status), owner, wire_written(&names).data)
    wire_writer_free(&names)
    return False
