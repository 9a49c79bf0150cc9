"""Running part of a model as eager ops on its session's variables, so that tapes and traces see them."""

from __future__ import annotations

import threading
from collections.abc import Container, Iterable
from typing import NamedTuple

from tfc._attr_values import encode_attribute
from tfc._bindings.execution import execute
from tfc._bindings.functions import ContextFunction
from tfc._bindings.graph import Graph, Operation, Output
from tfc._bindings.session import Runner
from tfc._bindings.subgraph import function_def_of
from tfc._bindings.tensor import Tensor
from tfc._model_functions import ModelFunctions, unused_name
from tfc._model_state import REFERENCE_VARIABLES, ModelState
from tfc._variable_records import VariableRecords
from tfc._wire import Message, bytes_field
from tfc.errors import PermissionDeniedError

# Field numbers.
_GRAPH_NODES, _GRAPH_LIBRARY, _GRAPH_VERSIONS = 1, 2, 4
_NODE_NAME, _NODE_OP, _NODE_ATTRS = 1, 2, 5
_MAP_KEY, _MAP_VALUE = 1, 2


class _Part(NamedTuple):
    """The function takes the feeds, then the handles, then the values of the reference variables."""

    function: ContextFunction
    handles: list[Tensor]
    references: list[tuple[Tensor, bytes]]  # A handle, and its variable's dtype as an attribute.


def _needed(fetches: Iterable[Output], feeds: Container[Output]) -> list[Operation]:
    found: dict[Operation, None] = {}
    pending = [output.operation for output in fetches if output not in feeds]
    while pending:
        if (operation := pending.pop()) not in found:
            found[operation] = None
            pending += [output.operation for output in operation.inputs if output not in feeds]
            pending += [each for each in operation.control_inputs if each.inputs or not _is_fed(each, feeds)]
    return list(found)


def _is_fed(operation: Operation, feeds: Container[Output]) -> bool:
    return any(output in feeds for output in operation.outputs)


def _dtype_attr(variable: Operation) -> bytes:
    attribute: bytes = encode_attribute("type", variable.attrs["dtype"])
    return attribute


def _without_references(graph: Graph, ends: list[Output]) -> Graph:
    """What leads to these tensors, with placeholders for reference variables, which no function can take."""
    graph_def = Message(graph.to_graph_def())
    nodes = {Message(node).string(_NODE_NAME): node for node in graph_def.byte_strings(_GRAPH_NODES)}
    fields = [(field, part) for field in (_GRAPH_LIBRARY, _GRAPH_VERSIONS) for part in graph_def.byte_strings(field)]
    for operation in _needed(ends, ()):
        node = nodes[operation.name]
        if operation.type in REFERENCE_VARIABLES:
            dtype = bytes_field(_MAP_KEY, b"dtype") + bytes_field(_MAP_VALUE, _dtype_attr(operation))
            name = bytes_field(_NODE_NAME, operation.name.encode())
            node = name + bytes_field(_NODE_OP, b"Placeholder") + bytes_field(_NODE_ATTRS, dtype)
        fields.append((_GRAPH_NODES, node))
    return Graph.from_graph_def(b"".join(bytes_field(*field) for field in fields))


class EagerModel:
    """A model and its signatures share one. It prepares nothing until it is first used."""

    def __init__(self, runner: Runner, records: VariableRecords, is_confined: bool) -> None:
        self._runner, self._records, self._is_confined = runner, records, is_confined
        self._lock = threading.RLock()
        self._state: ModelState | None = None
        self._functions: ModelFunctions | None = None
        self._parts: dict[tuple[tuple[str, ...], tuple[str, ...]], _Part] = {}

    @property
    def state(self) -> ModelState:
        with self._lock:
            if self._state is None:
                self._state = ModelState(self._runner, self._records)
            return self._state

    def close(self) -> None:
        """After the runner."""
        with self._lock:
            self._state, self._functions, self._parts = None, None, {}

    def run(self, feeds: tuple[str, ...], fetches: tuple[str, ...], values: list[Tensor]) -> list[Tensor]:
        if self._is_confined:
            raise PermissionDeniedError(
                "a model loaded with confine_files cannot be traced or differentiated: its ops would run unconfined"
            )
        with self._lock:
            if (part := self._parts.get((feeds, fetches))) is None:
                part = self._parts[feeds, fetches] = self._prepare(feeds, fetches)
        read = [execute("ReadVariableOp", [each], {"dtype": dtype}, ["value"])[0][0] for each, dtype in part.references]
        return part.function.call(values + part.handles + read)

    def _prepare(self, feed_names: tuple[str, ...], fetch_names: tuple[str, ...]) -> _Part:
        graph, handles = self._runner.graph, self.state.handles
        feeds, fetches = list(map(graph.output, feed_names)), list(map(graph.output, fetch_names))
        needed = _needed(fetches, set(feeds))
        resources = [each.name for each in needed if each.name in handles and each.type not in REFERENCE_VARIABLES]
        references = [each for each in needed if each.type in REFERENCE_VARIABLES]
        body = [each.name for each in needed if each.name not in handles]
        arguments = [*feed_names, *resources, *(each.name for each in references)]
        source = _without_references(graph, feeds + fetches) if references else graph
        function_def = function_def_of(source, unused_name("__signature"), body, arguments, list(fetch_names))
        if self._functions is None:
            self._functions = ModelFunctions(graph.to_graph_def())
        return _Part(
            self._functions.add(function_def),
            [handles[name] for name in resources],
            [(handles[each.name], _dtype_attr(each)) for each in references],
        )
