# The optimiser that a plug-in registers for the CPU. From then on, a session gives it the graph of each new set of
# feeds, fetches and targets, and runs what it returns.

from libc.stdint cimport int32_t

from tfc._runtime.core.base cimport Arena
from tfc._runtime.core.public_types cimport TF_Buffer
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.graph.request cimport Request
from tfc._runtime.optimizers.item cimport OptimizerItem


cdef extern from "tensorflow/c/experimental/grappler/grappler.h":
    ctypedef struct TP_OptimizerConfigs:
        size_t struct_size
    ctypedef struct TP_Optimizer:
        size_t struct_size
        void* (*create_func)() noexcept nogil
        void (*optimize_func)(void*, const TF_Buffer*, const OptimizerItem*, TF_Buffer*, Status*) noexcept nogil
        void (*destroy_func)(void*) noexcept nogil
    ctypedef struct TP_OptimizerRegistrationParams:
        size_t struct_size
        int32_t major_version
        int32_t minor_version
        int32_t patch_version
        const char* device_type
        TP_OptimizerConfigs* optimizer_configs
        TP_Optimizer* optimizer
    enum:
        GO_MAJOR, GO_MINOR, GO_PATCH
    const size_t TP_OPTIMIZER_CONFIGS_STRUCT_SIZE
    const size_t TP_OPTIMIZER_STRUCT_SIZE
    const size_t TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE

ctypedef void (*GraphInitializer)(TP_OptimizerRegistrationParams* params, Status* status) noexcept nogil

# Calls a plug-in's TF_InitGraph, whose code must then stay loaded.
cdef extern bint optimizer_register(GraphInitializer initialize, Status* status) noexcept nogil

# The new graph for a request, or NULL. The request's ends in that graph go into `mapped`, with arrays in the arena.
cdef extern Graph* optimize_request(Graph* graph, const Request* request, Request* mapped, Arena* arena,
                                    Status* status) noexcept nogil
