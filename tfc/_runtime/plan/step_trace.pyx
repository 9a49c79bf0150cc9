from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport monotonic_ns, wire_begin, wire_end, wire_writer
from tfc._runtime.ops.invoke cimport op_context
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.engine cimport Frame, Run, StepTrace
from tfc._runtime.plan.flops cimport op_flops
from tfc._runtime.plan.plan cimport Step
from tfc._runtime.plan.step_stats cimport (
    DEVICE_NODE_STATS, node_stats_write, node_stats_write_label, node_stats_write_output, step_stats_clock_offset,
)


cdef enum:
    MAX_NESTED_STEPS = 100_000

cdef StepTrace step_trace_start() noexcept nogil:
    return StepTrace(nodes=wire_writer(), clock_offset=step_stats_clock_offset(), nested_steps=0)

cdef void step_trace_record(Run* run, const Step* step, const Frame* frame, int64_t start_ns) noexcept nogil:
    cdef StepTrace* trace = run.trace
    cdef int64_t end_ns = step_trace_now(trace)
    cdef OpContext ctx = op_context(step.kernel, step.name, step.attrs, frame.edges + step.first_edge, step.input_count,
                                    frame.slots + step.first_output, step.output_count, run.status)
    cdef size_t node
    cdef int i
    if run.depth > 1:
        if trace.nested_steps == MAX_NESTED_STEPS:
            return
        trace.nested_steps += 1
    node = wire_begin(&trace.nodes, DEVICE_NODE_STATS)
    node_stats_write(&trace.nodes, step.name, start_ns, end_ns - start_ns)
    for i in range(ctx.output_count):
        node_stats_write_output(&trace.nodes, i, &ctx.outputs[i])
    node_stats_write_label(&trace.nodes, &ctx, step.op_name, step.flops or op_flops(step.op_name, &ctx))
    wire_end(&trace.nodes, node)
    trace.clock_offset = end_ns - monotonic_ns()
