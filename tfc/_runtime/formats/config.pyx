from libc.stdint cimport int32_t, int64_t

from tfc._runtime.core.base cimport WIRE_VARINT, Slice, WireWriter, wire_get_value, wire_is_valid_with, wire_put_number
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.tensor_proto cimport malformed


cdef enum:
    CONFIG_INTRA_OP_THREADS = 2
    CONFIG_ALLOW_SOFT_PLACEMENT = 7
    CONFIG_OPERATION_TIMEOUT = 11
    RUN_OPTIONS_TRACE_LEVEL = 1
    RUN_OPTIONS_TIMEOUT = 2

cdef enum:  # The fields that hold messages, as bit masks.
    CONFIG_MESSAGES = 1 << 1 | 1 << 6 | 1 << 10 | 1 << 12 | 1 << 13 | 1 << 14 | 1 << 16 | 1 << 18
    RUN_OPTIONS_MESSAGES = 1 << 6 | 1 << 8


cdef bint config_parse(Slice proto, SessionConfig* config, Status* status) noexcept nogil:
    if not wire_is_valid_with(proto, CONFIG_MESSAGES):
        return malformed(status, "ConfigProto")
    # Ops run one after another, so any number of inter-op threads is honoured by using one: the caller's.
    config.threads = max(<int32_t>wire_get_value(proto, CONFIG_INTRA_OP_THREADS), 0)
    config.allows_soft_placement = wire_get_value(proto, CONFIG_ALLOW_SOFT_PLACEMENT) != 0
    config.timeout_ms = max(<int64_t>wire_get_value(proto, CONFIG_OPERATION_TIMEOUT), 0)
    return True


cdef void config_write(WireWriter* writer, const SessionConfig* config) noexcept nogil:
    wire_put_number(writer, CONFIG_INTRA_OP_THREADS, WIRE_VARINT, config.threads)
    wire_put_number(writer, CONFIG_ALLOW_SOFT_PLACEMENT, WIRE_VARINT, config.allows_soft_placement)
    wire_put_number(writer, CONFIG_OPERATION_TIMEOUT, WIRE_VARINT, config.timeout_ms)


cdef bint run_options_parse(Slice proto, int64_t* timeout_ms, Status* status) noexcept nogil:
    cdef int64_t requested = <int64_t>wire_get_value(proto, RUN_OPTIONS_TIMEOUT)
    if not wire_is_valid_with(proto, RUN_OPTIONS_MESSAGES):
        return malformed(status, "RunOptions")
    if requested > 0:
        timeout_ms[0] = requested
    return True

cdef bint run_options_ask_for_trace(Slice proto) noexcept nogil:
    return <int32_t>wire_get_value(proto, RUN_OPTIONS_TRACE_LEVEL) > 0
