from collections.abc import Iterable

from tfc._bindings.tensor import Tensor

def serialized_op_list() -> bytes: ...
def execute(
    op_name: str,
    inputs: list[Tensor | list[Tensor]],
    attributes: dict[str, bytes | Tensor],
    output_names: Iterable[str],
    *,
    is_observed: bool = True,
    device: bytes | None = None,
) -> list[list[Tensor]]: ...
