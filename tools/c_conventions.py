"""What the C API's names say about a function beyond its types. tfc.capi checks calls against this."""

from __future__ import annotations

import re

from tools.c_interface import Interface, Named, PointerTo, Prototype, Type

TEXT = PointerTo(Named("char"), const=True)
_COUNT = re.compile(r"n(um_\w+|inputs|(control_)?outputs|targets|containers|x|y)|max_\w+|(\w+_)?(len|length|size)")
_BYTE_COUNT = re.compile(r"(\w+_)?(len|length|size)")
_REQUIRED_TEXT = re.compile(r"(attr|arg|op|oper|op_or_function|function)_name|op_type|export_dir|key")

# Where the names mislead.
_RETURN_UNTERMINATED_BYTES = {"TF_StringGetDataPointer"}
_RETURN_TEXT_TO_FREE = {"TF_GraphDebugString"}
_ALSO_FREE = {
    "TF_FinishOperation",
    "TF_FinishOperationLocked",
    "TF_DeletePRunHandle",
    "TF_CloseWritableFile",
    "TF_StringStreamDone",
    "TF_JoinThread",
    "TF_RegisterOpDefinition",
    "TF_ReleaseVariableInputLockHolder",
}
_KEEP_THEIR_BYTES = {"TF_StringAssignView"}
_OPTIONAL_ARRAYS = {"output_gradients", "rows"}
_DISTANT_ARRAYS = {"ny": "dx", "nx": "dy"}  # Of TF_AddGradients, by their count.


def returns_text(name: str, function: Prototype) -> bool:
    return function.result == TEXT and name not in _RETURN_UNTERMINATED_BYTES | _RETURN_TEXT_TO_FREE


def _points_to_struct(kind: Type, interface: Interface) -> bool:
    return isinstance(kind, PointerTo) and isinstance(kind.target, Named) and kind.target.name in interface.structs


def _may_be_array(position: int, kind: Type, interface: Interface) -> bool:
    """A struct that comes first, has no body or is a TF_Buffer is always a single one."""
    match kind:
        case PointerTo(Named(name)) if name in interface.structs:
            return position > 0 and name in interface.definitions and name != "TF_Buffer"
    return isinstance(kind, PointerTo)


def _counted_arrays(function: Prototype, interface: Interface) -> dict[int, list[int]]:
    """By the position of a count, those of its arrays: the ones before it, or else the ones after.

    The first, which cannot be NULL, is the nearest that is not known to be optional.
    """
    names, kinds = list(function.parameters), list(function.parameters.values())
    unclaimed = {at for at, kind in enumerate(kinds) if _may_be_array(at, kind, interface)}

    def claim(count: int, step: int) -> list[int]:
        arrays, at = [], count + step
        while at in unclaimed and (kinds[at] != TEXT or (at == count - 1 and _BYTE_COUNT.fullmatch(names[count]))):
            arrays.append(at)
            unclaimed.remove(at)
            at += step
        return arrays

    counted = {}
    for at, (name, kind) in enumerate(function.parameters.items()):
        if isinstance(kind, Named) and _COUNT.fullmatch(name):
            counted[at] = sorted(claim(at, -1) or claim(at, 1), key=lambda array: names[array] in _OPTIONAL_ARRAYS)
            if _DISTANT_ARRAYS.get(name) in names:
                counted[at].append(names.index(_DISTANT_ARRAYS[name]))
        elif name == "num_retvals":  # The one count that is passed by pointer.
            counted[at] = claim(at, -1)
    return {count: arrays for count, arrays in counted.items() if arrays}


def conventions(name: str, function: Prototype, interface: Interface) -> dict[str, object]:
    """The options of tfc._ffi.functions.Function that apply."""
    kinds = list(function.parameters.values())
    frees = name in _ALSO_FREE or bool(re.match(r"[A-Z]+_Delete", name) and _points_to_struct(kinds[0], interface))
    callbacks = [parameter for parameter, kind in function.parameters.items() if isinstance(kind, Prototype)]
    options = {
        "counts": _counted_arrays(function, interface),
        "required": [
            at
            for at, (parameter, kind) in enumerate(function.parameters.items())
            if (kind == TEXT and _REQUIRED_TEXT.fullmatch(parameter))
            or (at == 0 and _points_to_struct(kind, interface) and "_Delete" not in name)
            or (isinstance(kind, PointerTo) and kind.target == Named("TSL_Status"))
        ],
        "frees": frees,
        "keeps": name in _KEEP_THEIR_BYTES or callbacks not in ([], ["visitor"]),
        "variadic": function.variadic,
    }
    return {option: value for option, value in options.items() if value}
