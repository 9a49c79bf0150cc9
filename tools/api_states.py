"""Tell from the runtime's source what each of TensorFlow's functions does in tfc.

A refusal is in api/refusals.pyx. A function without effect has a docstring that begins "No effect: ".
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from tools.entry_points import entry_points
from tools.jobs import BuildError

IMPLEMENTED, NO_EFFECT, REFUSED, ABSENT = "implemented", "no effect", "refused", "absent"

_REASON = re.compile(r'^cdef void (refuse_\w+)\(Status\* status\).*\n    refuse\(status, "(.+)"\)$', re.MULTILINE)
_REMARK = re.compile(r'""".*?"""|#[^\n]*', re.DOTALL)
_IDLE_LINE = re.compile(r'|pass|return( (-?\d+|NULL|True|False))?|status_clear\(\w+\)|begin_call\([\w, "]+\)')
_ALWAYS_UNIMPLEMENTED = re.compile(r"^(    )?status_fail\(\w+, TF_UNIMPLEMENTED", re.MULTILINE)


@dataclass(frozen=True)
class State:
    kind: str
    reason: str = ""


def _state(name: str, body: str, reasons: dict[str, str]) -> State:
    if note := re.match(r'"""No effect: (.+?)\."""', body):
        return State(NO_EFFECT, note[1])
    if (helper := body.partition("(")[0]) in reasons:
        return State(REFUSED, reasons[helper])
    code = _REMARK.sub("", body)
    if _ALWAYS_UNIMPLEMENTED.search(code) or all(_IDLE_LINE.fullmatch(line.strip()) for line in code.splitlines()):
        raise BuildError(f"{name} does no work: move it to api/refusals.pyx, or begin its docstring with 'No effect: '")
    return State(IMPLEMENTED)


def states(source: str) -> dict[str, State]:
    """Of the functions that the source defines."""
    reasons = dict(_REASON.findall(source))
    return {name: _state(name, body, reasons) for name, body in entry_points(source).items()}
