"""Loading a SavedModel or a frozen GraphDef."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from tfc._bindings.graph import Graph
from tfc._bindings.session import Runner
from tfc._eager_model import EagerModel
from tfc._graph_def import infer_signature, read_graph_def, refuse_tags
from tfc._other_formats import refuse_lfs_pointers
from tfc._printable import printable
from tfc._saved_model import (
    DEFAULT_KEY,
    MetaGraph,
    choose_meta_graph,
    default_key,
    no_such_signature,
    read_meta_graphs,
    saved_model_folder,
)
from tfc._signature import Signature
from tfc._specs import SignatureDef
from tfc._variable import Variable
from tfc._variable_records import VariableRecords
from tfc._wire import Message


class _Deferred:
    """Unpickles as the result of a call, so that a pickle names nothing of tfc but `load`."""

    def __init__(self, *call: Any) -> None:
        self.call = call

    def __reduce__(self) -> tuple[Any, ...]:
        return self.call


class _Signatures(dict[str, Signature]):
    def __missing__(self, key: str) -> Signature:
        raise KeyError(no_such_signature(key, self))


class Model:
    """What `load` returns. Several threads may call it at once, and leaving a `with` block closes it.

    It pickles as its absolute path and options, so unpickling loads it anew, with its variables as they were saved.
    """

    __module__ = "tfc"

    def __init__(
        self, runner: Runner, meta_graph: MetaGraph | None, recipe: tuple[Any, ...], is_confined: bool
    ) -> None:
        """A GraphDef has no MetaGraph."""
        self._runner, self._recipe, self._is_saved_model = runner, recipe, meta_graph is not None
        records = VariableRecords(meta_graph.message if meta_graph else Message(b""))
        self._eager = EagerModel(runner, records, is_confined)
        definitions = meta_graph.signatures if meta_graph else {DEFAULT_KEY: infer_signature(runner.graph)}
        self._signatures = _Signatures({key: self._bind(key, each) for key, each in definitions.items()})

    def _bind(self, key: str, definition: SignatureDef) -> Signature:
        signatures = _Deferred(getattr, (_Deferred(*self._recipe), "signatures"))
        return Signature(self._runner, self._eager, definition, (operator.getitem, (signatures, key)))

    @property
    def signatures(self) -> Mapping[str, Signature]:
        """The ways to call it, by key. A GraphDef has one, "serving_default"."""
        return MappingProxyType(self._signatures)

    @property
    def graph(self) -> Graph:
        """The graph that it runs, until it is closed."""
        return self._runner.graph

    @property
    def variables(self) -> list[Variable]:
        """The model's own variables, in the order it lists them: calls and `save` see what is assigned to them."""
        return list(self._eager.state.variables)

    @property
    def trainable_variables(self) -> list[Variable]:
        """Those that it marks as trainable, and that tapes watch. If it marks none either way, all that hold floats."""
        return [variable for variable in self.variables if variable.trainable]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a SavedModel with the variables' current values, replacing in one step any that is there.

        A SavedModel keeps the tags, signatures and assets of its file. A GraphDef gets the model's one signature.
        """
        own = [] if self._is_saved_model else [(key, *each._ends()) for key, each in self._signatures.items()]
        self._runner.save(path, own, [])

    def _signature(self, key: str | None = None) -> Signature:
        """With no signatures at all the default is an empty one, to select tensors of the graph from."""
        if key is None and not self._signatures:
            return self._bind(DEFAULT_KEY, SignatureDef({}, {}))
        try:
            return self._signatures[default_key(self._signatures) if key is None else key]
        except KeyError as error:
            raise ValueError(*error.args) from None

    def __call__(self, /, *arguments: object, **inputs: object) -> Any:
        """Call the only signature, or else "serving_default". Return its one output, or a dict if it has several."""
        if not self._signatures:
            raise ValueError("the model has no signatures; name its inputs and outputs to tfc.load")
        outputs = self._signature()(*arguments, **inputs)
        return next(iter(outputs.values())) if len(outputs) == 1 else outputs

    def close(self) -> None:
        """Free the model once the calls in progress have ended. Later calls raise CancelledError."""
        self._runner.close()
        self._eager.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe

    def __repr__(self) -> str:
        _, (path,) = self._recipe
        lines = "".join(f"\n  {printable(key)}: {signature!r}" for key, signature in self._signatures.items())
        return f"<tfc.Model {path!r}{lines}>"


def _names(names: str | Iterable[str] | None) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(names)


def _open(
    path: Path, tags: list[str] | None, threads: int | None, confine_files: bool | str
) -> tuple[Runner, MetaGraph | None]:
    if folder := saved_model_folder(path):
        meta_graph = choose_meta_graph(read_meta_graphs(folder), tags)
        refuse_lfs_pointers(folder)
        return Runner(Graph(), threads, folder.absolute(), meta_graph.tags, confine_files=confine_files), meta_graph
    graph = read_graph_def(path)
    refuse_tags(path, tags)
    return Runner(graph, threads, confine_files=confine_files), None


def load(
    path: str | os.PathLike[str],
    tags: str | Iterable[str] | None = None,
    *,
    threads: int | None = None,
    inputs: str | Iterable[str] | None = None,
    outputs: str | Iterable[str] | None = None,
    confine_files: bool | str | os.PathLike[str] = False,
) -> Model:
    """Load a SavedModel, given its folder or its saved_model.pb, or else a binary GraphDef.

    `tags` chooses among a SavedModel's graphs: by default the only one, or else "serve". `threads` is the most that
    one call uses; by default, all cores.

    A GraphDef's inputs are its placeholders, and its outputs are those of the nodes that nothing depends on. For any
    model, `inputs` and `outputs` replace those of the default signature: each name is one of that signature's, or a
    tensor of the graph as "node" or "node:index".

    With `confine_files=True`, an op that touches a file outside a SavedModel's folder raises PermissionDeniedError,
    while loading too; a GraphDef may then touch no file. A folder in place of True is the one to allow instead.

    >>> tfc.load("examples/digits/model")(np.zeros((1, 8, 8, 1))).shape
    (1, 10)
    """
    tags, inputs, outputs = _names(tags), _names(inputs), _names(outputs)
    options: dict[str, Any] = {"tags": tags, "threads": threads, "inputs": inputs, "outputs": outputs}
    if not isinstance(confine_files, bool):  # An empty name stays so, and is refused: it must not mean this folder.
        confine_files = os.fspath(confine_files) and str(Path(confine_files).absolute())
    if confine_files is not False:
        options["confine_files"] = confine_files
    recipe = (functools.partial(load, **options), (str(Path(path).absolute()),))
    model = Model(*_open(Path(path), tags, threads, confine_files), recipe, is_confined=confine_files is not False)
    if inputs is not None or outputs is not None:
        model._signatures[default_key(model._signatures)] = model._signature()._select(inputs, outputs)
    return model


load.__module__ = "tfc"  # Pickles of models name this function.
