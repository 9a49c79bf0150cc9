# A plan: a flat list of steps over numbered slots. It never changes, so any number of runs can share it.

from libc.stdint cimport int64_t, uint64_t

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport Arena, Slice, Vector, counter_load
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport Kernel
from tfc._runtime.plan.ir cimport FrozenVariable


cdef enum:
    NOT_IN_ARENA = -1

cdef struct Slot:
    Tensor tensor  # As far as it is known. A constant has its data, which the plan holds.
    int64_t offset  # In the arena, or NOT_IN_ARENA.

cdef struct Step:
    const char* name
    const char* op_name
    const Kernel* kernel
    AttrMap attrs
    void* state
    double flops
    bint needs_inference
    uint64_t expiring_inputs
    bint is_guarded  # If so, the edge after its inputs is a bool that says whether it runs.
    int first_edge  # Its inputs are consecutive edges,
    int input_count
    int first_output  # its outputs consecutive slots,
    int output_count
    int first_release  # and the slots to release after it consecutive too.
    int release_count

cdef struct Plan:
    Object header
    int64_t id  # Unique in the process.
    Arena arena
    Slot* slots  # The arguments come first.
    int slot_count
    int argument_count
    Step* steps
    int step_count
    int* edges
    int edge_count
    int* releases
    int first_final_release  # From here on, for when the results have been taken.
    int release_count
    int* results
    int result_count
    size_t arena_bytes
    Vector frozen  # Of FrozenVariable.
    Vector bodies  # Of Plan*.
    # The cache's:
    Slice key
    int64_t last_used
    size_t footprint  # Roughly the bytes that it does not share with other plans.

cdef extern Plan* plan_new(Status* status) noexcept nogil

# Whether every variable that it took for a constant still has that value, and likewise for shapes.
cdef inline bint plan_is_fresh(const Plan* plan) noexcept nogil:
    cdef const FrozenVariable* frozen = <const FrozenVariable*>plan.frozen.items
    cdef size_t i
    for i in range(plan.frozen.count):
        if counter_load(frozen[i].counter) != frozen[i].version:
            return False
    return True
