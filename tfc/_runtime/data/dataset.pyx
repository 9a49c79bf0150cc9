from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport Attr, attrs_find
from tfc._runtime.core.base cimport counter_load, counter_store, slice_of
from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_name
from tfc._runtime.core.objects cimport (
    OBJECT_DATASET, OBJECT_INTERNAL, OBJECT_VARIABLE, Object, object_new, object_release, object_retain,
)
from tfc._runtime.core.public_types cimport (
    TF_INVALID_ARGUMENT, TF_RESOURCE, TF_RESOURCE_EXHAUSTED, TF_STRING, TF_VARIANT, TF_DataType,
)
from tfc._runtime.core.shape cimport Shape, shape_of_rank, shape_text
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate, tensor_int, tensor_of_type
from tfc._runtime.core.tensor_tuple cimport TensorTuple, tuple_free, tuple_keep, tuple_new
from tfc._runtime.core.variable cimport Variable, variable_begin_edit, variable_describe, variable_end_edit
from tfc._runtime.ops.context cimport attr_named, check_rank, scalar_shapes
from tfc._runtime.ops.handles cimport output_resource
from tfc._runtime.ops.kernel cimport OP_CALLS_FUNCTIONS, Kernel, OpContext, OpFunction
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.plan.branches cimport CONTROL_DATASET
from tfc._runtime.plan.engine cimport Run, run_may_continue


cdef enum:
    MAX_DEPTH_AT_RUN_TIME = 200  # Of cursors and calls together, since a function may make datasets without end.
    AUTOTUNE = -1
    COUNTLESS_STALE_PLANS = 1 << 30


cdef Kernel* define_dataset_op(const char* name, OpFunction compute) noexcept nogil:
    return define_op(name, scalar_shapes, compute, ALL_TYPES, 0)


cdef void define_running_op(const char* name, OpFunction infer, OpFunction compute, int flags) noexcept nogil:
    define_op(name, infer, compute, ALL_TYPES, flags | OP_CALLS_FUNCTIONS).variant = CONTROL_DATASET


cdef Dataset* dataset_in(const Tensor* tensor, Status* status) noexcept nogil:
    cdef Dataset* found = (<Dataset**>tensor.data)[0] if tensor.dtype == TF_VARIANT and tensor.shape.rank == 0 else NULL
    if found != NULL and found.header.kind == OBJECT_DATASET:
        return found
    status_fail(status, TF_INVALID_ARGUMENT, "expected a dataset, but got another kind of %s %s",
                dtype_name(tensor.dtype), shape_text(&tensor.shape).chars)
    return NULL


cdef TensorTuple* declared_element(OpContext* ctx) noexcept nogil:
    cdef const Attr* shapes = attrs_find(ctx.attrs, slice_of("output_shapes"))
    cdef const Attr* types = attrs_find(ctx.attrs, slice_of("output_types"))
    cdef TensorTuple* declared
    cdef int i
    if shapes == NULL:  # Only the readers of files declare nothing.
        return scalar_element(TF_STRING, ctx.status)
    if types == NULL:
        types = attr_named(ctx, "Toutput_types")
    if shapes.count not in (0, types.count):
        status_fail(ctx.status, TF_INVALID_ARGUMENT, "there are %d output_types, but %d output_shapes", types.count,
                    shapes.count)
        return NULL
    declared = tuple_new(types.count, ctx.status)
    for i in range(0 if declared == NULL else types.count):
        declared.items[i] = tensor_of_type(<TF_DataType>types.values.ints[i],
                                           &shapes.values.shapes[i] if shapes.count else NULL)
    return declared


cdef void finalize_dataset(void* instance) noexcept nogil:
    cdef Dataset* self = <Dataset*>instance
    cdef int i
    for i in range(self.input_count):
        object_release(self.inputs[i])
    tuple_free(self.declared)
    tuple_free(self.tensors)
    object_release(self.helper)


cdef bint add_input(Dataset* self, const Tensor* tensor, Status* status) noexcept nogil:
    cdef Dataset* source = dataset_in(tensor, status)
    if source == NULL:
        return False
    self.inputs[self.input_count] = <Dataset*>object_retain(source)
    self.input_count += 1
    self.prompt_inputs = self.input_count
    self.cardinality = self.inputs[0].cardinality
    self.depth = max(self.depth, source.depth + 1)
    return self.depth <= MAX_DATASET_DEPTH or status_fail(
        status, TF_RESOURCE_EXHAUSTED, "datasets are nested more than %d deep", MAX_DATASET_DEPTH)


cdef Dataset* replace_output(OpContext* ctx, NextElement produce, Tensor** inputs, int input_count) noexcept nogil:
    cdef Dataset* self = <Dataset*>object_new(sizeof(Dataset) + input_count * sizeof(Dataset*), OBJECT_DATASET,
                                              finalize_dataset, ctx.status)
    cdef bint succeeded
    cdef int i
    if self == NULL:
        return NULL
    self.produce, self.inputs, self.depth, self.cardinality = produce, <Dataset**>(self + 1), 1, UNKNOWN_CARDINALITY
    self.declared = declared_element(ctx)
    succeeded = self.declared != NULL
    for i in range(input_count):
        succeeded = succeeded and add_input(self, inputs[i], ctx.status)
    object_release((<void**>ctx.outputs[0].data)[0])
    output_resource(ctx, self)
    return self if succeeded else NULL


cdef Dataset* output_dataset(OpContext* ctx, NextElement produce, int input_count) noexcept nogil:
    return replace_output(ctx, produce, ctx.inputs, input_count)


cdef Dataset* wrap_output_dataset(OpContext* ctx, NextElement produce) noexcept nogil:
    return replace_output(ctx, produce, &ctx.outputs, 1)


cdef bint forbid_freezing(Variable* variable, Status* status) noexcept nogil:
    """Any run that pulls an element may write a captured variable, and its plan cannot tell. An empty edit retires the
    plans that have already taken the value for a constant."""
    cdef Tensor value
    if counter_load(&variable.stale_plans) >= COUNTLESS_STALE_PLANS:
        return True
    counter_store(&variable.stale_plans, COUNTLESS_STALE_PLANS)
    if variable_describe(variable, &value) == 0:
        return True
    if variable_begin_edit(variable, value.dtype, status):
        variable_end_edit(variable)
        return True
    counter_store(&variable.stale_plans, 0)
    return False


cdef TensorTuple* capture_inputs(OpContext* ctx, int first, int count) noexcept nogil:
    cdef const Tensor* captured
    cdef Object* instance
    cdef int64_t position
    cdef int i
    for i in range(first, first + count):
        captured = ctx.inputs[i]
        for position in range(captured.size if captured.dtype == TF_RESOURCE else 0):
            instance = (<Object**>captured.data)[position]
            if (instance != NULL and instance.kind == OBJECT_VARIABLE
                    and not forbid_freezing(<Variable*>instance, ctx.status)):
                return NULL
    return tuple_keep(ctx.inputs + first, count, ctx.status)


cdef bint input_setting(OpContext* ctx, int index, const char* what, int64_t least, int64_t* value) noexcept nogil:
    if not check_rank(ctx, index, 0, 0, what):
        return False
    value[0] = tensor_int(ctx.inputs[index], 0)
    return value[0] >= least or status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s must be at least %ld, but is %ld",
                                            what, least, value[0])


cdef bint check_parallelism(OpContext* ctx, int index) noexcept nogil:
    cdef int64_t calls
    return input_setting(ctx, index, "num_parallel_calls", AUTOTUNE, &calls) and (
        calls != 0 or status_fail(ctx.status, TF_INVALID_ARGUMENT, "num_parallel_calls cannot be 0"))


cdef void drop_state(Cursor* self) noexcept nogil:
    cdef int i
    for i in range(self.dataset.input_count):
        cursor_close_input(self, i)
    cursor_drop_helper(self)
    tuple_free(self.tensors)
    self.tensors = NULL


cdef void finalize_cursor(void* instance) noexcept nogil:
    drop_state(<Cursor*>instance)
    object_release(<void*>(<Cursor*>instance).dataset)


cdef bint open_input(Cursor* self, int index, Status* status) noexcept nogil:
    if self.inputs[index] == NULL:
        self.inputs[index] = cursor_open(self.dataset.inputs[index], status)
    return self.inputs[index] != NULL


cdef Cursor* cursor_open(const Dataset* dataset, Status* status) noexcept nogil:
    cdef Cursor* self = <Cursor*>object_new(sizeof(Cursor) + dataset.input_count * sizeof(Cursor*), OBJECT_INTERNAL,
                                            finalize_cursor, status)
    cdef bint succeeded
    cdef int i
    if self == NULL:
        return NULL
    self.dataset, self.inputs = <Dataset*>object_retain(dataset), <Cursor**>(self + 1)
    succeeded = dataset.prepare == NULL or dataset.prepare(self, status)
    for i in range(dataset.prompt_inputs):
        succeeded = succeeded and open_input(self, i, status)
    if succeeded:
        return self
    object_release(self)
    return NULL


cdef TensorTuple* cursor_next(Cursor* cursor, Run* run) noexcept nogil:
    cdef TensorTuple* element
    if cursor.has_ended or not run_may_continue(run):
        return NULL
    if run.depth >= MAX_DEPTH_AT_RUN_TIME:
        status_fail(run.status, TF_RESOURCE_EXHAUSTED, "datasets and their functions are nested more than %d deep",
                    MAX_DEPTH_AT_RUN_TIME)
        return NULL
    run.depth += 1  # This also gives each stage's function a frame of its own, which stays laid out.
    element = cursor.dataset.produce(cursor, run)
    run.depth -= 1
    if element == NULL and not run_has_failed(run):
        cursor.has_ended = True
        drop_state(cursor)
    return element


cdef TensorTuple* cursor_pull(Cursor* cursor, int index, Run* run) noexcept nogil:
    return cursor_next(cursor.inputs[index], run) if open_input(cursor, index, run.status) else NULL


cdef TensorTuple* scalar_element(TF_DataType dtype, Status* status) noexcept nogil:
    cdef TensorTuple* element = tuple_new(1, status)
    cdef Shape scalar = shape_of_rank(0)
    if element != NULL and tensor_allocate(element.items, dtype, &scalar, status):
        return element
    tuple_free(element)
    return NULL
