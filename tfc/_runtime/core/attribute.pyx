from libc.limits cimport INT_MAX
from libc.stdint cimport int64_t, uintptr_t

from tfc._runtime.core.base cimport (
    Arena, Fingerprint, Slice, fingerprint_add, fingerprint_add_bytes, float_to_bits, slice_make,
)
from tfc._runtime.core.public_types cimport (
    TF_ATTR_BOOL, TF_ATTR_FLOAT, TF_ATTR_FUNC, TF_ATTR_INT, TF_ATTR_SHAPE, TF_ATTR_TENSOR, TF_ATTR_TYPE,
    TF_INVALID_ARGUMENT, TF_AttrType, TF_DataType,
)
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport Status, arena_new, status_fail


cdef extern from *:
    """
    static const char *const ATTR_TYPE_NAMES[][2] = {
      [TF_ATTR_STRING] = {"string", "list(string)"}, [TF_ATTR_INT] = {"int", "list(int)"},
      [TF_ATTR_FLOAT] = {"float", "list(float)"}, [TF_ATTR_BOOL] = {"bool", "list(bool)"},
      [TF_ATTR_TYPE] = {"type", "list(type)"}, [TF_ATTR_SHAPE] = {"shape", "list(shape)"},
      [TF_ATTR_TENSOR] = {"tensor", "list(tensor)"}, [TF_ATTR_FUNC] = {"func", "list(func)"},
      [TF_ATTR_PLACEHOLDER] = {"placeholder", "list(placeholder)"},
    };
    """
    const char* ATTR_TYPE_NAMES[9][2]

cdef enum:
    LONGEST_HASHED_TENSOR = 256


cdef const char* attr_type_name(TF_AttrType type, bint is_list) noexcept nogil:
    return ATTR_TYPE_NAMES[<int>type][1 if is_list else 0]


cdef size_t value_size(TF_AttrType type) noexcept nogil:
    if type in (TF_ATTR_INT, TF_ATTR_BOOL, TF_ATTR_TYPE):
        return sizeof(int64_t)
    if type == TF_ATTR_FLOAT:
        return sizeof(float)
    if type == TF_ATTR_SHAPE:
        return sizeof(Shape)
    return sizeof(FunctionRef) if type == TF_ATTR_FUNC else sizeof(Slice)


cdef bint attr_allocate(Attr* attr, TF_AttrType type, bint is_list, int64_t count, Arena* arena,
                        Status* status) noexcept nogil:
    if not 0 <= count <= INT_MAX:
        return status_fail(status, TF_INVALID_ARGUMENT, "a list cannot have %ld values", count)
    attr.type = type
    attr.is_list = is_list
    attr.values.any = arena_new(arena, count, value_size(type), status)
    attr.count = <int>count if attr.values.any != NULL else 0
    return attr.values.any != NULL


cdef void attr_set_numbers(Attr* attr, const void* values) noexcept nogil:
    cdef int i
    for i in range(attr.count):
        if attr.type == TF_ATTR_FLOAT:
            attr.values.floats[i] = (<const float*>values)[i]
        elif attr.type == TF_ATTR_BOOL:
            attr.values.ints[i] = (<const unsigned char*>values)[i] != 0
        elif attr.type == TF_ATTR_TYPE:
            attr.values.ints[i] = (<const TF_DataType*>values)[i]
        else:
            attr.values.ints[i] = (<const int64_t*>values)[i]


cdef void add_value(const Attr* attr, int index, Fingerprint* fingerprint) noexcept nogil:
    cdef const Shape* shape
    if attr.type == TF_ATTR_SHAPE:
        shape = &attr.values.shapes[index]
        fingerprint_add(fingerprint, shape.rank)
        fingerprint_add_bytes(fingerprint, slice_make(shape.dims, max(shape.rank, 0) * sizeof(int64_t)))
    elif attr.type == TF_ATTR_FUNC:
        fingerprint_add_bytes(fingerprint, attr.values.functions[index].name)
        attrs_fingerprint(attr.values.functions[index].attrs, fingerprint)
    elif attr.type == TF_ATTR_FLOAT:
        fingerprint_add(fingerprint, float_to_bits(attr.values.floats[index]))
    elif attr.type in (TF_ATTR_INT, TF_ATTR_BOOL, TF_ATTR_TYPE):
        fingerprint_add(fingerprint, attr.values.ints[index])
    elif attr.type == TF_ATTR_TENSOR and attr.values.strings[index].size > LONGEST_HASHED_TENSOR:
        fingerprint_add(fingerprint, <uintptr_t>attr.values.strings[index].data)
    else:
        fingerprint_add_bytes(fingerprint, attr.values.strings[index])


cdef void attrs_fingerprint(AttrMap attrs, Fingerprint* fingerprint) noexcept nogil:
    cdef int i, index
    for i in range(attrs.count):
        fingerprint_add(fingerprint, attrs.items[i].count)
        for index in range(attrs.items[i].count):
            add_value(&attrs.items[i], index, fingerprint)
