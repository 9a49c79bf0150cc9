"""Frozen GraphDefs, whose signature is not stored but follows from the graph's shape."""

from __future__ import annotations

from pathlib import Path

from tfc._bindings.graph import Graph, Operation
from tfc._feeds import describe
from tfc._other_formats import naming_other_formats
from tfc._specs import SignatureDef, TensorSpec
from tfc.errors import OpError

REQUIRED_PLACEHOLDERS = {"Placeholder", "PlaceholderV2"}
_PLACEHOLDERS = {*REQUIRED_PLACEHOLDERS, "PlaceholderWithDefault"}


def read_graph_def(file: Path) -> Graph:
    with naming_other_formats(file):
        try:
            graph = Graph.from_graph_def(file.read_bytes())
        except OpError as error:
            raise type(error)(f"cannot load {file} as a binary GraphDef: {error}") from None
        if not graph.operations():
            raise ValueError(f"cannot load {file} as a binary GraphDef: it holds no nodes")
    return graph


def refuse_tags(file: Path, tags: list[str] | None) -> None:
    if tags is not None:
        raise ValueError(f"{file} is a GraphDef, which has no tags or signatures")


def _is_terminal(operation: Operation) -> bool:
    """Unused placeholders and constants are left over from freezing, and are no results."""
    return not operation._has_consumers and operation.type not in {*_PLACEHOLDERS, "Const"}


def _outputs_by_name(operations: list[Operation]) -> dict[str, TensorSpec | None]:
    return {
        operation.name if len(operation.outputs) == 1 else output.name: describe(output)
        for operation in operations
        for output in operation.outputs
    }


def infer_signature(graph: Graph) -> SignatureDef:
    """The placeholders are the inputs, and what the terminal nodes yield are the outputs."""
    operations = graph.operations()
    return SignatureDef(
        inputs=_outputs_by_name([operation for operation in operations if operation.type in _PLACEHOLDERS]),
        outputs=_outputs_by_name([operation for operation in operations if _is_terminal(operation)]),
    )
