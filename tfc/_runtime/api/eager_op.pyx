from libc.limits cimport INT_MAX

from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport Arena, arena_empty, arena_free, slice_equal, slice_of, vector_pointer
from tfc._runtime.core.device cimport device_canonical_name
from tfc._runtime.core.public_types cimport TF_ATTR_INT, TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_AttrType
from tfc._runtime.core.status cimport Status, not_null, status_fail
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.execute cimport op_execute
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.eager.op cimport EagerOp, op_add_inputs, op_attr, op_delete, op_new, op_place, op_reset
from tfc._runtime.formats.op_def cimport NO_ATTR, ArgDef, ArgDefs, arg_is_list, op_def_find_attr
from tfc._runtime.tracing.dispatch cimport dispatch_client_op
from tfc._runtime.tracing.observers cimport Observer, innermost_observer, set_innermost_observer


cdef public EagerOp* TFE_NewOp(EagerContext* context, const char* name, Status* status) noexcept nogil:
    return op_new(context, slice_of(name), status) if begin_call(context, "the context", status) else NULL


cdef public void TFE_DeleteOp(EagerOp* op) noexcept nogil:
    op_delete(op)


cdef public void TFE_OpSetDevice(EagerOp* op, const char* name, Status* status) noexcept nogil:
    cdef Arena arena = arena_empty()
    cdef const char* device = NULL
    if begin_call(op, "the op", status):
        device = device_canonical_name(name, &arena, status)
    if device != NULL:
        op_place(op, device, &arena)


cdef public void TFE_OpReset(EagerOp* op, const char* name, const char* device_name, Status* status) noexcept nogil:
    cdef Arena arena = arena_empty()
    cdef const char* device = NULL
    if begin_call(op, "the op", status):
        device = device_canonical_name(device_name, &arena, status)
    if device != NULL and op_reset(op, slice_of(name), status):
        op_place(op, device, &arena)
    arena_free(&arena)


cdef public const char* TFE_OpGetName(const EagerOp* op, Status* status) noexcept nogil:
    return op.type.signature.name if begin_call(op, "the op", status) else NULL


cdef public EagerContext* TFE_OpGetContext(const EagerOp* op, Status* status) noexcept nogil:
    return op.context if begin_call(op, "the op", status) else NULL


cdef public const char* TFE_OpGetDevice(const EagerOp* op, Status* status) noexcept nogil:
    if not begin_call(op, "the op", status):
        return NULL
    return op.device if op.last_device == NULL else op.last_device


cdef public void TFE_OpAddInput(EagerOp* op, Handle* input, Status* status) noexcept nogil:
    if begin_call(op, "the op", status):
        op_add_inputs(op, &input, 1, False, status)


cdef public void TFE_OpAddInputList(EagerOp* op, Handle** inputs, int count, Status* status) noexcept nogil:
    if begin_call(op, "the op", status):
        op_add_inputs(op, inputs, count, True, status)


cdef public int TFE_OpGetFlatInputCount(const EagerOp* op, Status* status) noexcept nogil:
    return <int>op.inputs.count if begin_call(op, "the op", status) else -1


cdef public Handle* TFE_OpGetFlatInput(const EagerOp* op, int index, Status* status) noexcept nogil:
    if 0 <= index < TFE_OpGetFlatInputCount(op, status):
        return <Handle*>vector_pointer(&op.inputs, index)
    if begin_call(op, "the op", status):
        status_fail(status, TF_INVALID_ARGUMENT, "the op has %zu inputs, so none of index %d", op.inputs.count, index)
    return NULL


cdef int argument_length(const EagerOp* op, ArgDefs args, const char* name, Status* status) noexcept nogil:
    cdef const ArgDef* arg = args.items
    cdef const Attr* attr
    while arg != args.items + args.count and not slice_equal(arg.name, slice_of(name)):
        arg += 1
    if arg == args.items + args.count:
        status_fail(status, TF_INVALID_ARGUMENT, "%s has no such argument as '%s'", op.type.signature.name,
                    slice_of(name).data)
        return -1
    if not arg_is_list(arg):
        return 1
    attr = op_attr(op, arg.type_list_attr if arg.number_attr == NO_ATTR else arg.number_attr)
    if attr != NULL and arg.number_attr == NO_ATTR:
        return attr.count
    if attr != NULL and attr.type == TF_ATTR_INT and attr.count == 1 and 0 <= attr.values.ints[0] <= INT_MAX:
        return <int>attr.values.ints[0]
    status_fail(status, TF_NOT_FOUND, "no attribute gives the length of '%s' yet", name)
    return -1


cdef public int TFE_OpGetInputLength(EagerOp* op, const char* name, Status* status) noexcept nogil:
    return argument_length(op, op.type.signature.inputs, name, status) if begin_call(op, "the op", status) else -1


cdef public int TFE_OpGetOutputLength(EagerOp* op, const char* name, Status* status) noexcept nogil:
    return argument_length(op, op.type.signature.outputs, name, status) if begin_call(op, "the op", status) else -1


cdef public TF_AttrType TFE_OpGetAttrType(EagerOp* op, const char* name, unsigned char* is_list,
                                          Status* status) noexcept nogil:
    cdef int index
    if not begin_call(op, "the op", status):
        return TF_ATTR_INT
    index = op_def_find_attr(op.type.signature, slice_of(name))
    if index == NO_ATTR:
        status_fail(status, TF_INVALID_ARGUMENT, "%s has no attribute '%s'", op.type.signature.name,
                    slice_of(name).data)
        return TF_ATTR_INT
    if is_list != NULL:
        is_list[0] = op.type.signature.attrs[index].is_list
    return op.type.signature.attrs[index].type


cdef public TF_AttrType TFE_OpNameGetAttrType(EagerContext* context, const char* op_name, const char* name,
                                              unsigned char* is_list, Status* status) noexcept nogil:
    cdef EagerOp* op = TFE_NewOp(context, op_name, status)
    cdef TF_AttrType type = TF_ATTR_INT if op == NULL else TFE_OpGetAttrType(op, name, is_list, status)
    op_delete(op)
    return type


cdef public void TFE_Execute(EagerOp* op, Handle** results, int* count, Status* status) noexcept nogil:
    if not (begin_call(op, "the op", status) and not_null(count, "num_retvals", status)):
        return
    if innermost_observer() == NULL:
        op_execute(op, results, count, status)
    else:
        dispatch_client_op(op, results, count, status)


cdef public void TFC_ExecuteUnobserved(EagerOp* op, Handle** results, int* count, Status* status) noexcept nogil:
    cdef Observer* observer = innermost_observer()
    set_innermost_observer(NULL)
    TFE_Execute(op, results, count, status)
    set_innermost_observer(observer)
