"""Render Python's Unicode case mappings as the C tables that tfc/_runtime/ops/case_table.h declares."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

# The other planes hold only ideographs and private characters.
_CHARACTERS = [chr(code) for code in (*range(0x20000), *range(0xE0000, 0xE1000))]
_SIGMA, _FINAL_SIGMA = "\N{GREEK CAPITAL LETTER SIGMA}", "\N{GREEK SMALL LETTER FINAL SIGMA}"


@dataclass
class _Run:
    first: int
    last: int
    step: int
    value: int | str


def _runs(values: Iterable[tuple[int, int | str]]) -> list[_Run]:
    runs: list[_Run] = []
    for code, value in values:
        run = runs[-1] if runs else None
        if run and run.value == value and code - run.last in ((1, 2) if run.first == run.last else (run.step,)):
            run.step, run.last = code - run.last, code
        else:
            runs.append(_Run(code, code, 1, value))
    return runs


def _render(name: str, values: Iterable[tuple[int, int | str]]) -> str:
    rows = "".join(f"  {{{run.first}, {run.last}, {run.step}, {run.value}}},\n" for run in _runs(values))
    return (
        f"static const CaseRun {name}_runs[] = {{\n{rows}}};\n"
        f"const CaseTable {name} = {{{name}_runs, sizeof {name}_runs / sizeof(CaseRun)}};\n"
    )


def _mapping(convert: Callable[[str], str], expansions: list[str]) -> Iterable[tuple[int, int | str]]:
    for character, converted in zip(_CHARACTERS, map(convert, _CHARACTERS), strict=True):
        if len(converted) > 1:
            yield ord(character), f"FIRST_CASE_EXPANSION + {len(expansions)}"
            expansions.append(converted)
        elif converted != character:
            yield ord(character), ord(converted) - ord(character)


def _roles() -> Iterable[tuple[int, str]]:
    """Python shows the properties Cased and Case_Ignorable only through what they do to a sigma."""
    for character in _CHARACTERS:
        if f"A{character}{_SIGMA}".lower()[-1] == _FINAL_SIGMA:
            is_cased = f"{character}{_SIGMA}".lower()[-1] == _FINAL_SIGMA
            yield ord(character), "ROLE_CASED" if is_cased else "ROLE_IGNORABLE"


def render_c() -> str:
    expansions: list[str] = []
    tables = [
        _render("lower_case_table", _mapping(str.lower, expansions)),
        _render("upper_case_table", _mapping(str.upper, expansions)),
        _render("case_role_table", _roles()),
    ]
    literals = "".join('  "' + "".join(f"\\{byte:o}" for byte in text.encode()) + '",\n' for text in expansions)
    tables.append(f"const char case_expansions[][CASE_EXPANSION_SIZE] = {{\n{literals}}};\n")
    return "\n".join(['#include "ops/case_table.h"\n', *tables])
