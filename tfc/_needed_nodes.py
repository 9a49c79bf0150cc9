"""Which nodes of a serialized GraphDef and of its functions a run needs, by the rules that the planner follows.

A run needs what its fetches and targets depend on. A call needs the function's stateful nodes and control outputs,
and what the results that are read depend on. Any other op that names functions, such as a condition or a loop, needs
all their results. The graph need not be one that the library can import.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tfc._dtypes import DType, value_dtype
from tfc._op_defs import is_op, op_def
from tfc._wire import Message

_CALLS = {"PartitionedCall", "StatefulPartitionedCall"}
_MAX_DEPTH = 1000

# Field numbers.
_NAME = 1  # Of a node, a signature, an argument and a reference to a function alike.
_GRAPH_NODES, _GRAPH_LIBRARY, _LIBRARY_FUNCTIONS = 1, 2, 1
_FUNCTION_SIGNATURE, _FUNCTION_NODES, _FUNCTION_RESULTS, _FUNCTION_EFFECTS = 1, 3, 4, 6
_SIGNATURE_INPUTS, _SIGNATURE_OUTPUTS = 2, 3
_NODE_OP, _NODE_INPUTS, _NODE_ATTRS = 2, 3, 5
_ATTR_LIST, _ATTR_TYPE, _ATTR_PLACEHOLDER, _ATTR_FUNCTION, _LIST_FUNCTIONS = 1, 6, 9, 10, 9
_REFERENCE_ATTRS = 2
_MAP_KEY, _MAP_VALUE = 1, 2


class Reference(NamedTuple):
    """A function, with values for its attributes."""

    name: str
    attrs: tuple[tuple[str, Value], ...]


Value = DType | tuple[Reference, ...]  # No other kind of attribute decides what is needed.


class Node(NamedTuple):
    function: str | None
    name: str
    op: str
    attrs: dict[str, Value]
    in_dataflow: bool  # Whether it is in the graph itself, or in a function that is lowered as a graph is.


def _values(attrs: dict[str, Message], given: dict[str, Value]) -> Iterator[tuple[str, Value]]:
    for name, attr in attrs.items():
        functions = attr.messages(_ATTR_FUNCTION) + attr.message(_ATTR_LIST).messages(_LIST_FUNCTIONS)
        if (placeholder := attr.string(_ATTR_PLACEHOLDER)) in given:
            yield name, given[placeholder]
        elif number := attr.integer(_ATTR_TYPE):
            yield name, value_dtype(number)
        elif functions:
            yield name, tuple(_reference(function, given) for function in functions)


def _reference(function: Message, given: dict[str, Value]) -> Reference:
    return Reference(function.string(_NAME), tuple(_values(function.map(_REFERENCE_ATTRS), given)))


def _string_map(message: Message, number: int) -> dict[str, str]:
    return {entry.string(_MAP_KEY): entry.string(_MAP_VALUE) for entry in message.messages(number)}


def _node_of(tensor: str) -> str:
    return tensor.removeprefix("^").partition(":")[0]


def _with_index(tensor: str) -> str:
    return tensor if ":" in tensor else f"{tensor}:0"


@dataclass
class _Body:
    """The graph itself, or a function with one set of attributes. All calls of it share one."""

    function: str | None
    nodes: dict[str, Message]
    attrs: dict[str, Value] = field(default_factory=dict)
    parameters: list[str] = field(default_factory=list)
    results: dict[str, str] = field(default_factory=dict)
    is_dataflow: bool = True
    depth: int = 0
    needed: set[str] = field(default_factory=set)  # Nodes and parameters.
    read: set[str] = field(default_factory=set)  # Results of its calls.
    callees: dict[str, _Body] = field(default_factory=dict)  # By the node that calls.
    callers: list[tuple[_Body, list[str]]] = field(default_factory=list)  # Each with its arguments.


class Program:
    def __init__(self, graph_def: Message) -> None:
        self.nodes = {node.string(_NAME): node for node in graph_def.messages(_GRAPH_NODES)}
        functions = graph_def.message(_GRAPH_LIBRARY).messages(_LIBRARY_FUNCTIONS)
        self.functions = {function.message(_FUNCTION_SIGNATURE).string(_NAME): function for function in functions}

    def is_unknown(self, op: str) -> bool:
        return op not in self.functions and not is_op(op)

    def unknown_nodes(self) -> list[Node]:
        """Those outside functions whose op is not TensorFlow's, and which keep the graph from loading."""
        ops = {name: node.string(_NODE_OP) for name, node in self.nodes.items()}
        return [Node(None, name, op, {}, in_dataflow=True) for name, op in ops.items() if self.is_unknown(op)]

    def needed_nodes(self, feeds: Iterable[str], roots: Iterable[str]) -> list[Node]:
        """Calls aside. A root is a tensor to fetch, or "^node" for a target."""
        return _Search(self, feeds).run(roots)


class _Search:
    """Keeps lists of what is left to do, since graphs are deeper than Python's stack."""

    def __init__(self, program: Program, feeds: Iterable[str]) -> None:
        self._program, self._graph = program, _Body(None, program.nodes)
        self._feeds = {_with_index(feed) for feed in feeds if not self._is_optional(feed)}
        self._bodies: dict[Reference, _Body] = {}
        self._to_reach: list[tuple[_Body, str]] = []
        self._to_need: list[tuple[_Body, str]] = []
        self._found: list[Node] = []

    def _is_optional(self, feed: str) -> bool:
        node = self._graph.nodes.get(_node_of(feed))
        return node is not None and node.string(_NODE_OP) == "PlaceholderWithDefault"

    def run(self, roots: Iterable[str]) -> list[Node]:
        pending, reached = list(roots), set()
        self._need(self._graph, pending)
        while pending:
            if _with_index(tensor := pending.pop()) in self._feeds:
                continue
            if (name := _node_of(tensor)) not in self._graph.nodes:
                raise ValueError(f"the model names the node {name!r}, which its graph lacks")
            if tensor.startswith("^"):
                self._need(self._graph, [tensor])
            if name not in reached:
                reached.add(name)
                self._reach(self._graph, name)
                pending += self._graph.nodes[name].strings(_NODE_INPUTS)
        while self._to_reach or self._to_need:
            if self._to_reach:  # First, so that a body's calls are known before their results are asked for.
                self._reach(*self._to_reach.pop())
            else:
                self._need_tensor(*self._to_need.pop())
        return self._found

    def _need(self, body: _Body, tensors: Iterable[str]) -> None:
        self._to_need += [(body, tensor) for tensor in tensors]

    def _node(self, body: _Body, name: str) -> Node:
        node = body.nodes[name]
        attrs = dict(_values(node.map(_NODE_ATTRS), body.attrs))
        return Node(body.function, name, node.string(_NODE_OP), attrs, body.is_dataflow)

    def _data_inputs(self, body: _Body, name: str) -> list[str]:
        return [tensor for tensor in body.nodes[name].strings(_NODE_INPUTS) if not tensor.startswith("^")]

    def _reach(self, body: _Body, name: str) -> None:
        """Add what a node needs even if nothing reads it."""
        op = body.nodes[name].string(_NODE_OP)
        if op in _CALLS or op in self._program.functions:
            attrs = self._node(body, name).attrs
            called = attrs.get("f") if op in _CALLS else (Reference(op, tuple(attrs.items())),)
            if not isinstance(called, tuple):
                raise ValueError(f"the node {name!r} names no function to call")
            callee = body.callees[name] = self._open(called[0], body)
            callee.callers.append((body, arguments := self._data_inputs(body, name)))
            for parameter in callee.needed.intersection(callee.parameters):
                self._need_argument(callee, parameter, body, arguments)
        elif self._program.is_unknown(op) or op_def(op).is_stateful:
            self._need(body, [f"^{name}"])

    def _open(self, reference: Reference, caller: _Body) -> _Body:
        if reference in self._bodies:
            return self._bodies[reference]
        if reference.name not in self._program.functions:
            raise ValueError(f"the model calls the function {reference.name!r}, which it lacks")
        if caller.depth == _MAX_DEPTH:
            raise ValueError(f"the model's calls nest more than {_MAX_DEPTH} deep")
        function = self._program.functions[reference.name]
        signature, results = function.message(_FUNCTION_SIGNATURE), _string_map(function, _FUNCTION_RESULTS)
        outputs = (output.string(_NAME) for output in signature.messages(_SIGNATURE_OUTPUTS))
        nodes = {node.string(_NAME): node for node in function.messages(_FUNCTION_NODES)}
        body = self._bodies[reference] = _Body(
            reference.name,
            nodes,
            attrs=dict(reference.attrs),
            parameters=[parameter.string(_NAME) for parameter in signature.messages(_SIGNATURE_INPUTS)],
            results={output: results.get(output, "") for output in outputs},
            is_dataflow=any(node.string(_NODE_OP) in ("Switch", "Merge") for node in nodes.values()),
            depth=caller.depth + 1,
        )
        self._need(body, [f"^{name}" for name in _string_map(function, _FUNCTION_EFFECTS).values()])
        self._to_reach += [(body, name) for name in body.nodes]
        return body

    def _need_argument(self, callee: _Body, parameter: str, caller: _Body, arguments: list[str]) -> None:
        if len(arguments) == len(callee.parameters):  # Otherwise some are lists.
            arguments = [arguments[callee.parameters.index(parameter)]]
        self._need(caller, arguments)

    def _need_result(self, caller: _Body, name: str, tensor: str) -> None:
        """The tensor is "call:index" in a graph, and "call:output" or "call:output:index" in a function."""
        callee, path = caller.callees[name], _with_index(tensor).split(":")[1:]
        results = list(callee.results.values())
        if caller.nodes[name].string(_NODE_OP) not in _CALLS and path[0] in callee.results:
            results = [callee.results[path[0]]]
        elif path[-1].isdecimal() and int(path[-1]) < len(results):
            results = [results[int(path[-1])]]
        self._need(callee, results)

    def _need_tensor(self, body: _Body, tensor: str) -> None:
        name = _node_of(tensor)
        if body is self._graph and _with_index(tensor) in self._feeds:
            return
        if name in body.callees:
            if not tensor.startswith("^") and tensor not in body.read:
                body.read.add(tensor)
                self._need_result(body, name, tensor)
        elif name not in body.needed:
            body.needed.add(name)
            if name in body.parameters:
                for caller, arguments in body.callers:
                    self._need_argument(body, name, caller, arguments)
            elif name in body.nodes:
                self._need_node(body, name)

    def _need_node(self, body: _Body, name: str) -> None:
        self._found.append(node := self._node(body, name))
        self._need(body, self._data_inputs(body, name))
        for value in node.attrs.values():
            for reference in value if isinstance(value, tuple) else ():
                if reference.name in self._program.functions:
                    callee = self._open(reference, body)
                    self._need(callee, callee.results.values())
