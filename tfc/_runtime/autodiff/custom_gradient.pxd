# Gradients that a client computes.

from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle


ctypedef public void (*GradientCallback)(void* data, Handle* const* output_gradients, int output_count,
                                         Handle** input_gradients, int input_count, Status* status) noexcept nogil
ctypedef public void (*DataDeleter)(void* data) noexcept nogil

cdef struct CustomGradient:
    Object header
    GradientCallback callback
    void* data
    DataDeleter delete_data

# Gives new handles for the results, whose gradients flow through the callback to the inputs and nowhere else.
cdef extern bint custom_gradient_record(EagerContext* context, CustomGradient* gradient, Handle** inputs,
                                        int input_count, Handle** results, Handle** outputs, int output_count,
                                        Status* status) noexcept nogil

# Deletes the data if it fails.
cdef extern CustomGradient* custom_gradient_new(GradientCallback callback, void* data, DataDeleter delete_data,
                                                Status* status) noexcept nogil
