# Writing the StepStats of a RunMetadata.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport WireWriter
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext


cdef enum:
    DEVICE_NODE_STATS = 2

# The wall clock that StepStats use, less monotonic_ns.
cdef extern int64_t step_stats_clock_offset() noexcept nogil

# These three write fields of a NodeExecStats.
cdef extern void node_stats_write(WireWriter* writer, const char* name, int64_t start_ns,
                                  int64_t duration_ns) noexcept nogil
cdef extern void node_stats_write_output(WireWriter* writer, int index, const Tensor* tensor) noexcept nogil

# "name = Op(shape, shape) flops=N": the form from which TensorFlow's timeline takes the op and its inputs.
cdef extern void node_stats_write_label(WireWriter* writer, const OpContext* ctx, const char* op_name,
                                        double flops) noexcept nogil

# Writes a RunMetadata's step_stats, given its DEVICE_NODE_STATS fields.
cdef extern void step_stats_write(WireWriter* writer, const WireWriter* nodes) noexcept nogil
