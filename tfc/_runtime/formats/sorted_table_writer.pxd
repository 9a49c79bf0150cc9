# Writing the SSTable format, with the same choices as TensorFlow and so the same bytes.

from tfc._runtime.core.base cimport WireWriter
from tfc._runtime.formats.sorted_table cimport TableRow


# The rows are in the order of their keys, and the file is empty. False for want of memory.
cdef extern bint table_write(const TableRow* rows, size_t count, WireWriter* file) noexcept nogil
