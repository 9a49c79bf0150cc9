from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.api.open_sessions cimport open_sessions_add, open_sessions_remove
from tfc._runtime.api.support cimport SessionOptions, begin_call, buffer_bytes, options_config, tensors_for_client
from tfc._runtime.core.base cimport (
    Arena, Slice, WireWriter, arena_free, arena_over, memory_alloc_zeroed, memory_free, wire_writer, wire_writer_free,
    wire_written,
)
from tfc._runtime.core.named_list cimport NamedList, named_item_name, named_list_get
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_Buffer
from tfc._runtime.core.status cimport Status, allocated, arena_new, not_null, status_fail, status_prefix
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.config cimport SessionConfig
from tfc._runtime.formats.saved_model cimport DEFAULT_TAGS
from tfc._runtime.graph.graph cimport Graph, graph_new
from tfc._runtime.model.call cimport NamedTensors, signature_call
from tfc._runtime.model.signatures cimport ModelSignature, signatures_find, signatures_read, tensor_spec_at
from tfc._runtime.plan.model_loader cimport ModelSource, model_load
from tfc._runtime.plan.session cimport Session, session_delete


cdef enum:
    SCRATCH_WORDS = 512  # Enough that a usual run allocates only its outputs.

cdef struct Model "TFC_Model":
    Session* session
    bint owns_session
    Arena arena
    NamedList signatures


cdef Model* model_new(Session* session, Slice meta_graph, Status* status) noexcept nogil:
    cdef Model* model = <Model*>memory_alloc_zeroed(1, sizeof(Model))
    if allocated(model != NULL, status) and signatures_read(meta_graph, session.engine.graph, &model.signatures,
                                                            &model.arena, status):
        model.session = session
        return model
    TFC_DeleteModel(model)
    return NULL


cdef public Model* TFC_LoadModel(const char* directory, const SessionOptions* options, Status* status) noexcept nogil:
    cdef ModelSource source = ModelSource(directory=directory, tags=NULL, tag_count=DEFAULT_TAGS)
    cdef WireWriter signature_defs = wire_writer()
    cdef SessionConfig config
    cdef Session* session = NULL
    cdef Model* model = NULL
    if not (begin_call(directory, "the model's directory", status) and options_config(options, &config, status)):
        return NULL
    cdef Graph* graph = graph_new(status)
    if graph != NULL:
        session = model_load(source, graph, &config, config.timeout_ms, NULL, &signature_defs, status)
    if session != NULL:
        model = model_new(session, wire_written(&signature_defs), status)
        if model == NULL:
            status_prefix(status, "%s", directory)
            session_delete(session)
        else:
            model.owns_session = True
            open_sessions_add(session)
    object_release(graph)  # The session has its own reference.
    wire_writer_free(&signature_defs)
    return model


cdef public Model* TFC_ModelFromSession(Session* session, const TF_Buffer* meta_graph_def,
                                        Status* status) noexcept nogil:
    if not (begin_call(session, "the session", status) and not_null(meta_graph_def, "the MetaGraphDef", status)):
        return NULL
    if buffer_bytes(meta_graph_def).size == 0:
        status_fail(status, TF_INVALID_ARGUMENT, "the MetaGraphDef is empty; TF_LoadSessionFromSavedModel fills it")
        return NULL
    return model_new(session, buffer_bytes(meta_graph_def), status)


cdef public void TFC_DeleteModel(Model* model) noexcept nogil:
    if model == NULL:
        return
    if model.owns_session:
        open_sessions_remove(model.session)
        session_delete(model.session)
    arena_free(&model.arena)
    memory_free(model)


cdef public Session* TFC_ModelSession(const Model* model) noexcept nogil:
    return NULL if model == NULL else model.session


cdef public Graph* TFC_ModelGraph(const Model* model) noexcept nogil:
    return NULL if model == NULL else model.session.engine.graph


cdef public int TFC_ModelNumSignatures(const Model* model) noexcept nogil:
    return 0 if model == NULL else model.signatures.count


cdef public const ModelSignature* TFC_ModelSignature(const Model* model, int index, Status* status) noexcept nogil:
    if not begin_call(model, "the model", status):
        return NULL
    return <const ModelSignature*>named_list_get(&model.signatures, index, "signature", status)


cdef public const ModelSignature* TFC_ModelSignatureByKey(const Model* model, const char* key,
                                                          Status* status) noexcept nogil:
    return signatures_find(&model.signatures, key, status) if begin_call(model, "the model", status) else NULL


cdef bint check_values(NamedTensors tensors, const char* role, Status* status) noexcept nogil:
    return tensors.count == 0 or (tensors.count > 0 and tensors.values != NULL) or status_fail(
        status, TF_INVALID_ARGUMENT, "the number of %s is negative, or their array is NULL", role)


cdef public void TFC_ModelRun(Model* model, const char* key, const char* const* input_names,
                              Tensor* const* input_values, int input_count, const char* const* output_names,
                              Tensor** output_values, int output_count, Status* status) noexcept nogil:
    cdef NamedTensors inputs = NamedTensors(input_names, <Tensor**>input_values, input_count)
    cdef NamedTensors outputs = NamedTensors(output_names, output_values, output_count)
    cdef const ModelSignature* signature = TFC_ModelSignatureByKey(model, key, status)
    cdef int64_t memory[SCRATCH_WORDS]
    cdef Arena scratch = arena_over(memory, sizeof(memory))
    cdef Tensor* results
    if output_count > 0 and output_values != NULL:
        memset(output_values, 0, output_count * sizeof(Tensor*))
    if signature != NULL and check_values(inputs, "inputs", status) and check_values(outputs, "outputs", status):
        results = <Tensor*>arena_new(&scratch, output_count, sizeof(Tensor), status)
        if results != NULL and signature_call(signature, model.session, inputs, outputs, results, &scratch, status):
            tensors_for_client(results, output_values, output_count, status)
    arena_free(&scratch)


cdef const char* sole_input(const ModelSignature* signature) noexcept nogil:
    """The name of the only input, or else of the only one without a default. NULL if there is no such one."""
    cdef const char* name = NULL
    cdef int i
    for i in range(signature.inputs.count):
        if signature.inputs.count == 1 or not tensor_spec_at(&signature.inputs, i).has_default:
            if name != NULL:
                return NULL
            name = named_item_name(&signature.inputs, i)
    return name


cdef public Tensor* TFC_ModelCall(Model* model, Tensor* value, Status* status) noexcept nogil:
    cdef const ModelSignature* signature = TFC_ModelSignatureByKey(model, NULL, status)
    cdef Tensor* result = NULL
    if signature == NULL:
        return NULL
    cdef const char* name = sole_input(signature)
    if name == NULL or signature.outputs.count != 1:
        status_fail(status, TF_INVALID_ARGUMENT, "TFC_ModelCall is for one input and one output, but signature '%s' "
                    "has %d and %d; use TFC_ModelRun", signature.key, signature.inputs.count, signature.outputs.count)
    else:
        TFC_ModelRun(model, NULL, &name, &value, 1, NULL, &result, 1, status)
    return result
