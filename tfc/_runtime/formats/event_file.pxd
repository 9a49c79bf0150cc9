# TensorBoard's logs: Event messages, each framed as a TFRecord. Nothing is buffered, so a program that dies loses none.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Arena, Slice
from tfc._runtime.core.file cimport File
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


# Makes the folder if need be, and in it a new log under the name that TensorFlow would choose. The file's path lies in
# the arena. Only a file that opened needs file_finish or file_close.
cdef extern bint event_file_create(File* file, Slice folder, Slice suffix, Arena* arena, Status* status) noexcept nogil

cdef extern bint event_file_add_scalar(File* file, int64_t step, Slice tag, float value, Status* status) noexcept nogil

# `metadata` is a serialized SummaryMetadata, or empty.
cdef extern bint event_file_add_tensor(File* file, int64_t step, Slice tag, const Tensor* value, Slice metadata,
                                       Status* status) noexcept nogil
