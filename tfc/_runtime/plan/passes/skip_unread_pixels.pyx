from libc.stdint cimport int64_t
from libc.string cimport memmove

from tfc._runtime.core.base cimport copy_bytes, divide_up, slice_make
from tfc._runtime.core.copy cimport copy_strided
from tfc._runtime.core.public_types cimport TF_FLOAT
from tfc._runtime.core.shape cimport Shape, shape_of_rank, shape_size
from tfc._runtime.core.tensor cimport tensor_of_type
from tfc._runtime.ops.bindings.conv cimport ConvGeometry, WindowAxis
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.fused cimport FusedContraction, become, contraction_of
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_add_private_node, ir_node, private_kernel


cdef enum:
    FARTHEST_READER = 64  # In nodes, so that planning takes linear time.

# The pixels of an image that are read.
cdef struct Sampling:
    int64_t dims[4]
    int64_t strides[4]


cdef bint sample_compute(OpContext* ctx) noexcept nogil:
    cdef const Sampling* self = <const Sampling*>ctx.state
    cdef int64_t dense[4]
    dense[:] = [self.dims[1] * self.dims[2] * self.dims[3], self.dims[2] * self.dims[3], self.dims[3], 1]
    copy_strided(ctx.compute, sizeof(float), 4, self.dims, ctx.inputs[0].data, self.strides, ctx.outputs[0].data, dense)
    return True


cdef ConvGeometry* planar_geometry(const Node* node) noexcept nogil:
    cdef FusedContraction* contraction = contraction_of(node)
    if contraction == NULL or not contraction.is_convolution or contraction.geometry.is_transposed:
        return NULL
    return &contraction.geometry if contraction.geometry.depth.input == contraction.geometry.depth.output == 1 else NULL


cdef bint samples(const WindowAxis* reader, const WindowAxis* writer) noexcept nogil:
    return (reader.taps == 1 and reader.padding == 0 and reader.stride > 1 and reader.input == writer.output
            and reader.output == divide_up(reader.input, reader.stride))


cdef bint reads_sparsely(const Node* node, const Value* value, const ConvGeometry* writer) noexcept nogil:
    cdef const ConvGeometry* reader = planar_geometry(node)
    return (reader != NULL and node.inputs[0] == value and reader.batch == writer.batch
            and samples(&reader.height, &writer.height) and samples(&reader.width, &writer.width))


cdef int find_readers(Ir* ir, size_t position, ConvGeometry** readers) noexcept nogil:
    """Returns their number, or 0 unless they all skip the same pixels."""
    cdef const Node* writer = ir_node(ir, position)
    cdef int count = 0
    cdef size_t i
    for i in range(position + 1, min(position + FARTHEST_READER, ir.nodes.count)):
        if reads_sparsely(ir_node(ir, i), writer.outputs, planar_geometry(writer)):
            readers[count] = planar_geometry(ir_node(ir, i))
            count += (readers[count].height.stride == readers[0].height.stride
                      and readers[count].width.stride == readers[0].width.stride)
    return count if count == writer.outputs[0].uses else 0


cdef bint sample_residual(Ir* ir, size_t position, const Sampling* sampling) noexcept nogil:
    cdef Node* writer = ir_node(ir, position)
    cdef Node* node = ir_add_private_node(ir, writer.name, "", private_kernel(NULL, NULL, 0, 0), NULL, 0, 1)
    cdef Node** nodes = <Node**>ir.nodes.items
    if node == NULL or not become(ir, node, "Subsample", sample_compute, 0, slice_make(sampling, sizeof(Sampling)),
                                  &writer.inputs[2], 1):
        return False
    memmove(nodes + position + 1, nodes + position, (ir.nodes.count - 1 - position) * sizeof(Node*))
    nodes[position] = node
    node.guard, node.needs_inference, node.output_tensors[0] = writer.guard, False, writer.output_tensors[0]
    writer.inputs[2] = node.outputs
    return True


cdef void take_stride(WindowAxis* writer, const WindowAxis* reader) noexcept nogil:
    writer.stride *= reader.stride
    writer.output = reader.output


cdef void drop_stride(WindowAxis* reader) noexcept nogil:
    reader.stride, reader.input = 1, reader.output


cdef bint narrow(Ir* ir, size_t position, ConvGeometry** readers, int reader_count) noexcept nogil:
    cdef Node* node = ir_node(ir, position)
    cdef ConvGeometry* writer = planar_geometry(node)
    cdef int64_t channels = writer.out_channels, line = writer.width.output * channels
    cdef Shape shape = shape_of_rank(4)
    cdef Sampling sampling
    cdef int i
    sampling.dims[:] = [writer.batch, readers[0].height.output, readers[0].width.output, channels]
    sampling.strides[:] = [writer.height.output * line, readers[0].height.stride * line,
                           readers[0].width.stride * channels, 1]
    copy_bytes(shape.dims, sampling.dims, sizeof(sampling.dims))
    node.flops *= <double>shape_size(&shape) / node.output_tensors[0].size
    node.output_tensors[0] = tensor_of_type(TF_FLOAT, &shape)
    take_stride(&writer.height, &readers[0].height)
    take_stride(&writer.width, &readers[0].width)
    for i in range(reader_count):
        drop_stride(&readers[i].height)
        drop_stride(&readers[i].width)
    return node.input_count == 2 or sample_residual(ir, position, &sampling)


cdef bint skip_unread_pixels(Ir* ir) noexcept nogil:
    """Backwards, since a 1x1 convolution that takes a stride can pass it on."""
    cdef ConvGeometry* readers[FARTHEST_READER]
    cdef size_t position
    cdef int count
    for position in range(ir.nodes.count, 0, -1):
        count = find_readers(ir, position - 1, readers) if planar_geometry(ir_node(ir, position - 1)) != NULL else 0
        if count > 0 and not narrow(ir, position - 1, readers, count):
            return False
    return True
