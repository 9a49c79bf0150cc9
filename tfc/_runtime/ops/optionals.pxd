# Optionals, and ops whose outputs are the components of a tuple.

from tfc._runtime.core.objects cimport OBJECT_OPTIONAL, Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.core.tensor_tuple cimport TensorTuple
from tfc._runtime.ops.kernel cimport OpContext


cdef struct Optional:
    Object header
    TensorTuple* value  # NULL for none. It never changes once the optional is shared.

# Takes over the value, even on failure.
cdef extern Optional* optional_new(TensorTuple* value, Status* status) noexcept nogil

# NULL unless the tensor is one optional.
cdef inline const Optional* optional_in(const Tensor* tensor) noexcept nogil:
    cdef const Optional* found = (<Optional**>tensor.data)[0] if tensor.size == 1 else NULL
    return found if found != NULL and found.header.kind == OBJECT_OPTIONAL else NULL

# The shape function that takes the attribute "output_shapes" at its word.
cdef extern bint declared_component_shapes(OpContext* ctx) noexcept nogil

# Its counterpart in compute, for OP_OWN_OUTPUTS. Fails unless the components are as declared.
cdef extern bint output_components(OpContext* ctx, const TensorTuple* components) noexcept nogil
