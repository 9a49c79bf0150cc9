"""Lists, tuples and dicts, nested to any depth. All else is a leaf."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from typing import Any

_CONTAINERS = (list, tuple, dict)


def flatten(nest: Any) -> list[Any]:
    if not isinstance(nest, _CONTAINERS):
        return [nest]
    return [leaf for item in (nest.values() if isinstance(nest, dict) else nest) for leaf in flatten(item)]


def map_leaves(function: Callable[[Any], Any], nest: Any) -> Any:
    if not isinstance(nest, _CONTAINERS):
        return function(nest)
    if isinstance(nest, dict):
        mapped = copy.copy(nest)
        for key, item in nest.items():
            mapped[key] = map_leaves(function, item)
        return mapped
    items = [map_leaves(function, item) for item in nest]
    return type(nest)(*items) if hasattr(nest, "_fields") else type(nest)(items)


def with_leaves(nest: Any, leaves: Iterable[Any]) -> Any:
    remaining = iter(leaves)
    return map_leaves(lambda _: next(remaining), nest)


def flatten_like(model: Any, nest: Any, subject: str) -> list[Any]:
    """What the nest has in the place of each of the model's leaves, which may itself be a list of numbers."""
    if not isinstance(model, _CONTAINERS):
        return [nest]
    if isinstance(model, dict):
        if not isinstance(nest, dict) or nest.keys() != model.keys():
            raise ValueError(f"{subject} must have a dict with the keys {list(model)}, but has {_outline(nest)}")
        return [leaf for key in model for leaf in flatten_like(model[key], nest[key], subject)]
    if not isinstance(nest, (list, tuple)) or len(nest) != len(model):
        raise ValueError(f"{subject} must have a list or tuple of {len(model)}, but has {_outline(nest)}")
    return [leaf for inner, item in zip(model, nest, strict=True) for leaf in flatten_like(inner, item, subject)]


def _outline(nest: object) -> str:
    if isinstance(nest, dict):
        return f"a dict with the keys {list(nest)}"
    return f"a {type(nest).__name__}" + (f" of {len(nest)}" if isinstance(nest, (list, tuple)) else "")
