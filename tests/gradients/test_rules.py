"""Every rule against finite differences, in each way that it can be used. The cases are in the folder `cases`."""

import collections
import runpy
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from support.client import Graph, Session
from support.eager import Context
from support.gradient_cases import Differences, inner
from support.gradients import Accumulator, EagerOps, GraphOps, Tape, add_optional_gradients, as_list, tensorflow_op
from tfc._kernels import kernels

CASES = [
    case for path in sorted(Path(__file__).with_name("cases").glob("*.py")) for case in runpy.run_path(path)["CASES"]
]
UNKNOWN, DEFINED = 0, 1


def case_names():
    seen = collections.Counter()
    for case in CASES:
        seen[case.ops] += 1
        yield f"{case.ops.replace(' ', '+')}-{seen[case.ops]}"


class Trial:
    def __init__(self, lib, case, rng):
        self.lib, self.case = lib, case
        self.inputs = [varied.draw(rng) for varied in case.inputs]
        in_float64 = case.in_float64 and (lambda *inputs: list(map(np.asarray, as_list(case.in_float64(*inputs)))))
        self.expected = Differences(in_float64 or self.evaluate, self.inputs, rng)
        self.dtypes = [y.dtype for y in self.expected.select(self.evaluate(*self.inputs))]
        self.tolerance = 1e-3 if in_float64 else 1e-5

    def held(self, op, values):
        return [op.held(value, varied.holder) for value, varied in zip(values, self.case.inputs, strict=True)]

    def run(self, op, runner, fetches):
        session = Session(op.graph if runner is self.lib else Graph(runner, op.graph.graph_def()))
        if op.initializers:
            session.run([], targets=op.initializers)
        return session.run(fetches, op.feeds)

    def evaluate(self, *inputs):
        if not self.case.runs_eagerly:
            op = GraphOps(Graph(self.lib))
            return self.run(op, self.lib, as_list(self.case.formula(op, *self.held(op, inputs))))
        with Context(self.lib) as context:
            op = EagerOps(context)
            return [op.array(y) for y in as_list(self.case.formula(op, *self.held(op, inputs)))]

    def outputs_and_seeds(self, op, xs):
        ys = self.expected.select(self.case.formula(op, *xs))
        weights = zip(ys, self.expected.weights, self.dtypes, strict=True)
        return ys, [op("AddV2", y, weight.astype(dtype)) for y, weight, dtype in weights]

    def check(self, actual, expected):
        np.testing.assert_allclose(actual, expected, rtol=self.tolerance, atol=self.tolerance)

    def check_gradients(self, gradients):
        for gradient, x in zip(gradients, self.inputs, strict=True):
            assert gradient is None or (gradient.shape, gradient.dtype) == (x.shape, x.dtype)
        self.check(inner(gradients, self.expected.first), self.expected.slope)

    def check_hessian_products(self, products):
        """They are along the first direction."""
        self.check(inner(products, self.expected.second), self.expected.curvature)

    def with_directions(self, gradients):
        pairs = [pair for pair in zip(gradients, self.expected.first, strict=True) if pair[0] is not None]
        return [gradient for gradient, _ in pairs], [direction for _, direction in pairs]

    def in_graph(self, knows, runner):
        op = GraphOps(Graph(self.lib), knows)
        xs = self.held(op, self.inputs)
        ys, seeds = self.outputs_and_seeds(op, xs)
        gradients = add_optional_gradients(op.graph, ys, xs, seeds)
        targets, directions = self.with_directions(gradients)
        products = add_optional_gradients(op.graph, targets, xs, op.tensor(directions))
        values = iter(self.run(op, runner, [name for name in gradients + products if name]))
        self.check_gradients([name and next(values) for name in gradients])
        self.check_hessian_products([name and next(values) for name in products])

    def eagerly(self, context):
        op = EagerOps(context)
        xs = self.held(op, self.inputs)
        with Accumulator(context, xs, self.expected.first) as forward, Tape(context, *xs) as outer:
            with Tape(context, *xs) as tape:
                ys, seeds = self.outputs_and_seeds(op, xs)
            gradients = tape.gradient(ys, xs, seeds)
        self.check_gradients([op.array(gradient) for gradient in gradients])
        for y, tangent in zip(ys, self.expected.tangents, strict=True):
            self.check(op.array(forward.jvp(y)) if forward.jvp(y) else 0, tangent)
        self.check_hessian_products([gradient and op.array(forward.jvp(gradient)) for gradient in gradients])
        targets, directions = self.with_directions(gradients)
        products = outer.gradient(targets, xs, [context.handle(direction) for direction in directions])
        self.check_hessian_products([op.array(product) for product in products])
        return [op.array(gradient) for gradient in gradients]

    def by_one_input(self, context, index):
        """A tape then keeps less, and the rule is asked for less."""
        op = EagerOps(context)
        xs = self.held(op, self.inputs)
        with Tape(context, xs[index]) as tape:
            ys, seeds = self.outputs_and_seeds(op, xs)
        return op.array(tape.gradient(ys, [xs[index]], seeds)[0])

    def on_tensorflow(self):
        pairs = zip(self.inputs, self.case.inputs, strict=True)
        variables = [(x, None if varied.holder == "tensor" else tf.Variable(x)) for x, varied in pairs]
        xs = [tf.constant(x) if variable is None else variable.handle for x, variable in variables]
        with tf.GradientTape() as tape:
            tape.watch(xs)
            ys, seeds = self.outputs_and_seeds(tensorflow_op, xs)
        return [tf.convert_to_tensor(g) for g in tape.gradient(ys, xs, seeds, unconnected_gradients="zero")]


@pytest.mark.parametrize("case", CASES, ids=case_names())
def test_first_and_second_derivatives(lib, reference, rng, case):
    trial = Trial(lib, case, rng)
    trial.in_graph("shapes", lib)
    trial.in_graph("ranks", lib)
    if case.runs_on_tensorflow:
        trial.in_graph(case.tensorflow_knows, reference)
    if not case.needs_ranks:
        trial.in_graph("nothing", lib)
    if not case.runs_eagerly:
        return
    with Context(lib) as context:
        gradients = trial.eagerly(context)
        for index, gradient in enumerate(gradients):
            np.testing.assert_equal(trial.by_one_input(context, index), gradient)
    if case.in_tensorflow:
        for ours, theirs in zip(gradients, trial.on_tensorflow(), strict=True):
            trial.check(0 if ours is None else ours, theirs)


def test_every_rule_has_a_case(lib):
    """But for control flow, whose functions no formula can name: test_functions.py and test_dataflow.py have those."""
    checked = {name for case in CASES for name in case.ops.split()}
    defined = {name for name in kernels() if lib.TFC_OpGradientKind(name.encode()) == DEFINED}
    control_flow = {name for name in defined if any("func" in attr.type for attr in op_def_registry.get(name).attr)}

    assert sorted(defined - control_flow - checked) == []


def may_have_gradients(definition, arguments):
    allowed = {attr.name: attr.allowed_values.list.type for attr in definition.attr}
    constraints = kernels()[definition.name]

    def dtypes(argument):
        name = argument.type_attr or argument.type_list_attr
        return map(int, constraints.get(name) or allowed[name] or [1]) if name else [argument.type]

    candidates = [tf.as_dtype(dtype) for argument in arguments for dtype in dtypes(argument)]
    return any(dtype.is_floating or dtype.is_complex or dtype in (tf.resource, tf.variant) for dtype in candidates)


def test_every_op_has_a_rule_or_a_reason(lib):
    """An op needs neither if all its inputs, or all its outputs, are integers, bools or strings."""
    definitions = [op_def_registry.get(name) for name in kernels() if not name.startswith("_")]
    candidates = [
        op.name for op in definitions if may_have_gradients(op, op.input_arg) and may_have_gradients(op, op.output_arg)
    ]

    assert len(candidates) > 300
    assert [name for name in candidates if lib.TFC_OpGradientKind(name.encode()) == UNKNOWN] == []
