# Turning nodes into IR, with every direct call of a function replaced by the function's body.

from tfc._runtime.core.attribute cimport AttrMap, FunctionRef
from tfc._runtime.core.base cimport Slice
from tfc._runtime.formats.graph_def cimport FunctionDef
from tfc._runtime.formats.op_def cimport ArgDefs
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.plan.ir cimport Ir, Value


cdef struct Values:
    Value** items
    int count

# A function with values for its attributes.
cdef struct Callee:
    const FunctionDef* function
    AttrMap attrs

# TF_NOT_FOUND if the graph has no such function.
cdef extern bint callee_find(Ir* ir, const FunctionRef* reference, Callee* callee) noexcept nogil

# The attributes are complete. `depth` counts the calls that enclose the node.
cdef extern bint lower_node(Ir* ir, const char* name, const OpType* type, AttrMap attrs, Values inputs,
                            bint is_required, int depth, Values* outputs) noexcept nogil

cdef extern bint lower_call(Ir* ir, const Callee* callee, Values inputs, int depth, Values* outputs) noexcept nogil

# A function of the engine's graph, or else an op.
cdef extern bint find_node_type(Ir* ir, Slice name, OpType* type) noexcept nogil

# Checks the number and the dtypes of the values.
cdef extern bint values_check(Ir* ir, Values values, ArgDefs args, AttrMap attrs) noexcept nogil
