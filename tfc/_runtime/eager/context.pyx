from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport (
    Slice, hash_map_free, hash_map_get, hash_map_put, hash_map_remove, hash_map_reserve, lock_alone, lock_release,
    memory_alloc, memory_free, mutex_lock, mutex_unlock, slice_of,
)
from tfc._runtime.core.device cimport host_name
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_NOT_FOUND
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.eager.devices cimport Device, context_add_cpus, context_free_devices, first_device, next_device
from tfc._runtime.eager.executor cimport executor_new
from tfc._runtime.eager.trace cimport trace_free
from tfc._runtime.formats.graph_def cimport function_defs_match
from tfc._runtime.graph.function cimport Function, function_new
from tfc._runtime.graph.graph cimport Graph, graph_add_function, graph_new, graph_remove_function, graph_reserve
from tfc._runtime.ops.registry cimport registry_has
from tfc._runtime.plan.cache cimport plans_free
from tfc._runtime.plan.engine cimport engine_free, engine_start


cdef struct AddedFunction:
    Function* function
    int64_t additions


cdef void finalize(void* instance) noexcept nogil:
    cdef EagerContext* context = <EagerContext*>instance
    cdef size_t i
    context_free_devices(context)
    plans_free(&context.engine)
    engine_free(&context.engine)
    for i in range(context.functions.capacity):
        free_added(<AddedFunction*>context.functions.entries[i].value)
    hash_map_free(&context.functions)
    object_release(context.default_executor)
    trace_free(&context.trace)


cdef void free_added(AddedFunction* added) noexcept nogil:
    if added != NULL:
        object_release(added.function)
    memory_free(added)


cdef bint add_cpus(EagerContext* context, int count, Status* status) noexcept nogil:
    if count < 1:
        return status_fail(status, TF_NOT_FOUND, "the config's device_count leaves no CPU")
    return context_add_cpus(context, count, host_name(), status)


cdef EagerContext* context_new(const ContextOptions* options, Status* status) noexcept nogil:
    cdef EagerContext* context = <EagerContext*>object_new(sizeof(EagerContext), OBJECT_INTERNAL, finalize, status)
    cdef Graph* graph
    if context == NULL:
        return NULL
    graph = graph_new(status)
    engine_start(&context.engine, graph, &options.config)
    object_release(graph)
    context.default_executor = executor_new(options.is_async, 0, status)
    context.default_policy = options.policy
    context.allows_soft_placement = options.config.allows_soft_placement
    if graph != NULL and context.default_executor != NULL and add_cpus(context, options.cpu_count, status):
        return context
    object_release(context)
    return NULL


cdef void free_all_plans(EagerContext* context) noexcept nogil:
    cdef Device* device = first_device(context)
    plans_free(&context.engine)
    while device != NULL:
        if device.engine != NULL:
            plans_free(device.engine)
        device = next_device(device)


cdef void context_drop_plans(EagerContext* context) noexcept nogil:
    lock_alone(&context.plans_in_use)
    free_all_plans(context)
    lock_release(&context.plans_in_use)


cdef bint add(EagerContext* context, Function* function, Status* status) noexcept nogil:
    cdef Slice name = slice_of(function.definition.signature.name)
    cdef AddedFunction* added = <AddedFunction*>hash_map_get(&context.functions, name)
    if registry_has(name) or (added != NULL and not function_defs_match(&added.function.definition,
                                                                        &function.definition)):
        return status_fail(status, TF_INVALID_ARGUMENT, "another function or op is already named '%s'", name.data)
    if added == NULL:
        if graph_reserve(context.engine.graph, 0, 1, status) and hash_map_reserve(&context.functions, 1):
            added = <AddedFunction*>memory_alloc(sizeof(AddedFunction))
        if not allocated(added != NULL, status):
            return False
        added[0] = AddedFunction(function=<Function*>object_retain(function), additions=0)
        hash_map_put(&context.functions, name, added)
        graph_add_function(context.engine.graph, &function.definition)
    added.additions += 1
    return True


cdef bint context_add_function(EagerContext* context, Slice proto, Status* status) noexcept nogil:
    cdef Function* function = function_new(proto, status)
    cdef bint succeeded
    mutex_lock(&context.engine.graph.lock)
    succeeded = function != NULL and add(context, function, status)
    mutex_unlock(&context.engine.graph.lock)
    object_release(function)
    return succeeded


cdef bint context_remove_function(EagerContext* context, Slice name, Status* status) noexcept nogil:
    cdef AddedFunction* added
    cdef bint is_gone = False
    lock_alone(&context.plans_in_use)
    mutex_lock(&context.engine.graph.lock)
    added = <AddedFunction*>hash_map_get(&context.functions, name)
    if added != NULL:
        added.additions -= 1
        is_gone = added.additions == 0
    if is_gone:
        hash_map_remove(&context.functions, name)
        graph_remove_function(context.engine.graph, &added.function.definition)
    mutex_unlock(&context.engine.graph.lock)
    if is_gone:
        free_all_plans(context)
        free_added(added)
    lock_release(&context.plans_in_use)
    return added != NULL or status_fail(status, TF_INVALID_ARGUMENT, "there is no function '%s' to remove", name.data)


cdef Function* context_find_function(EagerContext* context, Slice name) noexcept nogil:
    cdef const AddedFunction* added
    cdef Function* function
    mutex_lock(&context.engine.graph.lock)
    added = <const AddedFunction*>hash_map_get(&context.functions, name)
    function = NULL if added == NULL else <Function*>object_retain(added.function)
    mutex_unlock(&context.engine.graph.lock)
    return function
