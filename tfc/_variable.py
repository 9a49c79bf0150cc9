"""Resource variables."""

from __future__ import annotations

from typing import NoReturn, Self

from tfc._attr_values import encode_attribute
from tfc._bindings.execution import execute
from tfc._bindings.tensor import Operand, Tensor, as_tensor, copy_to_tensor
from tfc._dtypes import DTypeLike, as_dtype

# The shared name with which VarHandleOp makes a new variable that lives only as long as its handles.
_ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"


class Variable(Operand):
    """A tensor whose value can be replaced, and that stands for its current value wherever a tensor can.

    Updates from several threads are atomic, and never change a value that was read before.

    >>> total = tfc.Variable([1.0, 2.0])
    >>> total.assign_add([1, 1]) * 2
    tfc.Tensor([4., 6.], shape=(2,), dtype=float32)
    """

    __module__ = "tfc"  # Pickles name this class.

    def __init__(self, initial_value: object, *, dtype: DTypeLike = None) -> None:
        """Copy the initial value as `tfc.constant` does. It fixes the dtype and the shape."""
        value = copy_to_tensor(initial_value, None if dtype is None else as_dtype(dtype))
        self._dtype = value.dtype
        self._dtype_attr = encode_attribute("type", value.dtype)
        attributes: dict[str, bytes | Tensor] = {
            "dtype": self._dtype_attr,
            "shape": encode_attribute("shape", value.shape),
            "shared_name": encode_attribute("string", _ANONYMOUS),
        }
        [[self._handle]] = execute("VarHandleOp", [], attributes, ["resource"])
        execute("AssignVariableOp", [self._handle, value], {}, [])

    @property
    def handle(self) -> Tensor:
        """The resource tensor that ops on variables take. It keeps the variable alive."""
        return self._handle

    def read_value(self) -> Tensor:
        """Return the current value, without a copy."""
        return execute("ReadVariableOp", [self._handle], {"dtype": self._dtype_attr}, ["value"])[0][0]

    def assign(self, value: object) -> Self:
        """Replace the value with one of the same shape, and return the variable."""
        tensor = as_tensor(value, self._dtype)
        if tensor.shape != self.shape:
            raise ValueError(f"a variable of shape {self.shape} cannot be assigned a value of shape {tensor.shape}")
        return self._update("AssignVariableOp", tensor)

    def assign_add(self, delta: object) -> Self:
        """Add a value of the same shape, and return the variable."""
        return self._update("AssignAddVariableOp", delta)

    def assign_sub(self, delta: object) -> Self:
        """Subtract a value of the same shape, and return the variable."""
        return self._update("AssignSubVariableOp", delta)

    def _update(self, op_name: str, value: object) -> Self:
        execute(op_name, [self._handle, as_tensor(value, self._dtype)], {}, [])
        return self

    def _refuse_in_place(self, other: object) -> NoReturn:
        raise RuntimeError("this would rebind the name and leave the variable as it is; use assign or assign_add")

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = _refuse_in_place
    __imatmul__ = __iand__ = __ior__ = __ixor__ = _refuse_in_place

    def __reduce__(self) -> tuple[type[Self], tuple[Tensor]]:
        return type(self), (self.read_value(),)
