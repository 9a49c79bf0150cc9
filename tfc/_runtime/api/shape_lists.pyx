from libc.stdint cimport int64_t
from libc.string cimport memcpy

from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.base cimport Arena, arena_empty, arena_free, memory_alloc, memory_alloc_zeroed, memory_free
from tfc._runtime.core.public_types cimport TF_OK, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport Status, allocated, not_null
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.infer_shapes cimport op_infer_shapes
from tfc._runtime.eager.op cimport EagerOp, blame_op
from tfc._runtime.eager.public_types cimport TF_ShapeAndType, TF_ShapeAndTypeList


cdef public TF_ShapeAndTypeList* TF_NewShapeAndTypeList(int count) noexcept nogil:
    cdef TF_ShapeAndTypeList* shapes
    if count < 0:
        return NULL
    shapes = <TF_ShapeAndTypeList*>memory_alloc_zeroed(1, sizeof(TF_ShapeAndTypeList) + count * sizeof(TF_ShapeAndType))
    if shapes != NULL:
        shapes[0] = TF_ShapeAndTypeList(num_items=count, items=<TF_ShapeAndType*>(shapes + 1))
    return shapes


cdef bint has_item(const TF_ShapeAndTypeList* shapes, int index) noexcept nogil:
    return shapes != NULL and 0 <= index < shapes.num_items


cdef public void TF_ShapeAndTypeListSetShape(TF_ShapeAndTypeList* shapes, int index, const int64_t* dims,
                                             int num_dims) noexcept nogil:
    """Without memory for the dims, the shape is unknown."""
    cdef int64_t* copy = NULL
    if not has_item(shapes, index):
        return
    if num_dims > 0 and dims != NULL:
        copy = <int64_t*>memory_alloc(num_dims * sizeof(int64_t))
    if copy != NULL:
        memcpy(copy, dims, num_dims * sizeof(int64_t))
    memory_free(shapes.items[index].dims)
    shapes.items[index].dims = copy
    shapes.items[index].num_dims = num_dims if copy != NULL or num_dims == 0 else UNKNOWN


cdef public void TF_ShapeAndTypeListSetUnknownShape(TF_ShapeAndTypeList* shapes, int index) noexcept nogil:
    TF_ShapeAndTypeListSetShape(shapes, index, NULL, UNKNOWN)


cdef public void TF_ShapeAndTypeListSetDtype(TF_ShapeAndTypeList* shapes, int index, TF_DataType dtype) noexcept nogil:
    if has_item(shapes, index):
        shapes.items[index].dtype = dtype


cdef public void TF_DeleteShapeAndTypeList(TF_ShapeAndTypeList* shapes) noexcept nogil:
    cdef int i
    for i in range(0 if shapes == NULL else shapes.num_items):
        memory_free(shapes.items[i].dims)
    memory_free(shapes)


cdef public void TF_DeleteShapeAndTypeListArray(TF_ShapeAndTypeList** lists, int count) noexcept nogil:
    cdef int i
    for i in range(0 if lists == NULL else count):
        TF_DeleteShapeAndTypeList(lists[i])
    memory_free(lists)


cdef public void TFE_InferShapes(EagerOp* op, TF_ShapeAndTypeList* input_shapes, Tensor** input_values,
                                 TF_ShapeAndTypeList* values_as_shapes, TF_ShapeAndTypeList** input_resource_shapes,
                                 TF_ShapeAndTypeList** output_shapes, TF_ShapeAndTypeList*** output_resource_shapes,
                                 Status* status) noexcept nogil:
    cdef Arena arena = arena_empty()
    cdef const Tensor* outputs
    cdef int i, count = 0
    if not (begin_call(op, "the op", status) and not_null(output_shapes, "the place for the shapes", status)):
        return
    outputs = op_infer_shapes(op, input_shapes, input_values, &count, &arena, status)
    output_shapes[0] = NULL if outputs == NULL else TF_NewShapeAndTypeList(count)
    if outputs == NULL:
        blame_op(status, &op.type)
    elif allocated(output_shapes[0] != NULL, status):
        for i in range(count):
            TF_ShapeAndTypeListSetShape(output_shapes[0], i, outputs[i].shape.dims, outputs[i].shape.rank)
            allocated(output_shapes[0].items[i].num_dims == outputs[i].shape.rank, status)
        if status.code != TF_OK:
            TF_DeleteShapeAndTypeList(output_shapes[0])
            output_shapes[0] = NULL
    arena_free(&arena)
