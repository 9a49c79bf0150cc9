# Running one op. Graph building, constant folding and the executor all come through here.

from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.dtype cimport INTEGER_TYPES, dtype_in, dtype_is_plain
from tfc._runtime.core.public_types cimport TF_BOOL, TF_VARIANT
from tfc._runtime.core.status cimport Status, status_prefix
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OP_READS_SHAPES, Kernel, OpContext


# A context with nothing but its kernel, attributes, tensors and status.
cdef inline OpContext op_context(const Kernel* kernel, const char* node_name, AttrMap attrs, Tensor** inputs,
                                 int input_count, Tensor* outputs, int output_count, Status* status) noexcept nogil:
    return OpContext(kernel=kernel, node_name=node_name, attrs=attrs, inputs=inputs, input_count=input_count,
                     outputs=outputs, output_count=output_count, status=status, lacked_value=False, compute=NULL,
                     resources=NULL, expiring_inputs=0, state=NULL, run=NULL)

# Sets the outputs' shapes and sizes afresh.
cdef extern bint op_infer(OpContext* ctx) noexcept nogil

# After op_infer on the real inputs. Allocates the outputs that have no data yet; on failure, releases all of them.
cdef extern bint op_compute(OpContext* ctx) noexcept nogil

# Whether all that op_compute would read of the inputs is there.
cdef extern bint op_inputs_are_known(const OpContext* ctx) noexcept nogil


# OP_READS_SHAPES, unless the op makes a variant: the shapes of a list's items lie within its element.
cdef inline bint kernel_reads_only_shapes(const Kernel* kernel, const Tensor* outputs) noexcept nogil:
    return kernel.flags & OP_READS_SHAPES and outputs[0].dtype != TF_VARIANT

# Whether a value is small enough, and of the kind, that shape functions ask for: worth computing ahead of need.
cdef inline bint may_determine_shapes(const Tensor* tensor) noexcept nogil:
    cdef int64_t most = 1024 if dtype_in(tensor.dtype, INTEGER_TYPES | 1 << TF_BOOL) else 4
    return 0 <= tensor.size <= most and dtype_is_plain(tensor.dtype)

# Puts the node's name and type in front of the status's message, and returns false.
cdef inline bint blame_node(Status* status, const char* node_name, const char* op_name) noexcept nogil:
    return status_prefix(status, "node '%s' (%s)", node_name, op_name)
