"""The arguments of the `tfc` command, and its help."""

from __future__ import annotations

import argparse
import functools
from pathlib import Path
from typing import Any, NoReturn

import tfc
from tfc._printable import printable

_EXIT_USAGE = 2
_MODEL_HELP = "a SavedModel's folder or its saved_model.pb, or a frozen binary GraphDef"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(_EXIT_USAGE, f"tfc: error: {printable(message)} (see '{self.prog} --help')\n")


def _named_file(argument: str) -> tuple[str | None, Path]:
    name, equals, file = argument.partition("=")
    if not argument or (equals and not (name and file)):
        raise argparse.ArgumentTypeError(f"expected FILE or NAME=FILE, got {argument!r}")
    return (name, Path(file)) if equals else (None, Path(argument))


def _output_file(suffix: str, argument: str) -> Path:
    """The suffix keeps a slip from replacing an input or a model."""
    if not argument.endswith(suffix):
        raise argparse.ArgumentTypeError(f"expected a name that ends in {suffix}, got {argument!r}")
    return Path(argument)


def _positive(argument: str) -> int:
    if not (argument.isdecimal() and int(argument) > 0):
        raise argparse.ArgumentTypeError(f"expected a positive number, got {argument!r}")
    return int(argument)


def _named_shape(argument: str) -> tuple[str | None, tuple[int, ...]]:
    name, _, listing = argument.rpartition("=")
    sizes = listing.split(",") if listing else []
    if not all(size.isdecimal() for size in sizes):
        raise argparse.ArgumentTypeError(f"expected sizes such as 1,128 or NAME=1,128, got {argument!r}")
    return name or None, tuple(map(int, sizes))


def _prefix(argument: str) -> Path:
    """An unset shell variable must not mean the current folder."""
    if not argument:
        raise argparse.ArgumentTypeError("expected a folder, got an empty name")
    return Path(argument)


def _tags(argument: str) -> list[str]:
    return argument.split(",") if argument else []


def _define_config(parser: _Parser) -> None:
    parser.description = "Print what a C or C++ build needs to use tfc. The options combine."
    parser.epilog = "example:\n  cc program.c $(tfc config --cflags --libs) -o program"
    parser.add_argument("--cflags", action="store_true", help="the compiler's flags")
    parser.add_argument("--libs", action="store_true", help="the linker's flags, with an rpath to the library")
    parser.add_argument("--library", action="store_true", help="the path of libtfc.so, on a line of its own")


def _define_install(parser: _Parser) -> None:
    parser.description = (
        "Copy the library and its headers under a prefix, with libtensorflow's names and with files for pkg-config\n"
        "and CMake. The copy needs no Python, and may be moved."
    )
    parser.epilog = "example:\n  tfc install ~/tfc && LD_LIBRARY_PATH=~/tfc/lib ./program"
    parser.add_argument("prefix", type=_prefix, metavar="PREFIX", help="the folder for include/ and lib/")
    parser.add_argument(
        "--framework-names",
        action="store_true",
        help="add libtensorflow_framework and libtensorflow_cc, in lib/tfc-framework/",
    )
    parser.add_argument("--force", action="store_true", help="overwrite files that tfc did not install")


def _define_model(parser: _Parser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help=_MODEL_HELP)
    parser.add_argument(
        "--op-library",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a shared library of ops and kernels to load first; repeatable",
    )


def _define_show(parser: _Parser) -> None:
    parser.description = (
        "List a SavedModel's tags and signatures, or a GraphDef's placeholders and terminal nodes.\n"
        "Each tensor has its name, dtype, shape and, for the C API, its node:index in the graph."
    )
    _define_model(parser)


def _define_run(parser: _Parser) -> None:
    parser.description = (
        "Run a model once on .npy files, and write its outputs to an .npz file.\n"
        "A NAME is one that 'tfc show' lists, or any tensor of the graph as node or node:index."
    )
    parser.epilog = (
        "examples:\n"
        "  tfc run model -i images.npy -o result.npz\n"
        "  tfc run model --signature encode -i ids=ids.npy -i mask=mask.npy -o result.npz\n"
        "  tfc run frozen.pb -i x=x.npy --fetch pool/MaxPool -o features.npz"
    )
    _define_call(parser)
    parser.add_argument(
        *("-o", "--output"),
        type=functools.partial(_output_file, ".npz"),
        required=True,
        metavar="FILE",
        help="the .npz file to write; an existing one is replaced only on success",
    )


def _define_bench(parser: _Parser) -> None:
    parser.description = (
        "Time a model: loading, the first run, the latency of later ones, and each of their steps.\n"
        "Inputs without a file are generated."
    )
    parser.epilog = (
        "examples:\n"
        "  tfc bench model --batch 32 --threads 1\n"
        "  tfc bench model --shape 1,128 --in-order\n"
        "  tfc bench model -i images.npy --trace trace.json"
    )
    _define_call(parser)
    add = parser.add_argument
    add("--batch", type=_positive, metavar="N", help="a generated input's first size, if unknown (default: 1)")
    add(
        "--shape",
        type=_named_shape,
        action="append",
        default=[],
        metavar="[NAME=]SIZES",
        help="a generated input's shape, such as 1,128; repeatable. Without NAME, that of each with an unknown size",
    )
    add("--threads", type=_positive, metavar="N", help="the most that a run uses (default: all cores)")
    add("--runs", type=_positive, metavar="N", help="the number of timed runs (default: those of two seconds)")
    add(
        "--trace",
        type=functools.partial(_output_file, ".json"),
        metavar="FILE",
        help="write one run's steps as a .json file that Perfetto opens",
    )
    listing = parser.add_mutually_exclusive_group()
    listing.add_argument("--top", type=_positive, default=20, metavar="N", help="list the N slowest (default: 20)")
    listing.add_argument("--in-order", action="store_true", help="list all steps, in the order in which they run")


def _define_call(parser: _Parser) -> None:
    _define_model(parser)
    parser.add_argument(
        *("-i", "--input"),
        type=_named_file,
        action="append",
        default=[],
        metavar="[NAME=]FILE",
        help="an input's .npy file; repeat for each input. NAME is optional if the model has only one",
    )
    parser.add_argument(
        "--fetch", action="append", default=[], metavar="NAME", help="an output to compute; repeatable (default: all)"
    )
    _define_choice_of_signature(parser)
    _define_confinement(parser)


def _define_check(parser: _Parser) -> None:
    parser.description = (
        "List the ops and dtypes that a model needs, to load and to run one signature, and that tfc lacks.\n"
        "The exit code is 1 if anything is lacking. Nothing is run, but if files are confined the model is loaded,\n"
        "and the nodes that touch files are judged too."
    )
    _define_model(parser)
    _define_choice_of_signature(parser)
    _define_confinement(parser)


def _define_confinement(parser: _Parser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--confine-files",
        action="store_true",
        help="refuse ops that touch files outside a SavedModel's folder, or for a GraphDef any file",
    )
    choice.add_argument(
        "--confine-files-to",
        dest="confine_files",
        type=_prefix,
        default=False,
        metavar="FOLDER",
        help="refuse ops that touch files outside this folder",
    )


def _define_choice_of_signature(parser: _Parser) -> None:
    parser.add_argument(
        "--signature", metavar="KEY", help="a SavedModel's signature (default: the only one, or else serving_default)"
    )
    parser.add_argument(
        "--tags",
        type=_tags,
        metavar="TAG[,TAG...]",
        help="all the tags of one graph in a SavedModel (default: the only graph, or else serve)",
    )


def parse_arguments() -> argparse.Namespace:
    parser = _Parser(prog="tfc", description="Build C programs against tfc, and inspect and run TensorFlow models.")
    parser.epilog = "The exit code is 0 on success, 1 on failure and 2 for wrong usage."
    parser.add_argument("--version", action="version", version=f"tfc {tfc.__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", required=True)
    _define_config(config := commands.add_parser("config", help="print the flags that compile and link a C program"))
    _define_install(commands.add_parser("install", help="install the library as a replacement for libtensorflow"))
    _define_show(commands.add_parser("show", help="list a model's inputs and outputs"))
    _define_check(commands.add_parser("check", help="list the ops that a model needs and tfc lacks"))
    _define_run(commands.add_parser("run", help="run a model on .npy files"))
    _define_bench(commands.add_parser("bench", help="time a model and each of its steps"))
    arguments = parser.parse_args()
    if arguments.command == "config" and not (arguments.cflags or arguments.libs or arguments.library):
        config.error("give at least one of --cflags, --libs and --library")
    return arguments
