from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport (
    Arena, Slice, WireReader, WireWriter, arena_free, hash_map_get, memory_free, mutex_lock, mutex_unlock, slice_of,
    slice_width, wire_append, wire_find, wire_reader,
)
from tfc._runtime.core.confinement cimport confinement_set
from tfc._runtime.core.file cimport file_read_whole, path_join, path_may_exist
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_STRING, TF_UNIMPLEMENTED, TF_TString
from tfc._runtime.core.shape cimport Shape, shape_of_rank
from tfc._runtime.core.status cimport Status, allocated, arena_new, either, status_fail, status_prefix
from tfc._runtime.core.tensor cimport Tensor, string_assign, tensor_allocate, tensor_release
from tfc._runtime.formats.config cimport SessionConfig
from tfc._runtime.formats.graph_def cimport InputName, input_name_parse
from tfc._runtime.formats.saved_model cimport META_GRAPH_SIGNATURE, Asset, MetaGraph, saved_model_parse
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output, graph_clear
from tfc._runtime.graph.importer cimport graph_import
from tfc._runtime.graph.request cimport Request, request_check, request_of
from tfc._runtime.plan.cache cimport plans_free
from tfc._runtime.plan.model_diagnosis cimport model_diagnose
from tfc._runtime.plan.provenance cimport provenance_record
from tfc._runtime.plan.session cimport Session, session_delete, session_new, session_run


cdef struct Loader:
    ModelSource source
    Graph* graph
    Status* status
    int64_t timeout_ms
    Arena arena
    const char* model_path
    Slice model
    MetaGraph meta_graph
    Session* session
    TF_Output* feeds  # The paths of the assets, then that of the checkpoint.
    Tensor** paths
    int feed_count


cdef const char* model_file(Loader* self, const char* name, Slice name_end) noexcept nogil:
    cdef Slice directory = slice_of(self.source.directory)
    cdef bint needs_slash = directory.size > 0 and directory.data[directory.size - 1] != c"/"
    cdef const char* start = path_join(directory, either(needs_slash, "/", ""), slice_of(name), &self.arena,
                                       self.status)
    if start == NULL:
        return NULL
    return path_join(slice_of(start), "", name_end, &self.arena, self.status)


cdef bint blame_model(Loader* self) noexcept nogil:
    return status_prefix(self.status, "%s", self.model_path)


cdef bint read_model(Loader* self) noexcept nogil:
    cdef const char* text_path = model_file(self, "saved_model.pbtxt", slice_of(""))
    self.model_path = model_file(self, "saved_model.pb", slice_of(""))
    if text_path == NULL or self.model_path == NULL:
        return False
    if not path_may_exist(self.model_path) and path_may_exist(text_path):
        return status_fail(self.status, TF_UNIMPLEMENTED, "%s: only the binary form, saved_model.pb, is supported; "
                           "`tfc show` on this folder prints a command that converts it", text_path)
    return file_read_whole(self.model_path, &self.model, self.status) and (
        saved_model_parse(self.model, self.source.tags, self.source.tag_count, &self.meta_graph, &self.arena,
                          self.status) or blame_model(self))


cdef bint find_output(Loader* self, Slice text, TF_Output* output) noexcept nogil:
    cdef InputName name = input_name_parse(text)
    mutex_lock(&self.graph.lock)
    output[0] = TF_Output(<Operation*>hash_map_get(&self.graph.operations_by_name, name.node), name.index)
    mutex_unlock(&self.graph.lock)
    return output.oper != NULL or status_fail(self.status, TF_NOT_FOUND, "%s: the graph lacks the node '%.*s'",
                                              self.model_path, slice_width(text), text.data)


cdef bint feed_path(Loader* self, Slice tensor_name, const char* path) noexcept nogil:
    cdef Shape scalar = shape_of_rank(0)
    cdef Tensor* value
    if path == NULL or not find_output(self, tensor_name, &self.feeds[self.feed_count]):
        return False
    value = <Tensor*>arena_new(&self.arena, 1, sizeof(Tensor), self.status)
    if value == NULL or not tensor_allocate(value, TF_STRING, &scalar, self.status):
        return False
    self.paths[self.feed_count] = value
    self.feed_count += 1
    return string_assign(<TF_TString*>value.data, slice_of(path), self.status)


cdef bint feed_assets(Loader* self) noexcept nogil:
    cdef size_t i, count = self.meta_graph.asset_count
    cdef const Asset* assets = self.meta_graph.assets
    self.feeds = <TF_Output*>arena_new(&self.arena, count + 1, sizeof(TF_Output), self.status)
    self.paths = <Tensor**>arena_new(&self.arena, count + 1, sizeof(Tensor*), self.status)
    if self.feeds == NULL or self.paths == NULL:
        return False
    for i in range(count):
        if not feed_path(self, assets[i].tensor, model_file(self, "assets/", assets[i].filename)):
            return False
    return True


cdef bint run_target(Loader* self, Slice name, size_t feed_count, const char* purpose) noexcept nogil:
    cdef TF_Output target
    cdef Request request = request_of(self.feeds, <int>feed_count, NULL, 0, <const Operation* const*>&target.oper, 1)
    return find_output(self, name, &target) and (
        (request_check(self.graph, &request, self.status)
         and session_run(self.session, &request, self.paths, NULL, self.timeout_ms, NULL, self.status))
        or status_prefix(self.status, "%s of %s", purpose, self.model_path))


cdef bint restore_variables(Loader* self) noexcept nogil:
    """A model without variables may have a saver, and yet no checkpoint."""
    cdef const char* index_path = model_file(self, "variables/variables.index", slice_of(""))
    if index_path == NULL:
        return False
    if self.meta_graph.restore_op.size == 0 or not path_may_exist(index_path):
        return True
    return (feed_path(self, self.meta_graph.checkpoint_tensor, model_file(self, "variables/variables", slice_of("")))
            and run_target(self, self.meta_graph.restore_op, self.feed_count, "restoring the variables"))


cdef bint start_session(Loader* self, const SessionConfig* config) noexcept nogil:
    cdef Slice init_op = self.meta_graph.init_op
    cdef SessionConfig own = config[0]
    if own.files.is_on and own.files.folder[0] == 0 and not confinement_set(
            &own.files, either(self.source.directory[0] == 0, ".", self.source.directory), self.status):
        return False
    if not graph_import(self.graph, self.meta_graph.graph_def, NULL, NULL, self.status):
        return blame_model(self)
    self.session = session_new(self.graph, &own, self.status)
    if not (self.session != NULL and feed_assets(self) and restore_variables(self)
            and (init_op.size == 0 or run_target(self, init_op, self.meta_graph.asset_count, "running the init op"))):
        return False
    plans_free(&self.session.engine)  # These never run again, and may hold large constants.
    return True


cdef bint check_empty(Graph* graph, Status* status) noexcept nogil:
    cdef size_t members
    mutex_lock(&graph.lock)
    members = graph.operations.count + graph.functions.count
    mutex_unlock(&graph.lock)
    return members == 0 or status_fail(status, TF_INVALID_ARGUMENT, "a model can only be loaded into an empty graph")


cdef bint copy_meta_graph(Loader* self, WireWriter* writer) noexcept nogil:
    wire_append(writer, self.meta_graph.proto)
    return allocated(not writer.out_of_memory, self.status)


cdef bint copy_signatures(Loader* self, WireWriter* writer) noexcept nogil:
    cdef WireReader entries = wire_reader(self.meta_graph.proto)
    while wire_find(&entries, META_GRAPH_SIGNATURE):
        wire_append(writer, entries.whole)
    return allocated(not writer.out_of_memory, self.status)


cdef Session* model_load(ModelSource source, Graph* graph, const SessionConfig* config, int64_t timeout_ms,
                         WireWriter* meta_graph_def, WireWriter* signature_defs, Status* status) noexcept nogil:
    cdef Loader self
    cdef int i
    if not check_empty(graph, status):
        return NULL
    memset(&self, 0, sizeof(self))
    self.source = source
    self.graph = graph
    self.status = status
    self.timeout_ms = timeout_ms
    if not (read_model(&self) and start_session(&self, config)
            and provenance_record(self.session, source.directory, self.meta_graph.proto, status)
            and (meta_graph_def == NULL or copy_meta_graph(&self, meta_graph_def))
            and (signature_defs == NULL or copy_signatures(&self, signature_defs))):
        model_diagnose(source.directory, status)
        session_delete(self.session)
        self.session = NULL
        mutex_lock(&graph.lock)
        graph_clear(graph)
        mutex_unlock(&graph.lock)
    for i in range(self.feed_count):
        tensor_release(self.paths[i])
    memory_free(<void*>self.model.data)
    arena_free(&self.arena)
    return self.session
