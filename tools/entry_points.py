"""Find TensorFlow's functions in the runtime's source."""

from __future__ import annotations

import re

from tools.jobs import ROOT

RUNTIME = ROOT / "tfc/_runtime"

_ENTRY_POINT = re.compile(r"^cdef public [^(]*\b(TFE?_\w+)\(.*? nogil:(.*?)(?=^\S|\Z)", re.MULTILINE | re.DOTALL)
_VERBATIM_ENTRY_POINT = re.compile(r"^    \w[\w *]*\b(TFE?_\w+)\([^;{]*\) \{(.*?)^    \}", re.MULTILINE | re.DOTALL)
_IN_NAMESPACE = re.compile(r'^ *IN_NAMESPACE\((\w+), \d+, "(\w+)"\)', re.MULTILINE)


def runtime_source() -> str:
    return "\n".join(module.read_text() for module in sorted(RUNTIME.rglob("*.pyx")))


def entry_points(source: str) -> dict[str, str]:
    """The body of each TF_* and TFE_* function, by its name."""
    return {name: body.strip() for name, body in _ENTRY_POINT.findall(source) + _VERBATIM_ENTRY_POINT.findall(source)}


def render_second_versions() -> str:
    """A linker script that exports each of TensorFlow's functions under the version `tensorflow` too.

    A script can do so for symbols of any object, while `.symver` works only beside the definition.
    """
    source = runtime_source()
    mangled = [f"_ZN10tensorflow{len(name)}{name}E{parameters}" for name, parameters in _IN_NAMESPACE.findall(source)]
    return "".join(f'"{name}@tensorflow" = {name};\n' for name in [*entry_points(source), *mangled])
