# The forward-mode derivative of one op, from its reverse rule.

from tfc._runtime.autodiff.builder cimport Builder, Term
from tfc._runtime.autodiff.rule cimport Rule
from tfc._runtime.tracing.observers cimport Observer
from tfc._runtime.tracing.op_call cimport OpCall


# NULL in either array of tangents means zero. The observer follows just the inputs that have one. NULL on failure.
cdef extern Term** output_tangents(Builder* builder, const OpCall* call, const Rule* rule, Observer* observer,
                                   Term** input_tangents) noexcept nogil
