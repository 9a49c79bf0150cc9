"""The steps of a traced run, read from its RunMetadata."""

import functools
import json
import re
from dataclasses import dataclass
from typing import NamedTuple

from tfc._specs import decode_shape, format_shape
from tfc._wire import Message, integer_field

# Field numbers, by message.
_OPTIONS_TRACE_LEVEL = 1
_METADATA_STEP_STATS = _STEP_STATS_DEVICES = 1
_DEVICE_NODES = 2
_NODE_OUTPUTS, _NODE_LABEL, _NODE_START_NANOS, _NODE_DURATION_NANOS = 7, 8, 13, 16
_OUTPUT_DESCRIPTION = 3
_DESCRIPTION_SHAPE = 2

TRACING_OPTIONS = integer_field(_OPTIONS_TRACE_LEVEL, 1)
_LABEL = re.compile(r"(.*) = (.*)\((.*)\) flops=(\d+)", re.DOTALL)


class Step(NamedTuple):
    name: str
    op: str
    input_shapes: tuple[str, ...]
    output_shapes: tuple[str, ...]
    flops: int


@dataclass
class Execution:
    step: Step
    start_ns: int
    duration_ns: int
    own_ns: int  # Without the steps of a loop's or a branch's body.


@functools.cache
def _step(label: bytes, *outputs: bytes) -> Step:
    [(name, op, inputs, flops)] = _LABEL.findall(label.decode(errors="backslashreplace"))
    shapes = (decode_shape(Message(each).message(_OUTPUT_DESCRIPTION).message(_DESCRIPTION_SHAPE)) for each in outputs)
    output_shapes = tuple(format_shape(shape).replace(", ", ",") for shape in shapes)
    return Step(name, op, tuple(filter(None, inputs.split(", "))), output_shapes, int(flops))


def read_executions(run_metadata: bytes) -> list[Execution]:
    """In the order of their starts."""
    device = Message(run_metadata).message(_METADATA_STEP_STATS).message(_STEP_STATS_DEVICES)
    executions: list[Execution] = []
    outermost: list[Execution] = []
    for node in device.messages(_DEVICE_NODES):
        step = _step(*node.byte_strings(_NODE_LABEL), *node.byte_strings(_NODE_OUTPUTS))
        duration = node.integer(_NODE_DURATION_NANOS)
        execution = Execution(step, node.integer(_NODE_START_NANOS), duration, own_ns=duration)
        while outermost and outermost[-1].start_ns >= execution.start_ns:  # A step is recorded after those within it.
            execution.own_ns -= outermost.pop().duration_ns
        outermost.append(execution)
        executions.append(execution)
    return sorted(executions, key=lambda each: (each.start_ns, -each.duration_ns))


def trace_events(executions: list[Execution]) -> str:
    """JSON in the Trace Event Format, which Perfetto opens."""
    events = [
        {
            "name": each.step.op,
            "ph": "X",
            "pid": 1,
            "tid": 1,
            "ts": (each.start_ns - executions[0].start_ns) / 1000,
            "dur": each.duration_ns / 1000,
            "args": each.step._asdict(),
        }
        for each in executions
    ]
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ns"})
