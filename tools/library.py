"""Build libtfc.so from csrc/ and tfc/_runtime/. Run as a module, it updates the copy in the checkout."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from tools import case_table, signature_table
from tools.companions import CODECS, available_codecs, build_companions, companion_name
from tools.entry_points import render_second_versions
from tools.jobs import ROOT, BuildError, Job, run_jobs, write_if_changed
from tools.targets import Target, target_of
from tools.translation import translation

BUILD = Path("build/native")
RUNTIME = Path("tfc/_runtime")
LIBRARY_IN_PACKAGE = Path("tfc/lib/libtfc.so")
SYSTEM_LIBRARIES = ["-lm", "-lpthread", "-ldl"]

DIRECTIVES = {"language_level": 3, "cdivision": True, "cpow": True, "boundscheck": False, "wraparound": False}
C_FLAGS = [
    *("-std=gnu11", "-D_GNU_SOURCE=1", "-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"),
    *("-fno-math-errno", "-fno-plt", "-Wall", "-Wextra", "-Iinclude", "-Icsrc", f"-I{RUNTIME}"),
]
# A transcendental function is one long chain of operations, so those of several vectors must be interleaved.
INTERLEAVING_FLAGS = ["-fschedule-insns", "-fsched-pressure"]
CYTHON_C_FLAGS = [
    *("-isystem", sysconfig.get_path("include"), "-fwrapv", "-fno-strict-aliasing", "-DCYTHON_CCOMPLEX=1"),
    # With its initialiser static, all of a module's Python is dead code that the compiler drops unoptimised.
    "-DPyMODINIT_FUNC=static __attribute__((unused)) PyObject *",
    *("-Wno-unused-function", "-Wno-unused-parameter"),
]


@dataclass(frozen=True)
class Variant:
    """One way to compile everything, with its own folder of objects. CC and CFLAGS apply to all."""

    name: str
    flags: tuple[str, ...]
    cc: str = os.getenv("CC", "cc")

    @property
    def folder(self) -> Path:
        return BUILD / self.name

    @property
    def compiler(self) -> list[str]:
        return [*shlex.split(self.cc), *self.flags, *shlex.split(os.getenv("CFLAGS", ""))]

    @property
    def target(self) -> Target:
        return target_of(*self.compiler)

    def compile(self, source: Path, flags: list[str], tag: str = "") -> Job:
        output = self.folder / f"{source}{tag}.o"
        command = [*self.compiler, *C_FLAGS, *self.target.flags, *flags, "-MMD", "-MF", f"{output}.dep"]
        return Job(ROOT / output, [*command, "-c", source, "-o", output], [ROOT / source])


RELEASE = Variant("release", ("-O2", "-ftree-vectorize", "-DNDEBUG"))


def sources(folder: Path | str, pattern: str) -> list[Path]:
    return sorted(path.relative_to(ROOT) for path in (ROOT / folder).rglob(pattern))


def project_version() -> str:
    """Read tfc.__version__ without importing the package, which is not built yet."""
    return str(re.findall(r'^__version__ = "(.+)"', (ROOT / "tfc/__init__.py").read_text(), re.MULTILINE)[0])


def build_primitives(variant: Variant) -> list[Path]:
    """Compile csrc/, its kernels/isa/ once per instruction set, and return the objects."""
    jobs = []
    for source in sources("csrc", "*.c"):
        if source.parent.name == "isa":
            extra = INTERLEAVING_FLAGS if '"simd/math.h"' in (ROOT / source).read_text() else []
            isa_flags = variant.target.isa_flags
            jobs += [variant.compile(source, [*flags, *extra], f".{isa}") for isa, flags in isa_flags.items()]
        elif source.parent != CODECS:
            jobs.append(variant.compile(source, []))
    run_jobs(jobs)
    return [job.output for job in jobs]


def _render_definitions(modules: list[Path], kind: str) -> str:
    """C that calls every `define_*_ops` or `define_*_rules` function, so that no list of them is kept by hand."""
    text = "\n".join((ROOT / module).read_text() for module in modules)
    names = re.findall(rf"^cdef public void (define_\w+_{kind}s)\(\)", text, re.MULTILINE)
    declarations = "".join(f"void {name}(void);\n" for name in names)
    calls = "".join(f"  {name}();\n" for name in names)
    return f"{declarations}\nvoid define_every_{kind}(void) {{\n{calls}}}\n"


def build_runtime(variant: Variant) -> list[Path]:
    """Translate and compile tfc/_runtime/ with the sources generated for it, and return the objects."""
    modules = sources(RUNTIME, "*.pyx")
    translations = [translation(module, BUILD / "cython" / module.with_suffix(".c"), DIRECTIVES) for module in modules]
    run_jobs(translations)
    generated = {
        "signature_table.c": signature_table.render_c(ROOT / RUNTIME / "ops/signatures.jsonl"),
        "case_table.c": case_table.render_c(),
        "op_families.c": _render_definitions(modules, "op"),
        "rule_families.c": _render_definitions(modules, "rule"),
        "version.c": f'const char project_version[] = "{project_version()}";\n',
    }
    jobs = [variant.compile(job.output.relative_to(ROOT), CYTHON_C_FLAGS) for job in translations]
    for name, text in generated.items():
        jobs.append(variant.compile(write_if_changed(ROOT / BUILD / name, text).relative_to(ROOT), []))
    run_jobs(jobs)
    return [job.output for job in jobs]


def build_library(variant: Variant = RELEASE, runtime: Variant | None = None) -> Path:
    """Bring libtfc.so up to date in the variant's folder, and return its path. Its runtime may be another's."""
    second_versions = write_if_changed(ROOT / BUILD / "second_versions.ld", render_second_versions())
    objects = [*build_primitives(variant), *build_runtime(runtime or variant), second_versions]
    library, exports = ROOT / variant.folder / "libtfc.so", ROOT / RUNTIME / "api/exports.map"
    # -z defs makes any use of Python a link error. -z nodelete keeps the worker threads' code mapped after dlclose.
    options = f"-Wl,--gc-sections,-z,defs,-z,nodelete,-Bsymbolic,--as-needed,-soname,{library.name}"
    command: list[str | Path] = [*variant.compiler, "-shared", options, f"-Wl,--version-script={exports}"]
    run_jobs([Job(library, [*command, *objects, *SYSTEM_LIBRARIES, "-o", library], [*objects, exports])])
    return library


def libraries_in_package() -> list[Path]:
    """Where the results of `build_libraries` belong."""
    companions = map(companion_name, available_codecs(RELEASE.compiler))
    return [LIBRARY_IN_PACKAGE, *map(LIBRARY_IN_PACKAGE.with_name, companions)]


def build_libraries(variant: Variant = RELEASE) -> list[Path]:
    """libtfc.so, and then those of its companions that this system can build."""
    return [build_library(variant), *build_companions(variant.compiler, C_FLAGS, variant.folder)]


def install_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)  # Overwriting a library would crash processes that have it loaded.
    shutil.copy2(source, target)


if __name__ == "__main__":
    try:
        for built in build_libraries():
            install_file(built, ROOT / LIBRARY_IN_PACKAGE.with_name(built.name))
    except BuildError as error:
        sys.exit(str(error))
