# What a thread has chosen for itself in a context. That lasts until the thread ends or the context is deleted.

from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.executor cimport Executor
from tfc._runtime.eager.public_types cimport PlacementPolicy


cdef extern void thread_set_executor(EagerContext* context, Executor* executor) noexcept nogil
cdef extern void thread_set_policy(EagerContext* context, PlacementPolicy policy) noexcept nogil

# The full name of the device for ops that name none, which must last as the context does, or NULL.
cdef extern void thread_set_device(EagerContext* context, const char* device) noexcept nogil
cdef extern const char* thread_device(EagerContext* context) noexcept nogil

# Borrowed, until this thread sets another.
cdef extern Executor* thread_executor(EagerContext* context) noexcept nogil
cdef extern PlacementPolicy thread_policy(EagerContext* context) noexcept nogil

# Waits for the executors of all threads, and gives the first failure among them.
cdef extern bint context_wait(EagerContext* context, bint clears_failures, Status* status) noexcept nogil

# Waits likewise, and leaves failures for those whom they concern.
cdef extern void context_settle(EagerContext* context) noexcept nogil

cdef extern void context_forget_threads(EagerContext* context) noexcept nogil
