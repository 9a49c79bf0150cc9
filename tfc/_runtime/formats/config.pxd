# ConfigProto and RunOptions: the few fields that mean something on one CPU. The rest are accepted and ignored.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.core.confinement cimport Confinement
from tfc._runtime.core.status cimport Status


cdef struct SessionConfig:
    Confinement files  # No ConfigProto changes it.
    int threads  # 0 for the default.
    bint allows_soft_placement
    int64_t timeout_ms  # 0 for none.

# On failure the config stays as it was.
cdef extern bint config_parse(Slice proto, SessionConfig* config, Status* status) noexcept nogil

cdef extern void config_write(WireWriter* writer, const SessionConfig* config) noexcept nogil

# Replaces the timeout only if the options set one.
cdef extern bint run_options_parse(Slice proto, int64_t* timeout_ms, Status* status) noexcept nogil

# For options that have been parsed. Every level of tracing means the same.
cdef extern bint run_options_ask_for_trace(Slice proto) noexcept nogil
