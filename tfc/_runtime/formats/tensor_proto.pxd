# TensorShapeProto and TensorProto. Malformed ones give TF_INVALID_ARGUMENT.

from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.core.tensor cimport Tensor


cdef extern bint shape_proto_parse(Slice proto, Shape* shape, Status* status) noexcept nogil
cdef extern void shape_proto_write(WireWriter* writer, const Shape* shape) noexcept nogil

# The dtype and the shape, as a tensor without data. The elements are not looked at.
cdef extern bint tensor_proto_describe(Slice proto, Tensor* tensor, Status* status) noexcept nogil

cdef extern bint tensor_proto_parse(Slice proto, Tensor* tensor, Status* status) noexcept nogil

# Fails for resources and variants.
cdef extern bint tensor_proto_write(WireWriter* writer, const Tensor* tensor, Status* status) noexcept nogil

cdef inline bint malformed(Status* status, const char* message_type) noexcept nogil:
    return status_fail(status, TF_INVALID_ARGUMENT, "the bytes are not a valid %s", message_type)
