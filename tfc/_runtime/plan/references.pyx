from libc.stdio cimport snprintf

from tfc._runtime.core.attribute cimport Attr, AttrMap, attr_allocate, attrs_find
from tfc._runtime.core.base cimport Slice, copy_bytes, slice_of
from tfc._runtime.core.public_types cimport TF_ATTR_STRING, TF_ATTR_TYPE, TF_INVALID_ARGUMENT, TF_AttrType, TF_DataType
from tfc._runtime.core.resources cimport anonymous_resource_name
from tfc._runtime.core.status cimport Status, status_clear, status_fail, status_ok
from tfc._runtime.formats.op_def cimport ArgDefs, OpDef
from tfc._runtime.graph.graph cimport Operation, TF_Output, output_tensor
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.ops.registry cimport OpType, op_type_has_effects, op_type_is, registry_find, registry_has
from tfc._runtime.ops.signature cimport declared_attrs, signature_complete_attrs
from tfc._runtime.plan.inlining cimport Values, lower_node, values_check
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_add_node, ir_new


cdef bint add_attr(Ir* ir, AttrMap* attrs, const char* name, TF_AttrType type) noexcept nogil:
    attrs.items[attrs.count].name = slice_of(name)
    attrs.count += 1
    return attr_allocate(&attrs.items[attrs.count - 1], type, False, 1, &ir.kept, ir.status)


cdef bint add_dtype(Ir* ir, AttrMap* attrs, TF_DataType dtype) noexcept nogil:
    if not add_attr(ir, attrs, "dtype", TF_ATTR_TYPE):
        return False
    attrs.items[attrs.count - 1].values.ints[0] = dtype
    return True


cdef Value* dereference(Ir* ir, Value* value, TF_Output source) noexcept nogil:
    cdef Attr dtype
    cdef AttrMap attrs = AttrMap(items=&dtype, count=0)
    cdef Node* node = NULL
    cdef OpType read
    if value == NULL or not is_reference(value, source):
        return value
    if (add_dtype(ir, &attrs, output_tensor(source).dtype)
            and registry_find(slice_of("ReadVariableOp"), &read, ir.status)
            and signature_complete_attrs(read.signature, attrs, &attrs, &ir.kept, ir.status)):
        node = ir_add_node(ir, source.oper.name, &read, attrs, &value, 1)
    return NULL if node == NULL else node.outputs


cdef bint starts_with_reference(ArgDefs args) noexcept nogil:
    return args.count > 0 and args.items[0].is_ref


cdef bint find_named(const char* prefix, const char* stem, const char* suffix, OpType* found) noexcept nogil:
    cdef Status ignored = status_ok()
    cdef char name[96]
    cdef bint exists
    snprintf(name, sizeof(name), "%s%.64s%s", prefix, stem, suffix)
    exists = registry_has(slice_of(name)) and registry_find(slice_of(name), found, &ignored)
    status_clear(&ignored)
    return exists and not starts_with_reference(found.signature.inputs)


cdef bint makes_variable(const OpType* type) noexcept nogil:
    return op_type_is(type, "Variable") or op_type_is(type, "VariableV2") or op_type_is(type, "TemporaryVariable")


cdef bint find_resource_form(const OpType* type, OpType* found) noexcept nogil:
    cdef const char* name = type.signature.name
    if type.function != NULL or not (starts_with_reference(type.signature.inputs)
                                     or starts_with_reference(type.signature.outputs)):
        return False
    if makes_variable(type):
        return find_named("", "VarHandleOp", "", found)
    if op_type_is(type, "IsVariableInitialized"):
        return find_named("", "VarIsInitializedOp", "", found)
    if op_type_is(type, "DestroyTemporaryVariable"):
        return find_named("", "ReadVariableOp", "", found)
    return (find_named("Resource", name, "", found) or find_named("", name, "VariableOp", found)
            or find_named("", name, "V2", found))


cdef bint name_variable(Ir* ir, const Operation* operation, AttrMap* attrs) noexcept nogil:
    cdef const Attr* given = attrs_find(operation.attrs, slice_of("shared_name"))
    cdef Slice name = anonymous_resource_name()
    if not op_type_is(&operation.type, "TemporaryVariable"):
        name = given.values.strings[0] if given.values.strings[0].size > 0 else slice_of(operation.name)
    if not add_attr(ir, attrs, "shared_name", TF_ATTR_STRING):
        return False
    attrs.items[attrs.count - 1].values.strings[0] = name
    return True


cdef bint convert_attrs(Ir* ir, const Operation* operation, const OpDef* form, AttrMap* attrs) noexcept nogil:
    cdef AttrMap given = declared_attrs(operation.type.signature, operation.attrs)
    attrs[0] = AttrMap(items=<Attr*>ir_new(ir, given.count + 2, sizeof(Attr)), count=given.count)
    if attrs.items == NULL:
        return False
    copy_bytes(attrs.items, given.items, given.count * sizeof(Attr))
    return ((operation.input_count == 0 or add_dtype(ir, attrs, output_tensor(operation.inputs[0].source).dtype))
            and (not makes_variable(&operation.type) or name_variable(ir, operation, attrs))
            and signature_complete_attrs(form, attrs[0], attrs, &ir.kept, ir.status))


cdef bint refuse_without_kernel(Ir* ir, const Operation* operation) noexcept nogil:
    return status_fail(ir.status, TF_INVALID_ARGUMENT, "tfc has no kernel for %s (node '%s')",
                       operation.type.signature.name, operation.name)


cdef bint lower_as_resource_form(Ir* ir, const Operation* operation, const OpType* form, Values inputs,
                                 bint is_awaited, Values* outputs) noexcept nogil:
    cdef AttrMap attrs
    if form.signature.inputs.count != operation.type.signature.inputs.count:
        return refuse_without_kernel(ir, operation)
    if not (convert_attrs(ir, operation, form.signature, &attrs)
            and values_check(ir, inputs, form.signature.inputs, attrs)):
        return blame_node(ir.status, operation.name, operation.type.signature.name)
    if not lower_node(ir, operation.name, form, attrs, inputs, is_awaited or op_type_has_effects(form), 0, outputs):
        return False
    if outputs.count == 0 and operation.output_count == 1:
        outputs[0] = Values(items=inputs.items, count=1)  # An update gives the reference that it updated.
    return outputs.count == operation.output_count or refuse_without_kernel(ir, operation)
