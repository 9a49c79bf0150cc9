from tfc._runtime.core.public_types cimport TF_DataType


# Converting arrays between any two of bool and the number types. They must not overlap.
#
# Integers wrap around, and complex numbers lose their imaginary part. A float is truncated to an int32, or to an
# int64 for a wider target, and then wraps; if it is NaN or too large for that, it becomes that type's least value.
cdef extern void convert_numbers(TF_DataType source, const void* src, TF_DataType target, void* dst,
                                 size_t count) noexcept nogil
