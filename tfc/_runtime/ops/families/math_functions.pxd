from tfc._runtime.ops.numbers cimport Complex128


cdef extern Complex128 complex_log1p(Complex128 x) noexcept nogil
