"""Two ways to run a random graph's formula. Besides ops they have inputs, variables, calls, branches and loops."""

import numpy as np
import tensorflow as tf

from properties.programs import add_function, define_function
from support.gradients import EagerOps, GraphOps, as_list

# Rounding moves a value by much less than this, so it cannot carry one across a kink that is further away.
KINK_MARGIN = 1e-4
KINKS = {"Relu": [0], "Relu6": [0, 6], "LeakyRelu": [0], "Abs": [0], "Selu": [0]}


class Eagerly(EagerOps):
    """Control flow is Python's. It notes the largest value, and whether a gradient could jump with the rounding."""

    def __init__(self, context):
        super().__init__(context)
        self.largest, self.is_near_kink, self._variables = 1.0, False, []

    def begin_run(self, watch):
        self.sources, self._watch, self._unused = [], watch, iter(self._variables[:])

    def __call__(self, op, *inputs, **attrs):
        self.is_near_kink |= any((abs(gaps) < KINK_MARGIN).any() for gaps in self._gaps(op, inputs))
        results = super().__call__(op, *inputs, **attrs)
        if results and op != "VarHandleOp":
            self.largest = max(self.largest, abs(self.array(as_list(results)[0]).astype(float)).max(initial=0))
        return results

    def _gaps(self, op, inputs):
        def value(index):
            return self.array(self.context.handle(inputs[index]))

        if op in ("Maximum", "Minimum"):
            return [value(0) - value(1)]
        if op in ("Max", "Min", "MaxPool"):
            axes = [1, 2] if op == "MaxPool" else list(inputs[1])
            x = np.moveaxis(value(0), axes, range(len(axes)))
            return [np.diff(np.sort(x.reshape(-1, *x.shape[len(axes) :]), 0), axis=0)]
        return [value(0) - kink for kink in KINKS.get(op, [])]

    def fed(self, value):
        self.sources.append(self.context.handle(value))
        self._watch(self.sources[-1])
        return self.sources[-1]

    def variable(self, value):
        """Later runs get the variables of the first."""
        if (handle := next(self._unused, None)) is None:
            self._variables.append(handle := self.held(value, "resource"))
        self.sources.append(handle)
        return handle

    def effect(self, op, *inputs, **attrs):
        return self(op, *inputs, **attrs)

    def call(self, body, operands, shapes):
        return body(self, *operands)

    def branch(self, index, bodies, operands, shapes):
        return bodies[self.context.value(self.context.handle(index))](self, *operands)

    def loop(self, count, body, operands, shapes):
        x, *invariants = operands
        for _ in range(self.context.value(self.context.handle(count))):
            x = body(self, x, *invariants)
        return x

    def fed_int(self, value):
        return value


class InGraph(GraphOps):
    """Effects keep their order. A body takes float32 operands of the given shapes, or for None a variable."""

    def __init__(self, graph, knows):
        super().__init__(graph, knows)
        self.sources, self.last_effect = [], []

    def fed(self, value):
        self.sources.append(self.feed(value))
        return self.sources[-1]

    def fed_int(self, value):
        return self.feed(value)

    def variable(self, value):
        self.sources.append(self.held(value, "resource"))
        return self.sources[-1]

    def effect(self, op, *inputs, **attrs):
        self.last_effect = [self.graph.add(op, *map(self.tensor, inputs), after=self.last_effect, **attrs)]
        return f"{self.last_effect[0]}:0"

    def _function(self, body, shapes, counters=0):
        parameters = [(tf.int32, [])] * counters
        parameters += [(tf.resource, []) if shape is None else (tf.float32, shape) for shape in shapes]
        name = f"function_{len(self.graph.graph_def().library.function)}"
        add_function(self.graph, define_function(self.graph.lib, name, body, parameters))
        return name

    def call(self, body, operands, shapes):
        return self.effect("StatefulPartitionedCall", operands, Tout=[tf.float32], f=self._function(body, shapes))

    def branch(self, index, bodies, operands, shapes):
        names = [self._function(body, shapes) for body in bodies]
        if len(names) == 2:
            return self.effect("If", index, operands, Tout=[tf.float32], else_branch=names[0], then_branch=names[1])
        return self.effect("Case", index, operands, Tout=[tf.float32], branches=names)

    def loop(self, count, body, operands, shapes):
        def one_pass(op, index, limit, x, *invariants):
            return [op("AddV2", index, np.int32(1)), limit, body(op, x, *invariants), *invariants]

        condition = self._function(lambda op, index, limit, *_: op("Less", index, limit), shapes, counters=2)
        inputs = [np.int32(0), count, *operands]
        self.effect("While", inputs, cond=condition, body=self._function(one_pass, shapes, counters=2))
        return f"{self.last_effect[0]}:2"
