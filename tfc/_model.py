"""A loaded model, run by the names in one of its signatures."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from tfc._bindings.graph import Graph, Output
from tfc._bindings.session import Session
from tfc._bindings.tensor import Tensor, copy_to_tensor
from tfc._graph_def import REQUIRED_PLACEHOLDERS, describe, infer_signature, read_graph_def
from tfc._saved_model import choose_meta_graph, read_meta_graphs, saved_model_folder
from tfc._signature import Signature, TensorSpec, format_shape


def _unfed_placeholders(fetches: Iterable[Output], feeds: Iterable[Output]) -> set[str]:
    """The names of the placeholders' outputs from which data flows to the fetches."""
    unfed, seen, pending = set(), {feed.name for feed in feeds}, list(fetches)
    while pending:
        output = pending.pop()
        if output.name not in seen:
            seen.add(output.name)
            pending += output.operation.inputs
            if output.operation.type in REQUIRED_PLACEHOLDERS:
                unfed.add(output.name)
    return unfed


def _tensor_for(name: str, spec: TensorSpec, array: NDArray[Any]) -> Tensor:
    if not spec.admits(array.shape):
        raise ValueError(f"input {name!r}: expected shape {format_shape(spec.shape)}, got {format_shape(array.shape)}")
    try:
        return copy_to_tensor(array, spec.dtype)
    except ValueError as error:
        raise ValueError(f"input {name!r}: {error}") from None


@dataclass(frozen=True)
class Model:
    graph: Graph
    session: Session
    signature: Signature

    def run(self, inputs: Mapping[str, NDArray[Any]], outputs: Iterable[str]) -> dict[str, Tensor]:
        """Names are the signature's, or else those of tensors in the graph. Raises ValueError for a wrong request."""
        feeds = []
        for name, array in inputs.items():
            spec = self._spec("input", name, self.signature.inputs)
            feeds.append((self._output(spec), _tensor_for(name, spec, array)))
        fetches = {name: self._output(self._spec("output", name, self.signature.outputs)) for name in outputs}
        self._check_fed(fetches.values(), (output for output, _ in feeds))
        return dict(zip(fetches, self.session.run(feeds, list(fetches.values())), strict=True))

    def _spec(self, role: str, name: str, specs: Mapping[str, TensorSpec | None]) -> TensorSpec:
        if name in specs:
            if (spec := specs[name]) is None:
                raise ValueError(f"{role} {name!r} is made of several tensors; name them as the graph does")
            return spec
        if (output := self.graph.find_output(name)) is None:
            raise ValueError(f"no {role} {name!r}; the model has: {', '.join(specs) or 'none'}")
        return describe(output)

    def _output(self, spec: TensorSpec) -> Output:
        if (output := self.graph.find_output(spec.tensor_name)) is None:
            raise ValueError(f"the signature names the tensor {spec.tensor_name!r}, which the graph lacks")
        return output

    def _check_fed(self, fetches: Iterable[Output], feeds: Iterable[Output]) -> None:
        if unfed := _unfed_placeholders(fetches, feeds):
            names = {spec.tensor_name: name for name, spec in self.signature.inputs.items() if spec}
            raise ValueError(f"missing input: {', '.join(sorted(names.get(tensor, tensor) for tensor in unfed))}")


def load_model(path: Path, tags: Collection[str] | None = None, signature_key: str | None = None) -> Model:
    """Load a SavedModel, given its folder or its saved_model.pb, or else a frozen GraphDef."""
    if folder := saved_model_folder(path):
        meta_graph = choose_meta_graph(read_meta_graphs(folder), tags)
        signature, graph = meta_graph.signature(signature_key), Graph()
        return Model(graph, Session.from_saved_model(folder, meta_graph.tags, graph), signature)
    graph = read_graph_def(path)
    if tags is not None or signature_key is not None:
        raise ValueError(f"{path} is a GraphDef, which has no tags or signatures")
    return Model(graph, Session.from_graph(graph), infer_signature(graph))
