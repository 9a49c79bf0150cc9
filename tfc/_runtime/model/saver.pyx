from libc.stdint cimport int64_t
from libc.stdio cimport snprintf
from libc.string cimport memcmp, memset

from tfc._runtime.core.attribute cimport Attr, AttrMap
from tfc._runtime.core.base cimport (
    WIRE_VARINT, Arena, Slice, WireReader, WireWriter, slice_is, slice_of, wire_append, wire_begin, wire_end, wire_find,
    wire_get_bytes, wire_put_bytes, wire_put_number, wire_reader, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.file cimport path_join
from tfc._runtime.core.public_types cimport (
    TF_ATTR_BOOL, TF_ATTR_TENSOR, TF_ATTR_TYPE, TF_STRING, TF_AttrType, TF_TString,
)
from tfc._runtime.core.shape cimport Shape, shape_of_rank, shape_of_vector
from tfc._runtime.core.status cimport Status, allocated, arena_new, either
from tfc._runtime.core.tensor cimport Tensor, string_assign, tensor_allocate, tensor_release
from tfc._runtime.formats.attr_value cimport MAP_KEY, attr_map_write
from tfc._runtime.formats.checkpoint_save cimport checkpoint_save
from tfc._runtime.formats.graph_def cimport GRAPH_NODE, NODE_ATTR, NODE_INPUT, NODE_NAME, NODE_OP, NodeDef, NodeDefs
from tfc._runtime.formats.model_fields cimport (
    META_GRAPH_SAVER, SAVER_FILENAME_TENSOR, SAVER_RESTORE_OP, SAVER_SAVE_TENSOR, SAVER_VERSION,
)
from tfc._runtime.formats.tensor_proto cimport tensor_proto_write
from tfc._runtime.model.snapshot cimport Holding, Snapshot, snapshot_holding


cdef enum:
    NAME_BYTES = 96
    UNNUMBERED = -1
    CHECKPOINT_FORMAT_V2 = 2

cdef struct Name:
    char chars[NAME_BYTES]

cdef struct Saver:
    const Snapshot* snapshot
    WireWriter* writer
    size_t node  # Where the one that is being written began.
    Name scope
    Tensor keys  # These four have an element for each part of each holding.
    Tensor slices
    Tensor** values
    int64_t* dtypes
    Arena* arena
    Status* status


cdef bint is_scope_taken(NodeDefs nodes, Slice scope) noexcept nogil:
    cdef size_t i
    for i in range(nodes.count):
        if nodes.items[i].name.size >= scope.size and memcmp(nodes.items[i].name.data, scope.data, scope.size) == 0:
            return True
    return False


cdef void choose_scope(Saver* self, NodeDefs existing) noexcept nogil:
    cdef int number = 0
    snprintf(self.scope.chars, NAME_BYTES, "save/")
    while is_scope_taken(existing, slice_of(self.scope.chars)):
        number += 1
        snprintf(self.scope.chars, NAME_BYTES, "save_%d/", number)


cdef Name own_name(const Saver* self, const char* stem, int64_t number) noexcept nogil:
    cdef Name name
    if number == UNNUMBERED:
        snprintf(name.chars, NAME_BYTES, "%.24s%s", self.scope.chars, stem)
    else:
        snprintf(name.chars, NAME_BYTES, "%.24s%s%ld", self.scope.chars, stem, number)
    return name


cdef void put_own(const Saver* self, WireWriter* writer, int field, const char* stem, int64_t number) noexcept nogil:
    cdef Name name = own_name(self, stem, number)
    wire_put_bytes(writer, field, slice_of(name.chars))


cdef Slice handle_name(const Saver* self, size_t index, Name* memory) noexcept nogil:
    cdef const Holding* holding = snapshot_holding(self.snapshot, index)
    memory[0] = own_name(self, "handle_", index)
    return slice_of(memory.chars) if holding.is_in_function else holding.node.name


cdef bint list_parts(Saver* self) noexcept nogil:
    """A variable's key is its node's name. A table's two keys add a colon, which no node's name has."""
    cdef Shape shape = shape_of_vector(self.snapshot.part_count)
    cdef Holding* holding
    cdef const char* key
    cdef size_t i, place = 0
    cdef Name memory
    cdef int part
    self.values = <Tensor**>arena_new(self.arena, shape.dims[0], sizeof(Tensor*), self.status)
    self.dtypes = <int64_t*>arena_new(self.arena, shape.dims[0], sizeof(int64_t), self.status)
    if not (self.values != NULL and self.dtypes != NULL and tensor_allocate(&self.keys, TF_STRING, &shape, self.status)
            and tensor_allocate(&self.slices, TF_STRING, &shape, self.status)):
        return False
    for i in range(self.snapshot.holdings.count):
        holding = snapshot_holding(self.snapshot, i)
        for part in range(holding.part_count):
            key = either(holding.part_count == 1, "", either(part == 0, ":keys", ":values"))
            key = path_join(handle_name(self, i, &memory), key, slice_of(""), self.arena, self.status)
            if key == NULL or not string_assign(<TF_TString*>self.keys.data + place, slice_of(key), self.status):
                return False
            self.values[place], self.dtypes[place] = &holding.parts[part], holding.parts[part].dtype
            place += 1
    return True


cdef void begin_node(Saver* self, const char* stem, int64_t number, Slice op) noexcept nogil:
    self.node = wire_begin(self.writer, GRAPH_NODE)
    put_own(self, self.writer, NODE_NAME, stem, number)
    wire_put_bytes(self.writer, NODE_OP, op)


cdef void end_node(Saver* self) noexcept nogil:
    wire_end(self.writer, self.node)


cdef void add_input(Saver* self, const char* stem, int64_t number) noexcept nogil:
    put_own(self, self.writer, NODE_INPUT, stem, number)


cdef void add_control(Saver* self, const char* stem, int64_t number) noexcept nogil:
    cdef Name name = own_name(self, stem, number)
    cdef size_t begun = wire_begin(self.writer, NODE_INPUT)
    wire_append(self.writer, slice_of("^"))
    wire_append(self.writer, slice_of(name.chars))
    wire_end(self.writer, begun)


cdef void add_attr(Saver* self, const char* name, TF_AttrType type, const void* values, int list_length) noexcept nogil:
    cdef Attr attr
    attr.name, attr.type, attr.values.any = slice_of(name), type, <void*>values
    attr.is_list, attr.count = list_length > 0, max(list_length, 1)
    attr_map_write(self.writer, NODE_ATTR, AttrMap(items=&attr, count=1))


cdef void add_type(Saver* self, const char* name, int64_t dtype) noexcept nogil:
    add_attr(self, name, TF_ATTR_TYPE, &dtype, 0)


cdef bint write_constant(Saver* self, const char* stem, const Tensor* strings) noexcept nogil:
    cdef WireWriter proto = wire_writer()
    cdef bint succeeded = (tensor_proto_write(&proto, strings, self.status)
                           and allocated(not proto.out_of_memory, self.status))
    cdef Slice value = wire_written(&proto)
    begin_node(self, stem, UNNUMBERED, slice_of("Const"))
    add_type(self, "dtype", TF_STRING)
    add_attr(self, "value", TF_ATTR_TENSOR, &value, 0)
    end_node(self)
    wire_writer_free(&proto)
    return succeeded


cdef void begin_file_node(Saver* self, const char* op) noexcept nogil:
    begin_node(self, op, UNNUMBERED, slice_of(op))
    add_input(self, "prefix", UNNUMBERED)
    add_input(self, "keys", UNNUMBERED)
    add_input(self, "slices", UNNUMBERED)
    add_attr(self, "dtypes", TF_ATTR_TYPE, self.dtypes, <int>self.keys.size)


cdef void begin_node_on(Saver* self, size_t index, const char* stem, const char* op) noexcept nogil:
    cdef Name memory
    begin_node(self, stem, index, slice_of(op))
    wire_put_bytes(self.writer, NODE_INPUT, handle_name(self, index, &memory))


cdef void write_handle(Saver* self, size_t index) noexcept nogil:
    """A copy of a function's node, which reaches the same state through its shared name."""
    cdef const NodeDef* node = &snapshot_holding(self.snapshot, index).node
    cdef WireReader attrs = wire_reader(node.proto)
    begin_node(self, "handle_", index, node.op)
    while wire_find(&attrs, NODE_ATTR):
        if not slice_is(wire_get_bytes(attrs.bytes, MAP_KEY), "_class"):
            wire_append(self.writer, attrs.whole)
    end_node(self)


cdef void write_variable_nodes(Saver* self, size_t index, size_t place) noexcept nogil:
    cdef bint is_reference = snapshot_holding(self.snapshot, index).is_reference
    cdef const char* type_attr = either(is_reference, "T", "dtype")
    cdef int64_t no = 0
    begin_node_on(self, index, "restore_", either(is_reference, "Assign", "AssignVariableOp"))
    add_input(self, "RestoreV2:", place)
    add_type(self, type_attr, self.dtypes[place])
    if is_reference:
        add_attr(self, "validate_shape", TF_ATTR_BOOL, &no, 0)
    end_node(self)
    begin_node_on(self, index, "read_", either(is_reference, "Identity", "ReadVariableOp"))
    add_type(self, type_attr, self.dtypes[place])
    end_node(self)


cdef void write_table_nodes(Saver* self, size_t index, size_t place) noexcept nogil:
    cdef bint is_reference = snapshot_holding(self.snapshot, index).is_reference
    begin_node_on(self, index, "restore_", either(is_reference, "LookupTableImport", "LookupTableImportV2"))
    add_input(self, "RestoreV2:", place)
    add_input(self, "RestoreV2:", place + 1)
    add_type(self, "Tin", self.dtypes[place])
    add_type(self, "Tout", self.dtypes[place + 1])
    end_node(self)
    begin_node_on(self, index, "read_", either(is_reference, "LookupTableExport", "LookupTableExportV2"))
    add_type(self, "Tkeys", self.dtypes[place])
    add_type(self, "Tvalues", self.dtypes[place + 1])
    end_node(self)


cdef void write_restoring(Saver* self) noexcept nogil:
    """Also the nodes that read each holding."""
    cdef const Holding* holding
    cdef size_t i, place = 0
    begin_file_node(self, "RestoreV2")
    end_node(self)
    for i in range(self.snapshot.holdings.count):
        holding = snapshot_holding(self.snapshot, i)
        if holding.is_in_function:
            write_handle(self, i)
        if holding.part_count == 1:
            write_variable_nodes(self, i, place)
        else:
            write_table_nodes(self, i, place)
        place += holding.part_count
    begin_node(self, "restore_all", UNNUMBERED, slice_of("NoOp"))
    for i in range(self.snapshot.holdings.count):
        add_control(self, "restore_", i)
    end_node(self)


cdef void write_saving(Saver* self) noexcept nogil:
    cdef char stem[32]
    cdef size_t i
    cdef int part
    begin_file_node(self, "SaveV2")
    for i in range(self.snapshot.holdings.count):
        snprintf(stem, sizeof(stem), "read_%zu:", i)
        for part in range(snapshot_holding(self.snapshot, i).part_count):
            add_input(self, stem, part)
    end_node(self)
    begin_node(self, "saved_prefix", UNNUMBERED, slice_of("Identity"))
    add_input(self, "prefix", UNNUMBERED)
    add_control(self, "SaveV2", UNNUMBERED)
    add_type(self, "T", TF_STRING)
    end_node(self)


cdef bint write_constants(Saver* self) noexcept nogil:
    cdef Tensor prefix = self.slices  # Loaders feed it, so any string will do.
    prefix.shape, prefix.size = shape_of_rank(0), 1
    return (write_constant(self, "prefix", &prefix) and write_constant(self, "keys", &self.keys)
            and write_constant(self, "slices", &self.slices))


cdef void write_saver_def(const Saver* self, WireWriter* meta_graph) noexcept nogil:
    cdef size_t begun = wire_begin(meta_graph, META_GRAPH_SAVER)
    put_own(self, meta_graph, SAVER_FILENAME_TENSOR, "prefix:", 0)
    put_own(self, meta_graph, SAVER_SAVE_TENSOR, "saved_prefix:", 0)
    put_own(self, meta_graph, SAVER_RESTORE_OP, "restore_all", UNNUMBERED)
    wire_put_number(meta_graph, SAVER_VERSION, WIRE_VARINT, CHECKPOINT_FORMAT_V2)
    wire_end(meta_graph, begun)


cdef bint saver_write(const Snapshot* snapshot, const char* prefix, NodeDefs existing, WireWriter* nodes,
                      WireWriter* meta_graph, Arena* arena, Status* status) noexcept nogil:
    cdef Saver self
    memset(&self, 0, sizeof(self))
    self.snapshot, self.writer, self.arena, self.status = snapshot, nodes, arena, status
    choose_scope(&self, existing)
    cdef bint succeeded = (list_parts(&self) and write_constants(&self)
                           and checkpoint_save(slice_of(prefix), &self.keys, &self.slices, self.values, status))
    if succeeded:
        write_restoring(&self)
        write_saving(&self)
        write_saver_def(&self, meta_graph)
    tensor_release(&self.keys)
    tensor_release(&self.slices)
    return succeeded
