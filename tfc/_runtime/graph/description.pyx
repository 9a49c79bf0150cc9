from tfc._runtime.core.attribute cimport Attr, AttrMap, attrs_find
from tfc._runtime.core.base cimport (
    Slice, Vector, WireWriter, arena_adopt, arena_alloc, hash_map_free, hash_map_get, hash_map_put, memory_alloc_zeroed,
    memory_free, mutex_lock, mutex_unlock, slice_equal, slice_is, slice_of, slice_width, vector_free, vector_pointer,
    vector_push, vector_push_pointer, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_ATTR_STRING, TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_OK, TF_DataType
from tfc._runtime.core.status cimport Status, allocated, arena_new, either, status_fail, status_pass_on, status_prefix
from tfc._runtime.formats.attr_value cimport attr_value_write
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT
from tfc._runtime.formats.op_def cimport ArgDef, ArgDefs, arg_is_list
from tfc._runtime.graph.attr_builder cimport (
    attr_builder_add, attr_builder_free, attr_builder_infer, attr_builder_keep, built_attrs,
)
from tfc._runtime.graph.graph cimport (
    Edge, Graph, Operation, TF_Output, graph_add_operation, graph_check_operation, graph_check_output, graph_find_type,
    graph_reserve, output_tensor,
)
from tfc._runtime.graph.operation cimport colocation_group, operation_complete
from tfc._runtime.graph.request cimport operation_key
from tfc._runtime.ops.invoke cimport blame_node


cdef Status* problem_of(Description* description) noexcept nogil:
    return &description.builder.problem


cdef void free_description(Description* description) noexcept nogil:
    object_release(description.graph)
    attr_builder_free(&description.builder)
    vector_free(&description.inputs)
    vector_free(&description.list_lengths)
    vector_free(&description.controls)
    hash_map_free(&description.control_set)
    vector_free(&description.colocations)
    memory_free(description)


cdef Description* description_new(Graph* graph, const char* type_name, const char* name) noexcept nogil:
    cdef Description* description = <Description*>memory_alloc_zeroed(1, sizeof(Description))
    if description == NULL:
        return NULL
    description.operation = <Operation*>arena_alloc(&description.builder.arena, 1, sizeof(Operation))
    if description.operation == NULL:
        free_description(description)
        return NULL
    description.graph = <Graph*>object_retain(graph)
    description.type_name = attr_builder_keep(&description.builder, slice_of(type_name))
    description.operation.name = attr_builder_keep(&description.builder, slice_of(name)).data
    description.operation.device = ""
    if graph == NULL:
        status_fail(problem_of(description), TF_INVALID_ARGUMENT, "the graph is NULL")
    return description


cdef void* append(Description* description, Vector* vector, size_t item_size) noexcept nogil:
    cdef void* item = vector_push(vector, item_size)
    allocated(item != NULL, problem_of(description))
    return item


cdef void description_add_inputs(Description* description, const TF_Output* inputs, int count,
                                 bint is_list) noexcept nogil:
    cdef int* length
    cdef TF_Output* added
    cdef int i
    if description == NULL:
        return
    length = <int*>append(description, &description.list_lengths, sizeof(int))
    if length == NULL:
        return
    length[0] = max(count, 0) if is_list else NOT_A_LIST
    for i in range(count):
        if not graph_check_output(description.graph, inputs[i], problem_of(description)):
            problem_of(description).code = TF_INVALID_ARGUMENT
            status_prefix(problem_of(description), "input %zu", description.inputs.count)
            return
        added = <TF_Output*>append(description, &description.inputs, sizeof(TF_Output))
        if added != NULL:
            added[0] = inputs[i]


cdef void description_add_control(Description* description, Operation* operation) noexcept nogil:
    if (description != NULL and graph_check_operation(description.graph, operation, problem_of(description))
            and hash_map_get(&description.control_set, operation_key(operation)) == NULL):
        allocated(hash_map_put(&description.control_set, operation_key(operation), operation)
                  and vector_push_pointer(&description.controls, operation), problem_of(description))


cdef void description_colocate(Description* description, Operation* operation) noexcept nogil:
    cdef Slice* group
    if description == NULL or not graph_check_operation(description.graph, operation, problem_of(description)):
        return
    group = <Slice*>append(description, &description.colocations, sizeof(Slice))
    if group != NULL:
        colocation_group(operation, group, &description.builder.arena, problem_of(description))


cdef TF_DataType dtype_of_input(const void* inputs, int index) noexcept nogil:
    return output_tensor((<const TF_Output*>inputs)[index]).dtype


cdef bint match_arguments(Description* description) noexcept nogil:
    cdef ArgDefs args = description.operation.type.signature.inputs
    cdef const int* lengths = <const int*>description.list_lengths.items
    cdef const ArgDef* arg
    cdef int i, count, start = 0
    if description.list_lengths.count != <size_t>args.count:
        return status_fail(problem_of(description), TF_INVALID_ARGUMENT, "it takes %d arguments, but was given %zu",
                           args.count, description.list_lengths.count)
    for i in range(args.count):
        arg = &args.items[i]
        if (lengths[i] != NOT_A_LIST) != arg_is_list(arg):
            return status_fail(problem_of(description), TF_INVALID_ARGUMENT, "input '%.*s' must be added with %s",
                               slice_width(arg.name), arg.name.data,
                               either(lengths[i] == NOT_A_LIST, "TF_AddInputList", "TF_AddInput"))
        count = 1 if lengths[i] == NOT_A_LIST else lengths[i]
        attr_builder_infer(&description.builder, description.operation.type.signature, arg,
                           <const TF_Output*>description.inputs.items + start if count else NULL, count, dtype_of_input)
        start += count
    return problem_of(description).code == TF_OK


cdef bint connect(Description* description) noexcept nogil:
    cdef Operation* operation = description.operation
    cdef size_t i, inputs = description.inputs.count
    operation.input_count = <int>inputs
    operation.control_count = <int>description.controls.count
    operation.inputs = <Edge*>arena_new(&description.builder.arena, inputs + description.controls.count, sizeof(Edge),
                                        problem_of(description))
    if operation.inputs == NULL:
        return False
    for i in range(inputs):
        operation.inputs[i].source = (<TF_Output*>description.inputs.items)[i]
    for i in range(description.controls.count):
        operation.inputs[inputs + i].source = TF_Output(<Operation*>vector_pointer(&description.controls, i),
                                                        CONTROL_SLOT)
    return True


cdef bint values_agree(const Attr* a, const Attr* b, Status* status) noexcept nogil:
    cdef WireWriter first = wire_writer(), second = wire_writer()
    attr_value_write(&first, a)
    attr_value_write(&second, b)
    try:
        return allocated(not (first.out_of_memory or second.out_of_memory), status) and (
            slice_equal(wire_written(&first), wire_written(&second))
            or status_fail(status, TF_INVALID_ARGUMENT, "attribute '%s' was given two values", a.name.data))
    finally:
        wire_writer_free(&first)
        wire_writer_free(&second)


cdef bint check_repeated_attrs(Description* description) noexcept nogil:
    cdef AttrMap attrs = built_attrs(&description.builder)
    cdef const Attr* last
    cdef int i
    for i in range(attrs.count):
        last = attrs_find(attrs, attrs.items[i].name)
        if (last != &attrs.items[i] and not slice_is(last.name, "_class")
                and not values_agree(last, &attrs.items[i], problem_of(description))):
            return False
    return True


cdef void add_distinct(Attr* attr, const Slice* strings, size_t count) noexcept nogil:
    cdef size_t i
    cdef int position
    for i in range(count):
        position = 0
        while position < attr.count and not slice_equal(attr.values.strings[position], strings[i]):
            position += 1
        attr.values.strings[position] = strings[i]
        attr.count += position == attr.count


cdef bint record_colocations(Description* description) noexcept nogil:
    """Joins them with any that were set as the attribute itself."""
    cdef const Attr* given = attrs_find(built_attrs(&description.builder), slice_of("_class"))
    cdef int given_count = given.count if given != NULL and given.type == TF_ATTR_STRING else 0
    cdef const Slice* given_groups = given.values.strings if given_count else NULL
    cdef Attr* attr
    if description.colocations.count == 0:
        return True
    attr = attr_builder_add(&description.builder, slice_of("_class"), TF_ATTR_STRING, True,
                            given_count + <int>description.colocations.count, problem_of(description))
    if attr != NULL:
        attr.count = 0
        add_distinct(attr, given_groups, given_count)
        add_distinct(attr, <const Slice*>description.colocations.items, description.colocations.count)
    return attr != NULL


cdef bint add_to_graph(Description* description) noexcept nogil:
    cdef Graph* graph = description.graph
    cdef Operation* operation = description.operation
    cdef Status* status = problem_of(description)
    if hash_map_get(&graph.operations_by_name, slice_of(operation.name)) != NULL:
        return status_fail(status, TF_INVALID_ARGUMENT, "the graph already has a node of this name")
    if not graph_find_type(graph, description.type_name, &operation.type, status):
        if status.code == TF_NOT_FOUND:
            status.code = TF_INVALID_ARGUMENT
        return False
    if not (check_repeated_attrs(description) and match_arguments(description) and record_colocations(description)
            and connect(description)):
        return False
    operation.attrs = built_attrs(&description.builder)
    if not (operation_complete(operation, &description.builder.arena, status) and graph_reserve(graph, 1, 0, status)):
        return False
    graph_add_operation(graph, operation)
    arena_adopt(&graph.arena, &description.builder.arena)
    return True


cdef Operation* description_finish(Description* description, Status* status) noexcept nogil:
    cdef Operation* operation = NULL
    if not allocated(description != NULL, status):
        return NULL
    if problem_of(description).code == TF_OK:
        mutex_lock(&description.graph.lock)
        if add_to_graph(description):
            operation = description.operation
        mutex_unlock(&description.graph.lock)
    if operation == NULL:
        status_pass_on(problem_of(description), status)
        blame_node(status, description.operation.name, description.type_name.data)
    free_description(description)
    return operation
