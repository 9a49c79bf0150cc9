"""Loading libraries of ops. Registrations last for the life of a process, so each test starts one."""

import importlib.util
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tfc
from support.command import ROOT, Command, attempt, output_of

EXAMPLE = ROOT / "examples/custom_ops"
TENSORFLOW = Path(importlib.util.find_spec("tensorflow").origin).parent
AGAINST_TENSORFLOW = [f"-I{TENSORFLOW}/include", f"-L{TENSORFLOW}", "-l:libtensorflow_framework.so.2"]
AGAINST_NOTHING = [f"-I{ROOT}/include", "-Wall", "-Wextra", "-Werror"]
AGAINST_TFC = [*AGAINST_NOTHING, tfc.get_library()]

PRELUDE = """
#include <tensorflow/c/kernels.h>
#include <tensorflow/c/ops.h>
void define(const char *name, const char *output) {
  TF_Status *status = TF_NewStatus();
  TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder(name);
  TF_OpDefinitionBuilderAddOutput(op, output);
  TF_RegisterOpDefinition(op, status);
  TF_DeleteStatus(status);
}
"""
CPP_USER = """
void registry(void) __asm__("_ZN10tensorflow10OpRegistry6GlobalEv");
__attribute__((constructor)) static void start(void) { registry(); }
"""
LOAD_EACH = """
import ctypes, sys, tfc
for path in sys.argv[1:]:
    try:
        print(*(name for name in dir(tfc.load_op_library(path)) if not name.startswith("_")))
    except tfc.errors.OpError as error:
        print(type(error).__name__, error)
print(hasattr(ctypes.CDLL(None), "TF_Version"), "libtensorflow" in open("/proc/self/maps").read())
"""


def build(source, library, flags):
    output_of("cc", "-shared", "-fPIC", "-xc", "-", "-xnone", *flags, "-o", library, input=source)
    return library


def python(*arguments, **variables):
    return attempt(sys.executable, *arguments, cwd=ROOT, env=os.environ | {"PYTHONPATH": str(ROOT)} | variables)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("plugins"), (EXAMPLE / "ops.c").read_text()
    kinds = {"nothing": AGAINST_NOTHING, "tfc": AGAINST_TFC, "tensorflow": AGAINST_TENSORFLOW}
    return {kind: build(source, folder / f"{kind}.so", flags) for kind, flags in kinds.items()}


@pytest.mark.parametrize("linked_against", ["nothing", "tfc", "tensorflow"])
def test_example_runs_however_it_was_linked(examples, linked_against):
    done = python(EXAMPLE / "use.py", examples[linked_against])

    assert (done.stdout, done.stderr, done.returncode) == ("[0. 2. 3.]\n[1. 5. 3.]\n", "", 0)


def test_libraries_are_initialised_once_and_bad_ones_are_explained(examples, tmp_path):
    def library(name, source, flags=AGAINST_NOTHING):
        return build(source, tmp_path / f"{name}.so", flags)

    names = ["Conv3DHTTPGrad", "Lambda2", "My>AddOne"]
    calls = "".join(f'define("{name}", "y: float");' for name in names)
    initialised = library("initialised", f"{PRELUDE}void TF_InitKernel(void) {{{calls}}}")
    malformed = library("malformed", PRELUDE + 'void TF_InitKernel(void) { define("Odd", "y: flat"); }')
    unresolved = library("unresolved", "void absent(void); void call(void) { absent(); }")
    cpp = library("cpp", CPP_USER, AGAINST_TENSORFLOW)
    paths = [initialised, initialised, examples["nothing"], examples["tfc"], malformed, malformed, unresolved, cpp]

    done = python("-c", LOAD_EACH, *paths, tmp_path / "absent.so", EXAMPLE / "ops.c", "")

    assert (done.stderr, done.returncode) == ("", 0)
    expected = [
        *[("Conv3DHTTPGrad Lambda2 MyAddOne conv3dhttp_grad lambda2 my_add_one", "")] * 2,
        ("KeepMaximum ZeroBelow keep_maximum zero_below", ""),
        ("AlreadyExistsError", "op 'ZeroBelow': there already is"),
        *[("InvalidArgumentError", "op 'Odd': output \"y: flat\"")] * 2,
        ("NotFoundError", "absent"),
        ("UnimplementedError", "C++ internals"),
        ("NotFoundError", "absent.so"),
        ("NotFoundError", "ELF"),
        ("NotFoundError", "empty"),
        ("False False", ""),  # tfc stays out of the global scope, and TensorFlow was never loaded.
    ]
    for line, (start, part) in zip(done.stdout.splitlines(), expected, strict=True):
        assert line.startswith(start)
        assert part in line


def test_commands_take_op_libraries(examples, tmp_path):
    def write_model(dtype):
        graph = tf.compat.v1.GraphDef()
        graph.node.add(name="x", op="Placeholder").attr["dtype"].type = dtype.as_datatype_enum
        graph.node.add(name="y", op="ZeroBelow", input=["x"]).attr["T"].type = dtype.as_datatype_enum
        (tmp_path / f"{dtype.name}.pb").write_bytes(graph.SerializeToString())

    write_model(tf.float32)
    write_model(tf.float64)
    np.save(tmp_path / "x.npy", np.float32([0.25, 0.75]))
    command, option = Command(tmp_path), ["--op-library", examples["nothing"]]

    assert "every kernel" in command("check", "float32.pb", *option)
    assert python("-m", "tfc", "check", tmp_path / "float64.pb", *option).stdout.startswith("ZeroBelow of float64\n")
    command("run", "float32.pb", "-i", "x.npy", "-o", "y.npz", *option)
    assert [array.tolist() for array in np.load(tmp_path / "y.npz").values()] == [[0, 0.75]]


def test_ops_and_kernels_behave_as_on_tensorflow(examples, tmp_path):
    """The files beside this one, which register on the real TensorFlow too."""
    files = sorted(Path(__file__).parent.glob("*_cases.py"))
    cpp = build(CPP_USER, tmp_path / "cpp.so", AGAINST_TENSORFLOW)
    libraries = {"EXAMPLE_LIBRARY": str(examples["tensorflow"]), "CPP_LIBRARY": str(cpp)}

    done = python("-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/inner", *files, **libraries)

    assert done.returncode == 0, done.stdout + done.stderr
