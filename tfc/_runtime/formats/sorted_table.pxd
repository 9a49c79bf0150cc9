# The SSTable format, in which a checkpoint keeps its index.

from tfc._runtime.core.base cimport Arena, Slice, Vector
from tfc._runtime.core.status cimport Status


cdef struct TableRow:
    Slice key  # Followed by a NUL.
    Slice value

# Appends every row, in the order of the keys, to an empty vector. The keys go into the arena, and the values point
# into the file's bytes. TF_DATA_LOSS if those are damaged.
cdef extern bint table_parse(Slice file, Vector* rows, Arena* arena, Status* status) noexcept nogil

# NULL if absent.
cdef extern const TableRow* table_find(const Vector* rows, Slice key) noexcept nogil
