# The SignatureDefs of a MetaGraphDef, tied to the graph that they describe. Nothing in them changes after reading.

from tfc._runtime.core.base cimport Arena, Slice
from tfc._runtime.core.named_list cimport NamedList, named_item
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph, TF_Output


cdef struct TensorSpec "TFC_TensorSpec":
    const char* name
    const char* tensor_names  # For messages: in the graph, its own name or those of its parts.
    bint is_composite
    bint has_default
    TF_DataType dtype
    Shape shape
    TF_Output output  # Without an operation if it is composite, or if the graph lacks it.
    int same_input  # For an output, the index of the input that is the same tensor; else -1.

cdef struct ModelSignature "TFC_Signature":
    const char* key
    NamedList inputs  # Of TensorSpec, like the outputs.
    NamedList outputs

# Gives a list of ModelSignature, all of it in the arena. TF_DATA_LOSS for damaged bytes. A tensor that the graph lacks
# fails only its uses, so that the other signatures still run.
cdef extern bint signatures_read(Slice meta_graph, Graph* graph, NamedList* signatures, Arena* arena,
                                 Status* status) noexcept nogil

# A NULL key means the default one.
cdef extern const ModelSignature* signatures_find(const NamedList* signatures, const char* key,
                                                  Status* status) noexcept nogil

# Fails unless it is one tensor of the graph.
cdef extern bint tensor_spec_check_usable(const TensorSpec* spec, Status* status) noexcept nogil

cdef inline TensorSpec* tensor_spec_at(const NamedList* specs, int index) noexcept nogil:
    return <TensorSpec*>named_item(specs, index)
