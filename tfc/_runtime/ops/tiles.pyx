from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from tfc._runtime.core.base cimport divide_up, parallel_for, pointer_publish
from tfc._runtime.core.dtype cimport dtype_is_plain, dtype_size
from tfc._runtime.core.public_types cimport TF_COMPLEX64, TF_FLOAT, TF_INVALID_ARGUMENT, TF_OK
from tfc._runtime.core.shape cimport MAX_RANK, Shape, shape_merge, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_element
from tfc._runtime.ops.bindings.elementwise cimport (
    FORMULA_NONE, SOURCE_OPERAND, Formula, Instruction, Operand, Program, Source, program_run,
)
from tfc._runtime.ops.context cimport broadcast_shapes, input_shape, same_shape_as_input
from tfc._runtime.ops.kernel cimport OP_IN_PLACE, OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, Kernel, OpContext, OpFunction
from tfc._runtime.ops.numbers cimport Complex128, Complex64
from tfc._runtime.ops.registry cimport define_op


# An input as the output sees it. Axes count from the innermost, and take turns to advance and to repeat.
cdef struct Stream:
    char* data
    size_t element_size
    int rank
    size_t dims[MAX_RANK]
    size_t strides[MAX_RANK]  # In bytes.

cdef struct Mapping:
    Tile tile
    TileLoop loop
    size_t tile_elements
    int input_count
    Stream streams[MAX_TILE_INPUTS]
    void* error


cdef void stream_open(Stream* stream, const Tensor* input, const Shape* output) noexcept nogil:
    cdef size_t size, stride = dtype_size(input.dtype)
    cdef bint repeats
    cdef int back
    stream.data = <char*>input.data
    stream.element_size = stride
    stream.rank = 0
    stream.dims[0] = 1
    stream.strides[0] = stride
    for back in range(1, output.rank + 1):
        size = output.dims[output.rank - back]
        if size == 1:
            continue
        repeats = back > input.shape.rank or input.shape.dims[input.shape.rank - back] == 1
        if stream.rank > 0 and repeats == (stream.strides[stream.rank - 1] == 0):
            stream.dims[stream.rank - 1] *= size
        else:
            stream.dims[stream.rank] = size
            stream.strides[stream.rank] = 0 if repeats else stride
            stream.rank += 1
        if not repeats:
            stride *= size


cdef inline void repeat_bytes(char* dst, const char* src, size_t size, size_t count) noexcept nogil:
    cdef char element[LARGEST_NUMBER_SIZE]
    cdef size_t i
    memcpy(element, src, size)
    for i in range(count):
        memcpy(dst + i * size, element, size)


cdef void repeat_element(char* dst, const char* src, size_t size, size_t count) noexcept nogil:
    """Constant sizes let the compiler use vector stores."""
    if size == 1:
        repeat_bytes(dst, src, 1, count)
    elif size == 2:
        repeat_bytes(dst, src, 2, count)
    elif size == 4:
        repeat_bytes(dst, src, 4, count)
    elif size == 8:
        repeat_bytes(dst, src, 8, count)
    else:
        repeat_bytes(dst, src, LARGEST_NUMBER_SIZE, count)


cdef void* stream_read(const Stream* stream, size_t position, size_t count, char* buffer) noexcept nogil:
    """The elements where they lie if they are adjacent, else gathered in the buffer."""
    cdef size_t index[MAX_RANK]
    cdef size_t run, done = 0, offset = 0
    cdef int axis
    if stream.rank <= 1 and stream.strides[0] != 0:
        return stream.data + position * stream.element_size
    index[0] = 0
    for axis in range(stream.rank):
        index[axis] = position % stream.dims[axis]
        position //= stream.dims[axis]
        offset += index[axis] * stream.strides[axis]
    if count == 1 or (stream.strides[0] != 0 and index[0] + count <= stream.dims[0]):
        return stream.data + offset
    while done < count:
        run = min(count - done, stream.dims[0] - index[0])
        if stream.strides[0] == 0:
            repeat_element(buffer + done * stream.element_size, stream.data + offset, stream.element_size, run)
        else:
            memcpy(buffer + done * stream.element_size, stream.data + offset, run * stream.element_size)
        done += run
        offset -= index[0] * stream.strides[0]
        index[0] = 0
        for axis in range(1, stream.rank):
            index[axis] += 1
            offset += stream.strides[axis]
            if index[axis] < stream.dims[axis]:
                break
            offset -= index[axis] * stream.strides[axis]
            index[axis] = 0
    return buffer


cdef void map_range(void* argument, size_t begin, size_t end, int _thread) noexcept nogil:
    cdef Mapping* mapping = <Mapping*>argument
    cdef Complex128 buffers[MAX_TILE_INPUTS][TILE_ELEMENTS]
    cdef Tile tile = mapping.tile
    cdef const Tensor* output = &tile.ctx.outputs[0]
    cdef const Stream* stream
    cdef size_t index, position
    cdef int i
    for index in range(begin, end):
        position = index * mapping.tile_elements
        tile.count = min(mapping.tile_elements, <size_t>output.size - position)
        tile.output = tensor_element(output, position)
        for i in range(mapping.input_count):
            stream = &mapping.streams[i]
            if index == begin or stream.rank > 1 or stream.strides[0] != 0:  # A scalar's tile stays as it is.
                tile.inputs[i] = stream_read(stream, position, tile.count, <char*>buffers[i])
        mapping.loop(&tile)
        if tile.error != NULL:
            pointer_publish(&mapping.error, <void*>tile.error)
            return


cdef bint map_tiles(OpContext* ctx, Tensor** inputs, int input_count, TileLoop loop, size_t cost) noexcept nogil:
    cdef Mapping mapping
    cdef bint is_plain = dtype_is_plain(inputs[input_count - 1].dtype)
    cdef int i
    memset(&mapping.tile, 0, sizeof(Tile))
    mapping.tile.ctx = ctx
    mapping.tile.variant = ctx.kernel.variant
    mapping.tile.dtype = inputs[input_count - 1].dtype
    mapping.loop = loop
    mapping.tile_elements = TILE_ELEMENTS if is_plain else 1
    mapping.input_count = input_count
    mapping.error = NULL
    for i in range(input_count):
        stream_open(&mapping.streams[i], inputs[i], &ctx.outputs[0].shape)
    parallel_for(ctx.compute.threads if is_plain else 1, divide_up(ctx.outputs[0].size, mapping.tile_elements),
                 cost * mapping.tile_elements, map_range, &mapping)
    if mapping.error != NULL:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s", <const char*>mapping.error)
    return is_plain or ctx.status.code == TF_OK


cdef bint map_elements(OpContext* ctx, Tensor** inputs, int input_count, TileLoop loop, size_t cost) noexcept nogil:
    cdef const Tensor* output = &ctx.outputs[0]
    cdef Operand operands[MAX_TILE_INPUTS]
    cdef Program program
    cdef int i
    if output.dtype != TF_FLOAT or ctx.kernel.formula == FORMULA_NONE:
        return map_tiles(ctx, inputs, input_count, loop, cost)
    for i in range(input_count):
        operands[i].data = <const float*>inputs[i].data
        operands[i].rank = inputs[i].shape.rank
        operands[i].dims = inputs[i].shape.dims
    program.count = 1
    program.instructions[0] = Instruction(formula=<Formula>ctx.kernel.formula,
                                          a=Source(kind=SOURCE_OPERAND, index=0, constant=0),
                                          b=Source(kind=SOURCE_OPERAND, index=input_count - 1, constant=0))
    program_run(ctx.compute, &program, input_count, operands, output.shape.rank, output.shape.dims, <float*>output.data)
    return True


cdef bint broadcast_inputs_shape(OpContext* ctx) noexcept nogil:
    cdef int i
    same_shape_as_input(ctx)
    for i in range(1, ctx.input_count):
        if not broadcast_shapes(ctx, &ctx.outputs[0].shape, input_shape(ctx, i), &ctx.outputs[0].shape):
            return False
    return True


cdef bint equal_inputs_shape(OpContext* ctx) noexcept nogil:
    cdef int i
    for i in range(ctx.input_count):
        if not shape_merge(&ctx.outputs[0].shape, input_shape(ctx, i)):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                               "all inputs must have the shape %s, but input %d has shape %s",
                               shape_text(&ctx.outputs[0].shape).chars, i, shape_text(input_shape(ctx, i)).chars)
    return True

cdef void map_complex_pairs(Tile* tile, ComplexPairFunction function) noexcept nogil:
    cdef void* a = tile.inputs[0]
    cdef void* b = tile.inputs[1]
    cdef size_t i
    for i in range(tile.count):
        if tile.dtype == TF_COMPLEX64:
            (<Complex64*>tile.output)[i] = <Complex64>function(tile.variant, (<Complex64*>a)[i], (<Complex64*>b)[i])
        else:
            (<Complex128*>tile.output)[i] = function(tile.variant, (<Complex128*>a)[i], (<Complex128*>b)[i])

cdef void define_elementwise(const char* name, OpFunction infer, OpFunction compute, int64_t types, int variant,
                             Formula formula) noexcept nogil:
    cdef Kernel* kernel = define_op(name, infer, compute, types, OP_IN_PLACE | OP_WIDEN_HALVES | OP_WIDEN_INTEGERS)
    kernel.variant = variant
    kernel.formula = formula
