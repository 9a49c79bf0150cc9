"""What a SavedModel says of its variables: their names, their order, and which are trainable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tfc._bindings.graph import Operation
from tfc._wire import Message

# Field numbers, by message.
_META_GRAPH_COLLECTIONS, _META_GRAPH_OBJECTS = 4, 7
_MAP_KEY, _MAP_VALUE = 1, 2
_COLLECTION_BYTES, _BYTES_VALUES = 2, 1
_VARIABLE_DEF_NAME = 1
_OBJECTS_NODES, _OBJECTS_FUNCTIONS = 1, 2
_OBJECT_VARIABLE = 7
_VARIABLE_TRAINABLE, _VARIABLE_NAME = 3, 6
_FUNCTION_CAPTURES = 2


class Record(NamedTuple):
    node: str
    name: str
    is_trainable: bool


class VariableRecords:
    """Copies what it needs of a MetaGraphDef, so that the graph's bytes can be freed."""

    def __init__(self, meta_graph: Message) -> None:
        self._objects = b"".join(meta_graph.byte_strings(_META_GRAPH_OBJECTS))
        self._collections = meta_graph.byte_strings(_META_GRAPH_COLLECTIONS)

    def read(self, operations: list[Operation]) -> list[Record] | None:
        """None if the model says nothing, as one that was saved from a bare session does."""
        if self._objects:
            return list(_from_objects(Message(self._objects), operations))
        trainable = self._collected("trainable_variables")
        return [Record(node, node, node in trainable) for node in self._collected("variables") | trainable] or None

    def _collected(self, key: str) -> dict[str, None]:
        """The nodes of a collection's variables, in order."""
        return {
            variable.string(_VARIABLE_DEF_NAME).partition(":")[0]: None
            for entry in map(Message, self._collections)
            if entry.string(_MAP_KEY) == key
            for variable in entry.message(_MAP_VALUE).message(_COLLECTION_BYTES).messages(_BYTES_VALUES)
        }


def _captured_nodes(objects: Message, operations: list[Operation]) -> dict[int, str]:
    """By the number of an object, the node that the graph's calls pass for it."""
    functions, nodes = objects.map(_OBJECTS_FUNCTIONS), {}
    for call in operations:
        if call.type == "StatefulPartitionedCall" and (function := functions.get(call.attrs["f"])):
            captures = reversed(function.integers(_FUNCTION_CAPTURES))
            for number, argument in zip(captures, reversed(call.inputs), strict=False):
                nodes[number] = argument.operation.name
    return nodes


def _from_objects(objects: Message, operations: list[Operation]) -> Iterator[Record]:
    """Several variables may have one name, so that identifies a node only where no call does."""
    nodes = _captured_nodes(objects, operations)
    variables = {
        number: each.message(_OBJECT_VARIABLE)
        for number, each in enumerate(objects.messages(_OBJECTS_NODES))
        if each.has(_OBJECT_VARIABLE)
    }
    uses = Counter(variable.string(_VARIABLE_NAME) for variable in variables.values())
    for number, variable in variables.items():
        name = variable.string(_VARIABLE_NAME)
        if number in nodes or uses[name] == 1:
            yield Record(nodes.get(number, name), name, bool(variable.integer(_VARIABLE_TRAINABLE)))
