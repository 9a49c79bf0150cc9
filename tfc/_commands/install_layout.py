"""What `tfc install` puts under a prefix. Nothing in it names the prefix, so the tree can be moved."""

import ctypes
from dataclasses import dataclass
from pathlib import Path

import tfc

FRAMEWORK_FOLDER = Path("lib/tfc-framework")

_PKG_CONFIG = """\
prefix=${{pcfiledir}}/../..
libdir=${{prefix}}/lib
includedir=${{prefix}}/include

Name: {name}
Description: The TensorFlow C API, from tfc
Version: {version}
Cflags: -I${{includedir}}
Libs: -L${{libdir}} -l{name}
"""

_CMAKE_CONFIG = """\
if(NOT TARGET tfc::tfc)
  get_filename_component(_tfc_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(tfc::tfc SHARED IMPORTED)
  set_target_properties(tfc::tfc PROPERTIES
    IMPORTED_LOCATION "${_tfc_prefix}/lib/libtfc.so"
    IMPORTED_SONAME libtfc.so
    INTERFACE_INCLUDE_DIRECTORIES "${_tfc_prefix}/include")
  unset(_tfc_prefix)
endif()
"""

_CMAKE_VERSION = """\
# tfc's ABI only grows, so a release serves any request for an earlier one.
if(PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION
    OR (PACKAGE_FIND_VERSION_RANGE_MAX STREQUAL "INCLUDE" AND PACKAGE_VERSION VERSION_GREATER PACKAGE_FIND_VERSION_MAX)
    OR (PACKAGE_FIND_VERSION_RANGE_MAX STREQUAL "EXCLUDE"
      AND NOT PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION_MAX))
  set(PACKAGE_VERSION_COMPATIBLE FALSE)
else()
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
"""


@dataclass(frozen=True)
class Link:
    target: str


Entry = bytes | Link


def _copies(source: Path, folder: str) -> dict[Path, Entry]:
    return {
        folder / file.relative_to(source): file.read_bytes() for file in sorted(source.rglob("*")) if file.is_file()
    }


def _names(folder: Path, stem: str) -> dict[Path, Entry]:
    """One name for the loader and one for the linker."""
    return {folder / f"{stem}.so.2": Link("libtfc.so"), folder / f"{stem}.so": Link(f"{stem}.so.2")}


def _tensorflow_version() -> str:
    return str(ctypes.CFUNCTYPE(ctypes.c_char_p)(("TF_Version", ctypes.CDLL(tfc.get_library())))().decode())


def layout(*, framework_names: bool) -> dict[Path, Entry]:
    """By path from the prefix. A link comes after its target."""
    texts = {
        "lib/pkgconfig/tensorflow.pc": _PKG_CONFIG.format(name="tensorflow", version=_tensorflow_version()),
        "lib/pkgconfig/tfc.pc": _PKG_CONFIG.format(name="tfc", version=tfc.__version__),
        "lib/cmake/tfc/tfcConfig.cmake": _CMAKE_CONFIG,
        "lib/cmake/tfc/tfcConfigVersion.cmake": f'set(PACKAGE_VERSION "{tfc.__version__}")\n{_CMAKE_VERSION}',
    }
    entries = _copies(Path(tfc.get_library()).parent, "lib") | _names(Path("lib"), "libtensorflow")
    entries |= _copies(Path(tfc.get_include()), "include")
    entries |= {Path(path): text.encode() for path, text in texts.items()}
    if framework_names:
        entries[FRAMEWORK_FOLDER / "libtfc.so"] = Link("../libtfc.so")
        for stem in ("libtensorflow", "libtensorflow_framework", "libtensorflow_cc"):
            entries |= _names(FRAMEWORK_FOLDER, stem)
    return entries
