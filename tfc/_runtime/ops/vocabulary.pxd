# Text files with a table's key and value on each line. Lines end in LF or CRLF, and the last need not.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


cdef enum:  # In place of a column's number.
    COLUMN_LINE_NUMBER = -1
    COLUMN_WHOLE_LINE = -2

cdef struct VocabularyFormat:
    int64_t key_column
    int64_t value_column
    Slice delimiter
    int64_t line_count  # How many to read, or UNKNOWN for all.
    int64_t offset  # Added to line numbers and, as TensorFlow has it, to int32 fields.

# Makes vectors of two tensors that have only their dtypes. The caller releases them, also after a failure.
cdef extern bint vocabulary_read(Slice path, const VocabularyFormat* format, Tensor* keys, Tensor* values,
                                 Status* status) noexcept nogil
