# Errors. A function that can fail returns false (or NULL) and sets a status; on success it leaves the status alone.

from tfc._runtime.core.base cimport Arena, Slice, Vector, arena_alloc, arena_copy, vector_empty
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_OK, TF_Code


cdef extern from *:
    """
    struct TSL_Status;
    __attribute__((format(printf, 3, 4))) int status_fail(struct TSL_Status *, TF_Code, const char *, ...);
    __attribute__((format(printf, 2, 3))) int status_prefix(struct TSL_Status *, const char *, ...);
    """

cdef struct Status "TSL_Status":
    TF_Code code
    char* message  # NULL if the code is TF_OK, or if there was no memory for the text.
    Vector payloads  # Of char*, each a key and a value that both end in a NUL.

# These all return false, for `return status_fail(...)`. Their arguments may point into the status's own message.
cdef extern bint status_fail(Status* status, TF_Code code, const char* format, ...) noexcept nogil
cdef extern bint status_prefix(Status* status, const char* format, ...) noexcept nogil  # Adds "context: " in front.
cdef extern bint status_from_errno(Status* status, int error, const char* context) noexcept nogil
cdef extern bint status_out_of_memory(Status* status) noexcept nogil

cdef extern const char* status_message(const Status* status) noexcept nogil

# Makes the status OK, which also frees all that it holds.
cdef extern void status_clear(Status* status) noexcept nogil

cdef inline Status status_ok() noexcept nogil:
    return Status(code=TF_OK, message=NULL, payloads=vector_empty())

# True if the source is OK. Otherwise copies its failure.
cdef inline bint status_pass_on(const Status* source, Status* status) noexcept nogil:
    return source.code == TF_OK or status_fail(status, source.code, "%s", status_message(source))

cdef inline bint not_null(const void* pointer, const char* what, Status* status) noexcept nogil:
    return pointer != NULL or status_fail(status, TF_INVALID_ARGUMENT, "%s is NULL", what)

# A conditional expression between two string literals would make Python objects of them.
cdef inline const char* either(bint condition, const char* if_true, const char* if_false) noexcept nogil:
    return if_true if condition else if_false

# For the result of an allocation, or of a container's method.
cdef inline bint allocated(bint succeeded, Status* status) noexcept nogil:
    return succeeded or status_out_of_memory(status)

cdef inline void* arena_new(Arena* arena, size_t count, size_t item_size, Status* status) noexcept nogil:
    cdef void* items = arena_alloc(arena, count, item_size)
    allocated(items != NULL, status)
    return items

cdef inline const char* arena_text(Arena* arena, Slice text, Status* status) noexcept nogil:
    cdef const char* copy = arena_copy(arena, text)
    allocated(copy != NULL, status)
    return copy
