# The SSTable format, in which a checkpoint keeps its index.

from tfc._runtime.core.base cimport Arena, Slice, Vector, slice_of
from tfc._runtime.core.status cimport Status


cdef enum:
    TABLE_HANDLE_BYTES = 40  # In the footer: the handles of the meta block and of the index block, and padding.
    TABLE_UNCOMPRESSED = 0

cdef struct TableRow:
    Slice key  # Followed by a NUL, if it was parsed.
    Slice value

# Appends every row, in the order of the keys, to an empty vector. The keys go into the arena, and the values point
# into the file's bytes. TF_DATA_LOSS if those are damaged.
cdef extern bint table_parse(Slice file, Vector* rows, Arena* arena, Status* status) noexcept nogil

# NULL if absent.
cdef extern const TableRow* table_find(const Vector* rows, Slice key) noexcept nogil

# For qsort and bsearch.
cdef extern int table_row_order(const void* a, const void* b) noexcept nogil

# What the footer ends with.
cdef inline Slice table_magic() noexcept nogil:
    return slice_of(b"\x57\xfb\x80\x8b\x24\x75\x47\xdb")
