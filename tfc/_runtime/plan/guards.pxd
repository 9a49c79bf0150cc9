# TF1's dead tensors, settled while planning: whether a tensor is live becomes a bool that one step computes, and the
# steps that it guards are skipped while it is false. A NULL Guard stands for the base.

from libc.stdint cimport int64_t, uint8_t

from tfc._runtime.core.base cimport HashMap
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.plan.ir cimport Ir, Node, Value


cdef struct Guard:
    Guard* parent  # These three are also its key: it is true if the parent is, and the predicate has this sense.
    Value* predicate
    int64_t sense
    Value* value

cdef struct Guards:
    Ir* ir
    Value* base  # The guard of all that is being lowered, or NULL.
    HashMap known

# These three replace guard[0]. `name` is that of the node to blame.
cdef extern bint guard_restrict(Guards* self, const char* name, Guard** guard, Value* predicate,
                                bint sense) noexcept nogil
cdef extern bint guard_intersect(Guards* self, const char* name, Guard** guard, Guard* other) noexcept nogil
cdef extern bint guard_unite(Guards* self, const char* name, Guard** guard, Guard* other) noexcept nogil

# NULL only on failure.
cdef extern Value* guard_value(Guards* self, const Guard* guard) noexcept nogil

# Makes the nodes that are added from now on depend on the guard.
cdef inline void guard_enter(Guards* self, const Guard* guard) noexcept nogil:
    self.ir.guard = self.base if guard == NULL else guard.value

# A node that gives the first live value and its index. The inputs are `count` guard values, then as many values.
cdef extern Node* add_merge(Ir* ir, const char* name, Value** inputs, int count) noexcept nogil

# A node that fails the run if it is reached while the guard is false.
cdef extern bint require_live(Ir* ir, const char* name, const Guard* guard) noexcept nogil

cdef inline bint is_true(const Tensor* scalar) noexcept nogil:
    return (<const uint8_t*>scalar.data)[0] != 0
