"""Passing tensors in and out of a session through nodes with conventional names."""

from libc.stdio cimport snprintf

from tfc._runtime.api.support cimport begin_call, tensor_for_client
from tfc._runtime.core.base cimport hash_map_get, mutex_lock, mutex_unlock, slice_of
from tfc._runtime.core.public_types cimport TF_INTERNAL
from tfc._runtime.core.status cimport Status, not_null, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output
from tfc._runtime.graph.request cimport Request, request_check, request_of
from tfc._runtime.plan.session cimport Session, session_run


cdef bint find_node(Session* session, const char* role, int tensor_id, TF_Output* node, Status* status) noexcept nogil:
    cdef Graph* graph = session.engine.graph
    cdef char name[48]
    snprintf(name, sizeof(name), "%s_%d", role, tensor_id)
    mutex_lock(&graph.lock)
    node[0] = TF_Output(oper=<Operation*>hash_map_get(&graph.operations_by_name, slice_of(name)), index=0)
    mutex_unlock(&graph.lock)
    return node.oper != NULL or status_fail(status, TF_INTERNAL, "the graph has no node '%s'", name)


cdef bint run(Session* session, Request request, Tensor** values, Tensor* results, Status* status) noexcept nogil:
    return (request_check(session.engine.graph, &request, status)
            and session_run(session, &request, values, results, session.engine.config.timeout_ms, NULL, status))


cdef public void TF_EnqueueNamedTensor(Session* session, int tensor_id, Tensor* tensor, Status* status) noexcept nogil:
    cdef TF_Output enqueue, argument
    if (begin_call(session, "the session", status) and not_null(tensor, "the tensor", status)
            and find_node(session, "fifo_queue_enqueue", tensor_id, &enqueue, status)
            and find_node(session, "arg_tensor_enqueue", tensor_id, &argument, status)):
        run(session, request_of(&argument, 1, NULL, 0, <const Operation**>&enqueue.oper, 1), &tensor, NULL, status)


cdef public Tensor* TF_DequeueNamedTensor(Session* session, int tensor_id, Status* status) noexcept nogil:
    cdef TF_Output dequeue
    cdef Tensor result
    if (begin_call(session, "the session", status)
            and find_node(session, "fifo_queue_dequeue", tensor_id, &dequeue, status)
            and run(session, request_of(NULL, 0, &dequeue, 1, NULL, 0), NULL, &result, status)):
        return tensor_for_client(&result, status)
    return NULL
