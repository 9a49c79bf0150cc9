# What an op is at run time. docs/adding-ops.md explains how to write one.

from libc.stdint cimport int64_t, uint64_t

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport Compute
from tfc._runtime.core.resources cimport Resources
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


cdef enum KernelFlag:
    # Output 0 is input 0's data under the inferred shape. There is no compute function.
    OP_VIEW = 1 << 0
    # Compute reads the inputs' shapes but not their elements, so it can run before they exist.
    OP_READS_SHAPES = 1 << 1
    # Compute gives each output its data itself, by allocate_output or share_output.
    OP_OWN_OUTPUTS = 1 << 2
    # Output 0 may be the very memory of any input that has its dtype and size.
    OP_IN_PLACE = 1 << 3
    # Compute sees float32 in place of float16 and bfloat16, in inputs and outputs alike.
    OP_WIDEN_HALVES = 1 << 4
    # Compute sees int32 in place of 8-bit and 16-bit integers, and int64 in place of uint32. Results wrap around.
    OP_WIDEN_INTEGERS = 1 << 5
    # Stateful only in that it reads the resource in input 0, or makes a handle. It need not run if unused.
    OP_READS_RESOURCE = 1 << 6
    # Runs the functions that its attributes name, so needs the executor.
    OP_CALLS_FUNCTIONS = 1 << 7
    # Lowering a graph turns it into something else, so it has only a shape function, for the client's graph.
    OP_LOWERED = 1 << 8

ctypedef bint (*OpFunction)(OpContext* ctx) noexcept nogil

cdef struct Kernel:
    OpFunction infer  # Validates, and sets the outputs' shapes as far as they are known.
    OpFunction compute
    int64_t types  # What the attribute "T", or else the first attribute that is a type, may be.
    int flags
    int variant  # For functions that serve several ops.
    int formula  # The Formula of an op that float32 elementwise chains can absorb, else 0.

cdef struct OpContext:
    const Kernel* kernel
    const char* node_name
    AttrMap attrs  # Every attribute that the op declares, valid and with defaults filled in, and no others.
    Tensor** inputs
    int input_count
    Tensor* outputs  # Their dtypes are set beforehand.
    int output_count
    Status* status
    bint lacked_value  # Set when a shape function asks for an input's elements and they are not known yet.

    # Only for compute:
    Compute* compute
    Resources* resources  # NULL for ops that are not stateful.
    uint64_t expiring_inputs  # Bit i: nothing reads input i afterwards.
    void* state  # What the planner prepared for one of its own kernels.
    void* run  # The executor's, for kernels that call functions.

cdef enum:
    MAX_EXPIRING_INPUTS = 64
