# What the rules of calls, branches and loops share. Each traces its node's functions anew, and then their gradients.
# The values that a gradient needs from the forward pass become further outputs of the node, which is widened for that.

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.builder cimport Builder, Draft, Term, term_of_handle
from tfc._runtime.autodiff.rule cimport Backward
from tfc._runtime.autodiff.tape cimport Tape
from tfc._runtime.core.attribute cimport FunctionRef
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.graph.graph cimport Operation
from tfc._runtime.tracing.tracer cimport Tracer


cdef struct TermList:
    Term** items
    int count
    int capacity

# A function that is being traced. A zeroed one may be closed.
cdef struct Body:
    Builder builder
    Tracer* tracer
    TermList arguments
    TermList results

# The node, as it is now: it may have been widened since it was recorded.
cdef struct Caller:
    Backward* op
    Builder* builder  # For the gradient.
    Tracer* tracer  # The node's, which is another if the node is in a function whose gradient is being traced.
    Operation* node

cdef extern bint caller_find(Caller* self, Backward* op) noexcept nogil
cdef extern Term* caller_input(const Caller* self, int index) noexcept nogil
cdef extern Term* caller_output(const Caller* self, int index) noexcept nogil

cdef inline Term* caller_dy(const Caller* self, int output) noexcept nogil:
    return self.op.dy[output] if output < self.op.output_count else NULL

cdef inline bint caller_wants(const Caller* self, int input) noexcept nogil:
    return input < self.op.input_count and self.op.wanted[input]

# Replaces the node's functions by those that the draft names, and adds the inputs that it was given and outputs of the
# dtypes of `more_outputs`. Tapes that follow the node learn of the new outputs.
cdef extern bint caller_widen(Caller* self, Draft* changes, const TermList* more_outputs) noexcept nogil

# Returns the term. The list's memory is the term's builder's.
cdef extern Term* list_add(TermList* terms, Term* term) noexcept nogil

# Sets a list of dtypes, or of shapes, to those of the terms.
cdef extern Draft* with_dtypes(Draft* call, const char* name, const TermList* terms) noexcept nogil
cdef extern Draft* with_shapes(Draft* call, const char* name, const TermList* terms) noexcept nogil

# `forward` is the function whose gradient this is to be, or NULL.
cdef extern bint body_open(Body* self, const Caller* caller, const Body* forward) noexcept nogil
cdef extern void body_close(Body* self) noexcept nogil

# Adds an argument with the term's dtype, and with this shape or else the term's.
cdef extern Term* body_argument(Body* self, Term* like, const Shape* shape) noexcept nogil

# Traces a function on the arguments so far, and makes its results the body's.
cdef extern bint body_replay(Body* self, FunctionRef function, int result_count) noexcept nogil

# A tape of the body, from its arguments to its results. NULL on failure.
cdef extern Tape* body_tape(Body* self, int64_t followed_types) noexcept nogil

# Traces the gradients of a function's wanted arguments, one for each, which are dense or NULL. `dy` has a term for each
# result that is to be given a gradient, and those become the first arguments of `self`. NULL on failure.
cdef extern Term** body_differentiate(Body* self, const Body* forward, Tape* tape, Term** dy,
                                      const bint* wanted) noexcept nogil

# Once the results are complete: adds an argument for each tensor of the forward function that the gradient reads, and
# lists those tensors.
cdef extern TermList body_bind_captures(Body* self, Body* forward) noexcept nogil

# Makes a function of it and returns the name, which is empty after a failure.
cdef extern const char* body_publish(Body* self, const char* stem) noexcept nogil

cdef inline bint body_is_stateful(const Body* self) noexcept nogil:
    return self.tracer != NULL and self.tracer.last_effect != NULL

# The same tensor, for use in another builder's formulas.
cdef inline Term* term_for(Builder* builder, const Term* term) noexcept nogil:
    return term_of_handle(builder, term.handle)

cdef extern Term* empty_list(Builder* builder, TF_DataType dtype) noexcept nogil
