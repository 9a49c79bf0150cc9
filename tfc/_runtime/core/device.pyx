from libc.string cimport strcspn, strlen, strncmp, strspn

from tfc._runtime.core.base cimport Slice, slice_is, slice_make, slice_of
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, status_fail


cdef bint take(const char** text, const char* prefix) noexcept nogil:
    cdef bint found = strncmp(text[0], prefix, strlen(prefix)) == 0
    text[0] += strlen(prefix) if found else 0
    return found


cdef Placement take_field(const char** text, size_t length, const char* ours) noexcept nogil:
    cdef Slice field = slice_make(text[0], length)
    text[0] += length
    if length == 0:
        return PLACEMENT_MALFORMED
    return PLACED_HERE if slice_is(field, ours) or slice_is(field, "*") else PLACED_ELSEWHERE


cdef Placement take_number(const char** text) noexcept nogil:
    return take_field(text, strspn(text[0], "0123456789*"), "0")


cdef Placement take_part(const char** text) noexcept nogil:
    cdef Placement placement
    if take(text, "job:"):
        return take_field(text, strcspn(text[0], "/"), "localhost")
    if take(text, "replica:") or take(text, "task:") or take(text, "cpu:") or take(text, "CPU:"):
        return take_number(text)
    if take(text, "gpu:") or take(text, "GPU:"):
        return max(take_number(text), PLACED_ELSEWHERE)
    if not take(text, "device:"):
        return PLACEMENT_MALFORMED
    placement = take_field(text, strcspn(text[0], ":/"), "CPU")
    return max(placement, take_number(text)) if take(text, ":") else placement


cdef Placement placement_of(const char* device_name) noexcept nogil:
    cdef const char* text = slice_of(device_name).data
    cdef Placement placement = PLACED_HERE
    take(&text, "/")
    while text[0] != 0 and placement != PLACEMENT_MALFORMED:
        placement = max(placement, take_part(&text))
        if text[0] != 0 and not take(&text, "/"):
            return PLACEMENT_MALFORMED
    return placement


cdef bint device_check(const char* device_name, Status* status) noexcept nogil:
    return placement_of(device_name) == PLACED_HERE or status_fail(
        status, TF_INVALID_ARGUMENT, "there is no device '%s', but only %s", device_name, cpu_name())
