"""A session's variables and tables, as eager ops reach them."""

from __future__ import annotations

from tfc._bindings.execution import execute
from tfc._bindings.graph import Operation, Output
from tfc._bindings.recording import set_trainable
from tfc._bindings.session import Runner, Step
from tfc._bindings.tensor import Tensor
from tfc._variable import _ANONYMOUS, Variable
from tfc._variable_records import Record, VariableRecords

REFERENCE_VARIABLES = {"Variable", "VariableV2"}
_TABLES = {"HashTableV2", "MutableHashTableV2", "MutableHashTableOfTensorsV2"}


def _holds_variable(node: Operation) -> bool:
    is_handle = node.type == "VarHandleOp" and node.attrs["shared_name"] != _ANONYMOUS.encode()
    return is_handle or node.type in REFERENCE_VARIABLES


def _identity(node: Operation) -> tuple[bytes, bytes]:
    """Nodes with the same container and shared name are one variable."""
    attrs = node.attrs
    unnamed = node.name.encode() if node.type in REFERENCE_VARIABLES else b""
    return attrs["container"] or b"localhost", attrs["shared_name"] or unnamed


def _handle_of(node: Operation) -> Output:
    """A reference has none, but the runtime keeps both kinds of variable under the same names."""
    if node.type in REFERENCE_VARIABLES:
        container, name = _identity(node)
        attrs = {"container": container, "shared_name": name, "dtype": node.attrs["dtype"], "shape": None}
        node = node.graph.add_operation("VarHandleOp", attrs=attrs)
    return node.outputs[0]


def _is_initialized(handle: Tensor) -> bool:
    [[answer]] = execute("VarIsInitializedOp", [handle], {}, ["is_initialized"], is_observed=False, device=b"/cpu:0")
    return bool(answer.numpy())


class ModelState:
    """Tapes tell variables apart by their handles, so there must be only one of these for a session."""

    def __init__(self, runner: Runner, records: VariableRecords) -> None:
        operations = runner.graph.operations()
        nodes = {node.name: node for node in operations if _holds_variable(node)}
        tables = [node for node in operations if node.type in _TABLES]
        identities = {name: _identity(node) for name, node in nodes.items()}
        distinct = {identity: nodes[name] for name, identity in reversed(identities.items())}
        fetched = Step(runner, [], list(map(_handle_of, [*distinct.values(), *tables])), []).run([])
        handles = dict(zip(distinct, fetched, strict=False))
        for handle in fetched:
            set_trainable(handle, False)

        if (listed := records.read(operations)) is None:
            listed = [
                Record(name, name, node.attrs["dtype"].name.startswith(("float", "bfloat", "complex")))
                for name, node in nodes.items()
            ]
        variables: dict[tuple[bytes, bytes], Variable] = {}
        for node, name, is_trainable in listed:
            if (identity := identities.get(node)) and identity not in variables and _is_initialized(handles[identity]):
                dtype = nodes[node].attrs["dtype"]
                variables[identity] = Variable._of_handle(handles[identity], dtype, is_trainable, name)

        self.variables = list(variables.values())
        self.handles = {name: handles[identity] for name, identity in identities.items()}  # By node.
        self.handles.update(zip((table.name for table in tables), fetched[len(distinct) :], strict=True))
