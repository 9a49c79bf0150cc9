# Reading TFRecord files. Each record is its length, that length's checksum, its bytes and their checksum.

from libc.stdint cimport uint64_t

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.status cimport Status


cdef enum Compression:
    COMPRESSION_NONE
    COMPRESSION_ZLIB
    COMPRESSION_GZIP

# A counted object whose first record begins `offset` bytes into the uncompressed contents, or NULL.
cdef extern void* record_file_open(Slice path, Compression compression, uint64_t offset, Status* status) noexcept nogil

# The record lasts until the next call, and its data is NULL at the end of the file. TF_DATA_LOSS if it is damaged or
# cut short. Memory grows with the bytes that are really there, whatever a length claims.
cdef extern bint record_file_next(void* reader, Slice* record, Status* status) noexcept nogil
