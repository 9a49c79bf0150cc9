from tfc._runtime.api.support cimport begin_call, begin_client_run, tensors_for_client
from tfc._runtime.core.base cimport memory_alloc_zeroed, memory_free
from tfc._runtime.core.status cimport Status, allocated, not_null
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.graph.graph cimport Operation, TF_Output
from tfc._runtime.graph.request cimport Request, request_check, request_check_purpose, request_of
from tfc._runtime.plan.partial_run cimport partial_run_start, partial_run_step
from tfc._runtime.plan.session cimport Session


cdef public void TF_SessionPRunSetup(Session* session, const TF_Output* inputs, int input_count,
                                     const TF_Output* outputs, int output_count, const Operation* const* targets,
                                     int target_count, const char** handle, Status* status) noexcept nogil:
    cdef Request request = request_of(inputs, input_count, outputs, output_count, targets, target_count)
    if not begin_call(handle, "the place for the handle", status):
        return
    handle[0] = NULL
    if (not_null(session, "the session", status) and request_check(session.engine.graph, &request, status)
            and request_check_purpose(&request, status)):
        handle[0] = partial_run_start(session, &request, status)


cdef public void TF_SessionPRun(Session* session, const char* handle, const TF_Output* inputs,
                                Tensor* const* input_values, int input_count, const TF_Output* outputs,
                                Tensor** output_values, int output_count, const Operation* const* targets,
                                int target_count, Status* status) noexcept nogil:
    cdef Request request = request_of(inputs, input_count, outputs, output_count, targets, target_count)
    cdef Tensor* results
    if not (begin_client_run(session, &request, output_values, status) and not_null(handle, "the handle", status)):
        return
    results = <Tensor*>memory_alloc_zeroed(output_count, sizeof(Tensor))
    if allocated(results != NULL, status) and partial_run_step(session, handle, &request, <Tensor**>input_values,
                                                               results, status):
        tensors_for_client(results, output_values, output_count, status)
    memory_free(results)


cdef public void TF_DeletePRunHandle(const char* handle) noexcept nogil:
    memory_free(<void*>handle)
