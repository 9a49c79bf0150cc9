from libc.stdint cimport int32_t

from tfc._runtime.core.base cimport Slice, WireReader, slice_is, wire_find, wire_get_bytes, wire_get_value, wire_reader


cdef enum:
    CONFIG_DEVICE_COUNT = 1
    COUNT_DEVICE_TYPE = 1
    COUNT_NUMBER = 2


cdef int config_cpu_count(Slice proto) noexcept nogil:
    cdef WireReader reader = wire_reader(proto)
    cdef int count = 1
    while wire_find(&reader, CONFIG_DEVICE_COUNT):
        if slice_is(wire_get_bytes(reader.bytes, COUNT_DEVICE_TYPE), "CPU"):
            count = <int32_t>wire_get_value(reader.bytes, COUNT_NUMBER)
    return count
