"""The tags and signatures of a SavedModel, read from its saved_model.pb without loading it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from tfc._dtypes import value_dtype
from tfc._other_formats import naming_other_formats
from tfc._specs import SignatureDef, TensorSpec, decode_shape
from tfc._wire import Message

FILE_NAME = "saved_model.pb"
DEFAULT_TAGS = ("serve",)
DEFAULT_KEY = "serving_default"

# These entries among the signatures name operations for the loader.
_INIT_KEY = "__saved_model_init_op"
_LOADER_KEYS = {_INIT_KEY, "__saved_model_train_op"}
_OLDER_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")

# Field numbers, by message.
_MODEL_META_GRAPHS = 2
_META_GRAPH_INFO, _META_GRAPH_GRAPH, _META_GRAPH_SAVER, _META_GRAPH_COLLECTIONS, _META_GRAPH_SIGNATURES = 1, 2, 3, 4, 5
_SAVER_RESTORE_OP = 3
_COLLECTION_NODES, _NODES_NAMES = 1, 1
_INFO_TAGS = 4
_SIGNATURE_INPUTS, _SIGNATURE_OUTPUTS = 1, 2
_TENSOR_NAME, _TENSOR_DTYPE, _TENSOR_SHAPE, _TENSOR_SPARSE, _TENSOR_COMPOSITE = 1, 2, 3, 4, 5
_SPARSE_NAMES = (1, 2, 3)
_COMPOSITE_COMPONENTS = 2


def _tensor_names(tensor: Message) -> Iterator[str]:
    sparse = tensor.message(_TENSOR_SPARSE)
    yield from filter(None, [tensor.string(_TENSOR_NAME), *map(sparse.string, _SPARSE_NAMES)])
    for component in tensor.message(_TENSOR_COMPOSITE).messages(_COMPOSITE_COMPONENTS):
        yield from _tensor_names(component)


@dataclass(frozen=True)
class MetaGraph:
    tags: list[str]
    signatures: dict[str, SignatureDef]
    message: Message

    @property
    def graph_def(self) -> bytes:
        return b"".join(self.message.byte_strings(_META_GRAPH_GRAPH))

    @property
    def restore_op(self) -> str:
        """Empty if there is none."""
        return self.message.message(_META_GRAPH_SAVER).string(_SAVER_RESTORE_OP)

    @property
    def init_ops(self) -> list[str]:
        if _INIT_KEY in self.message.map(_META_GRAPH_SIGNATURES):
            return self.feeds_and_fetches(_INIT_KEY)[1]
        collections = self.message.map(_META_GRAPH_COLLECTIONS)
        found = (collections[key] for key in _OLDER_INIT_COLLECTIONS if key in collections)
        return next(found, Message(b"")).message(_COLLECTION_NODES).strings(_NODES_NAMES)

    def feeds_and_fetches(self, key: str) -> tuple[list[str], list[str]]:
        """A signature's tensors as the graph names them, with the parts of composite values."""
        signature = self.message.map(_META_GRAPH_SIGNATURES)[key]
        feeds, fetches = (
            [name for tensor in signature.map(field).values() for name in _tensor_names(tensor)]
            for field in (_SIGNATURE_INPUTS, _SIGNATURE_OUTPUTS)
        )
        return feeds, fetches


def _tensor_spec(tensor: Message) -> TensorSpec | None:
    if not (name := tensor.string(_TENSOR_NAME)):
        return None
    shape = decode_shape(tensor.message(_TENSOR_SHAPE)) if tensor.has(_TENSOR_SHAPE) else None
    return TensorSpec(name, value_dtype(tensor.integer(_TENSOR_DTYPE)), shape)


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
        message=meta_graph,
    )


def saved_model_folder(path: Path) -> Path | None:
    """The folder of the SavedModel that path stands for, or None if it is some other file."""
    if path.is_dir():
        return path
    return path.parent if path.name == FILE_NAME else None


def read_meta_graphs(folder: Path) -> list[MetaGraph]:
    file = folder / FILE_NAME
    with naming_other_formats(file if file.exists() else folder):
        try:
            meta_graphs = list(map(_meta_graph, Message(file.read_bytes()).messages(_MODEL_META_GRAPHS)))
        except ValueError as error:
            raise ValueError(f"{file} is not a valid SavedModel: {error}") from None
        if not meta_graphs:
            raise ValueError(f"{file} is not a valid SavedModel: it holds no graph")
    return meta_graphs


def default_key(keys: Collection[str]) -> str:
    return next(iter(keys)) if len(keys) == 1 else DEFAULT_KEY


def no_such_signature(key: str, keys: Collection[str]) -> str:
    return f"no signature {key!r}; the model has: {', '.join(keys) or 'none'}"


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
