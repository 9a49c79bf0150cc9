from tfc._runtime.api.support cimport SessionOptions, begin_call
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.eager.context cimport ContextOptions
from tfc._runtime.formats.config cimport SessionConfig


cdef void set_threads(SessionConfig* config, int threads, Status* status) noexcept nogil:
    if threads < 0:
        status_fail(status, TF_INVALID_ARGUMENT, "the number of threads must be 0 or more, got %d", threads)
    else:
        config.threads = threads


cdef public void TFC_SessionOptionsSetThreads(SessionOptions* options, int threads, Status* status) noexcept nogil:
    if begin_call(options, "the options", status):
        set_threads(&options.config, threads, status)


cdef public void TFC_ContextOptionsSetThreads(ContextOptions* options, int threads, Status* status) noexcept nogil:
    if begin_call(options, "the options", status):
        set_threads(&options.config, threads, status)
