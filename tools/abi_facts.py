"""Describe what a compiled program relies on in the library and its headers, as named facts."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools.c_interface import ArrayOf, Enumeration, Interface, Named, PointerTo, Prototype, Record, Type, read_interface
from tools.jobs import BuildError

Facts = dict[str, str]


def _output(*command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BuildError(done.stderr)
    return done.stdout


def _spell(kind: Type) -> str:
    """Without the names of parameters and typedefs, which no program depends on."""
    match kind:
        case Named(name):
            return name
        case PointerTo(target, const):
            return f"{_spell(target)}{' const' * const}*"
        case ArrayOf(element):
            return f"{_spell(element)}[]"
        case Prototype(result, parameters, variadic):
            return f"{_spell(result)}({', '.join([*map(_spell, parameters.values()), *['...'] * variadic])})"


def _record_measures(label: str, c_type: str, record: Record, interface: Interface) -> Iterator[tuple[str, ...]]:
    """The count of fields makes one that is slipped into padding a change."""
    summary = f"size %lld, alignment %lld, {len(record.fields)} fields"
    yield f"type {label}: {summary}", f"sizeof({c_type})", f"_Alignof({c_type})"
    for name, kind in record.fields.items():
        member, offset = f"(({c_type} *)0)->{name}", f"offsetof({c_type}, {name})"
        spelling = _spell(kind)
        if spelling.startswith("_") and isinstance(anonymous := interface.definitions[spelling], Record):
            yield from _record_measures(f"{label}.{name}", f"__typeof__({member})", anonymous, interface)
            spelling = "anonymous"
        yield f"field {label}.{name}: offset %lld, size %lld, {spelling}", offset, f"sizeof({member})"


def _measures(interface: Interface) -> Iterator[tuple[str, ...]]:
    """A format for printf, and its arguments."""
    for name, definition in interface.definitions.items():
        if isinstance(definition, Enumeration):
            yield f"type {name}: size %lld", f"sizeof({name})"
        elif not isinstance(definition, Record):
            yield f"constant {name}: %lld", name
        elif not name.startswith("_"):
            yield from _record_measures(name, name, definition, interface)


def _measured_by_compiler(include: Path, headers: list[str], interface: Interface) -> Facts:
    source = "".join(f"#include <{header}>\n" for header in ["stddef.h", "stdio.h", *headers]) + "int main(void) {\n"
    for text, *values in _measures(interface):
        source += f'printf("{text}\\n"{"".join(f", (long long)({value})" for value in values)});\n'
    with tempfile.TemporaryDirectory() as folder:
        _output("cc", f"-I{include}", "-xc", "-", "-o", f"{folder}/measure", stdin=source + "}\n")
        return dict(line.split(": ") for line in _output(f"{folder}/measure").splitlines())


def header_facts(include: Path) -> Facts:
    interface = read_interface(include)
    headers = sorted(str(path.relative_to(include)) for path in include.rglob("*.h"))
    return {
        **{f"header {header}": "present" for header in headers},
        **{f"typedef {name}": _spell(kind) for name, kind in interface.typedefs.items()},
        **{f"function {name}": _spell(function) for name, function in interface.functions.items()},
        **_measured_by_compiler(include, headers, interface),
    }


def library_facts(library: Path) -> Facts:
    exports = re.findall(r"^\w+ [^A] (\w+)(@*)(\S*)$", _output("nm", "-D", "--defined-only", library), re.MULTILINE)
    facts = {f"symbol {name}@{version}": "default" if signs == "@@" else "other" for name, signs, version in exports}
    return facts | {"soname": re.findall(r"soname: \[(.+)\]", _output("readelf", "--dynamic", library))[0]}
