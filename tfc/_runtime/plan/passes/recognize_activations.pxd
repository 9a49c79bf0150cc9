from tfc._runtime.ops.bindings.elementwise cimport Program


# Replaces the instructions that spell swish, gelu, hard swish or hard sigmoid, in whatever order, by one formula.
cdef extern void recognize_activations(Program* program) noexcept nogil
