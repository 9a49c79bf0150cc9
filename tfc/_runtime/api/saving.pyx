from tfc._runtime.api.support cimport begin_call, check_array
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION
from tfc._runtime.core.status cimport Status, not_null, status_fail
from tfc._runtime.model.definitions cimport TFC_SignatureDefinition
from tfc._runtime.model.saving cimport model_save
from tfc._runtime.plan.provenance cimport Provenance, provenance_find
from tfc._runtime.plan.session cimport Session


cdef extern from "tfc/saving.h" nogil:
    ctypedef struct TFC_Model:
        pass
    Session* model_session "TFC_ModelSession"(const TFC_Model* model)


cdef bint check_tags(const char* const* tags, int tag_count, Status* status) noexcept nogil:
    cdef int i
    if not check_array(tags, tag_count, "tags", status):
        return False
    for i in range(tag_count):
        if not not_null(tags[i], "a tag", status):
            return False
    return True


cdef public void TFC_SaveSession(Session* session, const char* directory, const TFC_SignatureDefinition* signatures,
                                 int signature_count, const char* const* tags, int tag_count,
                                 Status* status) noexcept nogil:
    if (begin_call(session, "the session", status) and not_null(directory, "the model's directory", status)
            and check_array(signatures, signature_count, "signatures", status) and check_tags(tags, tag_count, status)):
        model_save(session, directory, signatures, signature_count, tags, tag_count, status)


cdef public void TFC_SaveModel(TFC_Model* model, const char* directory, Status* status) noexcept nogil:
    cdef const Provenance* provenance
    if not (begin_call(model, "the model", status) and provenance_find(model_session(model), &provenance, status)):
        return
    if provenance == NULL:
        status_fail(status, TF_FAILED_PRECONDITION, "the model's session was not loaded from a SavedModel; give it and "
                    "its signatures to TFC_SaveSession")
    else:
        TFC_SaveSession(model_session(model), directory, NULL, 0, NULL, 0, status)
