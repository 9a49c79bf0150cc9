from libc.stdint cimport uint32_t

from tfc._runtime.core.base cimport (
    Arena, Slice, WireReader, WireWriter, slice_is, slice_of, slice_width, wire_append, wire_count, wire_find,
    wire_get_bytes, wire_is_valid, wire_is_valid_with, wire_reader, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.public_types cimport TF_DATA_LOSS, TF_FAILED_PRECONDITION, TF_NOT_FOUND
from tfc._runtime.core.status cimport Status, allocated, arena_new, status_fail
from tfc._runtime.formats.attr_value cimport MAP_KEY, MAP_VALUE
from tfc._runtime.formats.model_fields cimport (
    INFO_TAG, META_GRAPH_ASSET, META_GRAPH_COLLECTION, META_GRAPH_GRAPH_DEF, META_GRAPH_INFO, META_GRAPH_MESSAGES,
    META_GRAPH_SAVER, MODEL_META_GRAPH, SAVER_FILENAME_TENSOR, SAVER_RESTORE_OP,
)


cdef enum:
    COLLECTION_NODES = 1
    COLLECTION_ANYS = 5
    COLLECTION_ITEM = 1
    ANY_PAYLOAD = 2
    ASSET_TENSOR_INFO = 1
    ASSET_FILENAME = 2


cdef bint has_tag(Slice info, const char* tag) noexcept nogil:
    cdef WireReader stored = wire_reader(info)
    while wire_find(&stored, INFO_TAG):
        if slice_is(stored.bytes, tag):
            return True
    return False


cdef bint tags_match(Slice info, const char* const* tags, int tag_count) noexcept nogil:
    cdef WireReader stored = wire_reader(info)
    cdef bint is_wanted
    cdef int i
    while wire_find(&stored, INFO_TAG):
        is_wanted = False
        for i in range(tag_count):
            is_wanted |= slice_is(stored.bytes, tags[i])
        if not is_wanted:
            return False
    for i in range(tag_count):
        if not has_tag(info, tags[i]):
            return False
    return True


cdef void write_tag(WireWriter* text, Slice tag) noexcept nogil:
    wire_append(text, slice_of(" "))
    wire_append(text, tag)


cdef bint report_tags(Slice model, const char* const* tags, int tag_count, Status* status) noexcept nogil:
    cdef WireReader stored, graphs = wire_reader(model)
    cdef WireWriter text = wire_writer()
    cdef int i
    for i in range(tag_count):
        write_tag(&text, slice_of(tags[i]))
    wire_append(&text, slice_of(" }"))
    while wire_find(&graphs, MODEL_META_GRAPH):
        wire_append(&text, slice_of("; one has {"))
        stored = wire_reader(wire_get_bytes(graphs.bytes, META_GRAPH_INFO))
        while wire_find(&stored, INFO_TAG):
            write_tag(&text, stored.bytes)
        wire_append(&text, slice_of(" }"))
    if allocated(not text.out_of_memory, status):
        status_fail(status, TF_NOT_FOUND, "no graph has exactly the tags {%.*s", slice_width(wire_written(&text)),
                    wire_written(&text).data)
    wire_writer_free(&text)
    return False


cdef Slice map_value(Slice message, uint32_t field, const char* key) noexcept nogil:
    """Empty if the key is absent."""
    cdef WireReader entries = wire_reader(message)
    cdef Slice value = slice_of("")
    while wire_find(&entries, field):
        if slice_is(wire_get_bytes(entries.bytes, MAP_KEY), key):
            value = wire_get_bytes(entries.bytes, MAP_VALUE)
    return value


cdef bint find_init_op(MetaGraph* self, Status* status) noexcept nogil:
    """TensorFlow 2 names it in a signature, and earlier versions in one of two collections."""
    cdef const char* key = "__saved_model_init_op"
    cdef Slice nodes, entry = map_value(self.proto, META_GRAPH_SIGNATURE, key)
    if entry.size > 0:
        self.init_op = wire_get_bytes(map_value(entry, SIGNATURE_OUTPUT, key), TENSOR_INFO_NAME)
        return self.init_op.size > 0 or status_fail(status, TF_FAILED_PRECONDITION, "'%s' names no node", key)
    key = "saved_model_main_op"
    if map_value(self.proto, META_GRAPH_COLLECTION, key).size == 0:
        key = "legacy_init_op"
    entry = map_value(self.proto, META_GRAPH_COLLECTION, key)
    nodes = wire_get_bytes(entry, COLLECTION_NODES)
    self.init_op = wire_get_bytes(nodes, COLLECTION_ITEM)
    return entry.size == 0 or wire_count(nodes, COLLECTION_ITEM) == 1 or status_fail(
        status, TF_FAILED_PRECONDITION, "'%s' must name exactly one node", key)


cdef bint find_assets(MetaGraph* self, Arena* arena, Status* status) noexcept nogil:
    """Older models keep them in a collection, each wrapped in an Any."""
    cdef bint are_wrapped = wire_count(self.proto, META_GRAPH_ASSET) == 0
    cdef uint32_t field = META_GRAPH_ASSET
    cdef Slice asset, holder = self.proto
    cdef WireReader reader
    if are_wrapped:
        holder = wire_get_bytes(map_value(self.proto, META_GRAPH_COLLECTION, "saved_model_assets"), COLLECTION_ANYS)
        field = COLLECTION_ITEM
    self.asset_count = 0
    self.assets = <Asset*>arena_new(arena, wire_count(holder, field), sizeof(Asset), status)
    reader = wire_reader(holder)
    while self.assets != NULL and wire_find(&reader, field):
        asset = wire_get_bytes(reader.bytes, ANY_PAYLOAD) if are_wrapped else reader.bytes
        self.assets[self.asset_count] = Asset(
            tensor=wire_get_bytes(wire_get_bytes(asset, ASSET_TENSOR_INFO), TENSOR_INFO_NAME),
            filename=wire_get_bytes(asset, ASSET_FILENAME))
        self.asset_count += 1
    return self.assets != NULL


cdef bint saved_model_parse(Slice proto, const char* const* tags, int tag_count, MetaGraph* meta_graph, Arena* arena,
                            Status* status) noexcept nogil:
    cdef WireReader graphs = wire_reader(proto)
    cdef const char* serve = "serve"
    cdef bint takes_any = tag_count == DEFAULT_TAGS and wire_count(proto, MODEL_META_GRAPH) == 1
    cdef Slice saver
    if tag_count == DEFAULT_TAGS:
        tags, tag_count = &serve, 1
    graphs.malformed = not wire_is_valid(proto) or wire_count(proto, MODEL_META_GRAPH) == 0
    while wire_find(&graphs, MODEL_META_GRAPH):
        graphs.malformed = not wire_is_valid_with(graphs.bytes, META_GRAPH_MESSAGES)
        if graphs.malformed:
            break
        if takes_any or tags_match(wire_get_bytes(graphs.bytes, META_GRAPH_INFO), tags, tag_count):
            saver = wire_get_bytes(graphs.bytes, META_GRAPH_SAVER)
            meta_graph.proto = graphs.bytes
            meta_graph.graph_def = wire_get_bytes(graphs.bytes, META_GRAPH_GRAPH_DEF)
            meta_graph.restore_op = wire_get_bytes(saver, SAVER_RESTORE_OP)
            meta_graph.checkpoint_tensor = wire_get_bytes(saver, SAVER_FILENAME_TENSOR)
            return find_init_op(meta_graph, status) and find_assets(meta_graph, arena, status)
    if graphs.malformed:
        return status_fail(status, TF_DATA_LOSS, "cut short, damaged or not a SavedModel")
    return report_tags(proto, tags, tag_count, status)
