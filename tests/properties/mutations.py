"""Small changes to a valid program: shapes, elements, dtypes, lists, and attributes as the op's signature has them."""

import dataclasses

import numpy as np
import tensorflow as tf

from properties.programs import Result, map_inputs, signature
from support.values import ALL_DTYPES

SMALL_INTS = [-3, -2, -1, -1, 0, 0, 1, 1, 2, 3, 4, 5, 7, 16, 17, 33]
HUGE_INTS = [2**31 - 1, -(2**31), 2**30, 2**31, 2**32, 2**32 + 1, 2**62, 2**63 - 1, -(2**63), 1 - 2**63]
FLOATS = [0.0, -0.0, -1.0, 0.5, 1e-30, 3e9, -3e9, 1e30, -1e30, np.inf, -np.inf, np.nan]
# Any of these may be taken for a path, so none leads out of the current folder.
STRINGS = [b"", b"a", b"0", b"-1", b"a b,c", b"(", b"{}", b"\xff\xc3", b"\0", b"9" * 40, b"4 0,2", b"2 3 -:1,9"]
SIZES = [0, 1, 1, 2, 3, 4, 5, 7, 9, 16, 17, 33, 65]
DTYPES = [np.dtype(dtype) for dtype in ALL_DTYPES]
MOST_ELEMENTS, HIGHEST_RANK = 20_000, 16


def any_int(rng):
    return rng.choice(HUGE_INTS if rng.random() < 0.4 else SMALL_INTS)


def converted(array, dtype):
    if (array.dtype == object) != (dtype.kind == "O"):
        return np.full(array.shape, b"a" if dtype.kind == "O" else 1, dtype)
    with np.errstate(all="ignore"):
        return (array.real if array.dtype.kind == "c" and dtype.kind != "c" else array).astype(dtype)


def resized(array, shape):
    if len(shape) > HIGHEST_RANK or np.prod([dim or 1 for dim in shape], dtype=float) > (
        2**56 if 0 in shape else MOST_ELEMENTS
    ):
        return array
    if 0 in shape or array.size == 0:
        return np.full(shape, b"a" if array.dtype == object else 1, array.dtype)
    return np.resize(array, shape)


def changed_list(items, rng, new_item):
    items, place = list(items), rng.randrange(len(items) + 1)
    kind = rng.choice(["replace"] * 6 + ["insert", "insert", "delete", "delete", "empty", "lengthen", "reverse"])
    if kind == "replace" and items:
        items[place - 1] = new_item()
    elif kind == "delete" and items:
        del items[place - 1]
    elif kind == "lengthen":
        items += [1] * (rng.choice([6, 9, 15, 16, 17]) - len(items)) if type(new_item()) is int else items
    elif kind in ("empty", "reverse"):
        items = [] if kind == "empty" else items[::-1]
    else:
        items.insert(place, new_item())
    return items


def with_other_shape(array, rng):
    shape = changed_list(array.shape, rng, lambda: rng.choice(SIZES))
    if 0 in shape and len(shape) > 1 and rng.random() < 0.3:
        shape[rng.choice([axis for axis in range(len(shape)) if axis != shape.index(0)])] = rng.choice([2**31, 2**40])
    return resized(array, shape)


def with_other_element(array, rng):
    if array.size == 0:
        return with_other_shape(array, rng)
    array, place = array.copy(), rng.randrange(array.size)
    if array.dtype == object:
        old = array.flat[place]
        cut = rng.randrange(len(old) + 1)
        element = rng.choice([rng.choice(STRINGS), old[:cut], old[:cut] + rng.choice(STRINGS) + old[cut + 1 :]])
    elif array.dtype.kind in "iu":
        element = rng.choice([any_int(rng), any_int(rng), int(array.flat[place]) + rng.choice([-1, 1])])
        element = min(max(element, np.iinfo(array.dtype).min), np.iinfo(array.dtype).max)
    else:
        element = rng.choice(FLOATS)
    with np.errstate(all="ignore"):
        array.flat[slice(None) if rng.random() < 0.2 else place] = element
    return array


def changed_input(value, rng, earlier):
    if isinstance(value, list):
        if not value or rng.random() < 0.3:
            return changed_list(value, rng, lambda: rng.choice(value or [np.float32([1])]))
        place = rng.randrange(len(value))
        return [changed_input(item, rng, earlier) if i == place else item for i, item in enumerate(value)]
    if isinstance(value, Result):
        other = with_other_shape(np.ones([2, 3], rng.choice([np.float32, np.float64])), rng)
        return rng.choice([other, Result(rng.randrange(earlier))])
    if rng.random() < 0.05:
        return converted(value, rng.choice(DTYPES))
    is_index = value.dtype.kind in "iO"
    return (with_other_element if rng.random() < (0.65 if is_index else 0.25) else with_other_shape)(value, rng)


def changed_attr(attr, value, rng, functions):
    def any_shape():
        return rng.choice([None, [rng.choice([None, 2**31, 2**62, *SIZES]) for _ in range(rng.randrange(4))]])

    kind = attr.type.removeprefix("list(").removesuffix(")")
    allowed = attr.allowed_values.list
    new_item = {
        "int": lambda: any_int(rng),
        "float": lambda: rng.choice(FLOATS),
        "bool": lambda: rng.random() < 0.5,
        "string": lambda: rng.choice(allowed.s or STRINGS),
        "type": lambda: tf.as_dtype(rng.choice(allowed.type or [*DTYPES, tf.resource, tf.variant])),
        "shape": any_shape,
        "func": lambda: rng.choice([*functions, "missing"]),
        "tensor": lambda: tf.make_tensor_proto(np.ones(rng.choice(SIZES))),
    }[kind]
    if kind == attr.type:
        return new_item()
    return changed_list(attr.default_value.list.i if value is None else value, rng, new_item)


def with_one_change(call, index, rng, functions):
    definition = signature(call.op)
    inferred = {name for arg in definition.input_arg for name in (arg.type_attr, arg.number_attr, arg.type_list_attr)}
    attrs = [attr for attr in definition.attr if attr.name not in inferred]
    if attrs and (not call.inputs or rng.random() < min(0.5, len(attrs) / 6)):
        attr = rng.choice(attrs)
        value = changed_attr(attr, call.attrs.get(attr.name), rng, functions)
        return dataclasses.replace(call, attrs=call.attrs | {attr.name: value})
    inputs = list(call.inputs)
    if inputs:
        place = rng.randrange(len(inputs))
        inputs[place] = changed_input(inputs[place], rng, index)
    return dataclasses.replace(call, inputs=inputs)


def with_all_arrays(program, change):
    def apply(value):
        return value if isinstance(value, Result) else change(value)

    return [dataclasses.replace(call, inputs=map_inputs(apply, call.inputs)) for call in program]


def retyped(program, old, new):
    """Everywhere at once, as is the next change, so that the inputs still agree."""
    program = with_all_arrays(program, lambda array: converted(array, new) if array.dtype == old else array)
    for call in program:
        types = {attr.name for attr in signature(call.op).attr if attr.type == "type"}
        call.attrs = {k: new if k in types and tf.as_dtype(v) == old else v for k, v in call.attrs.items()}
    return program


def with_size_replaced(program, old, new):
    return with_all_arrays(program, lambda array: resized(array, [new if dim == old else dim for dim in array.shape]))


def mutated(program, index, rng, functions):
    """Most changes are to the call at the index."""
    if rng.random() < 0.6:
        program = retyped(program, np.dtype("float64"), np.dtype("float32"))
    if rng.random() < 0.2:
        program = retyped(program, np.dtype(rng.choice(["float32", "float64"])), rng.choice(DTYPES))
    if rng.random() < 0.3:
        program = retyped(program, np.dtype("int32"), np.dtype("int64"))
    while rng.random() < 0.35:
        program = with_size_replaced(
            program, rng.choice([0, 1, 2, 2, 3, 3, 4, 5]), rng.choice([0, 0, 0, 2**40, *SIZES])
        )
    program = list(program)
    for _ in range(rng.choice([0, 1, 1, 1, 1, 2, 2, 3])):
        place = index if rng.random() < 0.8 else rng.randrange(len(program))
        program[place] = with_one_change(program[place], place, rng, functions)
    return program
