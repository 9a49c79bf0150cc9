"""Running a graph."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from tfc._bindings.graph import Graph, Operation, Output
from tfc._bindings.session import Runner, Step
from tfc._feeds import describe, tensor_to_feed
from tfc._saved_model import DEFAULT_KEY

_Tensors = Mapping[str, Output | str]


def _ends(key: str, signature: object) -> tuple[str, dict[str, Output | str], dict[str, Output | str]]:
    match signature:
        case (Mapping() as inputs, Mapping() as outputs):
            return key, dict(inputs), dict(outputs)
    raise TypeError(f"a signature is a pair of dicts, its inputs and its outputs by name; got {signature!r}")


def _map_leaves(function: Callable[[Any], object], nest: object) -> object:
    if isinstance(nest, Mapping):
        return {key: _map_leaves(function, value) for key, value in nest.items()}
    if isinstance(nest, list | tuple):
        items = [_map_leaves(function, item) for item in nest]
        return items if isinstance(nest, list) else getattr(nest, "_make", tuple)(items)
    return function(nest)


class Session:
    """Runs a graph, including operations added to it later, and holds its variables.

    `threads` is the most that one run uses; by default, all cores. Several threads may run a session at once.
    Leaving a `with` block closes it.

    With a folder as `confine_files`, an op that touches a file outside it raises PermissionDeniedError. True allows
    no file at all.
    """

    __module__ = "tfc"

    def __init__(
        self, graph: Graph, *, threads: int | None = None, confine_files: bool | str | os.PathLike[str] = False
    ) -> None:
        self._runner = Runner(graph, threads, confine_files=confine_files)

    @property
    def graph(self) -> Graph:
        """The graph that it runs, until it is closed."""
        return self._runner.graph

    def run(
        self,
        fetches: object = (),
        feeds: Mapping[Any, object] | None = None,
        *,
        targets: Iterable[Operation | str] = (),
    ) -> Any:
        """Compute `fetches` and run the operations in `targets`, without the GIL.

        A fetch is an Output or a name, "node:index" or "node", and yields a Tensor. An operation, or the name of one
        without outputs, is run and yields None. Lists, tuples and dicts of fetches yield the same of results.
        `feeds` maps Outputs or their names to values, which are converted to their dtypes.

        >>> session.run({"total": total}, {"x": [1, 2]})
        {'total': tfc.Tensor(3., shape=(), dtype=float32)}
        """
        wanted: list[Output | Operation] = []
        _map_leaves(lambda fetch: wanted.append(self._resolve(fetch)), fetches)
        fed = [(self._runner.output(key), value) for key, value in (feeds or {}).items()]
        operations: list[Operation | str] = [targets] if isinstance(targets, str | Operation) else list(targets)
        operations += [each for each in wanted if isinstance(each, Operation)]
        outputs = [each for each in wanted if isinstance(each, Output)]
        step = Step(self._runner, [output for output, _ in fed], outputs, operations)
        tensors = iter(step.run([tensor_to_feed(output.name, describe(output), value) for output, value in fed]))
        results = (next(tensors) if isinstance(each, Output) else None for each in wanted)
        return _map_leaves(lambda _: next(results), fetches)

    def _resolve(self, fetch: Output | Operation | str) -> Output | Operation:
        if isinstance(fetch, str) and ":" not in fetch:
            operation = self.graph.operation(fetch)
            return operation.outputs[0] if operation.outputs else operation
        return fetch if isinstance(fetch, Operation) else self._runner.output(fetch)

    def save(
        self,
        path: str | os.PathLike[str],
        signatures: tuple[_Tensors, _Tensors] | Mapping[str, tuple[_Tensors, _Tensors]],
        *,
        tags: str | Iterable[str] = "serve",
    ) -> None:
        """Write the graph, its variables and its tables as a SavedModel, replacing in one step any that is there.

        A signature is a pair of dicts, from the names of its inputs and of its outputs to Outputs or their names.
        Give a dict of signatures by key, or only the one for "serving_default".

        >>> session.save("model", ({"x": x}, {"total": total}))
        """
        by_key = signatures if isinstance(signatures, Mapping) else {DEFAULT_KEY: signatures}
        definitions = [_ends(key, signature) for key, signature in by_key.items()]
        self._runner.save(path, definitions, [tags] if isinstance(tags, str) else list(tags))

    def close(self) -> None:
        """Free the session once the runs in progress have ended. Later runs raise CancelledError."""
        self._runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
