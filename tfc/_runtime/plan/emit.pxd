from tfc._runtime.plan.ir cimport Ir
from tfc._runtime.plan.plan cimport Plan


# Turns the nodes of a loop's body into a plan, which lasts as long as the IR or the plan that is made of that.
cdef extern Plan* plan_emit_body(Ir* ir) noexcept nogil

# Turns a finished IR into a plan, which takes over the IR's kept arena, frozen variables and bodies.
cdef extern Plan* plan_emit(Ir* ir) noexcept nogil
