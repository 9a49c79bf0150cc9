from libc.stdint cimport int64_t
from libc.stdio cimport snprintf

from tfc._runtime.core.base cimport (
    WireWriter, counter_load, counter_store, monotonic_ns, mutex_lock, mutex_unlock, wire_append, wire_begin, wire_end,
    wire_put_bytes, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.log cimport log_is_on, log_write
from tfc._runtime.formats.graph_def cimport GRAPH_LIBRARY, LIBRARY_FUNCTION, FunctionDef
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.plan.step_stats cimport DEVICE_NODE_STATS, node_stats_write, step_stats_clock_offset, step_stats_write


cdef enum:
    METADATA_FUNCTION_GRAPHS = 4
    FUNCTION_GRAPHS_BEFORE_OPTIMIZING = 2


cdef void write_op(WireWriter* writer, const char* name, int64_t began_ns) noexcept nogil:
    cdef size_t node = wire_begin(writer, DEVICE_NODE_STATS)
    node_stats_write(writer, name, began_ns + step_stats_clock_offset(), monotonic_ns() - began_ns)
    wire_end(writer, node)


cdef void write_function(WireWriter* writer, const FunctionDef* function) noexcept nogil:
    cdef size_t graphs = wire_begin(writer, METADATA_FUNCTION_GRAPHS)
    cdef size_t graph = wire_begin(writer, FUNCTION_GRAPHS_BEFORE_OPTIMIZING)
    cdef size_t library = wire_begin(writer, GRAPH_LIBRARY)
    wire_put_bytes(writer, LIBRARY_FUNCTION, function.proto)
    wire_end(writer, library)
    wire_end(writer, graph)
    wire_end(writer, graphs)


cdef void trace_op(Trace* trace, const OpType* type, const char* device, int64_t began_ns) noexcept nogil:
    cdef char line[320]
    mutex_lock(&trace.lock)
    if counter_load(&trace.times_ops):
        write_op(&trace.ops, type.signature.name, began_ns)
    if counter_load(&trace.collects_functions) and type.function != NULL:
        write_function(&trace.functions, type.function)
    mutex_unlock(&trace.lock)
    if counter_load(&trace.logs_ops) and log_is_on():
        snprintf(line, sizeof(line), "ran %.200s on %.100s", type.signature.name, device)
        log_write(line)


cdef void trace_export(Trace* trace, WireWriter* writer) noexcept nogil:
    mutex_lock(&trace.lock)
    if trace.ops.bytes.count > 0:
        step_stats_write(writer, &trace.ops)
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
