# From tensors by name to a run of a session.

from tfc._runtime.core.base cimport Arena
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.model.signatures cimport ModelSignature
from tfc._runtime.plan.session cimport Session


# A client's arrays. NULL names mean all of a signature's inputs or outputs, in order.
cdef struct NamedTensors:
    const char* const* names
    Tensor** values
    int count

# Takes counts that are not negative. On success `results` holds a tensor to release for each output; the outputs'
# own values are not used.
cdef extern bint signature_call(const ModelSignature* signature, Session* session, NamedTensors inputs,
                                NamedTensors outputs, Tensor* results, Arena* scratch, Status* status) noexcept nogil
