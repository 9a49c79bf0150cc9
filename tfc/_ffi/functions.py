"""Calls from Python to C, and back."""

from __future__ import annotations

import ctypes
import functools
import itertools
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tfc._ffi.memory import Pointer, PointerType
from tfc._ffi.values import BUILT_IN, VOID, CType


def _keep_forever(value: object) -> None:
    """Unlike a global, this outlasts the interpreter's shutdown."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))


class CallbackType(CType):
    """A pointer to a function."""

    raw = ctypes.c_void_p
    name = "a callable"

    def __init__(self, result: CType, parameters: Sequence[CType]) -> None:
        self._result, self._parameters = result, parameters

    @functools.cached_property
    def _prototype(self) -> Any:
        return ctypes.CFUNCTYPE(self._result.raw, *(kind.raw for kind in self._parameters))

    def to_c(self, value: Any, kept: list[Any]) -> int | None:
        if value is None:
            return None
        if not callable(value):
            raise self.refusal(value)
        kept.append(thunk := self._prototype(functools.partial(self._call_python, value)))
        return ctypes.cast(thunk, ctypes.c_void_p).value

    def from_c(self, raw: int | None) -> Function | None:
        if not raw:
            return None
        parameters = {f"#{index}": kind for index, kind in enumerate(self._parameters, 1)}
        return Function({"callback": self._prototype(raw)}, "callback", "A C function.", self._result, parameters)

    def store(self, address: int, value: Any, kept: list[Any]) -> None:
        """C copies structs of callbacks, and never says when it is done with them."""
        super().store(address, value, kept)
        _keep_forever(tuple(kept))

    def _call_python(self, callback: Callable[..., Any], *raws: Any) -> Any:
        kept: list[Any] = []
        try:
            result = callback(*(kind.from_c(raw) for kind, raw in zip(self._parameters, raws, strict=True)))
            raw = self._result.to_c(result, kept)
        except BaseException as error:  # It cannot pass through C, which gets a zero.
            sys.excepthook(type(error), error, error.__traceback__)
            return None if self._result is VOID else 0
        if kept:
            _keep_forever(kept)
        return raw


# Memory that C has borrowed, with the caller's deallocator and its argument, by the number that C will hand back.
_loans: dict[int, tuple[list[Any], Callable[..., Any] | None, Any]] = {}
_loan_numbers = itertools.count(1)
_VOID_POINTER = PointerType(VOID, const=False)


def _end_loan(data: Pointer | None, size: int, number: Pointer) -> None:
    _memory, deallocator, argument = _loans.pop(int(number))
    if deallocator:
        deallocator(data, size, argument)


def _end_callback_loan(number: Pointer) -> None:
    _callback, delete_data, data = _loans.pop(int(number))
    if delete_data:
        delete_data(data)


_thunks: list[Any] = []
_END_CALLBACK_LOAN = CallbackType(VOID, [_VOID_POINTER]).to_c(_end_callback_loan, _thunks)
_END_LOAN = CallbackType(VOID, [_VOID_POINTER, BUILT_IN["size_t"], _VOID_POINTER]).to_c(_end_loan, _thunks)
_keep_forever((_thunks, _loans))


def _variadic_value(value: object) -> object:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, float):
        return ctypes.c_double(value)
    return ctypes.c_int64(value) if isinstance(value, int) else value


def _write_back(values: list[Any], pointer: Pointer, before: bytes) -> None:
    """Elements that C left alone keep their Python form."""
    size, after = pointer._target.size, ctypes.string_at(int(pointer), len(before))
    for index, start in enumerate(range(0, len(before), size)):
        if values[index] is None or before[start : start + size] != after[start : start + size]:
            values[index] = pointer[index]


class Function:
    """A C function, which runs without the GIL. The options refer to parameters by position.

    counts: for a count, the arrays that must have that many elements. All but the first may be NULL.
    required: the pointers that may not be NULL.
    frees: whether the first argument is gone afterwards.
    keeps: whether C uses arguments after the call. They then live until its deallocator runs, or else forever.
    """

    def __init__(
        self,
        library: Any,
        name: str,
        declaration: str,
        result: CType,
        parameters: Mapping[str, CType],
        *,
        counts: Mapping[int, Sequence[int]] | None = None,
        required: Sequence[int] = (),
        frees: bool = False,
        keeps: bool = False,
        variadic: bool = False,
    ) -> None:
        self.__name__, self.__doc__ = name, declaration
        self._library, self._result = library, result
        self._names, self._types = list(parameters), list(parameters.values())
        self._counts, self._required = counts or {}, required
        self._frees, self._keeps, self._variadic = frees, keeps, variadic

    def __repr__(self) -> str:
        return f"<C function {self.__name__}>"

    @functools.cached_property
    def _entry(self) -> Any:
        entry = self._library[self.__name__]
        entry.restype, entry.argtypes = self._result.raw, [kind.raw for kind in self._types]
        return entry

    def __call__(self, *arguments: Any) -> Any:
        count = len(self._types)
        if len(arguments) < count or (len(arguments) > count and not self._variadic):
            raise TypeError(f"{self.__name__} takes ({', '.join(self._names)}), got {len(arguments)} arguments")
        kept: list[Any] = []
        values, raws = [], []
        for at, argument in enumerate(arguments[:count]):
            try:
                values.append(self._checked(at, argument))
                raws.append(self._types[at].to_c(values[at], kept))
            except (TypeError, ValueError, OverflowError) as error:
                raise type(error)(f"{self.__name__}, argument {self._names[at]}: {error}") from None
        self._check_counts(values)
        results = [
            (argument, value, ctypes.string_at(int(value), len(argument) * kind.target.size))
            for argument, value, kind in zip(arguments, values, self._types, strict=False)
            if isinstance(argument, list) and isinstance(kind, PointerType) and not kind.const
        ]
        entry = self._entry
        if self._keeps:
            self._lend(kept, arguments, raws)
        if self._frees and values[0] is not None:
            kept += values[0]._mark_deleted()
        raw = entry(*raws, *map(_variadic_value, arguments[count:]))
        for result in results:
            _write_back(*result)
        return self._result.from_c(raw)

    def _checked(self, at: int, argument: Any) -> Any:
        """The argument, as a Pointer if it stands for one."""
        if not isinstance(kind := self._types[at], PointerType):
            return argument
        if (pointer := kind.pointer_for(argument)) is None:
            if at in self._required:
                raise TypeError(f"expected {kind.name}, got None")
        elif self._frees and at == 0 and pointer._block:
            raise ValueError("C cannot free memory that Python owns")
        return pointer

    def _check_counts(self, values: Sequence[Any]) -> None:
        for at, arrays in self._counts.items():
            count = values[at][0] if isinstance(values[at], Pointer) else values[at] or 0
            for array in arrays:
                if (pointer := values[array]) is None:
                    room = 0 if array == arrays[0] else count
                elif pointer._block:
                    target = self._types[array].target  # type: ignore[attr-defined]
                    room = (pointer._block.end - int(pointer)) // (1 if target is VOID else target.size)
                else:
                    continue
                if count > room:
                    problem = f"{self._names[at]} is {count}, but {self._names[array]} holds {room}"
                    raise ValueError(f"{self.__name__}: {problem}")

    def _lend(self, kept: list[Any], arguments: Sequence[Any], raws: list[Any]) -> None:
        number = next(_loan_numbers)
        if "deallocator_arg" in self._names:
            at = self._names.index("deallocator_arg")
            _loans[number] = (kept, arguments[at - 1], arguments[at])
            raws[at - 1 : at + 1] = _END_LOAN, number
        elif "delete_data" in self._names:  # It follows a callback and the data that this takes first.
            at = self._names.index("delete_data")
            callback, data, delete_data = arguments[at - 2 : at + 1]
            with_data = callback and (lambda _, *others: callback(data, *others))
            raws[at - 2 : at + 1] = self._types[at - 2].to_c(with_data, kept), number, _END_CALLBACK_LOAN
            _loans[number] = (kept, delete_data, data)
        else:
            _keep_forever(kept)
