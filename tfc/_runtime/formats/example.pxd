# The Example message: a map from names to lists of strings, floats or int64s. It is read in place.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, WireReader
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


cdef struct Feature:
    TF_DataType dtype  # 0 if it holds no list at all.
    Slice values

cdef struct ExampleReader:
    WireReader maps  # Examples laid end to end are one Example.
    WireReader entries
    bint malformed
    Slice name  # Of the current feature.
    Feature feature

cdef extern ExampleReader example_reader(Slice example) noexcept nogil

# Moves to the next feature. False at the end, and when the message is malformed. A name may come again.
cdef extern bint example_next_feature(ExampleReader* reader) noexcept nogil

# -1 if the list is malformed.
cdef extern int64_t feature_length(Feature feature) noexcept nogil

# Stores a well-formed list in a tensor of its dtype, from this element on.
cdef extern bint feature_read(Feature feature, Tensor* tensor, int64_t first, Status* status) noexcept nogil
