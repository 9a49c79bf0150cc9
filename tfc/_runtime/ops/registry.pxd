# Every op that TensorFlow has, by name, with tfc's kernel where there is one.

from libc.stdint cimport int64_t
from libc.string cimport strcmp, strlen, strncmp

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.graph_def cimport FunctionDef
from tfc._runtime.formats.op_def cimport OpDef
from tfc._runtime.ops.kernel cimport OP_CALLS_FUNCTIONS, OP_LOWERED, OP_READS_RESOURCE, Kernel, OpFunction


# What a node's type names: an op, or a function of its graph.
cdef struct OpType:
    const OpDef* signature
    const Kernel* kernel  # NULL if there is none.
    const FunctionDef* function  # NULL for an op.

# Only for a `cdef public void define_*_ops()` function. The build finds those, and they all run before the first
# look-up. The kernel is returned for setting its variant or formula.
cdef extern Kernel* define_op(const char* name, OpFunction infer, OpFunction compute, int64_t types,
                              int flags) noexcept nogil

# TF_NOT_FOUND if TensorFlow has no such op. What it gives lasts for the life of the process.
cdef extern bint registry_find(Slice name, OpType* found, Status* status) noexcept nogil
cdef extern bint registry_has(Slice name) noexcept nogil

# A serialized OpList.
cdef extern Slice registry_op_list() noexcept nogil

cdef inline OpType op_type_of_function(const FunctionDef* function) noexcept nogil:
    return OpType(signature=&function.signature, kernel=NULL, function=function)

cdef inline bint op_type_is_placeholder(const OpType* type) noexcept nogil:
    return type.function == NULL and strncmp(type.signature.name, "Placeholder", strlen("Placeholder")) == 0

# Whether it can be computed anywhere and at any time, with the same result.
cdef inline bint op_type_is_pure(const OpType* type) noexcept nogil:
    return (type.kernel != NULL and not type.signature.is_stateful
            and not type.kernel.flags & (OP_CALLS_FUNCTIONS | OP_LOWERED) and not op_type_is_placeholder(type))

# Whether it must run even if nothing reads its outputs.
cdef inline bint op_type_has_effects(const OpType* type) noexcept nogil:
    return type.signature.is_stateful and (type.kernel == NULL or not type.kernel.flags & OP_READS_RESOURCE)

cdef inline bint op_type_is(const OpType* type, const char* name) noexcept nogil:
    return strcmp(type.signature.name, name) == 0

# Whether it only calls the function in its attribute "f".
cdef inline bint op_type_is_call(const OpType* type) noexcept nogil:
    return op_type_is(type, "PartitionedCall") or op_type_is(type, "StatefulPartitionedCall")

# Whether it takes a plan to run.
cdef inline bint op_type_calls_functions(const OpType* type) noexcept nogil:
    if type.kernel != NULL:
        return type.kernel.flags & OP_CALLS_FUNCTIONS != 0
    return type.function != NULL or op_type_is_call(type)
