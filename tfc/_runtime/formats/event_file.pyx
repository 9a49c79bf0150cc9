from libc.stdint cimport int64_t, uint64_t
from libc.stdio cimport snprintf
from libc.string cimport memcpy
from posix.time cimport CLOCK_REALTIME, clock_gettime, timespec
from posix.unistd cimport getpid

from tfc._runtime.core.base cimport (
    WIRE_FIXED32, WIRE_FIXED64, WIRE_VARINT, Arena, Slice, WireWriter, counter_add, crc32c_extend, crc32c_mask,
    float_to_bits, slice_make, slice_of, wire_append, wire_append_number, wire_begin, wire_end, wire_is_valid,
    wire_put_bytes, wire_put_number, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.file cimport File, path_join
from tfc._runtime.core.file_writing cimport file_append, file_create, file_finish
from tfc._runtime.core.folders cimport folders_create_above
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, either, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.tensor_proto cimport malformed, tensor_proto_write


cdef extern from "<unistd.h>" nogil:
    int gethostname(char* name, size_t size)

cdef enum:
    EVENT_WALL_TIME = 1
    EVENT_STEP = 2
    EVENT_FILE_VERSION = 3
    EVENT_SUMMARY = 5
    SUMMARY_VALUE = 1
    VALUE_TAG = 1
    VALUE_SIMPLE_VALUE = 2
    VALUE_TENSOR = 8
    VALUE_METADATA = 9

cdef int64_t files_created


cdef double wall_time() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_REALTIME, &now)
    return now.tv_sec + now.tv_nsec * 1e-9


cdef WireWriter begin_event() noexcept nogil:
    cdef WireWriter event = wire_writer()
    cdef double seconds = wall_time()
    cdef uint64_t bits
    memcpy(&bits, &seconds, sizeof(bits))
    wire_put_number(&event, EVENT_WALL_TIME, WIRE_FIXED64, bits)
    return event


cdef void append_with_checksum(WireWriter* record, Slice bytes) noexcept nogil:
    wire_append(record, bytes)
    wire_append_number(record, WIRE_FIXED32, crc32c_mask(crc32c_extend(0, bytes.data, bytes.size)))


cdef bint finish_event(File* file, WireWriter* event, Status* status) noexcept nogil:
    """Writes the event and frees it."""
    cdef WireWriter record = wire_writer()
    cdef uint64_t size = wire_written(event).size
    append_with_checksum(&record, slice_make(&size, sizeof(size)))
    append_with_checksum(&record, wire_written(event))
    try:
        return (allocated(not (event.out_of_memory or record.out_of_memory), status)
                and file_append(file, wire_written(&record), status))
    finally:
        wire_writer_free(&record)
        wire_writer_free(event)


cdef bint event_file_create(File* file, Slice folder, Slice suffix, Arena* arena, Status* status) noexcept nogil:
    cdef char host[256]
    cdef char name[384]
    if folder.size == 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "logdir is empty")
    if gethostname(host, sizeof(host)) != 0:
        host[0] = 0
    snprintf(name, sizeof(name), "/events.out.tfevents.%010ld.%s.%d.%ld%s", <int64_t>wall_time(), host, getpid(),
             counter_add(&files_created, 1) - 1, either(suffix.size > 0 and suffix.data[0] == c'.', "", "."))
    cdef const char* path = path_join(folder, name, suffix, arena, status)
    if path == NULL or not (folders_create_above(path, arena, status) and file_create(file, path, status)):
        return False
    cdef WireWriter event = begin_event()
    wire_put_bytes(&event, EVENT_FILE_VERSION, slice_of("brain.Event:2"))
    return finish_event(file, &event, status) or file_finish(file, False, status)


cdef bint add_summary(File* file, int64_t step, Slice tag, const WireWriter* fields, Status* status) noexcept nogil:
    """`fields` are those of the summary's one value, but for its tag."""
    if not allocated(not fields.out_of_memory, status):
        return False
    cdef WireWriter event = begin_event()
    wire_put_number(&event, EVENT_STEP, WIRE_VARINT, step)
    cdef size_t summary = wire_begin(&event, EVENT_SUMMARY)
    cdef size_t value = wire_begin(&event, SUMMARY_VALUE)
    wire_put_bytes(&event, VALUE_TAG, tag)
    wire_append(&event, wire_written(fields))
    wire_end(&event, value)
    wire_end(&event, summary)
    return finish_event(file, &event, status)


cdef bint event_file_add_scalar(File* file, int64_t step, Slice tag, float value, Status* status) noexcept nogil:
    cdef WireWriter fields = wire_writer()
    wire_put_number(&fields, VALUE_SIMPLE_VALUE, WIRE_FIXED32, float_to_bits(value))
    try:
        return add_summary(file, step, tag, &fields, status)
    finally:
        wire_writer_free(&fields)


cdef bint event_file_add_tensor(File* file, int64_t step, Slice tag, const Tensor* value, Slice metadata,
                                Status* status) noexcept nogil:
    if not wire_is_valid(metadata):
        return malformed(status, "SummaryMetadata")
    cdef WireWriter fields = wire_writer()
    cdef size_t tensor = wire_begin(&fields, VALUE_TENSOR)
    try:
        if not tensor_proto_write(&fields, value, status):
            return False
        wire_end(&fields, tensor)
        if metadata.size:
            wire_put_bytes(&fields, VALUE_METADATA, metadata)
        return add_summary(file, step, tag, &fields, status)
    finally:
        wire_writer_free(&fields)
