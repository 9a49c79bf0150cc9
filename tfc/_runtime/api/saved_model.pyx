from libc.stdint cimport int64_t

from tfc._runtime.api.open_sessions cimport open_sessions_add
from tfc._runtime.api.support cimport (
    SessionOptions, begin_call, buffer_bytes, buffer_check_empty, buffer_fill, options_config,
)
from tfc._runtime.core.base cimport WireWriter, wire_writer
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_Buffer
from tfc._runtime.core.status cimport Status, not_null, status_fail
from tfc._runtime.formats.config cimport SessionConfig, run_options_parse
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.plan.model_loader cimport ModelSource, model_load
from tfc._runtime.plan.session cimport Session


cdef bint check_source(ModelSource source, Status* status) noexcept nogil:
    cdef int i
    if source.tag_count < 0 or (source.tag_count > 0 and source.tags == NULL):
        return status_fail(status, TF_INVALID_ARGUMENT, "the number of tags is negative, or their array is NULL")
    for i in range(source.tag_count):
        if not not_null(source.tags[i], "a tag", status):
            return False
    return not_null(source.directory, "the model's directory", status)


cdef public Session* TF_LoadSessionFromSavedModel(const SessionOptions* options, const TF_Buffer* run_options,
                                                  const char* directory, const char* const* tags, int tag_count,
                                                  Graph* graph, TF_Buffer* meta_graph_def,
                                                  Status* status) noexcept nogil:
    cdef ModelSource source = ModelSource(directory=directory, tags=tags, tag_count=tag_count)
    cdef WireWriter writer = wire_writer()
    cdef SessionConfig config
    cdef Session* session
    cdef int64_t timeout_ms
    if not (begin_call(graph, "the graph", status) and check_source(source, status)
            and (meta_graph_def == NULL or buffer_check_empty(meta_graph_def, status))
            and options_config(options, &config, status)):
        return NULL
    timeout_ms = config.timeout_ms
    if not run_options_parse(buffer_bytes(run_options), &timeout_ms, status):
        return NULL
    session = model_load(source, graph, &config, timeout_ms, NULL if meta_graph_def == NULL else &writer, NULL, status)
    if session != NULL and meta_graph_def != NULL:
        buffer_fill(meta_graph_def, &writer, status)
    return open_sessions_add(session)
