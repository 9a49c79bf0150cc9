import os
import shutil
import zlib
from pathlib import Path

# The oracle is TensorFlow's own kernels, quietly; oneDNN's differ from them on edge cases.
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
os.environ.setdefault("TFC_NUM_THREADS", "3")

import numpy as np
import pytest
import tensorflow as tf

import tfc
from support.client import Library
from support.compare import OpChecker

collect_ignore = ["clients"]  # They download packages, so they run only when named.

INSTRUCTION_SETS = ["avx512", "avx2", "neon", "portable"]


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    """tfc on each instruction set that this machine has, best first. A copy of the file has its own state."""
    found = {}
    with pytest.MonkeyPatch.context() as patch:
        for isa in INSTRUCTION_SETS:
            patch.setenv("TFC_ISA", isa)
            original = Path(tfc.get_library())
            library = Library(shutil.copytree(original.parent, tmp_path_factory.mktemp(isa) / "lib") / original.name)
            if library.TFC_InstructionSet().decode() == isa:
                found[isa] = library
    return found


@pytest.fixture(scope="session")
def lib(libraries):
    return next(iter(libraries.values()))


@pytest.fixture(params=INSTRUCTION_SETS)
def lib_on_each_isa(request, libraries):
    return libraries.get(request.param) or pytest.skip(f"this processor lacks {request.param}")


@pytest.fixture(scope="session")
def reference():
    """TensorFlow's own C library."""
    return Library(Path(tf.__file__).with_name("libtensorflow_cc.so.2"))


@pytest.fixture(params=["tfc", "tensorflow"])
def either_lib(request, lib, reference):
    """For behaviour that tfc shares with TensorFlow: the test then proves that too."""
    return lib if request.param == "tfc" else reference


@pytest.fixture(scope="session")
def check_op(libraries, reference):
    return OpChecker(libraries.values(), reference)


@pytest.fixture
def rng(request):
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))
