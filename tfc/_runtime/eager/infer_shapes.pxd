from tfc._runtime.core.base cimport Arena
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.op cimport EagerOp
from tfc._runtime.eager.public_types cimport TF_ShapeAndTypeList


# Runs the op's shape function. `values`, or any entry of it, may be NULL. The outputs are in the arena.
cdef extern Tensor* op_infer_shapes(const EagerOp* op, const TF_ShapeAndTypeList* shapes, Tensor** values,
                                    int* output_count, Arena* arena, Status* status) noexcept nogil
