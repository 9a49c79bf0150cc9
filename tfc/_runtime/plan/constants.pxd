# The data of constants. Most are computed only when something needs them, so that weights pass one at a time from
# the graph or their variable into packed form, and not at all if another plan has packed them before.
# All of this needs the engine's planning lock.

from tfc._runtime.plan.engine cimport Engine
from tfc._runtime.plan.ir cimport Ir, Value


# Gives a constant its data.
cdef extern bint constant_compute(Ir* ir, Value* value) noexcept nogil

# The same, for data that a plan will keep: a large constant is shared with the engine's other plans.
cdef extern bint constant_pin(Ir* ir, Value* value) noexcept nogil

# Drops large data that can be computed again.
cdef extern void constant_forget(Value* value) noexcept nogil

# If another plan has a constant with this fingerprint, dtype and shape, shares its data. False if there is none.
cdef extern bint constant_recall(Ir* ir, Value* value) noexcept nogil

# Offers a constant's data to later plans.
cdef extern bint constant_publish(Ir* ir, const Value* value) noexcept nogil

# Frees the shared constants that no plan holds any more.
cdef extern void constants_sweep(Engine* engine) noexcept nogil

# Lets go of them all. A variable or a result may keep the data of one alive.
cdef extern void constants_free(Engine* engine) noexcept nogil
