from collections.abc import Hashable
from typing import Any, final

ARRAY_TYPES: tuple[type, ...]

@final
class Arguments:
    def __init__(self, positional: tuple[object, ...], keywords: dict[str, object]) -> None: ...
    @property
    def key(self) -> Hashable: ...
    @property
    def tensors(self) -> list[Any]: ...
    @property
    def referents(self) -> list[object]: ...
