"""Functions that exist only so that programs link and start.

Each calls one `refuse_*` function, from which tools/api_states.py takes the reason. One without a status gives it NULL.
"""

from libc.stdint cimport int64_t, uint64_t

from tfc._runtime.core.public_types cimport TF_UNIMPLEMENTED, CBool, TF_Buffer
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.graph.graph cimport Graph, TF_Output
from tfc._runtime.graph.import_options cimport ImportOptions, ImportResults


cdef extern from "api/public_headers.h":
    """
    /* TensorFlow exports this by accident, and has it in no header. */
    TF_CAPI_EXPORT extern void TF_FinishWhileHelper(const TF_WhileParams *, TF_Status *, TF_Output *);
    """
    ctypedef struct TF_Server
    ctypedef struct TF_WhileParams

cdef extern from "tensorflow/c/kernels.h":
    ctypedef struct SP_Stream_st
    ctypedef struct TF_OpKernelContext
    ctypedef struct TF_RendezvousThunk:
        void* rendezvous
        void* send_func
        void* async_recv_func
        void* start_abort_func


cdef void refuse(Status* status, const char* reason) noexcept nogil:
    if status != NULL:
        status_fail(status, TF_UNIMPLEMENTED, "%s", reason)


cdef void refuse_clusters(Status* status) noexcept nogil:
    refuse(status, "tfc runs in one process, without servers, remote contexts or a coordination service")


cdef void refuse_file_system_plugins(Status* status) noexcept nogil:
    refuse(status, "tfc uses only local files, and loads no file-system plug-ins")


cdef void refuse_cpp_graph_def(Status* status) noexcept nogil:
    refuse(status, "tfc cannot read a C++ GraphDef object; serialize it and call TF_GraphImportGraphDefWithResults")


cdef void refuse_while_helper(Status* status) noexcept nogil:
    refuse(status, "this function is internal to TensorFlow; call TF_FinishWhile")


cdef void refuse_device_transfers(Status* status) noexcept nogil:
    refuse(status, "tfc runs kernels only on the CPU, which has no streams and no transfers between devices")


cdef public TF_Server* TF_NewServer(const void* proto, size_t length, Status* status) noexcept nogil:
    refuse_clusters(status)
    return NULL


cdef public void TF_ServerStart(TF_Server* server, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TF_ServerStop(TF_Server* server, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TF_ServerJoin(TF_Server* server, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public const char* TF_ServerTarget(TF_Server* server) noexcept nogil:
    refuse_clusters(NULL)
    return ""


cdef public void TF_DeleteServer(TF_Server* server) noexcept nogil:
    refuse_clusters(NULL)


cdef public TF_Buffer* TFE_GetServerDef(const char* text, Status* status) noexcept nogil:
    refuse_clusters(status)
    return NULL


cdef public void TFE_ContextSetServerDef(
        EagerContext* context, int keep_alive, const void* proto, size_t length, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_ContextSetServerDefWithTimeout(
        EagerContext* context, int keep_alive, const void* proto, size_t length, int64_t timeout, Status* status,
        CBool clears) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_ContextSetServerDefWithTimeoutAndRetries(
        EagerContext* context, int keep_alive, const void* proto, size_t length, int64_t timeout, int retries,
        Status* status, CBool clears) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_ContextUpdateServerDef(
        EagerContext* context, int keep_alive, const void* proto, size_t length, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_ContextUpdateServerDefWithTimeout(
        EagerContext* context, int keep_alive, const void* proto, size_t length, int64_t timeout,
        Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_InitializeLocalOnlyContext(
        EagerContext* context, int keep_alive, const void* proto, size_t length, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public CBool TFE_ContextCheckAlive(EagerContext* context, const char* worker, Status* status) noexcept nogil:
    refuse_clusters(status)
    return False


cdef public uint64_t TFE_GetContextId(EagerContext* context) noexcept nogil:
    refuse_clusters(NULL)
    return 0


cdef public void TFE_EnableCollectiveOps(
        EagerContext* context, const void* proto, size_t length, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_AbortCollectiveOps(EagerContext* context, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_CollectiveOpsCheckPeerHealth(
        EagerContext* context, const char* task, int64_t timeout, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_InsertConfigKeyValue(
        EagerContext* context, const char* key, const char* value, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_GetConfigKeyValue(
        EagerContext* context, const char* key, int64_t timeout, TF_Buffer* value, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_DeleteConfigKeyValue(EagerContext* context, const char* key, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_ReportErrorToCluster(
        EagerContext* context, int code, const char* message, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_GetTaskStates(
        EagerContext* context, const TF_Buffer* tasks, void* states, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TFE_WaitAtBarrier(
        EagerContext* context, const char* barrier, int64_t timeout, Status* status) noexcept nogil:
    refuse_clusters(status)


cdef public void TF_RegisterFilesystemPlugin(const char* path, Status* status) noexcept nogil:
    refuse_file_system_plugins(status)


cdef public ImportResults* TF_GraphImportGraphDefWithResultsNoSerialization(
        Graph* graph, const TF_Buffer* graph_def, const ImportOptions* options,
        Status* status) noexcept nogil:
    refuse_cpp_graph_def(status)
    return NULL


cdef public void TF_FinishWhileHelper(const TF_WhileParams* params, Status* status, TF_Output* outputs) noexcept nogil:
    refuse_while_helper(status)


cdef public SP_Stream_st* TF_GetStream(TF_OpKernelContext* context, Status* status) noexcept nogil:
    refuse_device_transfers(status)
    return NULL


cdef public TF_RendezvousThunk TF_GetRendezvous(TF_OpKernelContext* context) noexcept nogil:
    refuse_device_transfers(NULL)
    return TF_RendezvousThunk(rendezvous=NULL, send_func=NULL, async_recv_func=NULL, start_abort_func=NULL)
