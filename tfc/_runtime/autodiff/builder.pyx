from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.attribute cimport Attr, FunctionRef, attrs_find
from tfc._runtime.core.base cimport (
    Slice, arena_free, arena_over, copy_bytes, slice_of, vector_free, vector_over, vector_push, vector_push_pointer,
)
from tfc._runtime.core.dtype cimport dtype_is_plain
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport (
    TF_ATTR_FLOAT, TF_ATTR_FUNC, TF_ATTR_SHAPE, TF_ATTR_STRING, TF_ATTR_TENSOR, TF_FLOAT, TF_INTERNAL,
    TF_INVALID_ARGUMENT, TF_AttrType, TF_Code, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN, Shape
from tfc._runtime.core.status cimport Status, allocated, arena_new, status_fail, status_pass_on
from tfc._runtime.core.tensor cimport Tensor, copy_elements, tensor_allocate, tensor_bytes, tensor_of_type
from tfc._runtime.eager.handle cimport Handle, handle_description, handle_of
from tfc._runtime.eager.op cimport blame_op
from tfc._runtime.formats.op_def cimport NO_ATTR, ArgDef, ArgDefs, AttrDef, arg_is_list, op_def_find_attr
from tfc._runtime.graph.attr_builder cimport attr_builder_add, attr_builder_free, attr_builder_infer, built_attrs
from tfc._runtime.tracing.dispatch cimport dispatch_call
from tfc._runtime.tracing.op_call cimport OpCall, objects_release, op_call_drop_outputs, op_call_prepare
from tfc._runtime.tracing.tracer cimport Site, find_op_type


cdef void builder_start(Builder* self, Site site, Status* status) noexcept nogil:
    memset(self, 0, sizeof(Builder))
    self.site, self.status = site, status
    self.failed_tensor = tensor_of_type(TF_FLOAT, NULL)
    self.failed_term.builder, self.failed_term.tensor = self, &self.failed_tensor
    self.failed_draft.builder = self


cdef void builder_clear(Builder* self) noexcept nogil:
    while self.last_draft != NULL:
        vector_free(&self.last_draft.inputs)
        attr_builder_free(&self.last_draft.attrs)
        self.last_draft = self.last_draft.previous
    objects_release(&self.retained)
    arena_free(&self.arena)


cdef Term* builder_refuse(Builder* self, TF_Code code, const char* reason) noexcept nogil:
    if builder_is_ok(self):
        status_fail(self.status, code, "%s", reason)
    return &self.failed_term


cdef void* builder_array(Builder* self, size_t count, size_t item_size) noexcept nogil:
    return arena_new(&self.arena, count, item_size, self.status) if builder_is_ok(self) else NULL


cdef Term* term_of_description(Builder* builder, const Tensor* tensor) noexcept nogil:
    cdef Term* term = <Term*>builder_array(builder, 1, sizeof(Term))
    if term == NULL:
        return &builder.failed_term
    term.builder, term.tensor = builder, tensor
    return term


cdef bint hold(Term* term, Handle* handle) noexcept nogil:
    cdef Builder* builder = term.builder
    if not (handle_description(handle, builder.status) != NULL
            and allocated(vector_push_pointer(&builder.retained, handle), builder.status)):
        return False
    term.handle, term.tensor = <Handle*>object_retain(handle), &handle.value
    return True


cdef Term* term_of_handle(Builder* builder, Handle* handle) noexcept nogil:
    cdef Term* term = term_of_description(builder, NULL)
    return term if builder_is_ok(builder) and hold(term, handle) else &builder.failed_term


cdef Term* term_constant(Builder* builder, TF_DataType dtype, const Shape* shape, const void* elements) noexcept nogil:
    cdef Handle* handle
    cdef Tensor value
    cdef Term* term
    if not (builder_is_ok(builder) and tensor_allocate(&value, dtype, shape, builder.status)):
        return &builder.failed_term
    if elements != NULL:
        copy_elements(dtype, value.data, elements, value.size, builder.status)
    elif dtype_is_plain(dtype):
        memset(value.data, 0, tensor_bytes(&value))
    handle = handle_of(&value, builder.status)
    term = term_of_handle(builder, handle)
    object_release(handle)
    return term


cdef Draft* draft_new(Builder* builder, const char* name) noexcept nogil:
    cdef Draft* self = <Draft*>builder_array(builder, 1, sizeof(Draft))
    if self == NULL or not find_op_type(builder.site.context, builder.site.tracer, slice_of(name), &self.type,
                                        &builder.retained, builder.status):
        return &builder.failed_draft
    self.builder, self.previous = builder, builder.last_draft
    builder.last_draft = self
    self.inputs = vector_over(self.few_inputs, sizeof(self.few_inputs) // sizeof(Handle*))
    self.attrs.attrs = vector_over(self.few_attrs, sizeof(self.few_attrs) // sizeof(Attr))
    self.attrs.arena = arena_over(self.few_values, sizeof(self.few_values))
    return self


cdef Draft* draft_give(Draft* draft, Term* input) noexcept nogil:
    if input == NULL or not builder_is_ok(draft.builder):
        return draft
    if input.handle == NULL:
        builder_refuse(draft.builder, TF_INTERNAL, "the rule uses a value that it did not ask to be kept")
    elif input.rows != NULL:
        builder_refuse(draft.builder, TF_INTERNAL, "the rule uses a sparse gradient as if it were dense")
    else:
        allocated(vector_push_pointer(&draft.inputs, input.handle), draft.builder.status)
    return draft


cdef Draft* draft_give_several(Draft* draft, Term** inputs, int count) noexcept nogil:
    cdef int i
    for i in range(count if builder_is_ok(draft.builder) else 0):
        draft_give(draft, inputs[i])
    return draft


cdef size_t value_size(TF_AttrType type) noexcept nogil:
    if type == TF_ATTR_FLOAT:
        return sizeof(float)
    if type == TF_ATTR_SHAPE:
        return sizeof(Shape)
    if type == TF_ATTR_FUNC:
        return sizeof(FunctionRef)
    return sizeof(Slice) if type in (TF_ATTR_STRING, TF_ATTR_TENSOR) else sizeof(int64_t)


cdef Draft* draft_set(Draft* draft, const char* name, const void* values, int count) noexcept nogil:
    cdef const AttrDef* declared
    cdef Attr* attr
    cdef int index
    if not builder_is_ok(draft.builder):
        return draft
    index = op_def_find_attr(draft.type.signature, slice_of(name))
    if index == NO_ATTR:
        status_fail(draft.builder.status, TF_INTERNAL, "%s has no attribute '%s'", draft.type.signature.name, name)
        return draft
    declared = &draft.type.signature.attrs[index]
    attr = attr_builder_add(&draft.attrs, declared.name, declared.type, declared.is_list,
                            count if declared.is_list else 1, draft.builder.status)
    if attr != NULL:
        copy_bytes(attr.values.any, values, attr.count * value_size(declared.type))
    return draft


cdef TF_DataType dtype_of_input(const void* handles, int index) noexcept nogil:
    return (<Handle**>handles)[index].value.dtype


cdef int given_length(const Draft* draft, const ArgDef* arg) noexcept nogil:
    """UNKNOWN for a list whose length no attribute gives yet."""
    cdef const Attr* attr
    if not arg_is_list(arg):
        return 1
    attr = attrs_find(built_attrs(&draft.attrs), draft.type.signature.attrs[
        arg.type_list_attr if arg.number_attr == NO_ATTR else arg.number_attr].name)
    if attr == NULL:
        return UNKNOWN
    return attr.count if arg.number_attr == NO_ATTR else <int>attr.values.ints[0]


cdef bint infer_attrs(Draft* draft) noexcept nogil:
    """The lists whose lengths are open share the inputs that the other arguments leave."""
    cdef ArgDefs args = draft.type.signature.inputs
    cdef int i, length, start = 0, open_lists = 0, left = <int>draft.inputs.count
    for i in range(args.count):
        length = given_length(draft, &args.items[i])
        open_lists += length == UNKNOWN
        left -= max(length, 0)
    if left < 0 or (left % open_lists if open_lists > 0 else left) != 0:
        return status_fail(draft.builder.status, TF_INVALID_ARGUMENT, "%s cannot take %zu inputs",
                           draft.type.signature.name, draft.inputs.count)
    for i in range(args.count):
        length = given_length(draft, &args.items[i])
        length = left // open_lists if length == UNKNOWN else length
        attr_builder_infer(&draft.attrs, draft.type.signature, &args.items[i], <Handle**>draft.inputs.items + start,
                           length, dtype_of_input)
        start += length
    return status_pass_on(&draft.attrs.problem, draft.builder.status)


cdef bint inherit_attrs(Draft* draft) noexcept nogil:
    cdef const Attr* inherited
    cdef Attr* attr
    cdef Slice name
    cdef int i
    for i in range(draft.type.signature.attr_count):
        name = draft.type.signature.attrs[i].name
        inherited = attrs_find(draft.inherited, name)
        if inherited != NULL and attrs_find(built_attrs(&draft.attrs), name) == NULL:
            attr = <Attr*>vector_push(&draft.attrs.attrs, sizeof(Attr))
            if not allocated(attr != NULL, draft.builder.status):
                return False
            attr[0] = inherited[0]
    return True


cdef Term* draft_finish(Draft* draft) noexcept nogil:
    cdef Builder* builder = draft.builder
    cdef Term* outputs
    cdef OpCall call
    cdef int i
    if not (builder_is_ok(builder) and infer_attrs(draft) and inherit_attrs(draft)):
        return &builder.failed_term
    if not op_call_prepare(&call, &draft.type, built_attrs(&draft.attrs), <Handle**>draft.inputs.items,
                           <int>draft.inputs.count, &builder.arena, builder.status):
        blame_op(builder.status, &draft.type)
        return &builder.failed_term
    outputs = <Term*>builder_array(builder, call.output_count, sizeof(Term))
    if outputs == NULL or not dispatch_call(builder.site, &call, builder.status):
        return &builder.failed_term
    draft.output_count = call.output_count
    for i in range(call.output_count):
        outputs[i].builder = builder
        if not hold(&outputs[i], call.outputs[i]):
            break
    op_call_drop_outputs(&call)
    return outputs if builder_is_ok(builder) and call.output_count > 0 else &builder.failed_term
