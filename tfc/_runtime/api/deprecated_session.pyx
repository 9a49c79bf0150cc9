"""Sessions that own their graph and take names. One is an ordinary session under another type."""

from libc.string cimport memset

from tfc._runtime.api.support cimport SessionOptions, begin_call, client_bytes
from tfc._runtime.core.base cimport Arena, Slice, arena_free, hash_map_get, mutex_lock, mutex_unlock, slice_of
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_OK, TF_Buffer
from tfc._runtime.core.status cimport Status, arena_new, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT, InputName, input_name_parse
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output, graph_new
from tfc._runtime.graph.import_options cimport ImportOptions
from tfc._runtime.graph.importer cimport graph_import
from tfc._runtime.plan.engine cimport engine_check_open
from tfc._runtime.plan.session cimport Session


cdef extern from "tensorflow/c/c_api.h" nogil:
    ctypedef struct TF_DeprecatedSession
    ctypedef struct TF_DeviceList
    Session* TF_NewSession(Graph*, const SessionOptions*, Status*)
    void TF_CloseSession(Session*, Status*)
    void TF_DeleteSession(Session*, Status*)
    TF_DeviceList* TF_SessionListDevices(Session*, Status*)
    void TF_SessionRun(Session*, const TF_Buffer*, const TF_Output*, Tensor**, int, const TF_Output*, Tensor**, int,
                       const Operation**, int, TF_Buffer*, Status*)
    void TF_SessionPRunSetup(Session*, const TF_Output*, int, const TF_Output*, int, const Operation**, int,
                             const char**, Status*)
    void TF_SessionPRun(Session*, const char*, const TF_Output*, Tensor**, int, const TF_Output*, Tensor**, int,
                        const Operation**, int, Status*)

cdef struct Names:
    const char** items
    int count

cdef struct NamedRequest:
    Arena arena
    TF_Output* feeds
    TF_Output* fetches
    const Operation** targets


cdef public TF_DeprecatedSession* TF_NewDeprecatedSession(const SessionOptions* options, Status* status) noexcept nogil:
    cdef Graph* graph = graph_new(status)
    cdef Session* session = NULL if graph == NULL else TF_NewSession(graph, options, status)
    object_release(graph)
    return <TF_DeprecatedSession*>session


cdef public void TF_CloseDeprecatedSession(TF_DeprecatedSession* session, Status* status) noexcept nogil:
    TF_CloseSession(<Session*>session, status)


cdef public void TF_DeleteDeprecatedSession(TF_DeprecatedSession* session, Status* status) noexcept nogil:
    TF_DeleteSession(<Session*>session, status)


cdef public TF_DeviceList* TF_DeprecatedSessionListDevices(TF_DeprecatedSession* session,
                                                           Status* status) noexcept nogil:
    return TF_SessionListDevices(<Session*>session, status)


cdef Graph* graph_of(TF_DeprecatedSession* session, Status* status) noexcept nogil:
    if begin_call(session, "the session", status) and engine_check_open(&(<Session*>session).engine, status):
        return (<Session*>session).engine.graph
    return NULL


cdef public void TF_ExtendGraph(TF_DeprecatedSession* session, const void* proto, size_t length,
                                Status* status) noexcept nogil:
    cdef Graph* graph = graph_of(session, status)
    cdef ImportOptions options
    memset(&options, 0, sizeof(options))
    options.extends_graph = options.ignores_colocations = True
    if graph != NULL:
        graph_import(graph, client_bytes(proto, length), &options, NULL, status)


cdef void* allocate_for(Names names, size_t item_size, Arena* arena, Status* status) noexcept nogil:
    if names.count < 0 or (names.count > 0 and names.items == NULL):
        status_fail(status, TF_INVALID_ARGUMENT, "a count is negative, or its array is NULL")
        return NULL
    return arena_new(arena, names.count, item_size, status)


cdef TF_Output* find_outputs(const Graph* graph, Names names, Arena* arena, Status* status) noexcept nogil:
    cdef TF_Output* outputs = <TF_Output*>allocate_for(names, sizeof(TF_Output), arena, status)
    cdef InputName name
    cdef int i
    for i in range(0 if outputs == NULL else names.count):
        name = input_name_parse(slice_of(names.items[i]))
        outputs[i] = TF_Output(<Operation*>hash_map_get(&graph.operations_by_name, name.node), name.index)
        if outputs[i].oper == NULL or name.output.size > 0 or name.index == CONTROL_SLOT:
            status_fail(status, TF_INVALID_ARGUMENT, "the graph has no tensor '%s'", slice_of(names.items[i]).data)
            return NULL
    return outputs


cdef const Operation** find_targets(const Graph* graph, Names names, Arena* arena, Status* status) noexcept nogil:
    cdef const Operation** targets = <const Operation**>allocate_for(names, sizeof(void*), arena, status)
    cdef Slice name
    cdef int i
    for i in range(0 if targets == NULL else names.count):
        name = slice_of(names.items[i])
        targets[i] = <Operation*>hash_map_get(&graph.operations_by_name, input_name_parse(name).node)
        if targets[i] == NULL:
            status_fail(status, TF_NOT_FOUND, "the graph has no node '%s'", name.data)
            return NULL
    return targets


cdef bint resolve(TF_DeprecatedSession* session, Names feeds, Names fetches, Names targets, NamedRequest* request,
                  Status* status) noexcept nogil:
    """The request's arena needs freeing even after a failure."""
    cdef Graph* graph = graph_of(session, status)
    memset(request, 0, sizeof(NamedRequest))
    if graph == NULL:
        return False
    mutex_lock(&graph.lock)
    if graph.operations.count == 0:
        status_fail(status, TF_INVALID_ARGUMENT, "the session has no nodes yet; add some with TF_ExtendGraph")
    else:
        request.feeds = find_outputs(graph, feeds, &request.arena, status)
        request.fetches = find_outputs(graph, fetches, &request.arena, status)
        request.targets = find_targets(graph, targets, &request.arena, status)
    mutex_unlock(&graph.lock)
    return status.code == TF_OK


cdef void clear_outputs(Tensor** outputs, int count) noexcept nogil:
    if outputs != NULL and count > 0:
        memset(outputs, 0, count * sizeof(Tensor*))


cdef public void TF_Run(TF_DeprecatedSession* session, const TF_Buffer* run_options, const char** input_names,
                        Tensor** inputs, int input_count, const char** output_names, Tensor** outputs, int output_count,
                        const char** target_names, int target_count, TF_Buffer* run_metadata,
                        Status* status) noexcept nogil:
    cdef NamedRequest request
    clear_outputs(outputs, output_count)
    if resolve(session, Names(input_names, input_count), Names(output_names, output_count),
               Names(target_names, target_count), &request, status):
        TF_SessionRun(<Session*>session, run_options, request.feeds, inputs, input_count, request.fetches, outputs,
                      output_count, request.targets, target_count, run_metadata, status)
    arena_free(&request.arena)


cdef public void TF_PRunSetup(TF_DeprecatedSession* session, const char** input_names, int input_count,
                              const char** output_names, int output_count, const char** target_names, int target_count,
                              const char** handle, Status* status) noexcept nogil:
    cdef NamedRequest request
    if handle != NULL:
        handle[0] = NULL
    if resolve(session, Names(input_names, input_count), Names(output_names, output_count),
               Names(target_names, target_count), &request, status):
        TF_SessionPRunSetup(<Session*>session, request.feeds, input_count, request.fetches, output_count,
                            request.targets, target_count, handle, status)
    arena_free(&request.arena)


cdef public void TF_PRun(TF_DeprecatedSession* session, const char* handle, const char** input_names, Tensor** inputs,
                         int input_count, const char** output_names, Tensor** outputs, int output_count,
                         const char** target_names, int target_count, Status* status) noexcept nogil:
    cdef NamedRequest request
    clear_outputs(outputs, output_count)
    if resolve(session, Names(input_names, input_count), Names(output_names, output_count),
               Names(target_names, target_count), &request, status):
        TF_SessionPRun(<Session*>session, handle, request.feeds, inputs, input_count, request.fetches, outputs,
                       output_count, request.targets, target_count, status)
    arena_free(&request.arena)
