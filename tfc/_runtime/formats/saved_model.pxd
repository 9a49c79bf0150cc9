# SavedModel and MetaGraphDef. What is parsed points into the message, which must outlive it.

from tfc._runtime.core.base cimport Arena, Slice
from tfc._runtime.core.status cimport Status


cdef enum:
    META_GRAPH_SIGNATURE = 5
    SIGNATURE_INPUT = 1
    SIGNATURE_OUTPUT = 2
    TENSOR_INFO_NAME = 1

cdef enum:
    DEFAULT_TAGS = -1  # In place of a count: those of the only graph, or else "serve".

cdef struct Asset:
    Slice tensor  # To be fed the file's path.
    Slice filename

cdef struct MetaGraph:
    Slice proto
    Slice graph_def
    Slice restore_op  # Empty if there is no saver,
    Slice checkpoint_tensor  # which takes the checkpoint's prefix here.
    Slice init_op  # Empty if there is none.
    Asset* assets
    size_t asset_count

# Picks the MetaGraphDef that has exactly this set of tags. TF_NOT_FOUND if none has, TF_DATA_LOSS for damaged bytes.
cdef extern bint saved_model_parse(Slice proto, const char* const* tags, int tag_count, MetaGraph* meta_graph,
                                   Arena* arena, Status* status) noexcept nogil
