# From a session to a SavedModel's directory.

from tfc._runtime.core.status cimport Status
from tfc._runtime.model.definitions cimport TFC_SignatureDefinition
from tfc._runtime.plan.session cimport Session


# As TFC_SaveSession, for arrays that are not NULL and a status that is OK.
cdef extern bint model_save(Session* session, const char* directory, const TFC_SignatureDefinition* signatures,
                            int signature_count, const char* const* tags, int tag_count, Status* status) noexcept nogil
