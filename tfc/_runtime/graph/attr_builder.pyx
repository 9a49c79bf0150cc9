from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport Attr, attr_allocate, attr_set_numbers, attrs_find
from tfc._runtime.core.base cimport (
    Slice, WireWriter, arena_free, slice_make, slice_of, slice_width, vector_free, vector_push, wire_writer,
    wire_writer_free, wire_written,
)
from tfc._runtime.core.public_types cimport (
    TF_ATTR_FUNC, TF_ATTR_INT, TF_ATTR_SHAPE, TF_ATTR_TENSOR, TF_AttrType, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN, shape_from_dims
from tfc._runtime.core.status cimport Status, allocated, arena_text, not_null, status_clear, status_prefix
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.attr_value cimport attr_value_parse
from tfc._runtime.formats.op_def cimport NO_ATTR, ArgDef, AttrDef, OpDef
from tfc._runtime.formats.tensor_proto cimport shape_proto_parse, tensor_proto_write


cdef void attr_builder_free(AttrBuilder* builder) noexcept nogil:
    arena_free(&builder.arena)
    vector_free(&builder.attrs)
    status_clear(&builder.problem)


cdef Slice attr_builder_keep(AttrBuilder* builder, Slice bytes) noexcept nogil:
    cdef const char* copy = arena_text(&builder.arena, bytes, &builder.problem)
    return slice_of("") if copy == NULL else slice_make(copy, bytes.size)


cdef Attr* attr_builder_add(AttrBuilder* builder, Slice name, TF_AttrType type, bint is_list, int count,
                            Status* status) noexcept nogil:
    cdef Attr* attr = <Attr*>vector_push(&builder.attrs, sizeof(Attr))
    if not allocated(attr != NULL, status):
        return NULL
    attr.name = name
    return attr if kept_if(attr_allocate(attr, type, is_list, count, &builder.arena, status), builder, status) else NULL


cdef bint kept_if(bint succeeded, AttrBuilder* builder, Status* status) noexcept nogil:
    """Otherwise drops the last attribute, and blames it."""
    cdef Slice name
    if not succeeded:
        builder.attrs.count -= 1
        name = built_attrs(builder).items[builder.attrs.count].name
        status_prefix(status, "attribute '%.*s'", slice_width(name), name.data)
    return succeeded


cdef Attr* add_unless_set(AttrBuilder* builder, const AttrDef* declared, int count) noexcept nogil:
    if attrs_find(built_attrs(builder), declared.name) != NULL:
        return NULL
    return attr_builder_add(builder, declared.name, declared.type, declared.is_list, count, &builder.problem)


cdef void attr_builder_infer(AttrBuilder* builder, const OpDef* op, const ArgDef* arg, const void* items, int count,
                             TF_DataType (*dtype_at)(const void*, int) noexcept nogil) noexcept nogil:
    cdef Attr* attr = NULL if arg.number_attr == NO_ATTR else add_unless_set(builder, &op.attrs[arg.number_attr], 1)
    cdef int i
    if attr != NULL:
        attr.values.ints[0] = count
    if arg.type_list_attr != NO_ATTR:
        attr = add_unless_set(builder, &op.attrs[arg.type_list_attr], count)
    elif arg.type_attr != NO_ATTR and count > 0:
        attr = add_unless_set(builder, &op.attrs[arg.type_attr], 1)
    else:
        return
    for i in range(0 if attr == NULL else attr.count):
        attr.values.ints[i] = dtype_at(items, i)


cdef Attr* add(AttrBuilder* builder, const char* name, TF_AttrType type, bint is_list, int count, bint has_values,
               Status* status) noexcept nogil:
    cdef Attr* attr
    if builder == NULL:
        return NULL
    status = &builder.problem if status == NULL else status
    attr = attr_builder_add(builder, attr_builder_keep(builder, slice_of(name)), type, is_list, count, status)
    if attr != NULL and count > 0 and not has_values:
        kept_if(not_null(NULL, "its value", status), builder, status)
        return NULL
    return attr


cdef bint has_strings(const void* const* values, const size_t* lengths, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        if values == NULL or lengths == NULL or (values[i] == NULL and lengths[i] > 0):
            return False
    return True


cdef void build_numbers(AttrBuilder* builder, const char* name, TF_AttrType type, bint is_list, const void* values,
                        int count) noexcept nogil:
    cdef Attr* attr = add(builder, name, type, is_list, count, values != NULL, NULL)
    if attr != NULL:
        attr_set_numbers(attr, values)


cdef void build_strings(AttrBuilder* builder, const char* name, TF_AttrType type, bint is_list,
                        const void* const* values, const size_t* lengths, int count) noexcept nogil:
    cdef Attr* attr = add(builder, name, type, is_list, count, has_strings(values, lengths, count), NULL)
    cdef int i
    for i in range(0 if attr == NULL else count):
        attr.values.strings[i] = attr_builder_keep(builder, slice_make(values[i], lengths[i]))


cdef void build_function_name(AttrBuilder* builder, const char* name, Slice function_name) noexcept nogil:
    cdef Attr* attr = add(builder, name, TF_ATTR_FUNC, False, 1, function_name.data != NULL, NULL)
    if attr != NULL:
        attr.values.functions.name = attr_builder_keep(builder, function_name)


cdef void build_shapes(AttrBuilder* builder, const char* name, bint is_list, const int64_t* const* dims,
                       const int* ranks, int count, Status* status) noexcept nogil:
    cdef Attr* attr = add(builder, name, TF_ATTR_SHAPE, is_list, count, dims != NULL and ranks != NULL, status)
    cdef int i
    for i in range(0 if attr == NULL else count):
        if not kept_if(shape_from_dims(&attr.values.shapes[i], dims[i], max(ranks[i], <int>UNKNOWN), status), builder,
                       status):
            return


cdef void build_shape_protos(AttrBuilder* builder, const char* name, bint is_list, const void* const* protos,
                             const size_t* lengths, int count, Status* status) noexcept nogil:
    cdef Attr* attr = add(builder, name, TF_ATTR_SHAPE, is_list, count, has_strings(protos, lengths, count), status)
    cdef int i
    for i in range(0 if attr == NULL else count):
        if not kept_if(shape_proto_parse(slice_make(protos[i], lengths[i]), &attr.values.shapes[i], status), builder,
                       status):
            return


cdef bint keep_tensor(AttrBuilder* builder, const Tensor* tensor, Slice* proto, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    cdef bint succeeded = not_null(tensor, "the tensor", status) and tensor_proto_write(&writer, tensor, status)
    if succeeded:
        proto[0] = attr_builder_keep(builder, wire_written(&writer))
    wire_writer_free(&writer)
    return succeeded


cdef void build_tensors(AttrBuilder* builder, const char* name, bint is_list, Tensor* const* tensors, int count,
                        Status* status) noexcept nogil:
    cdef Attr* attr = add(builder, name, TF_ATTR_TENSOR, is_list, count, tensors != NULL, status)
    cdef int i
    for i in range(0 if attr == NULL else count):
        if not kept_if(keep_tensor(builder, tensors[i], &attr.values.strings[i], status), builder, status):
            return


cdef void build_from_proto(AttrBuilder* builder, const char* name, Slice proto, Status* status) noexcept nogil:
    cdef Attr* attr = add(builder, name, TF_ATTR_INT, False, 0, True, status)
    if attr != NULL:
        kept_if(attr_value_parse(attr_builder_keep(builder, proto), attr, &builder.arena, status), builder, status)
