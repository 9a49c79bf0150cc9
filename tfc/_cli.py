"""The `tfc` command: it runs one of tfc/_commands/, and reports its errors."""

from __future__ import annotations

import argparse
import signal
import sys

import tfc
from tfc._commands.arguments import parse_arguments
from tfc._printable import printable
from tfc.errors import OpError

_EXIT_FAILURE = 1


def _dispatch(arguments: argparse.Namespace) -> None:
    """Imports only the command that runs, since build systems call `tfc config` often and it needs no NumPy."""
    for library in getattr(arguments, "op_library", []):
        tfc.load_op_library(library.absolute())
    if arguments.command == "config":
        from tfc._commands.config import config

        config(cflags=arguments.cflags, libs=arguments.libs, library=arguments.library)
    elif arguments.command == "install":
        from tfc._commands.install import install

        install(arguments.prefix, framework_names=arguments.framework_names, force=arguments.force)
    elif arguments.command == "show":
        from tfc._commands.show import show

        show(arguments.model)
    elif arguments.command == "check":
        from tfc._commands.check import check

        check(arguments.model, arguments.tags, arguments.signature, arguments.confine_files)
    elif arguments.command == "bench":
        from tfc._commands.bench import bench

        bench(
            arguments.model,
            input_files=arguments.input,
            shapes=arguments.shape,
            batch=arguments.batch,
            fetches=arguments.fetch,
            tags=arguments.tags,
            signature_key=arguments.signature,
            threads=arguments.threads,
            runs=arguments.runs,
            top=None if arguments.in_order else arguments.top,
            trace_file=arguments.trace,
            confine_files=arguments.confine_files,
        )
    else:
        from tfc._commands.run import run

        run(
            arguments.model,
            arguments.input,
            arguments.output,
            arguments.fetch,
            arguments.tags,
            arguments.signature,
            arguments.confine_files,
        )


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the model's messages are nested too deeply"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__


def main() -> int:
    # Python's own handlers would wait for a long run to end, and print tracebacks.
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    try:
        _dispatch(parse_arguments())
        sys.stdout.flush()
    except (OpError, OSError, ValueError, MemoryError, RecursionError) as error:
        print("tfc: error:", *map(printable, _explain(error).splitlines()), file=sys.stderr)
        return _EXIT_FAILURE
    return 0
