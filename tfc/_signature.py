"""Calling a model by the names of its inputs and outputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from tfc._bindings.graph import Output
from tfc._bindings.recording import has_recorders
from tfc._bindings.session import Runner, Step
from tfc._bindings.tensor import Tensor, is_recording, is_tracing
from tfc._eager_model import EagerModel
from tfc._feeds import ArgumentError, describe, tensor_to_feed
from tfc._graph_def import REQUIRED_PLACEHOLDERS
from tfc._printable import printable
from tfc._specs import SignatureDef, TensorSpec
from tfc.errors import NotFoundError

Specs = Mapping[str, TensorSpec | None]


class _Call(NamedTuple):
    step: Step
    inputs: list[tuple[str, TensorSpec]]


def _upstream(fetches: Iterable[Output], feeds: Iterable[Output]) -> set[Output]:
    """The tensors from which data flows to the fetches, without passing through a feed."""
    fed, found, pending = set(feeds), set(), list(fetches)
    while pending:
        if (output := pending.pop()) not in found:
            found.add(output)
            if output not in fed:
                pending += output.operation.inputs
    return found


def _unknown_name(role: str, name: str, specs: Specs) -> ArgumentError:
    return ArgumentError(f"no {role} {name!r}; the model has: {', '.join(specs) or 'none'}")


def _single_tensor(role: str, name: str, specs: Specs) -> TensorSpec:
    if name not in specs:
        raise _unknown_name(role, name, specs)
    if (spec := specs[name]) is None:
        raise ArgumentError(f"{role} {name!r} is made of several tensors; name them as the graph does")
    return spec


def _listing(specs: Specs) -> str:
    return printable(", ".join(f"{name}: {spec or 'composite'}" for name, spec in specs.items()))


class Signature:
    """One way to call a model. It keeps the model's memory alive, and several threads may call it at once.

    `inputs` and `outputs` map names to a TensorSpec, or to None for a sparse or ragged value.
    """

    __module__ = "tfc"

    def __init__(self, runner: Runner, eager: EagerModel, definition: SignatureDef, recipe: tuple[Any, ...]) -> None:
        self.inputs: Specs = MappingProxyType(definition.inputs)
        self.outputs: Specs = MappingProxyType(definition.outputs)
        self._runner, self._eager, self._recipe = runner, eager, recipe
        self._calls: dict[frozenset[str], _Call] = {}  # By the inputs that are given.
        self._sole_input: str | None = None

    def __repr__(self) -> str:
        return f"<tfc.Signature ({_listing(self.inputs)}) -> ({_listing(self.outputs)})>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe

    def __call__(self, /, *arguments: object, **inputs: object) -> dict[str, Tensor]:
        """Compute all outputs, without the GIL.

        Inputs go by keyword or in one dict, or by position if only one is needed. Each is an array, a tensor, a list,
        a scalar or a DLPack producer, and is converted to the input's dtype: floats may be rounded, and any other
        loss is refused. A wrong name, dtype or shape raises an error that is both a TypeError and a ValueError.

        Tapes, forward accumulators and `tfc.function` see the ops of the call, and the model's variables.
        """
        if arguments:
            inputs = self._with_positional(arguments, inputs)
        if (call := self._calls.get(given := frozenset(inputs))) is None:
            call = self._calls[given] = self._prepare(inputs)
        if has_recorders() or is_tracing():
            tensors = self._run_observed(call, inputs)
        else:
            tensors = call.step.run([tensor_to_feed(name, spec, inputs[name]) for name, spec in call.inputs])
        return dict(zip(self.outputs, tensors, strict=True))

    def _run_observed(self, call: _Call, inputs: Mapping[str, object]) -> list[Tensor]:
        values = [tensor_to_feed(name, spec, inputs[name], is_recorded=True) for name, spec in call.inputs]
        if not (is_tracing() or is_recording(values) or is_recording(self._eager.state.variables)):
            return call.step.run(values)
        feeds = tuple(spec.tensor_name for _, spec in call.inputs)
        return self._eager.run(feeds, tuple(self._tensor_names("output", self.outputs).values()), values)

    def _tensor_names(self, role: str, specs: Specs) -> dict[str, str]:
        return {name: _single_tensor(role, name, specs).tensor_name for name in specs}

    def _ends(self) -> tuple[dict[str, Output | str], dict[str, Output | str]]:
        """Its inputs and outputs, as the graph names them."""
        return {**self._tensor_names("input", self.inputs)}, {**self._tensor_names("output", self.outputs)}

    def _with_positional(self, arguments: tuple[object, ...], inputs: dict[str, object]) -> dict[str, object]:
        first = arguments[0]
        if len(arguments) > 1:
            raise ArgumentError(f"give the inputs by name; the model has: {_listing(self.inputs) or 'none'}")
        named = dict(first) if isinstance(first, Mapping) else {self._sole_input or self._find_sole_input(): first}
        if repeated := named.keys() & inputs.keys():
            raise ArgumentError(f"input {min(repeated)!r} is given twice")
        return named | inputs

    def _find_sole_input(self) -> str:
        names = list(self.inputs) if len(self.inputs) == 1 else self._missing([], self._fetches())
        if len(names) != 1:
            raise ArgumentError(f"give the inputs by name; the model has: {_listing(self.inputs) or 'none'}")
        self._sole_input = names[0]
        return names[0]

    def _output(self, spec: TensorSpec) -> Output:
        try:
            return self._runner.graph.output(spec.tensor_name)
        except NotFoundError:
            raise ValueError(f"the signature names the tensor {spec.tensor_name!r}, which the graph lacks") from None

    def _fetches(self) -> list[Output]:
        return [self._output(_single_tensor("output", name, self.outputs)) for name in self.outputs]

    def _missing(self, feeds: list[Output], fetches: list[Output]) -> list[str]:
        """The inputs that must be fed as well."""
        names = {self._output(spec): name for name, spec in self.inputs.items() if spec}
        unfed = _upstream(fetches, feeds) - set(feeds)
        return sorted(names.get(each, each.name) for each in unfed if each.operation.type in REQUIRED_PLACEHOLDERS)

    def _prepare(self, names: Iterable[str]) -> _Call:
        inputs = [(name, _single_tensor("input", name, self.inputs)) for name in names]
        feeds, fetches = [self._output(spec) for _, spec in inputs], self._fetches()
        if missing := self._missing(feeds, fetches):
            raise ArgumentError(f"missing input: {', '.join(missing)}")
        return _Call(Step(self._runner, feeds, fetches, []), inputs)

    def _bind(self, inputs: Mapping[str, object]) -> tuple[Step, list[Tensor]]:
        """A call with its inputs converted once, to be run many times."""
        call = self._prepare(inputs)
        return call.step, [tensor_to_feed(name, spec, inputs[name]) for name, spec in call.inputs]

    def _unfed(self, inputs: Iterable[str], outputs: Iterable[str]) -> dict[str, TensorSpec]:
        """The inputs that `_select` would miss, given these names."""
        feeds = [self._output(self._lookup("input", name, self.inputs)) for name in inputs]
        fetches = [self._output(self._lookup("output", name, self.outputs)) for name in outputs or self.outputs]
        return {name: self._lookup("input", name, self.inputs) for name in self._missing(feeds, fetches)}

    def _lookup(self, role: str, name: str, specs: Specs) -> TensorSpec:
        if name in specs:
            return _single_tensor(role, name, specs)
        try:
            return describe(self._runner.graph.output(name))
        except NotFoundError:
            raise _unknown_name(role, name, specs) from None

    def _select(self, inputs: Iterable[str] | None, outputs: Iterable[str] | None) -> Signature:
        """One with other names, each from this signature or else from the graph. Unneeded default inputs go."""
        fed = {name: self._lookup("input", name, self.inputs) for name in inputs or ()}
        fetched = {name: self._lookup("output", name, self.outputs) for name in outputs or self.outputs}
        if not fetched:
            raise ArgumentError("the model declares no outputs; choose tensors of its graph")
        fetches = list(map(self._output, fetched.values()))
        if inputs is None:
            needed = _upstream(fetches, [self._output(spec) for spec in self.inputs.values() if spec])
            fed = {name: spec for name, spec in self.inputs.items() if spec and self._output(spec) in needed}
        if missing := self._missing(list(map(self._output, fed.values())), fetches):
            raise ArgumentError(f"missing input: {', '.join(missing)}")
        return Signature(self._runner, self._eager, SignatureDef(dict(fed), dict(fetched)), self._recipe)
