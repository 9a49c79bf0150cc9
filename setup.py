"""Connects setuptools to the build in tools/, which runs in parallel and keeps its objects in build/native/."""

import sys
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

sys.path.insert(0, str(Path(__file__).resolve().parent))

from tools.extensions import OLDEST_PYTHON
from tools.jobs import ROOT, BuildError
from tools.package import complete_package, package_files


class BinaryDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class BuildNative(build_ext):
    def run(self) -> None:
        try:
            complete_package(ROOT if self.inplace else Path(self.build_lib))
        except BuildError as error:
            raise CompileError(str(error)) from None

    def get_source_files(self) -> list[str]:
        return []  # MANIFEST.in names them.

    def get_outputs(self) -> list[str]:
        return [str(self.build_lib / file) for file in package_files()]

    def get_output_mapping(self) -> dict[str, str]:
        return dict(zip(self.get_outputs(), map(str, package_files()), strict=True)) if self.inplace else {}


if __name__ == "__main__":
    setup(
        distclass=BinaryDistribution,
        cmdclass={"build_ext": BuildNative},
        options={"bdist_wheel": {"py_limited_api": "cp{}{}".format(*OLDEST_PYTHON)}},
    )
