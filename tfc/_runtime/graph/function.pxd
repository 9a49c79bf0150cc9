# A function outside any graph, with its own copy of the definition.

from tfc._runtime.core.base cimport Arena, Slice
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.graph_def cimport FunctionDef


cdef struct Function "TF_Function":
    Object header
    Arena arena
    FunctionDef definition

# From a serialized FunctionDef, whose body is checked to be well formed.
cdef extern Function* function_new(Slice proto, Status* status) noexcept nogil

# These two are about the definition's own attributes, such as "_noinline", as serialized AttrValues.
cdef extern bint function_get_attr(const Function* function, Slice name, Slice* value, Status* status) noexcept nogil
cdef extern bint function_set_attr(Function* function, Slice name, Slice value, Status* status) noexcept nogil
