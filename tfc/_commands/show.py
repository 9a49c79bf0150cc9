"""`tfc show`: a model's inputs and outputs."""

from collections.abc import Iterator
from pathlib import Path

from tfc._commands.terminal import table
from tfc._graph_def import infer_signature, read_graph_def
from tfc._printable import printable
from tfc._saved_model import read_meta_graphs, saved_model_folder
from tfc._specs import SignatureDef, TensorSpec, format_shape


def _cells(role: str, name: str, spec: TensorSpec | None) -> list[str]:
    if spec is None:
        return [role, name, "composite", "", ""]
    return [role, name, spec.dtype.name, format_shape(spec.shape), spec.tensor_name]


def _table(signature: SignatureDef, indent: str) -> Iterator[str]:
    rows = [_cells("input", *entry) for entry in signature.inputs.items()]
    rows += [_cells("output", *entry) for entry in signature.outputs.items()]
    return (indent + line for line in table(rows))


def _saved_model_lines(folder: Path) -> Iterator[str]:
    for meta_graph in read_meta_graphs(folder):
        yield f"tags: {','.join(meta_graph.tags)}"
        if not meta_graph.signatures:
            yield "  no signatures"
        for key, signature in meta_graph.signatures.items():
            yield f"  signature: {key}"
            yield from _table(signature, indent="    ")


def _graph_def_lines(file: Path) -> Iterator[str]:
    graph = read_graph_def(file)
    yield f"nodes: {len(graph.operations())}"
    yield from _table(infer_signature(graph), indent="  ")


def show(model: Path) -> None:
    folder = saved_model_folder(model)
    print(*map(printable, _saved_model_lines(folder) if folder else _graph_def_lines(model)), sep="\n")
