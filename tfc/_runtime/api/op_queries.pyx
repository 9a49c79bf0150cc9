"""Questions about an op, outside any graph."""

from libc.stdint cimport int64_t
from libc.string cimport strcmp

from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.attribute cimport Attr, AttrMap, attr_type_name, attrs_find
from tfc._runtime.core.base cimport Slice, memory_alloc_zeroed, memory_free, slice_of
from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_in, dtype_name, dtype_size
from tfc._runtime.core.public_types cimport TF_ATTR_TYPE, TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_DataType
from tfc._runtime.core.status cimport Status, not_null, status_fail, status_pass_on, status_prefix
from tfc._runtime.formats.op_def cimport NO_ATTR, AttrDef
from tfc._runtime.graph.attr_builder cimport (
    AttrBuilder, attr_builder_free, attr_builder_keep, build_numbers, built_attrs,
)
from tfc._runtime.ops.plugin_table cimport plugin_kernel_for, plugin_op_named
from tfc._runtime.ops.registry cimport OpType, op_type_calls_functions, registry_find
from tfc._runtime.ops.signature cimport signature_main_attr


cdef struct KernelQuery "TF_AttrBuilder":
    AttrBuilder attrs
    Slice op_name


cdef bint find_op(const char* name, OpType* op, Status* status) noexcept nogil:
    return begin_call(name, "the op's name", status) and registry_find(slice_of(name), op, status)


cdef public int TF_OpIsStateful(const char* op_name, Status* status) noexcept nogil:
    cdef OpType op
    return find_op(op_name, &op, status) and op.signature.is_stateful


cdef public const char* TF_GetNumberAttrForOpListInput(const char* op_name, int index, Status* status) noexcept nogil:
    cdef OpType op
    if not find_op(op_name, &op, status):
        return NULL
    if not 0 <= index < op.signature.inputs.count:
        status_fail(status, TF_INVALID_ARGUMENT, "%s has no input %d", op_name, index)
    elif op.signature.inputs.items[index].number_attr == NO_ATTR:
        status_fail(status, TF_NOT_FOUND, "no int attribute gives the length of input %d of %s", index, op_name)
    else:
        return op.signature.attrs[op.signature.inputs.items[index].number_attr].name.data
    return NULL


cdef public KernelQuery* TF_NewAttrBuilder(const char* op_name) noexcept nogil:
    cdef KernelQuery* query = <KernelQuery*>memory_alloc_zeroed(1, sizeof(KernelQuery))
    if query != NULL:
        query.op_name = attr_builder_keep(&query.attrs, slice_of(op_name))
    return query


cdef public void TF_DeleteAttrBuilder(KernelQuery* query) noexcept nogil:
    if query != NULL:
        attr_builder_free(&query.attrs)
        memory_free(query)


cdef public void TF_AttrBuilderSetType(KernelQuery* query, const char* name, TF_DataType value) noexcept nogil:
    build_numbers(<AttrBuilder*>query, name, TF_ATTR_TYPE, False, &value, 1)


cdef public void TF_AttrBuilderSetTypeList(KernelQuery* query, const char* name, const TF_DataType* values,
                                           int count) noexcept nogil:
    build_numbers(<AttrBuilder*>query, name, TF_ATTR_TYPE, True, values, count)


cdef bint allows(const AttrDef* declared, int64_t dtype) noexcept nogil:
    cdef int i
    for i in range(declared.allowed.count):
        if declared.allowed.values.ints[i] == dtype:
            return True
    return declared.allowed.count == 0 and dtype_size(<TF_DataType>dtype) > 0


cdef bint check_types(const OpType* op, int index, AttrMap given, Status* status) noexcept nogil:
    cdef const AttrDef* declared = &op.signature.attrs[index]
    cdef const Attr* attr = attrs_find(given, declared.name)
    cdef int64_t types = ALL_TYPES
    cdef TF_DataType dtype
    cdef int i
    if op.kernel != NULL and index == signature_main_attr(op.signature):
        types = op.kernel.types
    if attr == NULL:
        return types == ALL_TYPES or declared.has_default or status_fail(
            status, TF_INVALID_ARGUMENT, "the attribute '%s' is not set", declared.name.data)
    if attr.is_list != declared.is_list:
        return status_fail(status, TF_INVALID_ARGUMENT, "the attribute '%s' must be a %s", declared.name.data,
                           attr_type_name(TF_ATTR_TYPE, declared.is_list))
    for i in range(attr.count):
        dtype = <TF_DataType>attr.values.ints[i]
        if not (allows(declared, dtype) and dtype_in(dtype, types)):
            return status_fail(status, TF_NOT_FOUND, "there is no kernel for %s = %s", declared.name.data,
                               dtype_name(dtype))
    return True


cdef public void TF_AttrBuilderCheckCanRunOnDevice(KernelQuery* query, const char* device_type,
                                                   Status* status) noexcept nogil:
    cdef OpType op
    cdef int i
    if not (begin_call(query, "the builder", status) and not_null(device_type, "the device type", status)
            and status_pass_on(&query.attrs.problem, status) and registry_find(query.op_name, &op, status)):
        return
    if strcmp(device_type, "CPU") == 0 and plugin_kernel_for(&op, built_attrs(&query.attrs), False) != NULL:
        return
    if (strcmp(device_type, "CPU") != 0 or not (op.kernel != NULL or op_type_calls_functions(&op))
            or plugin_op_named(query.op_name) != NULL):
        status_fail(status, TF_NOT_FOUND, "tfc has no kernel for %s on a %s", op.signature.name, device_type)
        return
    for i in range(op.signature.attr_count):
        if op.signature.attrs[i].type == TF_ATTR_TYPE and not check_types(&op, i, built_attrs(&query.attrs), status):
            status_prefix(status, "%s", op.signature.name)
            return
