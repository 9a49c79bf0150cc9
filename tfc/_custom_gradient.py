"""Gradients that the user writes."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec

from tfc._bindings.functions import current_trace
from tfc._bindings.recording import Tape, apply_custom_gradient, has_recorders
from tfc._bindings.tensor import Operand, Tensor, as_tensor
from tfc._dtypes import DType
from tfc._nests import flatten, map_leaves, with_leaves
from tfc._values import is_array_like
from tfc._variable import Variable, variables_of

_Parameters = ParamSpec("_Parameters")


def _unpack(returned: Any) -> tuple[Any, Callable[..., Any]]:
    if not (isinstance(returned, (tuple, list)) and len(returned) == 2 and callable(returned[1])):
        raise TypeError("a function under tfc.custom_gradient must return its result and a gradient function")
    return map_leaves(as_tensor, returned[0]), returned[1]


def _takes_variables(gradient: Callable[..., Any]) -> bool:
    parameters = inspect.signature(gradient).parameters
    return "variables" in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def _flat_gradients(returned: object, count: int, subject: str) -> list[Any]:
    gradients = flatten(returned)
    if len(gradients) != count:
        raise ValueError(f"a custom gradient must return {count} gradients for the {subject}, not {len(gradients)}")
    return gradients


def _backward(
    gradient: Callable[..., Any], dtypes: list[DType | None], variables: list[Variable], upstream: list[Tensor | None]
) -> list[Tensor | None]:
    """An argument that is not a tensor has no dtype, and its gradient is dropped."""
    of_arguments, of_variables = gradient(*upstream, variables=variables) if variables else (gradient(*upstream), [])
    gradients = _flat_gradients(of_arguments, len(dtypes), "arguments")
    gradients += _flat_gradients(of_variables, len(variables), "variables")
    return [
        None if value is None else as_tensor(value, dtype)
        for value, dtype in zip(gradients, dtypes + [variable.dtype for variable in variables], strict=True)
        if dtype is not None
    ]


def custom_gradient(f: Callable[_Parameters, tuple[Any, Callable[..., Any]]]) -> Callable[_Parameters, Any]:
    """Decorate a function that returns its result and a function for the gradient, so that it gives just the result.

    The gradient function takes a gradient for each tensor of the result, and returns one, or None, for each tensor,
    array or number among the positional arguments. If `f` reads other trainable variables, it also takes their list as
    `variables`, and returns a pair: the gradients of the arguments, and those of the variables.

    >>> @tfc.custom_gradient
    ... def reverse_gradient(x):
    ...     return x, lambda upstream: -upstream
    """

    @functools.wraps(f)
    def decorated(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> Any:
        if trace := current_trace():
            trace.has_custom_gradient = True
        if not has_recorders():
            return _unpack(f(*args, **kwargs))[0]
        reads = Tape(False, True)
        reads.start()
        try:
            result, gradient = _unpack(f(*args, **kwargs))
        finally:
            reads.stop()
        arguments = [leaf for leaf in flatten(args) if is_array_like(leaf)]
        variables = [each for each in variables_of(reads.watched_handles()) if id(each) not in map(id, arguments)]
        if variables and not _takes_variables(gradient):
            names = ", ".join(variable.name for variable in variables)
            raise TypeError(
                f"the function reads variables ({names}), so its gradient must take the keyword 'variables'"
            )
        inputs = [
            each.handle if isinstance(each, Variable) else as_tensor(each)
            for each in arguments + variables
            if isinstance(each, Operand)
        ]
        dtypes = [each.dtype if isinstance(each, Operand) else None for each in arguments]
        backward = functools.partial(_backward, gradient, dtypes, variables)
        return with_leaves(result, apply_custom_gradient(inputs, flatten(result), backward))

    return decorated
