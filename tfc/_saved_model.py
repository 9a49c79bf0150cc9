"""The tags and signatures of a SavedModel, read from its saved_model.pb without loading it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from tfc._dtypes import value_dtype
from tfc._specs import SignatureDef, TensorSpec, decode_shape
from tfc._wire import Message

FILE_NAME = "saved_model.pb"
DEFAULT_TAGS = ("serve",)

# These entries among the signatures name operations for the loader.
_LOADER_KEYS = {"__saved_model_init_op", "__saved_model_train_op"}

# Field numbers, by message.
_MODEL_META_GRAPHS = 2
_META_GRAPH_INFO, _META_GRAPH_SIGNATURES = 1, 5
_INFO_TAGS = 4
_SIGNATURE_INPUTS, _SIGNATURE_OUTPUTS = 1, 2
_TENSOR_NAME, _TENSOR_DTYPE, _TENSOR_SHAPE = 1, 2, 3


@dataclass(frozen=True)
class MetaGraph:
    tags: list[str]
    signatures: dict[str, SignatureDef]


def _tensor_spec(tensor: Message) -> TensorSpec | None:
    if not (name := tensor.string(_TENSOR_NAME)):
        return None
    return TensorSpec(name, value_dtype(tensor.integer(_TENSOR_DTYPE)), decode_shape(tensor.message(_TENSOR_SHAPE)))


def _signature(signature: Message) -> SignatureDef:
    return SignatureDef(
        inputs={name: _tensor_spec(tensor) for name, tensor in signature.map(_SIGNATURE_INPUTS).items()},
        outputs={name: _tensor_spec(tensor) for name, tensor in signature.map(_SIGNATURE_OUTPUTS).items()},
    )


def _meta_graph(meta_graph: Message) -> MetaGraph:
    signatures = meta_graph.map(_META_GRAPH_SIGNATURES)
    return MetaGraph(
        tags=meta_graph.message(_META_GRAPH_INFO).strings(_INFO_TAGS),
        signatures={key: _signature(signature) for key, signature in signatures.items() if key not in _LOADER_KEYS},
    )


def saved_model_folder(path: Path) -> Path | None:
    """The folder of the SavedModel that path stands for, or None if it is some other file."""
    if path.is_dir():
        return path
    return path.parent if path.name == FILE_NAME else None


def read_meta_graphs(folder: Path) -> list[MetaGraph]:
    file = folder / FILE_NAME
    try:
        meta_graphs = [_meta_graph(message) for message in Message(file.read_bytes()).messages(_MODEL_META_GRAPHS)]
    except ValueError as error:
        raise ValueError(f"{file} is not a valid SavedModel: {error}") from None
    if not meta_graphs:
        raise ValueError(f"{file} is not a valid SavedModel: it holds no graph")
    return meta_graphs


def choose_meta_graph(meta_graphs: list[MetaGraph], tags: Collection[str] | None = None) -> MetaGraph:
    """The one with exactly these tags. By default the only one, or else the one for serving."""
    if tags is None and len(meta_graphs) == 1:
        return meta_graphs[0]
    tags = DEFAULT_TAGS if tags is None else tags
    for meta_graph in meta_graphs:
        if set(meta_graph.tags) == set(tags):
            return meta_graph
    available = ", ".join(repr(",".join(meta_graph.tags)) for meta_graph in meta_graphs)
    raise ValueError(f"no graph has the tags {','.join(tags)!r}; the model has: {available}")
