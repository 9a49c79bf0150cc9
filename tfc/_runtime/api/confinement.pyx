from tfc._runtime.api.support cimport SessionOptions, begin_call
from tfc._runtime.core.confinement cimport confinement_set
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.context cimport ContextOptions


cdef extern from "tfc/confinement.h":
    pass


cdef public void TFC_SessionOptionsConfineFiles(SessionOptions* options, const char* folder,
                                                Status* status) noexcept nogil:
    if begin_call(options, "the options", status):
        confinement_set(&options.config.files, folder, status)


cdef public void TFC_ContextOptionsConfineFiles(ContextOptions* options, const char* folder,
                                                Status* status) noexcept nogil:
    if begin_call(options, "the options", status):
        confinement_set(&options.config.files, folder, status)
