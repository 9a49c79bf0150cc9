"""Python functions that run as graphs: which trace serves a call."""

from __future__ import annotations

import functools
import inspect
import pkgutil
import threading
import types
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, overload

from tfc._bindings.arguments import Arguments
from tfc._bindings.tensor import Tensor, as_tensor, is_recording, is_tracing
from tfc._feeds import ArgumentError
from tfc._nests import flatten, flatten_like, map_leaves
from tfc._specs import TensorSpec, format_shape, shape_admits
from tfc._traced import Traced, as_result, with_tensors

_MOST_TRACES = 256


def _forget(function: weakref.ref[Function], key: Hashable, _: object) -> None:
    if (alive := function()) is not None:
        alive._traces.pop(key, None)


def _fitted(spec: TensorSpec, value: object) -> Tensor:
    try:
        tensor = as_tensor(value, spec.dtype)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"the input_signature asks for {spec}: {error}") from None
    if tensor.dtype is not spec.dtype or not shape_admits(spec.shape, tensor.shape):
        raise ArgumentError(f"the input_signature asks for {spec}, not {tensor.dtype} {format_shape(tensor.shape)}")
    return tensor


class Function:
    """What `tfc.function` returns."""

    def __init__(self, python_function: Callable[..., Any], input_signature: Sequence[Any] | None) -> None:
        if not callable(python_function):
            raise TypeError(f"tfc.function takes a function, not {type(python_function).__name__}")
        if input_signature is not None and not (
            isinstance(input_signature, (list, tuple))
            and all(isinstance(spec, TensorSpec) for spec in flatten(input_signature))
        ):
            raise TypeError(f"an input_signature is a list of tfc.TensorSpec, which may be nested: {input_signature!r}")
        functools.update_wrapper(self, python_function, updated=())
        self.python_function = python_function
        self.input_signature = None if input_signature is None else tuple(input_signature)
        self._specs = flatten(input_signature or ())
        self._is_method = False
        # With each trace go the weak references that remove it when an object that its key names is gone.
        self._traces: dict[Hashable, tuple[Traced, list[weakref.ref[Any]]]] = {}
        self._tracing = threading.Lock()

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        self._is_method = True
        return self if instance is None else types.MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<tfc.function of {self.python_function!r}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By name if it has taken its Python function's. Traces stay behind."""
        name: str = getattr(self, "__qualname__", "")
        try:
            if pkgutil.resolve_name(f"{self.__module__}:{name}") is self:
                return name
        except (ImportError, AttributeError, ValueError):
            pass
        return functools.partial(function, input_signature=self.input_signature), (self.python_function,)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self.input_signature is None:
            arguments = Arguments(args, kwargs)
            tensors = arguments.tensors
        else:
            args, tensors = self._fit_signature(args, kwargs)
            arguments = Arguments(args[: self._is_method], kwargs := {})  # The specs are the same for every call.
        if not is_tracing():
            traced, _ = self._traces.get(arguments.key) or self._trace(arguments, args, kwargs)
            # A graph has no place for a custom gradient.
            if not (traced.has_custom_gradient and is_recording(tensors + traced.function.captures)):
                return traced.call(tensors)
        args, kwargs = with_tensors((args, kwargs), iter(tensors))
        return map_leaves(as_result, self.python_function(*args, **kwargs))

    def _traced_for(self, /, *args: Any, **kwargs: Any) -> Traced:
        """The trace for such arguments, in which TensorSpecs may stand for tensors."""
        arguments = Arguments(args, kwargs)
        return self._trace(arguments, args, kwargs)[0]

    def _fit_signature(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], list[Tensor]]:
        """The arguments with specs in place of their tensors, and those tensors."""
        specs: Any = self.input_signature
        start = int(self._is_method)
        count = start + len(specs)
        if kwargs or len(args) != count:
            bound = inspect.signature(self.python_function).bind(*args, **kwargs)
            bound.apply_defaults()
            covered = list(bound.arguments)[:count]
            if not len(args) <= count <= len(bound.args) or kwargs.keys() - covered:
                raise ArgumentError(f"a call must pass just the {len(specs)} arguments of the input_signature")
            args = bound.args[:count]
        try:
            values = flatten_like(specs, args[start:], "a call with this input_signature")
        except ValueError as error:
            raise ArgumentError(str(error)) from None
        return args[:start] + specs, list(map(_fitted, self._specs, values))

    def _trace(
        self, arguments: Arguments, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Traced, list[weakref.ref[Any]]]:
        with self._tracing:
            if entry := self._traces.get(arguments.key):
                return entry
            forget = functools.partial(_forget, weakref.ref(self), arguments.key)
            try:
                references = [weakref.ref(referent, forget) for referent in arguments.referents]
            except TypeError as error:
                raise TypeError(f"an argument of a tfc.function must have a hash or weak references: {error}") from None
            traced = Traced(self.python_function, args, kwargs)
            if traced.has_new_variable:
                traced = Traced(self.python_function, args, kwargs)
            if traced.has_new_variable:
                raise ValueError("a tfc.function may make variables only once; keep them, or make them outside it")
            for oldest in list(self._traces)[: 1 - _MOST_TRACES]:
                self._traces.pop(oldest, None)
            entry = self._traces[arguments.key] = traced, references
            return entry


@overload
def function(func: Callable[..., Any], input_signature: Sequence[Any] | None = None) -> Function: ...
@overload
def function(*, input_signature: Sequence[Any] | None = None) -> Callable[[Callable[..., Any]], Function]: ...
def function(func: Callable[..., Any] | None = None, input_signature: Sequence[Any] | None = None) -> Any:
    """Decorate a function or a method, so that its ops are traced into a graph, which later calls run without Python.

    It is traced again for new dtypes or shapes of tensors and arrays, and for new values of other arguments. With an
    `input_signature`, a TensorSpec for each argument, it is traced once. Python's `if` and `while` run only in a trace.

    >>> @tfc.function
    ... def norm(x):
    ...     return tfc.raw_ops.Sum(input=x * x, axis=0) ** 0.5
    >>> norm(tfc.constant([3.0, 4.0]))
    tfc.Tensor(5., shape=(), dtype=float32)
    """
    if func is None:
        return functools.partial(Function, input_signature=input_signature)
    return Function(func, input_signature)


function.__module__ = "tfc"  # Pickles name this function.
