"""Threads, fork, the order of imports and the end of the interpreter."""

import os
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfc
from support.command import ROOT, output_of

EXAMPLE = ROOT / "examples" / "dlpack"


def run_python(*arguments):
    return output_of(sys.executable, *arguments, env=os.environ | {"PYTHONPATH": str(ROOT)}, timeout=120)


@pytest.fixture(scope="module")
def exchange_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("dlpack") / "libexchange.so"
    output_of(
        "cc", "-shared", "-fPIC", "-Wall", "-Werror", EXAMPLE / "exchange.c", "-I", ROOT / "include", "-o", library
    )
    return library


def test_numpys_memory_can_be_given_back_after_the_interpreter_ends(exchange_library):
    program = """
        import ctypes, sys, numpy as np, tfc
        capsule, used = tfc.from_dlpack(np.float32([1, 2])).__dlpack__(max_version=(1, 0)), b"used_dltensor_versioned"
        ctypes.pythonapi.PyCapsule_GetPointer.restype = ctypes.c_void_p
        pointer = ctypes.pythonapi.PyCapsule_GetPointer(ctypes.py_object(capsule), b"dltensor_versioned")
        ctypes.CDLL(sys.argv[1]).borrow(ctypes.c_void_p(pointer))
        ctypes.pythonapi.PyCapsule_SetName(ctypes.py_object(capsule), used)
        left = [tfc.Variable(1), tfc.from_dlpack(np.ones(2)), tfc.constant(1).__dlpack__()]
        left.append(left)
    """
    assert run_python("-c", textwrap.dedent(program), exchange_library).endswith("whose sum is 3\n")


@pytest.mark.parametrize("modules", ["tfc.raw_ops, tensorflow", "tensorflow, tfc.raw_ops"])
def test_beside_tensorflow(modules):
    program = f"import {modules}; print(int(tfc.from_dlpack(tensorflow.constant(2) + 1) * 2))"
    assert run_python("-c", program) == "6\n"


def test_threads_get_their_own_results_and_errors():
    def work(number):
        x = tfc.constant(number, shape=[3 if number % 2 else 3000])
        for _ in range(200):
            assert np.all((x + x).numpy() == 2 * number)
            with pytest.raises(tfc.errors.InvalidArgumentError, match=str(number + 100)):
                x + np.zeros(number + 100, np.int32)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(12)))


def test_child_of_a_fork_computes():
    program = """
        import os, tfc
        x, count = tfc.constant(1.0, shape=(400, 400)), tfc.Variable(0.0)
        count.assign_add((x @ x)[0, 0])
        if os.fork() == 0:
            print(int(count.assign_add((x @ x)[0, 0])))
        else:
            print(os.wait()[1], int(count))
    """
    assert run_python("-c", textwrap.dedent(program)) == "800\n0 400\n"
