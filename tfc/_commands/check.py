"""`tfc check`: the kernels that a model needs and tfc lacks."""

import os
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from tfc._bindings.graph import Graph
from tfc._commands.file_access import is_inside, paths_touched
from tfc._graph_def import infer_signature, read_graph_def, refuse_tags
from tfc._kernels import has_kernel
from tfc._model import load
from tfc._needed_nodes import Node, Program
from tfc._op_defs import OpDef, is_op, op_def
from tfc._printable import printable
from tfc._saved_model import (
    DEFAULT_KEY,
    choose_meta_graph,
    default_key,
    no_such_signature,
    read_meta_graphs,
    saved_model_folder,
)
from tfc._wire import Message
from tfc.errors import NotFoundError

_DATAFLOW_OPS = {"Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond", "ControlTrigger"}
_MOST_NODES_NAMED = 5


class _Needs(NamedTuple):
    program: Program
    to_load: list[Node]
    to_run: list[Node]


def _needs_dataflow(op: OpDef) -> bool:
    """TF1's control flow and references have no kernels of their own, but are lowered to other ops."""
    return op.name in _DATAFLOW_OPS or any(argument.is_reference for argument in op.inputs + op.outputs)


def _lack(node: Node) -> str | None:
    if not is_op(node.op):
        return f"{node.op}, which is not one of TensorFlow's own ops"
    op = op_def(node.op)
    attrs = {name: node.attrs.get(name, attr.default) for name, attr in op.attributes.items() if attr.kind == "type"}
    kernel = f"{op.name} of {attrs[op.main_type_attr]}" if op.main_type_attr else op.name
    if not has_kernel(op.name, attrs):
        return kernel
    return f"{kernel} inside a function" if _needs_dataflow(op) and not node.in_dataflow else None


def _saved_model_needs(folder: Path, tags: list[str] | None, key: str | None) -> _Needs:
    meta_graph = choose_meta_graph(read_meta_graphs(folder), tags)
    key = default_key(meta_graph.signatures) if key is None else key
    if key not in meta_graph.signatures:
        raise ValueError(no_such_signature(key, meta_graph.signatures))
    program, targets = Program(Message(meta_graph.graph_def)), meta_graph.init_ops
    if not (unknown := program.unknown_nodes()):
        Graph.from_graph_def(meta_graph.graph_def)  # Raises whatever else keeps the graph from loading.
    if meta_graph.restore_op and (folder / "variables/variables.index").exists():
        targets = [meta_graph.restore_op, *targets]
    loading = program.needed_nodes([], [f"^{target}" for target in targets])
    return _Needs(program, unknown + loading, program.needed_nodes(*meta_graph.feeds_and_fetches(key)))


def _graph_def_needs(file: Path, tags: list[str] | None, key: str | None) -> _Needs:
    try:
        outputs = infer_signature(read_graph_def(file)).outputs
    except NotFoundError:  # A graph with unknown ops does not load, so its outputs are unknown too.
        program = Program(Message(file.read_bytes()))
        if not program.unknown_nodes():
            raise
        roots = list(program.nodes)
    else:
        program, roots = Program(Message(file.read_bytes())), [spec.tensor_name for spec in outputs.values() if spec]
    refuse_tags(file, tags)
    if key not in (None, DEFAULT_KEY):
        raise ValueError(no_such_signature(key, [DEFAULT_KEY]))
    return _Needs(program, [], program.needed_nodes([], roots))


def _print_nodes(places: set[str]) -> None:
    for place in sorted(places)[:_MOST_NODES_NAMED]:
        print(f"  {place}")
    if len(places) > _MOST_NODES_NAMED:
        print(f"  and {len(places) - _MOST_NODES_NAMED} more")


def _place(node: Node) -> str:
    return f"{node.name!r} in function {node.function!r}" if node.function else repr(node.name)


def _check_files(needs: _Needs, allowed: Path | None) -> list[str]:
    """Raise for a node that is bound to be refused, and return the places of those that only a run can judge."""
    undecided = set()
    for node in needs.to_run:
        for path in paths_touched(needs.program, node):
            if path is None and allowed:
                undecided.add(f"{_place(node)} ({node.op})")
            elif path is None or not is_inside(path, allowed):
                touched = "a file" if path is None else repr(os.fsdecode(path))
                reason = f"which is not inside {allowed}" if allowed else "and no folder is allowed"
                raise ValueError(f"node {_place(node)} ({node.op}) would be refused: it touches {touched}, {reason}")
    return sorted(undecided)


def check(model: Path, tags: list[str] | None, key: str | None, confine_files: bool | Path = False) -> None:
    folder = saved_model_folder(model)
    lacking = defaultdict[str, set[str]](set)
    needs = _saved_model_needs(folder, tags, key) if folder else _graph_def_needs(model, tags, key)
    for node in needs.to_load + needs.to_run:
        if lack := _lack(node):
            lacking[lack].add(_place(node))
    for lack in sorted(lacking):
        print(printable(lack))
        _print_nodes(lacking[lack])
    if lacking:
        sys.stdout.flush()  # So that the error comes last.
        raise ValueError(f"the model needs {len(lacking)} kernel{'s' * (len(lacking) > 1)} that tfc lacks")
    if confine_files:
        load(model, tags, confine_files=confine_files).close()
        for place in _check_files(needs, folder if confine_files is True else confine_files):
            print(f"only a run can tell which files node {place} touches")
    print("tfc has every kernel that the model needs")
