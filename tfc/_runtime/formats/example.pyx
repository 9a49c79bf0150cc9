from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport (
    WIRE_BYTES, WIRE_FIXED32, WIRE_VARINT, Slice, WireNumbers, WireReader, slice_of, wire_count, wire_find,
    wire_get_bytes, wire_is_valid, wire_next, wire_next_number, wire_numbers, wire_reader,
)
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_INT64, TF_STRING, TF_DataType, TF_TString
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor, string_assign


cdef enum:
    EXAMPLE_FEATURES = 1
    FEATURES_ENTRY = 1
    ENTRY_NAME = 1
    ENTRY_FEATURE = 2
    FEATURE_STRINGS = 1
    FEATURE_FLOATS = 2
    FEATURE_INT64S = 3
    LIST_VALUE = 1


cdef ExampleReader example_reader(Slice example) noexcept nogil:
    cdef ExampleReader reader
    memset(&reader, 0, sizeof(ExampleReader))
    reader.maps = wire_reader(example)
    return reader


cdef bint read_entry(ExampleReader* reader) noexcept nogil:
    cdef Slice entry = reader.entries.bytes
    cdef WireReader kind = wire_reader(wire_get_bytes(entry, ENTRY_FEATURE))
    if reader.entries.number != FEATURES_ENTRY or reader.entries.type != WIRE_BYTES or not wire_is_valid(entry):
        return False
    reader.name = wire_get_bytes(entry, ENTRY_NAME)
    reader.feature = Feature(dtype=<TF_DataType>0, values=slice_of(""))
    if not wire_next(&kind):
        return not kind.malformed
    reader.feature.values = kind.bytes
    reader.feature.dtype = (TF_STRING if kind.number == FEATURE_STRINGS else TF_FLOAT if kind.number == FEATURE_FLOATS
                            else TF_INT64)
    return kind.type == WIRE_BYTES and kind.number <= FEATURE_INT64S


cdef bint example_next_feature(ExampleReader* reader) noexcept nogil:
    while not wire_next(&reader.entries):
        if reader.entries.malformed or not wire_find(&reader.maps, EXAMPLE_FEATURES):
            reader.malformed = reader.entries.malformed or reader.maps.malformed
            return False
        reader.entries = wire_reader(reader.maps.bytes)
    reader.malformed = not read_entry(reader)
    return not reader.malformed


cdef WireNumbers listed_numbers(Feature feature) noexcept nogil:
    return wire_numbers(feature.values, LIST_VALUE, WIRE_FIXED32 if feature.dtype == TF_FLOAT else WIRE_VARINT)


cdef int64_t feature_length(Feature feature) noexcept nogil:
    cdef WireNumbers numbers = listed_numbers(feature)
    cdef int64_t length = 0
    if feature.dtype == TF_STRING:
        return <int64_t>wire_count(feature.values, LIST_VALUE) if wire_is_valid(feature.values) else -1
    while wire_next_number(&numbers):
        length += 1
    return -1 if numbers.fields.malformed else length


cdef bint feature_read(Feature feature, Tensor* tensor, int64_t first, Status* status) noexcept nogil:
    cdef WireNumbers numbers = listed_numbers(feature)
    cdef WireReader strings = wire_reader(feature.values)
    if feature.dtype == TF_STRING:
        while wire_find(&strings, LIST_VALUE):
            if not string_assign(<TF_TString*>tensor.data + first, strings.bytes, status):
                return False
            first += 1
        return True
    while wire_next_number(&numbers):
        if feature.dtype == TF_FLOAT:
            (<uint32_t*>tensor.data)[first] = <uint32_t>numbers.value
        else:
            (<uint64_t*>tensor.data)[first] = numbers.value
        first += 1
    return True
