import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from tfc._bindings.graph import Graph, Operation, Output
from tfc._bindings.tensor import Tensor

class Runner:
    def __init__(
        self,
        graph: Graph,
        threads: int | None,
        folder: Path | None = None,
        tags: Iterable[str] = (),
        *,
        confine_files: bool | str | PathLike[str] = False,
    ) -> None: ...
    @property
    def graph(self) -> Graph: ...
    def output(self, key: Output | str) -> Output: ...
    def save(
        self,
        folder: str | os.PathLike[str],
        signatures: list[tuple[str, dict[str, Output | str], dict[str, Output | str]]],
        tags: list[str],
    ) -> None: ...
    def close(self) -> None: ...

class Step:
    def __init__(
        self, runner: Runner, feeds: list[Output], fetches: list[Output], targets: list[Operation | str]
    ) -> None: ...
    def run(self, values: list[Tensor]) -> list[Tensor]: ...
    def metadata(self, values: list[Tensor], options: bytes) -> bytes: ...
