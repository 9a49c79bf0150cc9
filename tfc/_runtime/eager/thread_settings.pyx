from libc.stdint cimport uintptr_t

from tfc._runtime.core.base cimport (
    Vector, counter_add, counter_load, monitor_enter, monitor_leave, vector_empty, vector_free, vector_pointer,
    vector_push, vector_push_pointer, vector_reserve,
)
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.status cimport Status, allocated, status_clear, status_ok
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.executor cimport Executor, executor_clear_failure, executor_wait
from tfc._runtime.eager.public_types cimport PlacementPolicy


cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned int pthread_key_t
    int pthread_key_create(pthread_key_t* key, void (*destructor)(void*) noexcept nogil)
    void* pthread_getspecific(pthread_key_t key)
    int pthread_setspecific(pthread_key_t key, const void* value)

cdef struct Setting:
    uintptr_t thread
    EagerContext* context
    Executor* executor
    PlacementPolicy policy
    const char* device

# Under the monitor.
cdef Vector settings
cdef pthread_key_t thread_number  # Not a pthread_t, which a new thread in the child of a fork takes from a lost one.
cdef bint has_key
cdef uintptr_t last_number

cdef uintptr_t own_number() noexcept nogil:
    return <uintptr_t>pthread_getspecific(thread_number)


cdef Setting* setting_at(size_t index) noexcept nogil:
    return <Setting*>settings.items + index


cdef void forget(const EagerContext* context, uintptr_t thread) noexcept nogil:
    cdef Setting* setting
    cdef size_t i
    monitor_enter()
    for i in range(settings.count, 0, -1):
        setting = setting_at(i - 1)
        if setting.context == context or setting.thread == thread:
            counter_add(&setting.context.thread_settings, -1)
            object_release(setting.executor)
            settings.count -= 1
            setting[0] = setting_at(settings.count)[0]
    monitor_leave()


cdef void forget_thread(void* number) noexcept nogil:
    forget(NULL, <uintptr_t>number)


cdef void context_forget_threads(EagerContext* context) noexcept nogil:
    forget(context, 0)


cdef Setting* find(const EagerContext* context) noexcept nogil:
    cdef size_t i
    for i in range(settings.count):
        if setting_at(i).context == context and setting_at(i).thread == own_number():
            return setting_at(i)
    return NULL


cdef Setting defaults(EagerContext* context) noexcept nogil:
    return Setting(0, context, context.default_executor, context.default_policy, NULL)


cdef Setting current(EagerContext* context) noexcept nogil:
    cdef Setting setting = defaults(context)
    cdef const Setting* own
    if counter_load(&context.thread_settings) > 0:
        monitor_enter()
        own = find(context)
        setting = setting if own == NULL else own[0]
        monitor_leave()
    return setting


cdef bint ensure_number() noexcept nogil:
    global has_key, last_number
    has_key = has_key or pthread_key_create(&thread_number, forget_thread) == 0
    last_number += 1
    return has_key and (own_number() != 0 or pthread_setspecific(thread_number, <void*>last_number) == 0)

cdef Setting* add(EagerContext* context) noexcept nogil:
    cdef Setting* setting = <Setting*>vector_push(&settings, sizeof(Setting)) if ensure_number() else NULL
    if setting != NULL:
        setting[0] = defaults(context)
        setting.thread = own_number()
        object_retain(setting.executor)
        counter_add(&context.thread_settings, 1)
    return setting


cdef void change(EagerContext* context, Executor* executor, PlacementPolicy policy, const char* device) noexcept nogil:
    cdef Setting* setting
    monitor_enter()
    setting = find(context)
    if setting == NULL:
        setting = add(context)
    if setting != NULL:
        object_retain(executor)
        object_release(setting.executor)
        setting.executor, setting.policy, setting.device = executor, policy, device
    monitor_leave()


cdef Executor* thread_executor(EagerContext* context) noexcept nogil:
    return current(context).executor


cdef PlacementPolicy thread_policy(EagerContext* context) noexcept nogil:
    return current(context).policy


cdef void thread_set_executor(EagerContext* context, Executor* executor) noexcept nogil:
    change(context, executor, thread_policy(context), thread_device(context))


cdef void thread_set_policy(EagerContext* context, PlacementPolicy policy) noexcept nogil:
    change(context, thread_executor(context), policy, thread_device(context))


cdef const char* thread_device(EagerContext* context) noexcept nogil:
    return current(context).device


cdef void thread_set_device(EagerContext* context, const char* device) noexcept nogil:
    cdef Setting setting = current(context)
    if setting.device != device:
        change(context, setting.executor, setting.policy, device)


cdef bint list_executors(EagerContext* context, Vector* executors) noexcept nogil:
    """Retains each."""
    cdef bint has_room
    cdef size_t i
    monitor_enter()
    has_room = vector_reserve(executors, settings.count + 1, sizeof(void*))
    if has_room:
        vector_push_pointer(executors, object_retain(context.default_executor))
        for i in range(settings.count):
            if setting_at(i).context == context:
                vector_push_pointer(executors, object_retain(setting_at(i).executor))
    monitor_leave()
    return has_room


cdef bint context_wait(EagerContext* context, bint clears_failures, Status* status) noexcept nogil:
    cdef Vector executors = vector_empty()
    cdef bint succeeded = allocated(list_executors(context, &executors), status)
    cdef Status later = status_ok()
    cdef Executor* executor
    cdef size_t i
    for i in range(executors.count):
        executor = <Executor*>vector_pointer(&executors, i)
        if not executor_wait(executor, status if succeeded else &later):
            succeeded = False
            if clears_failures:
                executor_clear_failure(executor)
        object_release(executor)
    vector_free(&executors)
    status_clear(&later)
    return succeeded


cdef void context_settle(EagerContext* context) noexcept nogil:
    cdef Status ignored = status_ok()
    context_wait(context, False, &ignored)
    status_clear(&ignored)
