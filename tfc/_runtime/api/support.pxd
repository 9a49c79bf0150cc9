# What entry points share.

from libc.string cimport memset

from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport Slice, WireWriter, slice_make, slice_of
from tfc._runtime.core.public_types cimport TF_Buffer
from tfc._runtime.core.status cimport Status, not_null, status_clear
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.handle cimport Handle, handle_description, handle_value
from tfc._runtime.formats.config cimport SessionConfig
from tfc._runtime.graph.request cimport Request
from tfc._runtime.plan.session cimport Session


cdef extern from "api/public_headers.h":
    pass

cdef struct SessionOptions "TF_SessionOptions":
    SessionConfig config
    bint has_remote_target

# The config of options that may be NULL. Fails for a remote target.
cdef extern bint options_config(const SessionOptions* options, SessionConfig* config, Status* status) noexcept nogil

# For these two, NULL means no bytes.
cdef inline Slice client_bytes(const void* data, size_t length) noexcept nogil:
    return slice_of("") if data == NULL else slice_make(data, length)

cdef inline Slice buffer_bytes(const TF_Buffer* buffer) noexcept nogil:
    return slice_of("") if buffer == NULL else client_bytes(buffer.data, buffer.length)

cdef extern bint buffer_check_empty(const TF_Buffer* buffer, Status* status) noexcept nogil

# Moves what was written into an empty buffer. Frees the writer, whatever happens.
cdef extern bint buffer_fill(TF_Buffer* buffer, WireWriter* writer, Status* status) noexcept nogil

cdef extern bint buffer_copy(TF_Buffer* buffer, Slice bytes, Status* status) noexcept nogil

# A new buffer with what was written, or NULL. Frees the writer too.
cdef extern TF_Buffer* buffer_from(WireWriter* writer, Status* status) noexcept nogil

cdef extern void buffer_delete(TF_Buffer* buffer) noexcept nogil

# Makes a value the client's, copying data that the library goes on using. Releases the value, whatever happens.
cdef extern Tensor* tensor_for_client(Tensor* value, Status* status) noexcept nogil

# The same for several values: all of them or, leaving NULLs, none.
cdef extern bint tensors_for_client(Tensor* values, Tensor** tensors, int count, Status* status) noexcept nogil

cdef extern void attr_tensors_for_client(const Attr* attr, Tensor** values, int count, Status* status) noexcept nogil

# Deletes them and leaves NULLs.
cdef extern void client_tensors_delete(Tensor** tensors, int count) noexcept nogil

# Resets the status and the outputs, and checks the arguments that all kinds of run have.
cdef extern bint begin_client_run(const Session* session, const Request* request, Tensor** output_values,
                                  Status* status) noexcept nogil

# Resets the status, and checks the object that the call is about.
cdef inline bint begin_call(const void* subject, const char* what, Status* status) noexcept nogil:
    status_clear(status)
    return not_null(subject, what, status)

# Resets the status, and waits for the handle.
cdef inline Tensor* client_value(Handle* handle, Status* status) noexcept nogil:
    status_clear(status)
    return handle_value(handle, status)

# The same for what is known of a handle that may be a symbol.
cdef inline Tensor* client_description(Handle* handle, Status* status) noexcept nogil:
    status_clear(status)
    return handle_description(handle, status)

# For an array from a client. `what` is the plural of what it holds.
cdef extern bint check_array(const void* items, int count, const char* what, Status* status) noexcept nogil

# The same, and that no handle is NULL.
cdef extern bint check_handles(Handle* const* handles, int count, const char* what, Status* status) noexcept nogil

# Sets them to NULL, unless the array is.
cdef inline void clear_handles(Handle** handles, int count) noexcept nogil:
    if handles != NULL and count > 0:
        memset(handles, 0, count * sizeof(Handle*))
