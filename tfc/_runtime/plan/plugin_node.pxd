# The state of a node that a plug-in's kernel runs.

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport Slice
from tfc._runtime.graph.graph cimport Operation
from tfc._runtime.ops.plugin_table cimport kernel_is_plugins
from tfc._runtime.plan.ir cimport Ir, Node, ir_node


cdef struct PluginNode:
    void* instance  # The kernel's, from its first run on. The engine owns it.
    AttrMap attrs  # With the annotations.
    const Operation* operation  # If it is in a graph.
    const char* function_name  # If it is in a function,
    Slice definition  # where this is its NodeDef.

# That of the node that was added last, or NULL unless a plug-in's kernel runs it.
cdef inline PluginNode* last_plugin_node(const Ir* ir) noexcept nogil:
    cdef const Node* node = ir_node(ir, ir.nodes.count - 1)
    return <PluginNode*>node.state if kernel_is_plugins(node.kernel) else NULL
