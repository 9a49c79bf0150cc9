# Checking what a plug-in registers, and entering it in the table.

from tfc._runtime.core.base cimport WireWriter
from tfc._runtime.core.status cimport Status
from tfc._runtime.ops.kernel cimport OpFunction
from tfc._runtime.ops.plugin_table cimport KernelFunctions


# Of a draft as op_spec.pxd describes it. `infer` calls the shape function.
cdef extern void register_plugin_op(const WireWriter* draft, OpFunction infer, void* shape_function,
                                    Status* status) noexcept nogil

cdef extern void register_plugin_kernel(const WireWriter* kernel_def, KernelFunctions functions,
                                        Status* status) noexcept nogil
