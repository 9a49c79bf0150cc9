"""Forward mode."""

from __future__ import annotations

from typing import Any, Self

from tfc._bindings.recording import Accumulator
from tfc._bindings.tensor import as_tensor, handle_address
from tfc._derivatives import Unconnected, sources_in, wants_zeros, zeros_like
from tfc._nests import flatten_like, with_leaves


class ForwardAccumulator:
    """In its `with` block, each op also computes how its outputs move when the primals move along their tangents.

    Of the tapes and accumulators that are nested with it, only the outer ones see that work.

    >>> x = tfc.constant(3.0)
    >>> with tfc.ForwardAccumulator(x, 10.0) as accumulator:
    ...     y = x * x
    >>> accumulator.jvp(y)
    tfc.Tensor(60., shape=(), dtype=float32)
    """

    __module__ = "tfc"

    def __init__(self, primals: Any, tangents: Any) -> None:
        """The primals are tensors or variables in nested lists, tuples and dicts. The tangents are nested alike."""
        flat_primals = sources_in(primals, "a primal")
        if len({handle_address(primal._tracked) for primal in flat_primals}) < len(flat_primals):
            raise ValueError("a primal is listed more than once; list it once, with the sum of its tangents")
        self._accumulator = Accumulator()
        for primal, tangent in zip(flat_primals, flatten_like(primals, tangents, "tangents"), strict=True):
            self._accumulator.watch(primal._tracked, as_tensor(tangent, primal.dtype))

    def __enter__(self) -> Self:
        if self._accumulator.is_started:
            raise ValueError("the accumulator is already recording")
        self._accumulator.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._accumulator.stop()

    def jvp(self, primals: Any, unconnected_gradients: Unconnected = "none") -> Any:
        """Return for each of these nested tensors its Jacobian times the tangents, which has its own shape.

        One that depends on no primal gets None, or zeros with `unconnected_gradients="zero"`.
        """
        gives_zeros = wants_zeros(unconnected_gradients)
        tangents = []
        for source in sources_in(primals, "the argument of jvp"):
            tangent = self._accumulator.jvp(source._tracked)
            tangents.append(zeros_like(source) if tangent is None and gives_zeros else tangent)
        return with_leaves(primals, tangents)
