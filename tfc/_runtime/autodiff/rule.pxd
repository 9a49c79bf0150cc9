# The table of gradient rules. docs/adding-ops.md explains how to write one.

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport zeros_like
from tfc._runtime.autodiff.builder cimport Builder, Draft, Term, draft_finish
from tfc._runtime.core.attribute cimport Attr, AttrMap, attrs_find
from tfc._runtime.core.base cimport slice_of
from tfc._runtime.core.dtype cimport INEXACT_TYPES, OBJECT_TYPES


cdef enum:
    DIFFERENTIABLE_TYPES = INEXACT_TYPES | OBJECT_TYPES

cdef enum RuleFlag:
    # The values that the rule reads, of those that are floats, complex numbers or variants. A tape keeps only the
    # shapes of the rest. Integers, bools, strings and resources are always kept.
    USES_X0 = 1 << 0
    USES_X1 = 1 << 1
    USES_X2 = 1 << 2
    USES_X3 = 1 << 3
    USES_LATER_X = 1 << 4
    USES_ALL_X = (1 << 5) - 1
    USES_Y = 1 << 5
    # dy may be sparse.
    TAKES_SPARSE = 1 << 6
    # These three give forward mode a short cut; without one, it differentiates the rule itself.
    # The op is linear in all its differentiable inputs together, so it maps their tangents to those of its outputs.
    LINEAR = 1 << 7
    # It has two differentiable inputs and is linear in each. The gradient of one uses the value of the other alone,
    # which needs no USES flag.
    BILINEAR = 1 << 8
    # It has one input and works element by element, so for real numbers the rule also maps tangents.
    DIAGONAL = 1 << 9

# One op that is being differentiated.
cdef struct Backward:
    Builder* builder
    const Rule* rule
    AttrMap attrs
    Term** x  # Its inputs.
    int input_count
    Term** y  # Its outputs.
    int output_count
    Term** dy  # At least one is not NULL, which means zero.
    bint* wanted  # For each input. At least one is.
    Term** dx  # For the rule to set, where wanted and not zero. What is not wanted is ignored.
    int64_t followed_types  # DIFFERENTIABLE_TYPES, and in a graph whose sources are integers also those.
    void* custom_gradient

ctypedef void (*RuleFunction)(Backward* op) noexcept nogil

cdef struct Rule:
    const char* op_name
    RuleFunction backward  # NULL if there is a reason instead.
    int flags
    int variant  # For functions that serve several ops.
    const char* reason
    bint is_constant

# These three are only for a `cdef public void define_*_rules()` function, which the build finds.
cdef extern Rule* define_rule(const char* op_name, RuleFunction backward, int flags) noexcept nogil

# For ops through which no gradient flows, since their outputs do not vary smoothly with their inputs. The names are
# separated by single spaces.
cdef extern void define_constant_ops(const char* op_names, const char* reason) noexcept nogil

# For ops whose gradient it is an error to ask for.
cdef extern void define_without_gradient(const char* op_names, const char* reason) noexcept nogil

# What the table has the rule under that calls a client's function.
cdef inline const char* custom_rule_name() noexcept nogil:
    return "custom gradient"

# NULL if nothing was defined.
cdef extern const Rule* rule_find(const char* op_name) noexcept nogil

cdef inline const Attr* forward_attr(const Backward* op, const char* name) noexcept nogil:
    return attrs_find(op.attrs, slice_of(name))

# Also for a bool or a dtype.
cdef inline int64_t forward_int(const Backward* op, const char* name) noexcept nogil:
    return forward_attr(op, name).values.ints[0]

# Gives a draft the forward op's values for the attributes that it declares too, and that are neither set nor follow
# from its inputs. Then finishes it.
cdef inline Term* finish_like(const Backward* op, Draft* draft) noexcept nogil:
    draft.inherited = op.attrs
    return draft_finish(draft)

cdef inline Term* dy_or_zeros(const Backward* op, int index) noexcept nogil:
    return op.dy[index] if op.dy[index] != NULL else zeros_like(op.y[index])
