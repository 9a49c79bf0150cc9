import re
import runpy
import sys
from pathlib import Path

import tensorflow as tf

from support.command import ROOT, output_of

EXAMPLES = ROOT / "examples/devices"
SOURCE = EXAMPLES / "logging_device.c"
LOG = re.search(r"\./logging_device\n(.*?)```", (EXAMPLES / "README.md").read_text(), re.DOTALL)[1]


def test_the_logging_device_prints_the_same_on_tensorflow(tmp_path):
    """As a library, since linking a program against TensorFlow takes very long."""
    home, library = Path(tf.__file__).parent, tmp_path / "logging_device.so"
    output_of("g++", "-xc++", "-std=c++17", "-shared", "-fPIC", f"-I{home}/include", SOURCE, "-o", library)
    runner = (
        "import ctypes, sys; ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL); sys.exit(ctypes.CDLL(sys.argv[2]).main())"
    )

    assert output_of(sys.executable, "-c", runner, home / "libtensorflow_cc.so.2", library) == LOG


def test_data_parallel_training_matches_training_on_one_device(capsys):
    runpy.run_path(str(EXAMPLES / "data_parallel.py"), run_name="__main__")

    printed = capsys.readouterr().out
    first, last = (list(map(float, pair)) for pair in re.findall(r"loss (\S+) on one device, (\S+) on 4", printed))
    assert abs(first[0] - first[1]) <= 1e-4 >= abs(last[0] - last[1])
    assert last[0] < first[0] / 10
    assert float(re.search(r"at most (\S+)", printed)[1]) < 1e-5
