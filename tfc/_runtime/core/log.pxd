# Notes on what the library does. There are none unless TFC_LOG is set; then they go to stderr and to every listener.
# What graphs print goes to the listeners too.

ctypedef public void (*LogListener)(const char* message) noexcept nogil

cdef extern void log_add_listener(LogListener listener) noexcept nogil
cdef extern bint log_is_on() noexcept nogil
cdef extern void log_write(const char* message) noexcept nogil

# False if there are none.
cdef extern bint log_tell_listeners(const char* message) noexcept nogil
