from libc.stdint cimport int64_t
from posix.time cimport CLOCK_REALTIME, clock_gettime, timespec

from tfc._runtime.core.base cimport (
    WIRE_VARINT, WireWriter, monotonic_ns, slice_of, wire_append, wire_begin, wire_end, wire_put_bytes, wire_put_number,
    wire_written,
)
from tfc._runtime.core.device cimport cpu_name
from tfc._runtime.core.shape cimport shape_text
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.tensor_proto cimport shape_proto_write
from tfc._runtime.ops.bindings.text cimport text_format
from tfc._runtime.ops.kernel cimport OpContext


cdef enum:
    METADATA_STEP_STATS = 1
    STEP_STATS_DEVICE = 1
    DEVICE_NAME = 1
    STATS_NAME = 1
    STATS_START_MICROS = 2
    STATS_OP_END_MICROS = 4
    STATS_END_MICROS = 5
    STATS_OUTPUT = 7
    STATS_LABEL = 8
    STATS_START_NANOS = 13
    STATS_OP_END_NANOS = 15
    STATS_END_NANOS = 16
    OUTPUT_SLOT = 1
    OUTPUT_DESCRIPTION = 3
    DESCRIPTION_DTYPE = 1
    DESCRIPTION_SHAPE = 2

cdef int64_t step_stats_clock_offset() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_REALTIME, &now)
    return <int64_t>now.tv_sec * 1_000_000_000 + now.tv_nsec - monotonic_ns()

cdef void node_stats_write(WireWriter* writer, const char* name, int64_t start_ns, int64_t duration_ns) noexcept nogil:
    # Rounding both ends the same way keeps a step within the loop that ran it.
    cdef int64_t micros = (start_ns + duration_ns) // 1000 - start_ns // 1000
    wire_put_bytes(writer, STATS_NAME, slice_of(name))
    wire_put_number(writer, STATS_START_MICROS, WIRE_VARINT, start_ns // 1000)
    wire_put_number(writer, STATS_OP_END_MICROS, WIRE_VARINT, micros)
    wire_put_number(writer, STATS_END_MICROS, WIRE_VARINT, micros)
    wire_put_number(writer, STATS_START_NANOS, WIRE_VARINT, start_ns)
    wire_put_number(writer, STATS_OP_END_NANOS, WIRE_VARINT, duration_ns)
    wire_put_number(writer, STATS_END_NANOS, WIRE_VARINT, duration_ns)

cdef void node_stats_write_output(WireWriter* writer, int index, const Tensor* tensor) noexcept nogil:
    cdef size_t description, shape, output = wire_begin(writer, STATS_OUTPUT)
    wire_put_number(writer, OUTPUT_SLOT, WIRE_VARINT, index)
    description = wire_begin(writer, OUTPUT_DESCRIPTION)
    wire_put_number(writer, DESCRIPTION_DTYPE, WIRE_VARINT, tensor.dtype)
    shape = wire_begin(writer, DESCRIPTION_SHAPE)
    shape_proto_write(writer, &tensor.shape)
    wire_end(writer, shape)
    wire_end(writer, description)
    wire_end(writer, output)

cdef void node_stats_write_label(WireWriter* writer, const OpContext* ctx, const char* op_name,
                                 double flops) noexcept nogil:
    cdef size_t label = wire_begin(writer, STATS_LABEL)
    cdef int i
    text_format(writer, "%s = %s(", ctx.node_name, op_name)
    for i in range(ctx.input_count):
        wire_append(writer, slice_of(", " if i > 0 else ""))
        wire_append(writer, slice_of(shape_text(&ctx.inputs[i].shape).chars))
    text_format(writer, ") flops=%.0f", flops)
    wire_end(writer, label)

cdef void step_stats_write(WireWriter* writer, const WireWriter* nodes) noexcept nogil:
    cdef size_t stats = wire_begin(writer, METADATA_STEP_STATS)
    cdef size_t device = wire_begin(writer, STEP_STATS_DEVICE)
    wire_put_bytes(writer, DEVICE_NAME, slice_of(cpu_name()))
    wire_append(writer, wire_written(nodes))
    wire_end(writer, device)
    wire_end(writer, stats)
    writer.out_of_memory |= nodes.out_of_memory
