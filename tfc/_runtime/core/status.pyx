from libc.errno cimport (
    E2BIG, EACCES, EADDRINUSE, EADDRNOTAVAIL, EAFNOSUPPORT, EAGAIN, EALREADY, EBADF, EBUSY, ECHILD, ECONNABORTED,
    ECONNREFUSED, ECONNRESET, EDESTADDRREQ, EDOM, EDQUOT, EEXIST, EFAULT, EFBIG, EHOSTDOWN, EHOSTUNREACH, EILSEQ, EINTR,
    EINVAL, EISCONN, EISDIR, EMFILE, EMLINK, ENAMETOOLONG, ENETDOWN, ENETRESET, ENETUNREACH, ENFILE, ENOBUFS, ENODATA,
    ENODEV, ENOENT, ENOLCK, ENOLINK, ENOMEM, ENONET, ENOPROTOOPT, ENOSPC, ENOSR, ENOSTR, ENOSYS, ENOTBLK, ENOTCONN,
    ENOTDIR, ENOTEMPTY, ENOTSOCK, ENOTTY, ENXIO, EOPNOTSUPP, EOVERFLOW, EPERM, EPFNOSUPPORT, EPIPE, EPROTONOSUPPORT,
    EPROTOTYPE, ERANGE, EROFS, ESHUTDOWN, ESOCKTNOSUPPORT, ESPIPE, ESRCH, ESTALE, ETIME, ETIMEDOUT, ETXTBSY, EUSERS,
    EXDEV,
)
from libc.string cimport strerror

from tfc._runtime.core.base cimport memory_free, vector_free, vector_pointer
from tfc._runtime.core.public_types cimport (
    TF_ABORTED, TF_ALREADY_EXISTS, TF_CANCELLED, TF_DEADLINE_EXCEEDED, TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT,
    TF_NOT_FOUND, TF_OK, TF_OUT_OF_RANGE, TF_PERMISSION_DENIED, TF_RESOURCE_EXHAUSTED, TF_UNAVAILABLE, TF_UNIMPLEMENTED,
    TF_UNKNOWN, TF_Code,
)


cdef extern from "<stdarg.h>" nogil:
    ctypedef struct va_list:
        pass
    void va_start(va_list arguments, const char* last)
    void va_end(va_list arguments)

cdef extern from "<errno.h>":
    enum:
        ECANCELED, EDEADLK

cdef extern from "<stdio.h>" nogil:
    int vasprintf(char** text, const char* format, va_list arguments)


cdef void status_clear(Status* status) noexcept nogil:
    cdef size_t i
    if status.code == TF_OK:
        return
    for i in range(status.payloads.count):
        memory_free(vector_pointer(&status.payloads, i))
    vector_free(&status.payloads)
    memory_free(status.message)
    status[0] = status_ok()


cdef const char* status_message(const Status* status) noexcept nogil:
    if status.code == TF_OK:
        return ""
    if status.message == NULL:
        return "out of memory"
    return status.message


cdef bint status_fail(Status* status, TF_Code code, const char* format, ...) noexcept nogil:
    cdef va_list arguments
    cdef char* message = NULL
    va_start(arguments, format)
    if vasprintf(&message, format, arguments) < 0:
        message = NULL
    va_end(arguments)
    status_clear(status)
    status.code = code
    status.message = message
    return False


cdef bint status_prefix(Status* status, const char* format, ...) noexcept nogil:
    cdef va_list arguments
    cdef char* context = NULL
    va_start(arguments, format)
    if vasprintf(&context, format, arguments) >= 0:
        status_fail(status, status.code, "%s: %s", context, status_message(status))
        memory_free(context)
    va_end(arguments)
    return False


cdef bint status_out_of_memory(Status* status) noexcept nogil:
    status_clear(status)
    status.code = TF_RESOURCE_EXHAUSTED
    return False


cdef TF_Code code_for_errno(int error) noexcept nogil:
    if error in (ENOENT, ENODEV, ENXIO, ESRCH):
        return TF_NOT_FOUND
    if error in (EEXIST, EADDRNOTAVAIL, EALREADY):
        return TF_ALREADY_EXISTS
    if error in (EACCES, EPERM, EROFS):
        return TF_PERMISSION_DENIED
    if error in (ENOSPC, EDQUOT, ENOMEM, EMFILE, ENFILE, EMLINK, ENOBUFS, ENODATA, ENOSR, EUSERS):
        return TF_RESOURCE_EXHAUSTED
    if error in (EINVAL, ENAMETOOLONG, E2BIG, EDOM, EFAULT, EILSEQ, ENOTTY, ESPIPE, ENOSTR, ENOTSOCK, EDESTADDRREQ,
                 EPROTOTYPE, ENOPROTOOPT):
        return TF_INVALID_ARGUMENT
    if error in (EISDIR, ENOTDIR, ENOTEMPTY, EBADF, EBUSY, EPIPE, ETXTBSY, EADDRINUSE, ECHILD, ENOTBLK, EISCONN,
                 ENOTCONN, ESHUTDOWN):
        return TF_FAILED_PRECONDITION
    if error in (EFBIG, EOVERFLOW, ERANGE):
        return TF_OUT_OF_RANGE
    if error in (ENOSYS, EXDEV, EOPNOTSUPP, EPROTONOSUPPORT, ESOCKTNOSUPPORT, EPFNOSUPPORT, EAFNOSUPPORT):
        return TF_UNIMPLEMENTED
    if error in (EAGAIN, EINTR, ENOLCK, ENONET, ENOLINK, ENETDOWN, ENETUNREACH, ENETRESET, ECONNABORTED, ECONNREFUSED,
                 ECONNRESET, EHOSTDOWN, EHOSTUNREACH):
        return TF_UNAVAILABLE
    if error in (EDEADLK, ESTALE):
        return TF_ABORTED
    if error in (ETIMEDOUT, ETIME):
        return TF_DEADLINE_EXCEEDED
    return TF_CANCELLED if error == ECANCELED else TF_UNKNOWN


cdef bint status_from_errno(Status* status, int error, const char* context) noexcept nogil:
    return status_fail(status, code_for_errno(error), "%s: %s", context, strerror(error))
