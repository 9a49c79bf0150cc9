# The ops and kernels that plug-ins have added. They stay for the life of the process, and reading takes no lock.

from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport Arena, Slice, WireWriter, counter_load
from tfc._runtime.core.dtype cimport dtype_in
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.op_def cimport OpDef
from tfc._runtime.ops.kernel cimport OP_LOWERED, Kernel
from tfc._runtime.ops.registry cimport OpType


cdef extern from * nogil:
    """
    extern int64_t plugin_kernel_count;
    """
    int64_t plugin_kernel_count

cdef enum:
    OP_FROM_PLUGIN = 1 << 30  # Among a Kernel's flags: it is the start of a PluginKernel.

cdef enum:  # The fields of a KernelList, and of a KernelDef.
    KERNEL_LIST_KERNEL = 1
    KERNEL_OP = 1
    KERNEL_DEVICE_TYPE = 2
    KERNEL_CONSTRAINT = 3  # It has the fields of an entry of a map of attributes.
    KERNEL_HOST_ARGUMENT = 4
    KERNEL_LABEL = 5
    KERNEL_PRIORITY = 6

cdef struct PluginEntry:
    Kernel kernel
    Slice op_name
    Slice proto  # The OpDef or the KernelDef.
    Arena arena  # Holds all of it.
    void* next

# Its kernel has OP_LOWERED, so that only the client's graph sees the shapes that it claims.
cdef struct PluginOp:
    PluginEntry entry
    OpDef signature
    void* shape_function

cdef struct KernelFunctions:
    void* create
    void* compute
    void* destroy
    bint is_async

cdef struct PluginKernel:
    PluginEntry entry
    const char* step_name  # In place of the op's name in plans, so that no pass takes it for tfc's own kernel.
    Slice device
    Slice label
    int priority
    AttrMap constraints  # Each a list of the dtypes allowed.
    KernelFunctions functions

# These two give TF_ALREADY_EXISTS for a repetition.
cdef extern bint plugin_table_add_op(PluginOp* op, Status* status) noexcept nogil
cdef extern bint plugin_table_add_kernel(PluginKernel* kernel, Status* status) noexcept nogil

# NULL if there is none.
cdef extern const PluginOp* plugin_op_named(Slice name) noexcept nogil

cdef extern const Kernel* plugin_kernel_search(const OpDef* op, AttrMap attrs, bint has_own_kernel) noexcept nogil

# For a kernel of tfc's own, which may be NULL, and what signature_main_dtype gives.
cdef inline bint kernel_takes(const Kernel* kernel, TF_DataType dtype) noexcept nogil:
    return kernel != NULL and not kernel.flags & OP_LOWERED and (<int>dtype == 0 or dtype_in(dtype, kernel.types))

# The plug-in's kernel that is to run such a node, given whether tfc could run it too; or NULL.
cdef inline const Kernel* plugin_kernel_for(const OpType* type, AttrMap attrs, bint has_own_kernel) noexcept nogil:
    if counter_load(&plugin_kernel_count) == 0 or type.function != NULL:
        return NULL
    return plugin_kernel_search(type.signature, attrs, has_own_kernel)

cdef inline bint kernel_is_plugins(const Kernel* kernel) noexcept nogil:
    return kernel != NULL and kernel.flags & OP_FROM_PLUGIN != 0

cdef extern bint plugin_has_kernels(Slice op_name) noexcept nogil

# As the fields of an OpList, and of a KernelList. A NULL name means every op.
cdef extern void plugin_ops_write(WireWriter* writer) noexcept nogil
cdef extern void plugin_kernels_write(WireWriter* writer, const char* op_name) noexcept nogil
