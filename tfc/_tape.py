"""Reverse mode."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from tfc._bindings.execution import execute
from tfc._bindings.recording import Tape
from tfc._bindings.tensor import Tensor, as_tensor
from tfc._creation import constant
from tfc._derivatives import Source, Unconnected, gradient_shape, sources_in, wants_zeros, zeros_like
from tfc._dtypes import DType
from tfc._indexed_slices import IndexedSlices
from tfc._nests import flatten, flatten_like, with_leaves
from tfc._specs import TensorSpec, is_fully_known
from tfc._traced import Traced
from tfc._variable import Variable, variables_of


def _seed(target: Source, given: object) -> Tensor | None:
    if given is not None:
        return as_tensor(given, target.dtype)
    return constant(1, target.dtype, target.shape) if isinstance(target, Variable) else None


def _seeds(target: object, targets: list[Source], given: Any) -> list[Tensor | None]:
    if given is None:
        leaves = [None] * len(targets)
    elif len(flat := flatten(given)) == len(targets) == 1 and isinstance(flat[0], Source):
        leaves = flat
    else:
        leaves = flatten_like(target, given, "output_gradients")
    return list(map(_seed, targets, leaves))


def _stacked(rows: list[Any], target: Source, source: Source) -> Tensor:
    if not rows:
        return constant(0, source.dtype, target.shape + source.shape)
    [[stack]] = execute("Pack", [list(map(as_tensor, rows))], {}, ["output"])
    sizes = [constant(target.shape, DType.int32), constant(gradient_shape(source), DType.int32)]
    [[shape]] = execute("ConcatV2", [sizes, constant(0)], {}, ["output"])
    return execute("Reshape", [stack, shape], {}, ["output"])[0][0]


class GradientTape:
    """Records the ops that this thread runs in its `with` block, to give their gradients.

    It follows what depends on a watched tensor, or by default on any trainable variable. Unless it is persistent, it
    gives gradients once, and frees what it has recorded as it does.

    >>> x = tfc.Variable(3.0)
    >>> with tfc.GradientTape() as tape:
    ...     y = x * x
    >>> tape.gradient(y, x)
    tfc.Tensor(6., shape=(), dtype=float32)
    """

    __module__ = "tfc"

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._is_persistent = persistent
        self._tape = Tape(persistent, watch_accessed_variables)

    def __enter__(self) -> Self:
        if self._tape.is_started:
            raise ValueError("the tape is already recording")
        if self._tape.is_spent:
            self._tape.reset()
        self._tape.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._tape.is_started:
            self._tape.stop()

    def watch(self, tensor: Any) -> None:
        """Follow a tensor or a variable from now on, or all those in nested lists, tuples and dicts."""
        self._check_unspent()
        for source in sources_in(tensor, "what a tape watches", ValueError):
            self._tape.watch(source._tracked)

    def watched_variables(self) -> tuple[Variable, ...]:
        """Return the variables that it follows, in the order in which it began to."""
        return tuple(variables_of(self._tape.watched_handles()))

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        """Return a context manager inside which this tape records nothing."""
        if not self._tape.is_started:
            raise ValueError("the tape is not recording")
        self._tape.stop()
        try:
            yield
        finally:
            self.__enter__()

    def reset(self) -> None:
        """Forget all that it has watched and recorded."""
        self._tape.reset()

    def gradient(
        self, target: Any, sources: Any, output_gradients: Any = None, unconnected_gradients: Unconnected = "none"
    ) -> Any:
        """Return the gradient of the sum of the targets for each source, nested as the sources are.

        `output_gradients`, nested as the targets are, weights their elements. A source that no target depends on gets
        None, or zeros with `unconnected_gradients="zero"`. One that was only gathered from gets an IndexedSlices.
        """
        self._check_unspent()
        gives_zeros = wants_zeros(unconnected_gradients)
        targets, flat_sources = sources_in(target, "a target"), sources_in(sources, "a source")
        seeds = _seeds(target, targets, output_gradients)
        pauses = self._tape.is_started and not self._is_persistent
        if pauses:
            self._tape.stop()
        try:
            answers = self._tape.gradient([y._tracked for y in targets], seeds, [x._tracked for x in flat_sources])
        finally:
            if pauses and not self._tape.is_spent:  # The arguments were refused.
                self._tape.start()
        gradients: list[Tensor | IndexedSlices | None] = []
        for source, (values, rows) in zip(flat_sources, answers, strict=True):
            if values is None:
                gradients.append(zeros_like(source) if gives_zeros else None)
            else:
                gradients.append(values if rows is None else IndexedSlices(values, rows, gradient_shape(source)))
        return with_leaves(sources, gradients)

    def jacobian(self, target: Source, sources: Any, unconnected_gradients: Unconnected = "none") -> Any:
        """Return for each source the derivatives of all the target's elements, of shape `target.shape + source.shape`.

        It takes one backward pass for each element of the target.
        """
        self._check_unspent()
        if not isinstance(target, Source):
            raise TypeError(f"the target of a Jacobian must be one tensor, not {type(target).__name__}")
        if not is_fully_known(target.shape):
            raise ValueError(f"the target of a Jacobian must have a known shape, not {target.shape}")
        flat_sources, size = sources_in(sources, "a source"), math.prod(target.shape)
        backward: Callable[..., Any] = functools.partial(
            self.gradient, target, flat_sources, unconnected_gradients=unconnected_gradients
        )
        if not self._is_persistent:  # Its only pass becomes a function.
            backward = Traced(backward, (TensorSpec(target.shape, target.dtype),), {}).call_flat
        units = (np.arange(size).reshape(target.shape) == place for place in range(max(size, 1)))
        passes = [backward(constant(unit.astype(np.int8), target.dtype)) for unit in units]
        jacobians = [
            None if rows[0] is None else _stacked(rows[:size], target, source)
            for source, *rows in zip(flat_sources, *passes, strict=True)
        ]
        return with_leaves(sources, jacobians)

    def _check_unspent(self) -> None:
        if self._tape.is_spent:
            raise RuntimeError("the tape has given its gradients; only one made with persistent=True can go on")
