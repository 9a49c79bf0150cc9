from libc.string cimport memset, strcmp

from tfc._runtime.core.base cimport (
    Arena, HashMap, Mutex, hash_map_get, hash_map_put, mutex_lock, mutex_unlock, slice_make, slice_of,
)
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport (
    TF_ALREADY_EXISTS, TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_OK, TF_Buffer,
)
from tfc._runtime.core.status cimport Status, allocated, arena_new, arena_text, status_fail, status_prefix
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output, output_tensor
from tfc._runtime.graph.request cimport Request
from tfc._runtime.optimizers.item cimport OptimizerItem, graph_of_definition, item_build, item_free
from tfc._runtime.plan.optimized_runs cimport sessions_use_optimizer


cdef Mutex registering
cdef HashMap device_types
cdef Arena device_type_names
cdef TP_Optimizer cpu_optimizer  # Set once, before sessions are told of it.


cdef bint check_size(size_t size, size_t least, const char* name, Status* status) noexcept nogil:
    return size >= least or status_fail(status, TF_FAILED_PRECONDITION,
                                        "the struct_size of %s is %zu, but must be at least %zu", name, size, least)


cdef bint check_set(bint is_set, const char* name, Status* status) noexcept nogil:
    return is_set or status_fail(status, TF_FAILED_PRECONDITION, "TF_InitGraph must set %s", name)


cdef bint check_registration(const TP_OptimizerRegistrationParams* params, const TP_Optimizer* optimizer,
                             const TP_OptimizerConfigs* configs, Status* status) noexcept nogil:
    return (check_size(params.struct_size, TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE,
                       "TP_OptimizerRegistrationParams", status)
            and check_size(optimizer.struct_size, TP_OPTIMIZER_STRUCT_SIZE, "TP_Optimizer", status)
            and check_size(configs.struct_size, TP_OPTIMIZER_CONFIGS_STRUCT_SIZE, "TP_OptimizerConfigs", status)
            and check_set(params.device_type != NULL, "device_type", status)
            and check_set(optimizer.optimize_func != NULL, "optimize_func", status)
            and check_set(optimizer.create_func == NULL or optimizer.destroy_func != NULL,
                          "destroy_func, since it sets create_func", status))


cdef bint install(const char* device_type, const TP_Optimizer* optimizer, Status* status) noexcept nogil:
    global cpu_optimizer
    cdef const char* kept
    if hash_map_get(&device_types, slice_of(device_type)) != NULL:
        return status_fail(status, TF_ALREADY_EXISTS, "there is already a graph optimiser for '%s'", device_type)
    kept = arena_text(&device_type_names, slice_of(device_type), status)
    if kept == NULL or not allocated(hash_map_put(&device_types, slice_of(kept), kept), status):
        return False
    if strcmp(device_type, "CPU") == 0:
        cpu_optimizer = optimizer[0]
        sessions_use_optimizer(optimize_request)
    return True


cdef bint optimizer_register(GraphInitializer initialize, Status* status) noexcept nogil:
    cdef TP_OptimizerRegistrationParams params
    cdef TP_OptimizerConfigs configs
    cdef TP_Optimizer optimizer
    memset(&params, 0, sizeof(params))
    memset(&configs, 0, sizeof(configs))
    memset(&optimizer, 0, sizeof(optimizer))
    params.struct_size = TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE
    optimizer.struct_size, configs.struct_size = TP_OPTIMIZER_STRUCT_SIZE, TP_OPTIMIZER_CONFIGS_STRUCT_SIZE
    params.major_version, params.minor_version, params.patch_version = GO_MAJOR, GO_MINOR, GO_PATCH
    params.optimizer, params.optimizer_configs = &optimizer, &configs
    initialize(&params, status)
    if status.code != TF_OK or not check_registration(&params, &optimizer, &configs, status):
        return False
    mutex_lock(&registering)
    try:
        return install(params.device_type, &optimizer, status)
    finally:
        mutex_unlock(&registering)


cdef Graph* call_optimizer(const OptimizerItem* item, Status* status) noexcept nogil:
    cdef TF_Buffer given = TF_Buffer(item.graph_def.bytes.items, item.graph_def.bytes.count, NULL)
    cdef TF_Buffer returned = TF_Buffer(NULL, 0, NULL)
    cdef void* state = NULL if cpu_optimizer.create_func == NULL else cpu_optimizer.create_func()
    cdef Graph* graph = NULL
    cpu_optimizer.optimize_func(state, &given, item, &returned, status)
    if status.code == TF_OK:
        graph = graph_of_definition(slice_of("") if returned.data == NULL else slice_make(returned.data,
                                                                                          returned.length), status)
        if graph == NULL:
            status_prefix(status, "it returned an invalid graph")
    if returned.data_deallocator != NULL:
        returned.data_deallocator(<void*>returned.data, returned.length)
    if cpu_optimizer.destroy_func != NULL:
        cpu_optimizer.destroy_func(state)
    return graph


cdef bint find_end(const Graph* graph, TF_Output end, TF_Output* found, Status* status) noexcept nogil:
    found[0] = TF_Output(<Operation*>hash_map_get(&graph.operations_by_name, slice_of(end.oper.name)), end.index)
    if found.oper == NULL:
        return status_fail(status, TF_INVALID_ARGUMENT, "it removed the node '%s', which must be preserved",
                           end.oper.name)
    if end.index == CONTROL_SLOT or (end.index < found.oper.output_count
                                     and output_tensor(found[0]).dtype == output_tensor(end).dtype):
        return True
    return status_fail(status, TF_INVALID_ARGUMENT, "it removed '%s:%d' or changed its dtype", end.oper.name, end.index)


cdef const TF_Output* find_ends(const Graph* graph, const TF_Output* ends, int count, Arena* arena,
                                Status* status) noexcept nogil:
    cdef TF_Output* found = <TF_Output*>arena_new(arena, count, sizeof(TF_Output), status)
    cdef int i
    for i in range(0 if found == NULL else count):
        if not find_end(graph, ends[i], &found[i], status):
            return NULL
    return found


cdef bint map_request(const Graph* graph, const Request* request, Request* mapped, Arena* arena,
                      Status* status) noexcept nogil:
    cdef TF_Output target
    cdef int i
    mapped[0] = request[0]
    mapped.targets = <const Operation**>arena_new(arena, request.target_count, sizeof(Operation*), status)
    for i in range(0 if mapped.targets == NULL else request.target_count):
        if not find_end(graph, TF_Output(<Operation*>request.targets[i], CONTROL_SLOT), &target, status):
            return False
        mapped.targets[i] = target.oper
    mapped.feeds = find_ends(graph, request.feeds, request.feed_count, arena, status)
    mapped.fetches = find_ends(graph, request.fetches, request.fetch_count, arena, status)
    return status.code == TF_OK


cdef Graph* optimize_request(Graph* graph, const Request* request, Request* mapped, Arena* arena,
                             Status* status) noexcept nogil:
    cdef Graph* optimized = NULL
    cdef OptimizerItem item
    if item_build(&item, graph, request, status):
        optimized = call_optimizer(&item, status)
        if optimized == NULL or not map_request(optimized, request, mapped, arena, status):
            status_prefix(status, "the graph optimiser plug-in")
            object_release(optimized)
            optimized = NULL
    item_free(&item)
    return optimized
