# What entry points share.

from tfc._runtime.core.base cimport Slice, WireWriter, slice_make, slice_of
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_Buffer
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.config cimport SessionConfig
from tfc._runtime.graph.request cimport Request
from tfc._runtime.plan.session cimport Session


cdef struct SessionOptions "TF_SessionOptions":
    SessionConfig config
    bint has_remote_target

# The config of options that may be NULL. Fails for a remote target.
cdef extern bint options_config(const SessionOptions* options, SessionConfig* config, Status* status) noexcept nogil

# The bytes of a buffer that may be NULL.
cdef inline Slice buffer_bytes(const TF_Buffer* buffer) noexcept nogil:
    return slice_of("") if buffer == NULL or buffer.data == NULL else slice_make(buffer.data, buffer.length)

cdef extern bint buffer_check_empty(const TF_Buffer* buffer, Status* status) noexcept nogil

# Moves what was written into an empty buffer. Frees the writer, whatever happens.
cdef extern bint buffer_fill(TF_Buffer* buffer, WireWriter* writer, Status* status) noexcept nogil

# A new buffer with what was written, or NULL. Frees the writer too.
cdef extern TF_Buffer* buffer_from(WireWriter* writer, Status* status) noexcept nogil

cdef extern void buffer_delete(TF_Buffer* buffer) noexcept nogil

# Makes a value the client's, copying data that the library goes on using. Releases the value, whatever happens.
cdef extern Tensor* tensor_for_client(Tensor* value, Status* status) noexcept nogil

# The same for several values: all of them or, leaving NULLs, none.
cdef extern bint tensors_for_client(Tensor* values, Tensor** tensors, int count, Status* status) noexcept nogil

# Deletes them and leaves NULLs.
cdef extern void client_tensors_delete(Tensor** tensors, int count) noexcept nogil

# Resets the status and the outputs, and checks the arguments that all kinds of run have.
cdef extern bint begin_client_run(const Session* session, const Request* request, Tensor** output_values,
                                  Status* status) noexcept nogil

cdef inline bint not_null(const void* pointer, const char* what, Status* status) noexcept nogil:
    return pointer != NULL or status_fail(status, TF_INVALID_ARGUMENT, "%s is NULL", what)
