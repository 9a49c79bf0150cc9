"""Calling an op with the keywords, conversions and results that tf.raw_ops has for it."""

from __future__ import annotations

import collections
import contextlib
import inspect
import keyword
import struct
from collections.abc import Iterable, Mapping
from typing import Any

from tfc._attr_values import encode_attribute
from tfc._bindings.execution import execute
from tfc._bindings.tensor import Operand, Tensor, as_tensor
from tfc._dtypes import ConversionError, DType
from tfc._op_defs import Argument, Attribute, OpDef
from tfc._variable import Variable

_REDUCTIONS = ["All", "Any", "EuclideanNorm", "Max", "Mean", "Min", "Prod", "Sum"]
# By op and declared name, the keywords that differ in Python.
_RENAMED = {
    **{(op, "reduction_indices"): "axis" for op in _REDUCTIONS},
    ("ExpandDims", "dim"): "axis",
    ("Select", "t"): "x",
    ("Select", "e"): "y",
    ("Split", "split_dim"): "axis",
    ("SplitV", "split_dim"): "axis",
    ("Squeeze", "squeeze_dims"): "axis",
    ("Where", "input"): "condition",
}
# By op, the defaults that differ in Python.
_OTHER_DEFAULTS = {"SdcaOptimizer": {"adaptative": True}, "SdcaOptimizerV2": {"adaptive": True}}


def _first_of_its_type(value: object, attribute: Attribute) -> Tensor:
    """The value keeps its own dtype if the op lists that, and otherwise takes the op's default if it can."""
    tensor = as_tensor(value)
    if attribute.has_default and tensor.dtype not in attribute.allowed:
        with contextlib.suppress(ConversionError):
            return as_tensor(value, attribute.default)
    return tensor


def _items(argument: Argument, value: Any) -> list[object]:
    if not argument.is_list:
        return [value]
    if isinstance(value, (str, bytes)) or not isinstance(value, Iterable):
        raise TypeError(f"expected a list, got {type(value).__name__}")
    return list(value)


def _describe_argument(argument: Argument) -> str:
    dtype = argument.dtype or argument.type_attr or argument.type_list_attr
    return f"{'a list of tensors' if argument.is_list else 'a tensor'} of {dtype}"


def _describe_attribute(attribute: Attribute) -> str:
    return attribute.kind + (f", among {', '.join(map(str, attribute.allowed))}" if attribute.allowed else "")


class OpCaller:
    def __init__(self, op: OpDef) -> None:
        self._op = op
        inferred = {name for given in op.inputs for name in (given.type_attr, given.number_attr, given.type_list_attr)}
        self._inputs = {self._keyword(argument.name): argument for argument in op.inputs}
        self._attribute_names = {self._keyword(name): name for name in op.attributes if name not in inferred}
        attributes = {word: op.attributes[name] for word, name in self._attribute_names.items()}
        self._required = dict.fromkeys(
            [*self._inputs, *(word for word in attributes if not attributes[word].has_default)]
        )
        self._defaults = {word: attributes[word].default for word in attributes if attributes[word].has_default}
        self._defaults |= _OTHER_DEFAULTS.get(op.name, {})
        if "name" not in self._required:
            self._defaults.setdefault("name", None)
        self._output_names = [output.name for output in op.outputs]
        self._results: Any = len(op.outputs) > 1 and collections.namedtuple(op.name, self._output_names, rename=True)

    def _keyword(self, name: str) -> str:
        return _RENAMED.get((self._op.name, name), name + "_" * keyword.iskeyword(name))

    def signature(self) -> inspect.Signature:
        defaults = dict.fromkeys(self._required, inspect.Parameter.empty) | self._defaults
        kind = inspect.Parameter.KEYWORD_ONLY
        return inspect.Signature([inspect.Parameter(word, kind, default=value) for word, value in defaults.items()])

    def docstring(self) -> str:
        op = self._op
        arguments = {word: _describe_argument(argument) for word, argument in self._inputs.items()}
        arguments |= {word: _describe_attribute(op.attributes[name]) for word, name in self._attribute_names.items()}
        arguments.setdefault("name", "ignored")
        sections = {
            "Args": arguments,
            "Inferred from the inputs": {
                name: _describe_attribute(attribute)
                for name, attribute in op.attributes.items()
                if name not in self._attribute_names.values()
            },
            "Returns": {output.name: _describe_argument(output) for output in op.outputs},
        }
        lines = [f"Run the op {op.name}."]
        for title, entries in sections.items():
            if entries:
                lines += ["", f"{title}:", *(f"    {name}: {text}" for name, text in entries.items())]
        return "\n".join(lines)

    def __call__(self, keywords: Mapping[str, object]) -> Any:
        op = self._op
        if unknown := [word for word in keywords if word not in self._required and word not in self._defaults]:
            raise TypeError(f"{op.name} has no argument {unknown[0]!r}; it takes {self.signature()}")
        if missing := [word for word in self._required if word not in keywords]:
            raise TypeError(f"{op.name} lacks the arguments {', '.join(missing)}")
        outputs = execute(op.name, self._convert_inputs(keywords), self._convert_attrs(keywords), self._output_names)
        results = [
            tensors if output.is_list else tensors[0] for output, tensors in zip(op.outputs, outputs, strict=True)
        ]
        return self._results(*results) if self._results else results[0] if results else None

    def _blame(self, word: str, error: Exception) -> Exception:
        kinds = (ConversionError, ValueError, OverflowError)
        kind = next((kind for kind in kinds if isinstance(error, kind)), TypeError)
        return kind(f"argument {word!r} of {self._op.name}: {error}")

    def _convert_inputs(self, keywords: Mapping[str, object]) -> list[Tensor | list[Tensor]]:
        """Of the inputs that share a dtype, a tensor decides it, or else the first of them."""
        values: dict[str, list[object]] = {}
        dtypes: dict[str, DType] = {}
        inputs: list[Tensor | list[Tensor]] = []
        try:
            for word, argument in self._inputs.items():
                values[word] = _items(argument, keywords[word])
                for value in values[word]:
                    if argument.type_attr and isinstance(value, Operand):
                        dtypes.setdefault(argument.type_attr, value.dtype)
            for word, argument in self._inputs.items():
                tensors = [self._convert_input(argument, value, dtypes) for value in values[word]]
                inputs.append(tensors if argument.is_list else tensors[0])
        except (TypeError, ValueError) as error:
            raise self._blame(word, error) from None
        return inputs

    def _convert_input(self, argument: Argument, value: object, dtypes: dict[str, DType]) -> Tensor:
        if argument.dtype is DType.resource and isinstance(value, Variable):
            return value.handle
        if not argument.type_attr or argument.type_attr in dtypes:
            return as_tensor(value, dtypes.get(argument.type_attr, argument.dtype))
        tensor = _first_of_its_type(value, self._op.attributes[argument.type_attr])
        dtypes[argument.type_attr] = tensor.dtype
        return tensor

    def _convert_attrs(self, keywords: Mapping[str, object]) -> dict[str, bytes | Tensor]:
        attributes: dict[str, bytes | Tensor] = {}
        for word, name in self._attribute_names.items():
            kind, value = self._op.attributes[name].kind, keywords.get(word)
            if value is None:
                value = _OTHER_DEFAULTS.get(self._op.name, {}).get(word)
            if value is not None or word in self._required:
                try:
                    attributes[name] = encode_attribute(kind, value)
                except (TypeError, ValueError, OverflowError, struct.error) as error:
                    raise self._blame(word, error) from None
        return attributes
