from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport CBool
from tfc._runtime.core.status cimport Status, status_ok
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.executor cimport Executor, executor_clear_failure, executor_new, executor_wait
from tfc._runtime.eager.thread_settings cimport context_wait, thread_executor, thread_set_executor


cdef public Executor* TFE_NewExecutor(CBool is_async, CBool streams, int limit) noexcept nogil:
    cdef Status ignored = status_ok()
    return executor_new(is_async, limit, &ignored)


cdef public void TFE_DeleteExecutor(Executor* executor) noexcept nogil:
    object_release(executor)


cdef public CBool TFE_ExecutorIsAsync(Executor* executor) noexcept nogil:
    return executor != NULL and executor.is_async


cdef public void TFE_ExecutorWaitForAllPendingNodes(Executor* executor, Status* status) noexcept nogil:
    if begin_call(executor, "the executor", status):
        executor_wait(executor, status)


cdef public void TFE_ExecutorClearError(Executor* executor) noexcept nogil:
    if executor != NULL:
        executor_clear_failure(executor)


cdef public void TFE_ContextSetExecutorForThread(EagerContext* context, Executor* executor) noexcept nogil:
    if context != NULL:
        thread_set_executor(context, context.default_executor if executor == NULL else executor)


cdef public Executor* TFE_ContextGetExecutorForThread(EagerContext* context) noexcept nogil:
    return NULL if context == NULL else <Executor*>object_retain(thread_executor(context))


cdef public void TFE_ContextAsyncWait(EagerContext* context, Status* status) noexcept nogil:
    if begin_call(context, "the context", status):
        context_wait(context, True, status)
