# Instances of plug-ins' kernels: one for each node of a session, and for each set of attributes of an eager op.

from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport Attr, AttrMap
from tfc._runtime.core.base cimport Mutex, WireWriter, mutex_lock, mutex_unlock
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.public_types cimport TF_AttrType
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.op_def cimport OpDef
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.plugin_table cimport PluginKernel


cdef struct KernelInstance:
    Object header
    Mutex lock  # Held while it is made.
    int64_t is_made
    const PluginKernel* kernel
    const OpDef* signature
    const char* name
    WireWriter node_def
    void* state  # The plug-in's.

cdef struct Construction "TF_OpKernelConstruction":
    const KernelInstance* instance
    AttrMap attrs
    Status failure

# Made first if need be, and kept by the engine. NULL on failure, after which the next run tries again.
cdef extern const KernelInstance* kernel_instance_obtain(OpContext* ctx) noexcept nogil

# Getters of attributes, which reset the status. NULL on failure.
cdef extern const Attr* plugin_attr(AttrMap attrs, const char* name, TF_AttrType type, bint is_list,
                                    Status* status) noexcept nogil

cdef inline int graph_producer(Graph* graph) noexcept nogil:
    cdef int producer
    mutex_lock(&graph.lock)
    producer = graph.producer
    mutex_unlock(&graph.lock)
    return producer
