# The body of a function, as operations of no graph.

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport Arena, Slice
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.graph_def cimport FunctionBody, FunctionDef, InputName
from tfc._runtime.graph.graph cimport Operation
from tfc._runtime.graph.request cimport Request
from tfc._runtime.ops.registry cimport OpType


cdef struct TypeFinder:
    bint (*find)(void* owner, Slice name, OpType* type) noexcept nogil  # Sets the caller's status if it fails.
    void* owner

# Gives the body's nodes in their own order, and then one for each argument. The request, which starts zeroed, gets the
# arguments as its feeds, the results as its fetches, and what must run as its targets.
cdef extern Operation* function_operations(const FunctionDef* function, const FunctionBody* body, AttrMap attrs,
                                           TypeFinder types, Request* request, Arena* arena,
                                           Status* status) noexcept nogil

# Whether the body uses TF1's control flow.
cdef extern bint has_dataflow(const FunctionBody* body) noexcept nogil

# Gives each attribute that stands for one of the function's the value of that.
cdef extern void fill_placeholders(AttrMap attrs, AttrMap given) noexcept nogil

# Narrows the list of tensors that a name in a function refers to, if it has an index. Fails unless it was `found`.
cdef extern bint narrow_to_index(const InputName* name, bint found, int* start, int* length,
                                 Status* status) noexcept nogil
