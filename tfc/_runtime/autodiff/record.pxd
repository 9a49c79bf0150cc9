# What is remembered of one op, for differentiating it later.

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.builder cimport Builder
from tfc._runtime.autodiff.rule cimport Backward, Rule
from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport Arena
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.handle cimport Handle, Identity
from tfc._runtime.graph.graph cimport Operation
from tfc._runtime.tracing.observers cimport Observer
from tfc._runtime.tracing.op_call cimport OpCall


cdef struct Remembered:
    Identity* identity  # Retained. NULL unless a gradient may flow to this input, or from this output.
    Handle* handle  # Retained. NULL if the rule does not need the value.
    Tensor description  # Its dtype is 0 for an output that another record covers.

cdef struct Record:
    Object header
    const Rule* rule  # NULL if the op has none.
    const char* op_name
    Operation* node  # If it was traced. The handles are then all kept.
    AttrMap attrs
    void* custom_gradient  # Retained.
    Remembered* inputs
    int input_count
    Remembered* outputs
    int output_count
    size_t weight  # Roughly, the bytes that it keeps in use.
    Arena arena

# The call's rule, or NULL if it has none.
cdef extern const Rule* call_rule(const OpCall* call) noexcept nogil

# Whether a gradient could flow from its outputs to its inputs.
cdef extern bint call_is_differentiable(const OpCall* call, const Rule* rule, int64_t followed_types) noexcept nogil

# The observer says which inputs are followed.
cdef extern Record* record_new(const OpCall* call, const Rule* rule, Observer* observer, int64_t followed_types,
                               Status* status) noexcept nogil

# Whether nobody can reach its outputs any more.
cdef extern bint record_is_dead(const Record* self) noexcept nogil

# Sets up `op` with all of dy and dx NULL, and nothing wanted.
cdef extern bint record_open(const Record* self, Builder* builder, int64_t followed_types, Backward* op) noexcept nogil

# Runs the rule. Failures name the op, and its node if it has one.
cdef extern bint record_differentiate(const Record* self, Backward* op) noexcept nogil
