from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.base cimport counter_add, counter_load
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport CBool
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.cancellation cimport (
    Cancellation, cancellation_deregister, cancellation_new, cancellation_register, cancellation_start,
)
from tfc._runtime.eager.op cimport EagerOp
from tfc._runtime.eager.public_types cimport TFE_CancelCallback


cdef public Cancellation* TFE_NewCancellationManager() noexcept nogil:
    return cancellation_new()


cdef public void TFE_DeleteCancellationManager(Cancellation* manager) noexcept nogil:
    if manager != NULL and manager.callbacks.count > 0:
        cancellation_start(manager)
    object_release(manager)


cdef public void TFE_CancellationManagerStartCancel(Cancellation* manager) noexcept nogil:
    if manager != NULL:
        cancellation_start(manager)


cdef public CBool TFE_CancellationManagerIsCancelled(Cancellation* manager) noexcept nogil:
    return manager != NULL and counter_load(&manager.has_ended) != 0


cdef public CBool TFE_CancellationManagerIsCancelling(Cancellation* manager) noexcept nogil:
    return manager != NULL and counter_load(&manager.has_begun) != 0 and counter_load(&manager.has_ended) == 0


cdef public int64_t TFE_CancellationManagerGetToken(Cancellation* manager) noexcept nogil:
    return -1 if manager == NULL else counter_add(&manager.tokens, 1) - 1


cdef public CBool TFE_CancellationManagerRegisterCallback(
        Cancellation* manager, int64_t token, const TFE_CancelCallback* callback, const char* name) noexcept nogil:
    return (manager != NULL and callback != NULL and callback.callback != NULL
            and cancellation_register(manager, token, callback[0]))


cdef public CBool TFE_CancellationManagerDeregisterCallback(Cancellation* manager, int64_t token) noexcept nogil:
    return manager != NULL and cancellation_deregister(manager, token, True)


cdef public CBool TFE_CancellationManagerTryDeregisterCallback(Cancellation* manager, int64_t token) noexcept nogil:
    return manager != NULL and cancellation_deregister(manager, token, False)


cdef public void TFE_OpSetCancellationManager(EagerOp* op, Cancellation* manager, Status* status) noexcept nogil:
    if begin_call(op, "the op", status):
        object_retain(manager)
        object_release(op.cancellation)
        op.cancellation = manager
