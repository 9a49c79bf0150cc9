from tfc._runtime.core.public_types cimport TF_DataType


# Converts between arrays that do not overlap, of bool, NUMBER_TYPES, FLOAT8_TYPES or the 4-bit integers.
#
# Integers wrap around, and complex numbers lose their imaginary part. Floats that an integer type cannot hold become
# what TensorFlow makes of them in a long array on x86-64: NaN and those beyond an int32 (an int64, for a target with
# a wider range) turn into that type's least value, and 8-bit and 16-bit targets then saturate.
cdef extern void convert_numbers(TF_DataType source, const void* src, TF_DataType target, void* dst,
                                 size_t count) noexcept nogil
