from libc.stdlib cimport atoi
from libc.string cimport memset, strcat, strcmp, strcspn, strlen, strncat, strncmp, strspn

from tfc._runtime.core.base cimport Arena, Slice, slice_equal, slice_is, slice_make, slice_of
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, arena_new, status_fail


cdef enum:
    JOB, REPLICA, TASK, TYPE, NUMBER, FIELD_COUNT

cdef enum:
    MOST_DIGITS = 9


cdef bint take(const char** text, const char* prefix) noexcept nogil:
    cdef bint found = strncmp(text[0], prefix, strlen(prefix)) == 0
    text[0] += strlen(prefix) if found else 0
    return found


cdef bint take_field(const char** text, size_t length, Slice* field) noexcept nogil:
    field[0] = slice_make(text[0], length)
    text[0] += length
    if slice_is(field[0], "*"):
        field.size = 0
    return length > 0


cdef bint take_number(const char** text, Slice* field) noexcept nogil:
    return take_field(text, 1 if text[0][0] == c"*" else strspn(text[0], "0123456789"), field)


cdef bint take_part(const char** text, Slice* fields) noexcept nogil:
    if take(text, "job:"):
        return take_field(text, strcspn(text[0], "/"), &fields[<int>JOB])
    if take(text, "replica:"):
        return take_number(text, &fields[<int>REPLICA])
    if take(text, "task:"):
        return take_number(text, &fields[<int>TASK])
    if take(text, "cpu:") or take(text, "CPU:"):
        fields[<int>TYPE] = slice_of("CPU")
    elif take(text, "gpu:") or take(text, "GPU:"):
        fields[<int>TYPE] = slice_of("GPU")
    elif not (take(text, "device:") and take_field(text, strcspn(text[0], ":/"), &fields[<int>TYPE])):
        return False
    elif not take(text, ":"):
        return True
    return take_number(text, &fields[<int>NUMBER])


cdef bint parse(const char* device_name, Slice* fields) noexcept nogil:
    """A field that the name leaves open is empty."""
    cdef const char* text = slice_of(device_name).data
    memset(fields, 0, FIELD_COUNT * sizeof(Slice))
    take(&text, "/")
    while text[0] != 0:
        if not (take_part(&text, fields) and (text[0] == 0 or take(&text, "/"))):
            return False
    return True


cdef bint fields_match(const Slice* fields, const char* full_name, int count) noexcept nogil:
    cdef Slice full[FIELD_COUNT]
    cdef int i
    parse(full_name, full)
    for i in range(count):
        if fields[i].size > 0 and not slice_equal(fields[i], full[i]):
            return False
    return True


cdef bint device_matches(const char* device_name, const char* full_name) noexcept nogil:
    cdef Slice fields[FIELD_COUNT]
    return slice_of(device_name).size == 0 or strcmp(device_name, full_name) == 0 or (
        parse(device_name, fields) and fields_match(fields, full_name, FIELD_COUNT))


cdef bint device_may_be_cpu(const char* device_name) noexcept nogil:
    cdef Slice fields[FIELD_COUNT]
    return parse(device_name, fields) and (fields[<int>TYPE].size == 0 or slice_is(fields[<int>TYPE], "CPU"))


cdef bint read_number(const Slice* fields, int* number) noexcept nogil:
    if fields[<int>TYPE].size == 0 or not 0 < fields[<int>NUMBER].size <= MOST_DIGITS:
        return False
    number[0] = atoi(fields[<int>NUMBER].data)
    return True


cdef bint device_read_full_name(const char* device_name, Slice* type, int* number, Status* status) noexcept nogil:
    cdef Slice fields[FIELD_COUNT]
    if (parse(device_name, fields) and read_number(fields, number) and device_name[0] == c"/"
            and fields[<int>JOB].size and fields[<int>REPLICA].size and fields[<int>TASK].size):
        type[0] = fields[<int>TYPE]
        return True
    return status_fail(status, TF_INVALID_ARGUMENT, "'%s' is not a full device name such as %s/device:CUSTOM:0",
                       slice_of(device_name).data, host_name())


cdef bint device_read_cpu_number(const char* device_name, int* number, Status* status) noexcept nogil:
    cdef Slice fields[FIELD_COUNT]
    if parse(device_name, fields) and read_number(fields, number) and fields_match(fields, cpu_name(), NUMBER):
        return True
    return status_fail(status, TF_INVALID_ARGUMENT, "'%s' does not name a CPU of this process, as CPU:1 does",
                       slice_of(device_name).data)


cdef bint device_check(const char* device_name, Status* status) noexcept nogil:
    return device_matches(device_name, cpu_name()) or status_fail(
        status, TF_INVALID_ARGUMENT, "there is no device '%s', but only %s", device_name, cpu_name())


cdef const char* spell(const Slice* fields, char* name) noexcept nogil:
    cdef const char* labels[FIELD_COUNT]
    cdef int i
    labels[:] = ["/job:", "/replica:", "/task:", "/device:", ":"]
    for i in range(<int>(FIELD_COUNT if fields[<int>TYPE].size > 0 else TYPE)):
        if fields[i].size > 0:
            strncat(strcat(name, labels[i]), fields[i].data, fields[i].size)
        elif i == NUMBER:
            strcat(name, ":*")
    return name


cdef const char* device_canonical_name(const char* device_name, Arena* arena, Status* status) noexcept nogil:
    cdef Slice fields[FIELD_COUNT]
    cdef char* name
    if device_name == NULL or device_name[0] == 0:
        return ""
    if strcmp(device_name, cpu_name()) == 0:
        return cpu_name()
    if device_name[0] != c"/" or not parse(device_name, fields):
        status_fail(status, TF_INVALID_ARGUMENT, "'%s' is not a device name such as /device:CPU:0", device_name)
        return NULL
    name = <char*>arena_new(arena, strlen(device_name) + strlen("/device::*") + 1, 1, status)
    return <const char*>NULL if name == NULL else spell(fields, name)
