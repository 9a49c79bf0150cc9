"""The clocks, threads and shared libraries of env.h."""

from libc.stdint cimport uint64_t
from posix.dlfcn cimport RTLD_LOCAL, RTLD_NOW, dlerror, dlopen, dlsym
from posix.time cimport CLOCK_REALTIME, clock_gettime, timespec

from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.base cimport copy_bytes, memory_alloc_zeroed, memory_free, slice_of
from tfc._runtime.core.public_types cimport TF_NOT_FOUND
from tfc._runtime.core.status cimport Status, either, not_null, status_fail


cdef extern from "tensorflow/c/env.h":
    ctypedef struct TF_ThreadOptions:
        size_t stack_size
        size_t guard_size
        int numa_node

cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned long pthread_t
    ctypedef struct pthread_attr_t:
        pass
    int pthread_attr_init(pthread_attr_t* attributes)
    int pthread_attr_destroy(pthread_attr_t* attributes)
    int pthread_attr_setstacksize(pthread_attr_t* attributes, size_t size)
    int pthread_attr_setguardsize(pthread_attr_t* attributes, size_t size)
    int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*) noexcept nogil,
                       void* argument)
    int pthread_join(pthread_t thread, void** result)
    pthread_t pthread_self()
    int pthread_setname_np(pthread_t thread, const char* name)

ctypedef public void (*ThreadWork)(void* argument) noexcept nogil

cdef struct ClientThread "TF_Thread":
    pthread_t thread
    ThreadWork work
    void* argument
    char name[16]  # As much as Linux keeps.


cdef public uint64_t TF_NowNanos() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_REALTIME, &now)
    return <uint64_t>now.tv_sec * 1_000_000_000 + now.tv_nsec


cdef public uint64_t TF_NowMicros() noexcept nogil:
    return TF_NowNanos() // 1000


cdef public uint64_t TF_NowSeconds() noexcept nogil:
    return TF_NowNanos() // 1_000_000_000


cdef public void TF_DefaultThreadOptions(TF_ThreadOptions* options) noexcept nogil:
    if options != NULL:
        options[0] = TF_ThreadOptions(stack_size=0, guard_size=0, numa_node=-1)


cdef void* thread_main(void* argument) noexcept nogil:
    cdef ClientThread* self = <ClientThread*>argument
    if self.name[0]:
        pthread_setname_np(pthread_self(), self.name)
    self.work(self.argument)
    return NULL


cdef bint start(ClientThread* self, const TF_ThreadOptions* options) noexcept nogil:
    cdef pthread_attr_t attributes
    cdef bint started
    if pthread_attr_init(&attributes) != 0:
        return False
    if options != NULL and options.stack_size > 0:
        pthread_attr_setstacksize(&attributes, options.stack_size)  # A size below the least keeps the default.
    if options != NULL and options.guard_size > 0:
        pthread_attr_setguardsize(&attributes, options.guard_size)
    started = pthread_create(&self.thread, &attributes, thread_main, self) == 0
    pthread_attr_destroy(&attributes)
    return started


cdef public ClientThread* TF_StartThread(const TF_ThreadOptions* options, const char* name, ThreadWork work,
                                         void* argument) noexcept nogil:
    cdef ClientThread* thread = <ClientThread*>memory_alloc_zeroed(1, sizeof(ClientThread))
    if thread != NULL and work != NULL:
        thread.work = work
        thread.argument = argument
        copy_bytes(thread.name, name, min(slice_of(name).size, sizeof(thread.name) - 1))
        if start(thread, options):
            return thread
    memory_free(thread)
    return NULL


cdef public void TF_JoinThread(ClientThread* thread) noexcept nogil:
    if thread != NULL:
        pthread_join(thread.thread, NULL)
        memory_free(thread)


cdef void* found_by_loader(void* result, Status* status) noexcept nogil:
    cdef const char* reason
    if result == NULL:
        reason = dlerror()
        status_fail(status, TF_NOT_FOUND, "%s", either(reason != NULL, reason, "the symbol's address is NULL"))
    return result


cdef public void* TF_LoadSharedLibrary(const char* path, Status* status) noexcept nogil:
    if not begin_call(path, "the path", status):
        return NULL
    return found_by_loader(dlopen(path, RTLD_NOW | RTLD_LOCAL), status)


cdef public void* TF_GetSymbolFromLibrary(void* library, const char* name, Status* status) noexcept nogil:
    if not (begin_call(library, "the library", status) and not_null(name, "the symbol's name", status)):
        return NULL
    return found_by_loader(dlsym(library, name), status)
