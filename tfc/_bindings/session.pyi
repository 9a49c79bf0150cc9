import os
from collections.abc import Iterable

from tfc._bindings.graph import Graph, Output
from tfc._bindings.tensor import Tensor

class Session:
    @staticmethod
    def from_graph(graph: Graph) -> Session: ...
    @staticmethod
    def from_saved_model(folder: str | os.PathLike[str], tags: Iterable[str], graph: Graph) -> Session: ...
    def run(self, feeds: Iterable[tuple[Output, Tensor]], fetches: Iterable[Output]) -> list[Tensor]: ...
