from libc.errno cimport errno
from libc.stdint cimport INT32_MAX
from libc.string cimport memset
from posix.stat cimport mkdir

from tfc._runtime.core.base cimport (
    WIRE_VARINT, Arena, HashMap, Slice, WireReader, WireWriter, arena_free, counter_load, hash_map_free, hash_map_get,
    lock_release, lock_shared, mutex_lock, mutex_unlock, slice_of, slice_width, wire_append, wire_begin, wire_end,
    wire_get_bytes, wire_next, wire_put_bytes, wire_put_number, wire_reader, wire_writer, wire_writer_free,
    wire_written,
)
from tfc._runtime.core.confinement cimport (
    Confinement, FileScope, confinement_set, file_scope_enter, file_scope_grant, file_scope_leave,
)
from tfc._runtime.core.file_writing cimport file_write_durably
from tfc._runtime.core.folders cimport path_in
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_STRING, TF_TString
from tfc._runtime.core.shape cimport Shape, shape_of_rank
from tfc._runtime.core.status cimport Status, allocated, status_fail, status_from_errno, status_prefix
from tfc._runtime.core.tensor cimport Tensor, string_assign, tensor_allocate, tensor_release
from tfc._runtime.formats.graph_def cimport GraphDef, InputName, graph_def_parse, input_name_parse
from tfc._runtime.formats.model_fields cimport (
    INFO_TAG, META_GRAPH_GRAPH_DEF, META_GRAPH_INFO, META_GRAPH_SAVER, MODEL_META_GRAPH, MODEL_SCHEMA_VERSION,
    SAVER_FILENAME_TENSOR, SAVER_RESTORE_OP, SAVER_SAVE_TENSOR,
)
from tfc._runtime.graph.exporter cimport graph_write
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output
from tfc._runtime.graph.request cimport Request, request_check, request_of
from tfc._runtime.model.definitions cimport TFC_SignatureDefinition, definitions_write
from tfc._runtime.model.folder_draft cimport FolderDraft, folder_draft_close, folder_draft_open, folder_draft_publish
from tfc._runtime.model.saver cimport saver_write
from tfc._runtime.model.snapshot cimport Snapshot, snapshot_free, snapshot_take
from tfc._runtime.plan.engine cimport engine_check_open
from tfc._runtime.plan.provenance cimport Provenance, provenance_copy_files, provenance_find
from tfc._runtime.plan.session cimport Session, session_run


cdef struct Saving:
    Session* session
    Graph* graph
    const char* const* tags
    int tag_count
    FolderDraft draft
    const char* checkpoint_prefix
    WireWriter graph_def
    WireWriter saver_nodes  # More fields of the GraphDef.
    WireWriter rest  # The other fields of the MetaGraphDef.
    HashMap needed
    Snapshot snapshot
    Arena arena
    Status* status


cdef bint open_draft(Saving* self, const char* directory) noexcept nogil:
    if not folder_draft_open(&self.draft, directory, self.status):
        return False
    cdef const char* folder = path_in(self.draft.path, "variables", &self.arena, self.status)
    self.checkpoint_prefix = path_in(self.draft.path, "variables/variables", &self.arena, self.status)
    return (folder != NULL and self.checkpoint_prefix != NULL
            and (mkdir(folder, 0o777) == 0 or status_from_errno(self.status, errno, folder)))


cdef void write_info(Saving* self, Slice earlier) noexcept nogil:
    """The tags of an earlier MetaInfoDef stay only if none were given."""
    cdef WireReader fields = wire_reader(earlier)
    cdef size_t begun = wire_begin(&self.rest, META_GRAPH_INFO)
    cdef int i
    while wire_next(&fields):
        if fields.number != INFO_TAG or self.tag_count == 0:
            wire_append(&self.rest, fields.whole)
    for i in range(self.tag_count):
        wire_put_bytes(&self.rest, INFO_TAG, slice_of(self.tags[i]))
    wire_end(&self.rest, begun)


cdef bint publish(Saving* self, Slice graph_def) noexcept nogil:
    cdef const char* path = path_in(self.draft.path, "saved_model.pb", &self.arena, self.status)
    cdef WireWriter model = wire_writer()
    wire_put_number(&model, MODEL_SCHEMA_VERSION, WIRE_VARINT, 1)
    cdef size_t meta_graph = wire_begin(&model, MODEL_META_GRAPH)
    cdef size_t graph = wire_begin(&model, META_GRAPH_GRAPH_DEF)
    wire_append(&model, graph_def)
    wire_append(&model, wire_written(&self.saver_nodes))
    wire_end(&model, graph)
    wire_append(&model, wire_written(&self.rest))
    wire_end(&model, meta_graph)
    try:
        if path == NULL or not allocated(not (model.out_of_memory or self.graph_def.out_of_memory
                                              or self.saver_nodes.out_of_memory or self.rest.out_of_memory),
                                         self.status):
            return False
        if model.bytes.count > <size_t>INT32_MAX:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "the graph exceeds the 2 GB that TensorFlow can read; "
                               "keep large tensors in variables instead of constants")
        return (file_write_durably(path, wire_written(&model), self.status)
                and folder_draft_publish(&self.draft, self.status))
    finally:
        wire_writer_free(&model)


cdef bint export_graph(Saving* self, const TFC_SignatureDefinition* signatures, int signature_count) noexcept nogil:
    lock_shared(&self.graph.editing)
    mutex_lock(&self.graph.lock)
    cdef bint succeeded = definitions_write(signatures, signature_count, self.graph, &self.rest, &self.needed,
                                            &self.arena, self.status)
    if succeeded:
        graph_write(&self.graph_def, self.graph)
    mutex_unlock(&self.graph.lock)
    lock_release(&self.graph.editing)
    return succeeded and allocated(not self.graph_def.out_of_memory, self.status)


cdef bint save_afresh(Saving* self, const char* directory, const TFC_SignatureDefinition* signatures,
                      int signature_count) noexcept nogil:
    cdef const char* serve = "serve"
    cdef GraphDef parsed
    if self.tag_count == 0:
        self.tags, self.tag_count = &serve, 1
    write_info(self, slice_of(""))
    return (export_graph(self, signatures, signature_count)
            and graph_def_parse(wire_written(&self.graph_def), &parsed, &self.arena, self.status)
            and snapshot_take(&self.snapshot, self.session, &parsed, &self.needed, &self.arena, self.status)
            and open_draft(self, directory)
            and (self.snapshot.part_count == 0
                 or saver_write(&self.snapshot, self.checkpoint_prefix, parsed.nodes, &self.saver_nodes, &self.rest,
                                &self.arena, self.status))
            and publish(self, wire_written(&self.graph_def)))


cdef bint find_saver_output(Saving* self, Slice text, TF_Output* output) noexcept nogil:
    cdef InputName name = input_name_parse(text)
    mutex_lock(&self.graph.lock)
    output[0] = TF_Output(<Operation*>hash_map_get(&self.graph.operations_by_name, name.node), name.index)
    mutex_unlock(&self.graph.lock)
    return output.oper != NULL or status_fail(self.status, TF_NOT_FOUND, "the graph lacks the node '%.*s'",
                                              slice_width(text), text.data)


cdef bint run_own_saver(Saving* self, Slice saver_def) noexcept nogil:
    """It knows the keys, and the object graph, that the model's loaders expect of a checkpoint."""
    cdef TF_Output feed, target
    cdef Request request = request_of(&feed, 1, NULL, 0, <const Operation* const*>&target.oper, 1)
    cdef Shape scalar = shape_of_rank(0)
    cdef Tensor prefix
    cdef Tensor* value = &prefix
    if not (find_saver_output(self, wire_get_bytes(saver_def, SAVER_FILENAME_TENSOR), &feed)
            and find_saver_output(self, wire_get_bytes(saver_def, SAVER_SAVE_TENSOR), &target)
            and request_check(self.graph, &request, self.status)
            and tensor_allocate(&prefix, TF_STRING, &scalar, self.status)):
        return False
    try:
        return (string_assign(<TF_TString*>prefix.data, slice_of(self.checkpoint_prefix), self.status)
                and session_run(self.session, &request, &value, NULL, 0, NULL, self.status))
    finally:
        tensor_release(&prefix)


cdef bint fill_draft(Saving* self, const Provenance* provenance, Slice saver_def) noexcept nogil:
    """A confined model gets to write in the draft, and its links must not bring outside files there."""
    cdef const Confinement* allowed = &self.session.engine.config.files
    cdef Confinement draft
    cdef FileScope grant, scope
    cdef bint succeeded
    draft.is_on = False
    if not ((not allowed.is_on or confinement_set(&draft, self.draft.path, self.status))
            and file_scope_grant(&grant, &draft, self.status)):
        return False
    succeeded = file_scope_enter(&scope, allowed, self.status)
    if succeeded:
        succeeded = provenance_copy_files(provenance, self.draft.path, &self.arena, self.status)
        file_scope_leave(&scope)
    succeeded = succeeded and (wire_get_bytes(saver_def, SAVER_RESTORE_OP).size == 0 or run_own_saver(self, saver_def)
                               or status_prefix(self.status, "running the model's saver"))
    file_scope_leave(&grant)
    return succeeded


cdef bint save_as_loaded(Saving* self, const char* directory, const Provenance* provenance) noexcept nogil:
    cdef Slice rest = wire_written(&provenance.rest)
    cdef Slice saver_def = wire_get_bytes(rest, META_GRAPH_SAVER)
    cdef WireReader fields = wire_reader(rest)
    cdef bint is_edited = counter_load(&self.graph.revision) != provenance.revision
    write_info(self, wire_get_bytes(rest, META_GRAPH_INFO))
    while wire_next(&fields):
        if fields.number != META_GRAPH_INFO:
            wire_append(&self.rest, fields.whole)
    return ((not is_edited or export_graph(self, NULL, 0)) and open_draft(self, directory)
            and fill_draft(self, provenance, saver_def)
            and publish(self, wire_written(&self.graph_def) if is_edited else provenance.graph_def))


cdef bint model_save(Session* session, const char* directory, const TFC_SignatureDefinition* signatures,
                     int signature_count, const char* const* tags, int tag_count, Status* status) noexcept nogil:
    cdef const Provenance* provenance
    cdef Saving self
    memset(&self, 0, sizeof(self))
    self.session, self.graph, self.status = session, session.engine.graph, status
    self.tags, self.tag_count = tags, tag_count
    try:
        if not (engine_check_open(&session.engine, status) and provenance_find(session, &provenance, status)):
            return False
        if provenance != NULL and signature_count == 0:
            return save_as_loaded(&self, directory, provenance)
        return save_afresh(&self, directory, signatures, signature_count)
    finally:
        folder_draft_close(&self.draft)
        snapshot_free(&self.snapshot)
        hash_map_free(&self.needed)
        wire_writer_free(&self.graph_def)
        wire_writer_free(&self.saver_nodes)
        wire_writer_free(&self.rest)
        arena_free(&self.arena)
