"""Add to the tfc package all that is built: the library, its headers, the extension modules and tfc.capi.

Run as a module, it updates the package in the checkout.
"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from tools.capi import CAPI_FILES, build_capi
from tools.extensions import build_extensions, extension_files
from tools.jobs import ROOT, BuildError
from tools.library import LIBRARY_IN_PACKAGE, build_library, install_file, sources

HEADERS_IN_PACKAGE = Path("tfc/include")


def package_files() -> list[Path]:
    """What `complete_package` writes, from the folder that holds the package."""
    headers = ["tfc" / header for header in sources("include", "*.h")]
    return [LIBRARY_IN_PACKAGE, *extension_files(), *CAPI_FILES, *headers]


def complete_package(destination: Path) -> None:
    """Build what is out of date, and copy everything into the tfc package under `destination`."""
    library = build_library()
    headers = [ROOT / header for header in sources("include", "*.h")]
    built = [library, *build_extensions(library), *build_capi(), *headers]
    shutil.rmtree(destination / HEADERS_IN_PACKAGE, ignore_errors=True)
    for source, file in zip(built, package_files(), strict=True):
        install_file(source, destination / file)


if __name__ == "__main__":
    try:
        complete_package(ROOT)
    except BuildError as error:
        sys.exit(str(error))
