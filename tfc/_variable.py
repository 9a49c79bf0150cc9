"""Resource variables."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Iterable
from typing import NoReturn, Self

from tfc._attr_values import encode_attribute
from tfc._bindings.execution import execute
from tfc._bindings.functions import current_trace
from tfc._bindings.recording import set_trainable
from tfc._bindings.tensor import Operand, Tensor, as_tensor, copy_to_tensor, handle_address, is_symbolic
from tfc._dtypes import DType, DTypeLike, as_dtype
from tfc._indexed_slices import IndexedSlices
from tfc._specs import shape_admits
from tfc._values import as_array

# The shared name with which VarHandleOp makes a new variable that lives only as long as its handles.
_ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
_TRUE = encode_attribute("bool", True)

_by_handle_address: weakref.WeakValueDictionary[int, Variable] = weakref.WeakValueDictionary()


def variables_of(handles: Iterable[Tensor]) -> list[Variable]:
    """Leaves out the handles that belong to no Variable."""
    found = (_by_handle_address.get(handle_address(handle)) for handle in handles)
    return [variable for variable in found if variable is not None]


class Variable(Operand):
    """A tensor whose value can be replaced, and that stands for its current value wherever a tensor can.

    Updates from several threads are atomic, and never change a value that was read before.

    >>> total = tfc.Variable([1.0, 2.0])
    >>> total.assign_add([1, 1]) * 2
    tfc.Tensor([4., 6.], shape=(2,), dtype=float32)
    """

    __module__ = "tfc"  # Pickles name this class.

    def __init__(
        self, initial_value: object, trainable: bool = True, *, dtype: DTypeLike = None, name: str | None = None
    ) -> None:
        """Copy the initial value as `tfc.constant` does. It fixes the dtype and the shape."""
        if isinstance(initial_value, Tensor) and is_symbolic(initial_value):
            raise ValueError(
                "a variable cannot start from a tensor that a tfc.function computes, which has no value while the "
                "function is traced; make the variable outside the function, or start it from an array"
            )
        wanted = None if dtype is None else as_dtype(dtype)
        if isinstance(initial_value, Operand) and initial_value.device != "cpu":
            value = copy_to_tensor(initial_value, wanted)
        else:
            value = copy_to_tensor(*as_array(initial_value, wanted))
        attributes: dict[str, bytes | Tensor] = {
            "dtype": encode_attribute("type", value.dtype),
            "shape": encode_attribute("shape", value.shape),
            "shared_name": encode_attribute("string", _ANONYMOUS),
        }
        [[handle]] = execute("VarHandleOp", [], attributes, ["resource"], is_observed=False)
        execute("AssignVariableOp", [handle, value], {}, [], is_observed=False)
        self._adopt(handle, value.dtype, trainable, name)
        if trace := current_trace():
            trace.has_new_variable = True

    @classmethod
    def _of_handle(cls, handle: Tensor, dtype: DType, trainable: bool = True, name: str | None = None) -> Self:
        """For a variable that exists already. Tapes know it by this very handle."""
        variable = cls.__new__(cls)
        variable._adopt(handle, dtype, trainable, name)
        return variable

    def _adopt(self, handle: Tensor, dtype: DType, trainable: bool, name: str | None) -> None:
        self._handle, self._dtype, self._trainable, self._name = handle, dtype, bool(trainable), name or "Variable"
        self._dtype_attr = encode_attribute("type", dtype)
        set_trainable(handle, self._trainable)
        _by_handle_address[handle_address(handle)] = self

    @property
    def handle(self) -> Tensor:
        """The resource tensor that ops on variables take. It keeps the variable alive."""
        return self._handle

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._dtype

    @property
    def trainable(self) -> bool:
        """Whether tapes watch it without being asked to."""
        return self._trainable

    @property
    def name(self) -> str:
        """A label, which need not be unique."""
        return self._name

    @property
    def _tracked(self) -> Tensor:
        return self._handle

    def read_value(self) -> Tensor:
        """Return the current value, without a copy."""
        return self._read()

    def _read(self, is_observed: bool = True) -> Tensor:
        attributes: dict[str, bytes | Tensor] = {"dtype": self._dtype_attr}
        # Looking at a plain variable gives a plain tensor, even in the scope of a parallel device.
        device = None if is_observed else b"/device:CPU:0"
        [[value]] = execute(
            "ReadVariableOp", [self._handle], attributes, ["value"], is_observed=is_observed, device=device
        )
        return value

    def _peek(self) -> Tensor:
        return self._read(is_observed=is_symbolic(self._handle))

    def assign(self, value: object) -> Self:
        """Replace the value with one of the same shape, and return the variable."""
        tensor = as_tensor(value, self._dtype)
        if not shape_admits(tensor.shape, self.shape):
            raise ValueError(f"a variable of shape {self.shape} cannot be assigned a value of shape {tensor.shape}")
        execute("AssignVariableOp", [self._handle, tensor], {"validate_shape": _TRUE}, [])
        return self

    def assign_add(self, delta: object) -> Self:
        """Add a value of the same shape, and return the variable."""
        return self._update("AssignAddVariableOp", delta)

    def assign_sub(self, delta: object) -> Self:
        """Subtract a value of the same shape, and return the variable."""
        return self._update("AssignSubVariableOp", delta)

    def scatter_add(self, sparse_delta: IndexedSlices) -> Self:
        """Add to the listed rows alone, and return the variable."""
        return self._scatter("ResourceScatterAdd", sparse_delta)

    def scatter_sub(self, sparse_delta: IndexedSlices) -> Self:
        """Subtract from the listed rows alone, and return the variable."""
        return self._scatter("ResourceScatterSub", sparse_delta)

    def _update(self, op_name: str, value: object) -> Self:
        execute(op_name, [self._handle, as_tensor(value, self._dtype)], {}, [])
        return self

    def _scatter(self, op_name: str, delta: IndexedSlices) -> Self:
        if not isinstance(delta, IndexedSlices):
            raise TypeError(f"expected a tfc.IndexedSlices, got {type(delta).__name__}")
        execute(op_name, [self._handle, delta.indices, delta.values], {}, [])
        return self

    def _refuse_in_place(self, other: object) -> NoReturn:
        raise RuntimeError("this would rebind the name and leave the variable as it is; use assign or assign_add")

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = _refuse_in_place
    __imatmul__ = __iand__ = __ior__ = __ixor__ = _refuse_in_place

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Tensor]]:
        return functools.partial(type(self), trainable=self._trainable, name=self._name), (self._peek(),)
