from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from tfc._runtime.core.attribute cimport Attr, AttrMap, AttrValues, attr_type_name, attrs_find
from tfc._runtime.core.base cimport (
    Arena, HashMap, Slice, arena_alloc, arena_reserve, hash_map_empty, hash_map_free, hash_map_get, hash_map_put,
    hash_map_remove, hash_map_reserve, slice_equal, slice_is, slice_of, slice_width,
)
from tfc._runtime.core.dtype cimport dtype_in, dtype_name, dtype_size
from tfc._runtime.core.public_types cimport (
    TF_ATTR_INT, TF_ATTR_PLACEHOLDER, TF_ATTR_STRING, TF_ATTR_TYPE, TF_INVALID_ARGUMENT, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport Status, allocated, arena_new, status_clear, status_fail, status_ok, status_prefix
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.op_def cimport NO_ATTR, ArgDefs, AttrDef, OpDef, arg_is_list, op_def_find_attr
from tfc._runtime.ops.kernel cimport Kernel
from tfc._runtime.ops.plugin_table cimport kernel_takes, plugin_kernel_for
from tfc._runtime.ops.registry cimport OpType


cdef enum:
    MAX_TENSORS = 1 << 20  # Among one node's inputs, or its outputs.
    MOST_SEARCHED_ATTRS = 32  # More are found through an index, which keeps their cost linear.


cdef bint is_allowed(const Attr* allowed, const Attr* attr, int index) noexcept nogil:
    cdef int i
    if allowed.count == 0 or allowed.type != attr.type or attr.type not in (TF_ATTR_TYPE, TF_ATTR_STRING):
        return True
    for i in range(allowed.count):
        if attr.type == TF_ATTR_TYPE and allowed.values.ints[i] == attr.values.ints[index]:
            return True
        if attr.type == TF_ATTR_STRING and slice_equal(allowed.values.strings[i], attr.values.strings[index]):
            return True
    return False


cdef bint check_values(const AttrDef* declared, const Attr* attr, Status* status) noexcept nogil:
    cdef int i
    for i in range(attr.count):
        if attr.type == TF_ATTR_TYPE and dtype_size(<TF_DataType>attr.values.ints[i]) == 0:
            return status_fail(status, TF_INVALID_ARGUMENT, "%ld is not a dtype", attr.values.ints[i])
        if is_allowed(&declared.allowed, attr, i):
            continue
        if attr.type == TF_ATTR_TYPE:
            return status_fail(status, TF_INVALID_ARGUMENT, "the op does not take %s",
                               dtype_name(<TF_DataType>attr.values.ints[i]))
        return status_fail(status, TF_INVALID_ARGUMENT, "the op does not take \"%.*s\"",
                           slice_width(attr.values.strings[i]), attr.values.strings[i].data)
    return True


cdef bint complete_attr(const AttrDef* declared, const Attr* given, Attr* attr, Status* status) noexcept nogil:
    if given == NULL and not declared.has_default:
        return status_fail(status, TF_INVALID_ARGUMENT, "it is not set, and has no default")
    attr[0] = declared.default if given == NULL else given[0]
    if attr.type == TF_ATTR_PLACEHOLDER:
        return status_fail(status, TF_INVALID_ARGUMENT, "it is a placeholder, with nothing to stand for")
    if declared.is_list and attr.count == 0:  # An empty list is serialized without its type.
        attr.type = declared.type
        attr.is_list = True
    if not attr.is_list and attr.count == 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "it has no value")
    if attr.type != declared.type or attr.is_list != declared.is_list:
        return status_fail(status, TF_INVALID_ARGUMENT, "it must be of type %s, not %s",
                           attr_type_name(declared.type, declared.is_list), attr_type_name(attr.type, attr.is_list))
    if attr.is_list and attr.count < declared.minimum:
        return status_fail(status, TF_INVALID_ARGUMENT, "it needs at least %ld values, but has %d", declared.minimum,
                           attr.count)
    if not attr.is_list and attr.type == TF_ATTR_INT and attr.values.ints[0] < declared.minimum:
        return status_fail(status, TF_INVALID_ARGUMENT, "it must be at least %ld, but is %ld", declared.minimum,
                           attr.values.ints[0])
    return check_values(declared, attr, status)


cdef void gather_defaults(OpDef* op, Arena* arena) noexcept nogil:
    cdef int i
    op.open_attr = NO_ATTR
    for i in range(op.attr_count):
        if not op.attrs[i].default_is_valid:
            if op.open_attr != NO_ATTR or op.attrs[i].valid_dtypes == 0:
                return
            op.open_attr = i
    op.defaults = <Attr*>arena_alloc(arena, op.attr_count, sizeof(Attr))
    for i in range(0 if op.defaults == NULL else op.attr_count):
        op.defaults[i] = op.attrs[i].default


cdef void signature_prepare(OpDef* op, Arena* arena) noexcept nogil:
    cdef Status ignored = status_ok()
    cdef AttrDef* declared
    cdef int64_t dtype = 0
    cdef Attr candidate = Attr(name=slice_of(""), type=TF_ATTR_TYPE, is_list=False, count=1,
                               values=AttrValues(ints=&dtype))
    cdef int i
    for i in range(op.attr_count):
        declared = &op.attrs[i]
        declared.default_is_valid = declared.has_default and complete_attr(declared, NULL, &declared.default, &ignored)
        for dtype in range(63 if declared.type == TF_ATTR_TYPE and not declared.is_list else 0):
            if dtype_size(<TF_DataType>dtype) != 0 and is_allowed(&declared.allowed, &candidate, 0):
                declared.valid_dtypes |= <int64_t>1 << dtype
    status_clear(&ignored)
    op.has_no_lists = not (has_list(op.inputs) or has_list(op.outputs))
    gather_defaults(op, arena)


cdef bint has_list(ArgDefs args) noexcept nogil:
    cdef int i
    for i in range(args.count):
        if arg_is_list(&args.items[i]):
            return True
    return False


cdef bint is_known_valid(const AttrDef* declared, const Attr* given) noexcept nogil:
    if given == NULL:
        return declared.default_is_valid
    return (given.type == TF_ATTR_TYPE and not given.is_list and given.count == 1
            and dtype_in(<TF_DataType>given.values.ints[0], declared.valid_dtypes))


cdef bint check_lengths(ArgDefs args, AttrMap attrs, Status* status) noexcept nogil:
    cdef int64_t length, total = 0
    cdef int i
    for i in range(args.count):
        if args.items[i].number_attr == NO_ATTR:
            length = arg_length(&args.items[i], attrs)
        else:
            length = attrs.items[args.items[i].number_attr].values.ints[0]
        if not 0 <= length <= MAX_TENSORS - total:
            return status_fail(status, TF_INVALID_ARGUMENT, "'%.*s' cannot have %ld tensors; a node may have %d",
                               slice_width(args.items[i].name), args.items[i].name.data, length, MAX_TENSORS)
        total += length
    return True


cdef bint gives_only_the_type(const OpDef* op, AttrMap given) noexcept nogil:
    return (given.count == 1 and op.has_no_lists and op.defaults != NULL and op.open_attr != NO_ATTR
            and slice_equal(given.items.name, op.attrs[op.open_attr].name)
            and is_known_valid(&op.attrs[op.open_attr], given.items))


cdef bint signature_complete_attrs(const OpDef* op, AttrMap given, AttrMap* complete, Arena* arena,
                                   Status* status) noexcept nogil:
    if not gives_only_the_type(op, given):
        return complete_each(op, given, complete, arena, status)
    complete.count = op.attr_count
    complete.items = <Attr*>arena_reserve(arena, op.attr_count * sizeof(Attr))
    if not allocated(complete.items != NULL, status):
        return False
    memcpy(complete.items, op.defaults, op.attr_count * sizeof(Attr))
    complete.items[op.open_attr].values = given.items.values
    complete.items[op.open_attr].type, complete.items[op.open_attr].count = TF_ATTR_TYPE, 1
    return True


cdef bint complete_each(const OpDef* op, AttrMap given, AttrMap* complete, Arena* arena, Status* status) noexcept nogil:
    cdef HashMap index = hash_map_empty()
    cdef bint succeeded
    cdef int i
    if given.count <= MOST_SEARCHED_ATTRS:
        return complete_from(op, given, NULL, complete, arena, status)
    if not allocated(hash_map_reserve(&index, given.count), status):
        return False
    for i in range(given.count):
        hash_map_put(&index, given.items[i].name, &given.items[i])
    succeeded = complete_from(op, given, &index, complete, arena, status)
    hash_map_free(&index)
    return succeeded


cdef bint complete_from(const OpDef* op, AttrMap given, HashMap* index, AttrMap* complete, Arena* arena,
                        Status* status) noexcept nogil:
    """The index, if there is one, has the last attribute of each name, and is left with the undeclared ones."""
    cdef Attr* attrs = <Attr*>arena_new(arena, <size_t>op.attr_count + given.count, sizeof(Attr), status)
    cdef int i, found = 0, count = op.attr_count
    cdef const Attr* attr
    cdef Slice name
    if attrs == NULL:
        return False
    for i in range(op.attr_count):
        name = op.attrs[i].name
        attr = attrs_find(given, name) if index == NULL else <Attr*>hash_map_get(index, name)
        found += attr != NULL
        if is_known_valid(&op.attrs[i], attr):
            attrs[i] = (<const Attr*>&op.attrs[i].default if attr == NULL else attr)[0]
        elif not complete_attr(&op.attrs[i], attr, &attrs[i], status):
            return status_prefix(status, "attribute '%.*s'", slice_width(name), name.data)
    for i in range(0 if index == NULL else op.attr_count):
        hash_map_remove(index, op.attrs[i].name)
    for i in range(0 if found == given.count else given.count):
        name = given.items[i].name
        if (op_def_find_attr(op, name) == NO_ATTR and attrs_find(given, name) == &given.items[i] if index == NULL
                else hash_map_get(index, name) == &given.items[i]):
            attrs[count] = given.items[i]
            count += 1
    complete[0] = AttrMap(items=attrs, count=count)
    return op.has_no_lists or (check_lengths(op.inputs, complete[0], status)
                               and check_lengths(op.outputs, complete[0], status))


cdef bint args_find(ArgDefs args, AttrMap attrs, Slice name, int* start, int* length) noexcept nogil:
    cdef int i
    start[0] = 0
    for i in range(args.count):
        length[0] = arg_length(&args.items[i], attrs)
        if slice_equal(args.items[i].name, name):
            return True
        start[0] += length[0]
    return False


cdef void args_describe(ArgDefs args, AttrMap attrs, Tensor* tensors) noexcept nogil:
    cdef int i, index
    for i in range(args.count):
        for index in range(arg_length(&args.items[i], attrs)):
            # In place: copying a tensor that was just written stalls the processor, which shows in a small eager op.
            tensors.dtype, tensors.data, tensors.storage = arg_dtype(&args.items[i], attrs, index), NULL, NULL
            tensors.size = tensors.shape.rank = UNKNOWN
            memset(tensors.shape.dims, UNKNOWN, sizeof(tensors.shape.dims))
            tensors += 1


cdef bint args_check(ArgDefs args, AttrMap attrs, Tensor** tensors, int count, Status* status) noexcept nogil:
    cdef TF_DataType expected
    cdef int i, index
    if count != args_length(args, attrs):
        return status_fail(status, TF_INVALID_ARGUMENT, "expected %d tensors, but got %d", args_length(args, attrs),
                           count)
    for i in range(args.count):
        for index in range(arg_length(&args.items[i], attrs)):
            expected = arg_dtype(&args.items[i], attrs, index)
            if tensors[0].dtype != expected:
                return status_fail(status, TF_INVALID_ARGUMENT, "'%.*s' must be %s, but is %s",
                                   slice_width(args.items[i].name), args.items[i].name.data, dtype_name(expected),
                                   dtype_name(tensors[0].dtype))
            tensors += 1
    return True


cdef int signature_main_attr(const OpDef* op) noexcept nogil:
    cdef int i, index = NO_ATTR
    for i in range(op.attr_count):
        if op.attrs[i].type == TF_ATTR_TYPE and not op.attrs[i].is_list:
            if index == NO_ATTR or slice_is(op.attrs[i].name, "T"):
                index = i
    return index


cdef TF_DataType signature_main_dtype(const OpDef* op, AttrMap attrs) noexcept nogil:
    cdef int index = signature_main_attr(op)
    return <TF_DataType>(0 if index == NO_ATTR else attrs.items[index].values.ints[0])


cdef const Kernel* kernel_for(const OpType* type, AttrMap attrs) noexcept nogil:
    cdef bint has_own = kernel_takes(type.kernel, signature_main_dtype(type.signature, attrs))
    cdef const Kernel* added = plugin_kernel_for(type, attrs, has_own)
    return type.kernel if has_own and added == NULL else added
