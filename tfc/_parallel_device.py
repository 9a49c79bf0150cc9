"""Running each op on several logical CPUs at once."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

from tfc._bindings import devices
from tfc._bindings.tensor import Operand, Tensor, as_tensor, is_tracing
from tfc._nests import flatten, flatten_like, with_leaves

# A registered device lasts as long as the process, so those with the same components are one.
_names: dict[tuple[str, ...], str] = {}
_numbers = itertools.count()


class _Scopes(threading.local):
    def __init__(self) -> None:
        self.outer_devices: list[bytes] = []


_scopes = _Scopes()


def _registered_name(components: tuple[str, ...]) -> str:
    if components not in _names:
        name = f"/job:localhost/replica:0/task:0/device:CUSTOM:{next(_numbers)}"
        devices.register_parallel_device(name.encode(), [component.encode() for component in components])
        _names.setdefault(components, name)
    return _names[components]


@contextlib.contextmanager
def _outside_scopes() -> Iterator[None]:
    before = devices.swap_thread_device(b"")
    try:
        yield
    finally:
        devices.swap_thread_device(before)


def _refuse_tracing() -> None:
    if is_tracing():
        raise NotImplementedError(
            "a ParallelDevice cannot be used inside a tfc.function; call the function in the device's `with` block"
        )


class ParallelDevice:
    """Runs each op or tfc.function once for each of its components, which are logical CPUs, all at the same time.

    That goes for those that this thread calls in its `with` block, and for any with an input on the device. A tensor
    there has a part for each of these replicas, and so has a variable that is made in the block. Any other input goes
    to every replica. `raw_ops.CollectiveReduce` combines their values.

    >>> device = tfc.ParallelDevice(["CPU:0", "CPU:1"])
    >>> x = device.pack([1.0, 2.0])
    >>> with device:
    ...     y = x * 10
    >>> [float(part) for part in device.unpack(y)]
    [10.0, 20.0]
    """

    __module__ = "tfc"

    def __init__(self, components: Iterable[str]) -> None:
        """Takes distinct names such as "CPU:1", and makes the logical CPUs that do not exist yet."""
        self._components = tuple(components)
        if isinstance(components, str) or not all(isinstance(name, str) for name in self._components):
            raise TypeError(f"the components are a list of names such as 'CPU:1', not {components!r}")
        if not self._components:
            raise ValueError("a ParallelDevice needs at least one component")
        self._name = _registered_name(self._components).encode()
        self._device_ids: Tensor = self.pack(range(len(self._components)))

    @property
    def components(self) -> tuple[str, ...]:
        """The names of the CPUs."""
        return self._components

    @property
    def device_ids(self) -> Tensor:
        """An int32 scalar on the device, which is 0 on the first replica, 1 on the second, and so on."""
        return self._device_ids

    def pack(self, tensors: Sequence[Any]) -> Any:
        """Make a tensor on the device from one value for each component. A variable gives its current value.

        The values may be lists, tuples or dicts, nested alike, and the result is then nested so too.
        """
        _refuse_tracing()
        if len(tensors) != len(self._components):
            raise ValueError(f"expected a value for each of {len(self._components)} components, got {len(tensors)}")
        with _outside_scopes():
            leaves = [list(map(as_tensor, flatten_like(tensors[0], nest, "each value"))) for nest in tensors]
        return with_leaves(tensors[0], [devices.pack(self._name, list(parts)) for parts in zip(*leaves, strict=True)])

    def unpack(self, parallel_tensor: Any) -> list[Any]:
        """Return each component's part of a tensor or a variable, or of all those in lists, tuples and dicts."""
        _refuse_tracing()
        count, leaves = len(self._components), flatten(parallel_tensor)
        for leaf in leaves:
            if not isinstance(leaf, Operand):
                raise TypeError(f"only tensors and variables can be unpacked, not {type(leaf).__name__}")
        parts = [devices.unpack(self._name, as_tensor(leaf), count) for leaf in leaves]
        return [with_leaves(parallel_tensor, (own[index] for own in parts)) for index in range(count)]

    def __enter__(self) -> Self:
        _refuse_tracing()
        _scopes.outer_devices.append(devices.swap_thread_device(self._name))
        return self

    def __exit__(self, *exception: object) -> None:
        devices.swap_thread_device(_scopes.outer_devices.pop())

    def __repr__(self) -> str:
        return f"tfc.ParallelDevice({list(self._components)})"

    def __reduce__(self) -> tuple[type[Self], tuple[tuple[str, ...]]]:
        return type(self), (self._components,)
