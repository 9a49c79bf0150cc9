from libc.stdint cimport int64_t
from libc.stdio cimport snprintf
from posix.time cimport gettimeofday, timeval

from tfc._runtime.core.base cimport (
    WIRE_VARINT, WireWriter, counter_load, counter_store, monotonic_ns, mutex_lock, mutex_unlock, slice_of, wire_append,
    wire_begin, wire_end, wire_put_bytes, wire_put_number, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.device cimport cpu_name
from tfc._runtime.core.log cimport log_is_on, log_write
from tfc._runtime.formats.graph_def cimport GRAPH_LIBRARY, LIBRARY_FUNCTION, FunctionDef
from tfc._runtime.ops.registry cimport OpType


cdef enum:
    METADATA_STEP_STATS = 1
    METADATA_FUNCTION_GRAPHS = 4
    FUNCTION_GRAPHS_BEFORE_OPTIMIZING = 2
    STEP_STATS_DEVICE = 1
    DEVICE_NAME = 1
    DEVICE_NODE = 2
    STATS_NAME = 1
    STATS_START_MICROS = 2
    STATS_DURATION_MICROS = 5


cdef void write_op(WireWriter* writer, const char* name, int64_t micros) noexcept nogil:
    cdef size_t node = wire_begin(writer, DEVICE_NODE)
    cdef timeval now
    gettimeofday(&now, NULL)
    wire_put_bytes(writer, STATS_NAME, slice_of(name))
    wire_put_number(writer, STATS_START_MICROS, WIRE_VARINT, <int64_t>now.tv_sec * 1000000 + now.tv_usec - micros)
    wire_put_number(writer, STATS_DURATION_MICROS, WIRE_VARINT, micros)
    wire_end(writer, node)


cdef void write_function(WireWriter* writer, const FunctionDef* function) noexcept nogil:
    cdef size_t graphs = wire_begin(writer, METADATA_FUNCTION_GRAPHS)
    cdef size_t graph = wire_begin(writer, FUNCTION_GRAPHS_BEFORE_OPTIMIZING)
    cdef size_t library = wire_begin(writer, GRAPH_LIBRARY)
    wire_put_bytes(writer, LIBRARY_FUNCTION, function.proto)
    wire_end(writer, library)
    wire_end(writer, graph)
    wire_end(writer, graphs)


cdef void trace_op(Trace* trace, const OpType* type, int64_t began_ns) noexcept nogil:
    cdef char line[320]
    mutex_lock(&trace.lock)
    if counter_load(&trace.times_ops):
        write_op(&trace.ops, type.signature.name, (monotonic_ns() - began_ns) // 1000)
    if counter_load(&trace.collects_functions) and type.function != NULL:
        write_function(&trace.functions, type.function)
    mutex_unlock(&trace.lock)
    if counter_load(&trace.logs_ops) and log_is_on():
        snprintf(line, sizeof(line), "ran %.200s on %s", type.signature.name, cpu_name())
        log_write(line)


cdef void trace_export(Trace* trace, WireWriter* writer) noexcept nogil:
    cdef size_t stats, device
    mutex_lock(&trace.lock)
    if trace.ops.bytes.count > 0:
        stats = wire_begin(writer, METADATA_STEP_STATS)
        device = wire_begin(writer, STEP_STATS_DEVICE)
        wire_put_bytes(writer, DEVICE_NAME, slice_of(cpu_name()))
        wire_append(writer, wire_written(&trace.ops))
        wire_end(writer, device)
        wire_end(writer, stats)
    wire_append(writer, wire_written(&trace.functions))
    writer.out_of_memory |= trace.ops.out_of_memory or trace.functions.out_of_memory
    trace_free(trace)
    mutex_unlock(&trace.lock)


cdef void trace_stop(Trace* trace) noexcept nogil:
    mutex_lock(&trace.lock)
    counter_store(&trace.times_ops, False)
    counter_store(&trace.collects_functions, False)
    trace_free(trace)
    mutex_unlock(&trace.lock)


cdef void trace_free(Trace* trace) noexcept nogil:
    wire_writer_free(&trace.ops)
    wire_writer_free(&trace.functions)
    trace.ops = trace.functions = wire_writer()
