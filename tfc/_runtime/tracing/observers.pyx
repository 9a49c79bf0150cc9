from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Once, counter_load, counter_store, run_once
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION, TF_RESOURCE_EXHAUSTED
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.tracing.op_call cimport OpCall
from tfc._runtime.tracing.tracer cimport Tracer


cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned int pthread_key_t
    int pthread_key_create(pthread_key_t* key, void (*destructor)(void*) noexcept nogil)
    void* pthread_getspecific(pthread_key_t key)
    int pthread_setspecific(pthread_key_t key, const void* value)

cdef enum:
    MAX_NESTING = 100  # Telling them of an op takes stack for each.

cdef pthread_key_t innermost
cdef int64_t has_key
cdef Once key_created


cdef void release_started(Observer* observer) noexcept nogil:
    observer.outer = NULL
    counter_store(&observer.is_started, False)
    object_release(observer)


cdef void stop_all(void* first) noexcept nogil:
    cdef Observer* observer = <Observer*>first
    cdef Observer* outer
    while observer != NULL:
        outer = observer.outer
        release_started(observer)
        observer = outer


cdef void create_key() noexcept nogil:
    counter_store(&has_key, pthread_key_create(&innermost, stop_all) == 0)


cdef Observer* innermost_observer() noexcept nogil:
    return <Observer*>pthread_getspecific(innermost) if counter_load(&has_key) else NULL


cdef void set_innermost_observer(Observer* observer) noexcept nogil:
    if observer != innermost_observer():
        pthread_setspecific(innermost, observer)


cdef bint observer_start(Observer* self, Status* status) noexcept nogil:
    cdef Observer* outer = innermost_observer()
    cdef int nesting = 0
    while outer != NULL:
        outer, nesting = outer.outer, nesting + 1
    if counter_load(&self.is_started):
        return status_fail(status, TF_FAILED_PRECONDITION, "it is already recording")
    if nesting >= MAX_NESTING:
        return status_fail(status, TF_RESOURCE_EXHAUSTED, "tapes, accumulators and traces nest at most %d deep",
                           MAX_NESTING)
    run_once(&key_created, create_key)
    self.outer = innermost_observer()
    if not allocated(counter_load(&has_key) and pthread_setspecific(innermost, self) == 0, status):
        return False
    counter_store(&self.is_started, True)
    object_retain(self)
    return True


cdef Observer* just_inside(const Observer* self) noexcept nogil:
    cdef Observer* observer = innermost_observer()
    while observer != NULL and observer.outer != self:
        observer = observer.outer
    return observer


cdef bint observer_is_visible(const Observer* self) noexcept nogil:
    return innermost_observer() == self or just_inside(self) != NULL


cdef bint observer_stop(Observer* self, Status* status) noexcept nogil:
    if not observer_is_visible(self):
        return status_fail(status, TF_FAILED_PRECONDITION, "it is not recording in this thread")
    if innermost_observer() == self:
        set_innermost_observer(self.outer)
    else:
        just_inside(self).outer = self.outer
    release_started(self)
    return True


cdef void observer_delete(Observer* self) noexcept nogil:
    if self != NULL and observer_is_visible(self):
        observer_stop(self, NULL)
    object_release(self)


cdef Observer* first_of(const EagerContext* context, Observer* observer) noexcept nogil:
    while observer != NULL and observer.context != context:
        observer = observer.outer
    return observer


cdef Tracer* current_tracer(const EagerContext* context) noexcept nogil:
    cdef Observer* observer = first_of(context, innermost_observer())
    while observer != NULL and observer.tracer == NULL:
        observer = first_of(context, observer.outer)
    return NULL if observer == NULL else observer.tracer


cdef bint observers_follow(const EagerContext* context, Handle** inputs, int count) noexcept nogil:
    cdef Observer* observer = first_of(context, innermost_observer())
    cdef int i
    while observer != NULL and observer.tracer == NULL:
        for i in range(count):
            if observer.follows(observer, inputs[i]):
                return True
        observer = first_of(context, observer.outer)
    return False


cdef bint notify(const EagerContext* context, Observer* observer, const OpCall* call, Status* status) noexcept nogil:
    observer = first_of(context, observer)
    if observer == NULL or observer.tracer != NULL:
        return True
    if not notify(context, observer.outer, call, status):
        return False
    set_innermost_observer(observer.outer)
    return observer.observe(observer, call, status)


cdef bint observers_notify(const EagerContext* context, const OpCall* call, Status* status) noexcept nogil:
    cdef Observer* first = innermost_observer()
    cdef bint succeeded = notify(context, first, call, status)
    set_innermost_observer(first)
    return succeeded
