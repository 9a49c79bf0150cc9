# The sessions that clients hold, for TF_Reset. NULL is ignored.

from tfc._runtime.plan.session cimport Session


cdef extern Session* open_sessions_add(Session* session) noexcept nogil  # Returns its argument.
cdef extern void open_sessions_remove(Session* session) noexcept nogil
cdef extern void open_sessions_close() noexcept nogil
