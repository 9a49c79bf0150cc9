"""One trace of a Python function: its nested arguments and results, around a function of flat tensors."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from tfc._bindings.arguments import ARRAY_TYPES, Arguments
from tfc._bindings.functions import Trace
from tfc._bindings.tensor import Tensor, as_tensor
from tfc._indexed_slices import IndexedSlices
from tfc._nests import flatten, map_leaves
from tfc._specs import TensorSpec
from tfc._values import is_array_like

_TENSOR_TYPES = (Tensor, TensorSpec, *ARRAY_TYPES)
_serial_numbers = itertools.count()


def with_tensors(arguments: Any, tensors: Iterator[Tensor]) -> Any:
    """The nested arguments, with these in place of the tensors that `Arguments` finds."""

    def replace(leaf: object) -> object:
        if isinstance(leaf, IndexedSlices):
            return IndexedSlices(*with_tensors(leaf._components, tensors))
        return next(tensors) if isinstance(leaf, _TENSOR_TYPES) else leaf

    return map_leaves(replace, arguments)


def as_result(leaf: object) -> Tensor | IndexedSlices | None:
    if leaf is None or isinstance(leaf, IndexedSlices):
        return leaf
    if not is_array_like(leaf):
        raise TypeError(
            f"a tfc.function returns tensors or None, in lists, tuples and dicts; got {type(leaf).__name__}"
        )
    return as_tensor(leaf)


def _components(result: Tensor | IndexedSlices | None) -> list[Tensor]:
    parts = result._components if isinstance(result, IndexedSlices) else [result]
    return [part for part in parts if part is not None]


def _take_slices(count: int, tensors: Iterator[Tensor]) -> IndexedSlices:
    return IndexedSlices(*itertools.islice(tensors, count))


def _taker(result: Tensor | IndexedSlices | None) -> Callable[[Iterator[Tensor]], object]:
    """What makes such a result of the tensors that a call gives."""
    if isinstance(result, IndexedSlices):
        return functools.partial(_take_slices, len(_components(result)))
    return (lambda _: None) if result is None else next


class Traced:
    """The arguments hold tensors, arrays or TensorSpecs, for which the function gets symbolic tensors."""

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        stem = re.sub(r"\W", "", getattr(function, "__name__", "function"), flags=re.ASCII)
        examples = Arguments(args, kwargs).tensors
        with Trace() as trace:
            parameters = [trace.add_parameter(example.dtype, example.shape) for example in examples]
            args, kwargs = with_tensors((args, kwargs), iter(parameters))
            results = map_leaves(as_result, function(*args, **kwargs))
            outputs = [tensor for result in flatten(results) for tensor in _components(result)]
            self.function = trace.finish(f"__traced_{stem}_{next(_serial_numbers)}", outputs)
        self.has_custom_gradient, self.has_new_variable = trace.has_custom_gradient, trace.has_new_variable
        self._takers = map_leaves(_taker, results)

    def call(self, tensors: list[Tensor]) -> Any:
        outputs = self.function.call(tensors)
        if self._takers is next:
            return outputs[0]
        remaining = iter(outputs)
        return map_leaves(lambda take: take(remaining), self._takers)

    def call_flat(self, *tensors: Tensor) -> Any:
        return self.call(list(tensors))
