"""Parse the public headers into types, constants and functions."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from tools.headers import python_name, read_headers, split_statements
from tools.jobs import BuildError

_BUILT_IN = re.compile(r"void|bool|float|double|size_t|u?int(8|16|32|64)_t|(unsigned )?(char|int)")
_DECLARATION = re.compile(
    r"(?P<const>const )?(?:(?P<tag>struct|union|enum) )?(?P<base>(?:unsigned )?\w+) ?"
    r"(?P<stars>(?:\* ?(?:const\b ?)?)*)(?P<name>\w*)(?:\[(?P<length>.+)\])?"
)


@dataclass(frozen=True)
class Named:
    """A built-in type, a struct, a union or an enum."""

    name: str


@dataclass(frozen=True)
class PointerTo:
    target: Type
    const: bool  # Of the target.


@dataclass(frozen=True)
class ArrayOf:
    element: Type
    length: str


@dataclass(frozen=True)
class Prototype:
    """A function or, as a type, a pointer to one."""

    result: Type
    parameters: dict[str, Type]
    variadic: bool


Type = Named | PointerTo | ArrayOf | Prototype


@dataclass(frozen=True)
class Record:
    """The body of a struct or a union."""

    fields: dict[str, Type]
    is_union: bool


@dataclass(frozen=True)
class Enumeration:
    members: dict[str, str]


@dataclass
class Interface:
    """Values are Python expressions, which may use the names defined before them."""

    structs: set[str] = field(default_factory=set)  # With a body or without.
    definitions: dict[str, Record | Enumeration | str] = field(default_factory=dict)  # A str is a constant's value.
    typedefs: dict[str, Type] = field(default_factory=dict)
    functions: dict[str, Prototype] = field(default_factory=dict)
    declarations: dict[str, str] = field(default_factory=dict)  # Of the functions, in C.

    def add(self, statement: str) -> None:
        if match := re.fullmatch(r"#define (\w+) (.+)", statement):
            self._add_macro(*match.groups())
        elif statement.startswith("#"):
            pass
        elif match := re.fullmatch(r"TF_CAPI_EXPORT extern (([^(]+?)(\w+)\((.*)\));", statement):
            self.functions[match[3]] = self._prototype(match[2], match[4])
            self.declarations[match[3]] = match[1].replace("( ", "(")
        elif match := re.fullmatch(r"(?:typedef )?enum (\w*) ?\{(.+)\} ?(\w*);", statement):
            self._add_enum(match[3] or match[1], match[2])
        elif match := re.fullmatch(r"(?:typedef )?(struct|union) (\w*) ?\{(.+)\} ?(\w*);", statement):
            self._add_record(match[4] or match[2], match[1], match[3])
        elif match := re.fullmatch(r"(?:typedef )?struct (\w+)(?: \1)?;", statement):
            self.structs.add(match[1])
        elif match := re.fullmatch(r"typedef ([^{]+);", statement):
            name, meaning = self._declaration(match[1])
            self.typedefs[name] = meaning
        else:
            raise BuildError(f"no rule turns this declaration into Python: {statement}")

    def _add_macro(self, name: str, value: str) -> None:
        """Takes those that stand for a type or an integer."""
        if _BUILT_IN.fullmatch(value) or value in self.typedefs:
            self.typedefs[name] = self._declaration(value)[1]
        elif match := re.fullmatch(r"TF_OFFSET_OF_END\( ?(\w+), (\w+)\)", value):
            self.definitions[name] = f"{match[1]}._end_of({python_name(match[2])!r})"
        elif value in self.definitions or re.fullmatch(r"-?\d+|0x\w+", value):
            self.definitions[name] = value

    def _add_enum(self, name: str, body: str) -> None:
        members, value = {}, "-1"
        for member, given in re.findall(r"(\w+)(?: = ([^,]+))?", body):
            members[member] = value = given.strip() or f"({value}) + 1"
        if name:
            self.definitions[name] = Enumeration(members)
        self.definitions |= {member: f"{name}.{member}" for member in members} if name else members

    def _add_record(self, name: str, keyword: str, body: str) -> None:
        self.structs.add(name)
        fields: dict[str, Type] = {}
        for member in split_statements(body):
            if inner := re.fullmatch(r"(struct|union) \{(.+)\} (\w+);", member):
                self._add_record(f"_{name}_{inner[3]}", inner[1], inner[2])
                fields[inner[3]] = Named(f"_{name}_{inner[3]}")
            else:
                fields.update([self._declaration(member.rstrip(" ;"))])
        self.definitions[name] = Record(fields, keyword == "union")

    def _prototype(self, result: str, parameter_list: str) -> Prototype:
        texts = [text.strip() for text in re.findall(r"(?:[^,(]|\([^)]*\))+", parameter_list)]
        declared = [self._declaration(text) for text in texts if text not in ("void", "...")]
        parameters = {name or f"argument_{index}": kind for index, (name, kind) in enumerate(declared, 1)}
        return Prototype(self._declaration(result)[1], parameters, "..." in texts)

    def _declaration(self, text: str) -> tuple[str, Type]:
        """The name, which may be empty, and the type."""
        if function := re.fullmatch(r"([^(]+)\(\*(\w*)\)\((.*)\)", text):
            return python_name(function[2]), self._prototype(function[1], function[3])
        if not (match := _DECLARATION.fullmatch(text.strip())):
            raise BuildError(f"no rule turns this declaration into Python: {text}")
        base = match["base"]
        if match["tag"] == "struct":
            self.structs.add(base)
        if not (_BUILT_IN.fullmatch(base) or base in self.structs or base in self.definitions | self.typedefs):
            raise BuildError(f"the type {base} is not declared before: {text}")
        kind, const = self.typedefs.get(base, Named(base)), bool(match["const"])
        for qualifier in match["stars"].split("*")[1:]:
            kind, const = PointerTo(kind, const), "const" in qualifier
        return python_name(match["name"]), ArrayOf(kind, match["length"]) if match["length"] else kind


def read_interface(include: Path) -> Interface:
    interface = Interface()
    for statements in read_headers(include).values():
        for statement in statements:
            interface.add(statement)
    return interface
