"""A model's functions in Python's context, under names that no other model's have."""

from __future__ import annotations

import itertools

from tfc._bindings.functions import ContextFunction
from tfc._wire import Message, rewrite

# Field numbers.
_NAME = 1  # Of a signature and of a reference to a function alike.
_GRAPH_LIBRARY, _LIBRARY_FUNCTIONS = 2, 1
_FUNCTION_SIGNATURE, _FUNCTION_NODES = 1, 3
_NODE_OP, _NODE_ATTRS = 2, 5
_ATTR_LIST, _ATTR_FUNCTION, _LIST_FUNCTIONS = 1, 10, 9
_REFERENCE_ATTRS = 2
_MAP_VALUE = 2

_serial_numbers = itertools.count()


def unused_name(stem: str) -> str:
    return f"{stem}_{next(_serial_numbers)}"


class ModelFunctions:
    """Adds each function of a GraphDef once something calls it, and keeps it in the context while this lives."""

    def __init__(self, graph_def: bytes) -> None:
        definitions = Message(graph_def).message(_GRAPH_LIBRARY).byte_strings(_LIBRARY_FUNCTIONS)
        self._definitions = {
            Message(each).message(_FUNCTION_SIGNATURE).string(_NAME).encode(): each for each in definitions
        }
        self._suffix = unused_name("__of_model").encode()
        self._added: dict[bytes, ContextFunction] = {}
        self._wanted: list[bytes] = []

    def add(self, function_def: bytes) -> ContextFunction:
        """For a function that may call the model's. It stays in the context while the result lives."""
        renamed = self._function(function_def)
        while self._wanted:
            if (name := self._wanted.pop()) not in self._added:
                self._added[name] = ContextFunction(self._function(self._definitions[name]))
        return ContextFunction(renamed)

    def _name(self, name: bytes) -> bytes:
        if name not in self._definitions:
            return name
        self._wanted.append(name)
        return name + self._suffix

    def _function(self, function_def: bytes) -> bytes:
        return rewrite(function_def, {_FUNCTION_SIGNATURE: self._signature, _FUNCTION_NODES: self._node})

    def _signature(self, op_def: bytes) -> bytes:
        return rewrite(op_def, {_NAME: self._name})

    def _node(self, node_def: bytes) -> bytes:
        return rewrite(node_def, {_NODE_OP: self._name, _NODE_ATTRS: self._entry})

    def _entry(self, entry: bytes) -> bytes:
        return rewrite(entry, {_MAP_VALUE: self._attribute})

    def _attribute(self, attr_value: bytes) -> bytes:
        return rewrite(attr_value, {_ATTR_FUNCTION: self._reference, _ATTR_LIST: self._list})

    def _list(self, values: bytes) -> bytes:
        return rewrite(values, {_LIST_FUNCTIONS: self._reference})

    def _reference(self, reference: bytes) -> bytes:
        return rewrite(reference, {_NAME: self._name, _REFERENCE_ATTRS: self._entry})
