from libc.string cimport memset

from tfc._runtime.core.attribute cimport AttrMap, FunctionRef, attrs_find
from tfc._runtime.core.base cimport Arena, Vector, slice_of, vector_free, vector_pointer
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.status cimport Status, arena_new, either
from tfc._runtime.eager.handle cimport Handle, handles_release
from tfc._runtime.ops.registry cimport OpType, op_type_calls_functions, op_type_is, op_type_is_call
from tfc._runtime.ops.signature cimport args_length, declared_attrs, signature_complete_attrs


cdef bint op_call_prepare(OpCall* call, const OpType* type, AttrMap attrs, Handle** inputs, int input_count,
                          Arena* arena, Status* status) noexcept nogil:
    memset(call, 0, sizeof(OpCall))
    call.type, call.inputs, call.input_count = type[0], inputs, input_count
    if not signature_complete_attrs(type.signature, attrs, &call.attrs, arena, status):
        return False
    call.output_count = args_length(type.signature.outputs, call.attrs)
    call.outputs = <Handle**>arena_new(arena, call.output_count, sizeof(Handle*), status)
    return call.outputs != NULL


cdef void op_call_drop_outputs(OpCall* call) noexcept nogil:
    handles_release(call.outputs, call.output_count)
    memset(call.outputs, 0, call.output_count * sizeof(Handle*))


cdef ControlKind control_kind(const OpType* type) noexcept nogil:
    if not op_type_calls_functions(type):
        return NOT_CONTROL
    if type.kernel == NULL:
        return PLAIN_CALL
    if op_type_is(type, "While") or op_type_is(type, "StatelessWhile"):
        return LOOP
    return CHOICE if is_if(type) or op_type_is(type, "Case") or op_type_is(type, "StatelessCase") else NOT_CONTROL


cdef bint is_if(const OpType* type) noexcept nogil:
    return op_type_is(type, "If") or op_type_is(type, "StatelessIf")


cdef FunctionRef called_function(const OpType* type, AttrMap attrs, int branch) noexcept nogil:
    if type.function != NULL:
        return FunctionRef(slice_of(type.signature.name), declared_attrs(type.signature, attrs))
    if op_type_is_call(type):
        return function_in(attrs, "f")
    if is_if(type):
        return function_in(attrs, either(branch == 0, "then_branch", "else_branch"))
    return attrs_find(attrs, slice_of("branches")).values.functions[branch]


cdef int called_function_count(const OpType* type, AttrMap attrs) noexcept nogil:
    if control_kind(type) == PLAIN_CALL:
        return 1
    return 2 if is_if(type) else attrs_find(attrs, slice_of("branches")).count


cdef void objects_release(Vector* objects) noexcept nogil:
    cdef size_t i
    for i in range(objects.count):
        object_release(vector_pointer(objects, i))
    vector_free(objects)
