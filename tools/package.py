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
from tools.library import build_libraries, install_file, libraries_in_package, sources

HEADERS_IN_PACKAGE = Path("tfc/include")


def package_files() -> list[Path]:
    """What `complete_package` writes, from the folder that holds the package."""
    headers = ["tfc" / header for header in sources("include", "*.h")]
    return [*libraries_in_package(), *extension_files(), *CAPI_FILES, *headers]


def complete_package(destination: Path) -> None:
    """Build what is out of date, and copy everything into the tfc package under `destination`."""
    library, *companions = build_libraries()
    headers = [ROOT / header for header in sources("include", "*.h")]
    built = [library, *companions, *build_extensions(library), *build_capi(), *headers]
    shutil.rmtree(destination / HEADERS_IN_PACKAGE, ignore_errors=True)
    for source, file in zip(built, package_files(), strict=True):
        install_file(source, destination / file)


if __name__ == "__main__":
    try:
        complete_package(ROOT)
    except BuildError as error:
        sys.exit(str(error))
