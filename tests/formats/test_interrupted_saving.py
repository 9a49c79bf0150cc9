"""Whatever stops a save, the prefix holds the whole old checkpoint or the whole new one, for both libraries."""

import itertools
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
import tensorflow as tf

from support.checkpoints import add_merge, add_save, contents, read_with_tensorflow, texts
from support.client import Code, Graph
from support.compare import run_op
from support.interruption import interrupted_run, steps

NAMES = ["a", "b"]


def values(version):
    return {name: [version + i] * 10 for i, name in enumerate(NAMES)}


class Saver:
    """Saves a version of the values under one prefix, in another process: directly, or by merging two shards."""

    def __init__(self, lib, program, folder, is_sharded):
        self.lib, self.program, self.folder, self.is_sharded = lib, program, folder, is_sharded
        self.prefix = folder / "w"

    def save(self, version, fault="none", number=0, links="links"):
        graph, entries = Graph(self.lib), [(name, np.int32(value)) for name, value in values(version).items()]
        if self.is_sharded:
            parts = [self.folder / "temp" / name for name in NAMES]
            for part, (name, value) in zip(parts, entries, strict=True):
                tf.raw_ops.SaveV2(prefix=str(part), tensor_names=[name], shape_and_slices=[""], tensors=[value])
            add_merge(graph, parts, self.prefix, name="save")
        else:
            add_save(graph, self.prefix, *entries, name="save")
        command, graph_def = [self.program, fault, str(number), links], graph.graph_def().SerializeToString()
        return subprocess.run(command, input=graph_def, stdout=subprocess.PIPE, check=False)

    def version(self):
        listing = [bytes(self.prefix), texts(NAMES), texts(["", ""])]
        a, b = run_op(self.lib, "RestoreV2", listing, {"dtypes": [tf.int32] * 2})
        assert {"a": a.tolist(), "b": b.tolist()} == read_with_tensorflow(self.prefix) == values(a[0])
        return a[0]

    def files(self):
        return {name: data for name, data in contents(self.folder).items() if name.startswith("w.")}

    def reset(self, files):
        shutil.rmtree(self.folder)
        self.folder.mkdir()
        for name, data in files.items():
            (self.folder / name).write_bytes(data)


@pytest.fixture(params=[False, True], ids=["save", "merge"])
def saver(request, lib, tmp_path_factory, tmp_path):
    saver = Saver(lib, interrupted_run(tmp_path_factory.getbasetemp()), tmp_path, request.param)
    assert saver.save(1).returncode == 0
    return saver


@pytest.mark.parametrize("links", ["links", "copies"])
def test_kill_at_each_step(saver, links):
    first, seen = saver.files(), []
    for step in range(len(steps(saver.save(2, links=links)))):
        assert saver.save(1).returncode == 0
        assert saver.files() == first, "a save clears away what a killed one left"
        assert saver.save(2, "kill", step, links).returncode == -signal.SIGKILL
        seen.append(saver.version())
    assert seen == sorted(seen) and set(seen) == {1, 2}


def test_kill_at_each_step_after_a_kill_between_the_renames(saver):
    renames = [step for step, (call, _) in enumerate(steps(saver.save(1))) if call == "rename"]
    saver.save(2, "kill", renames[-1])
    left, seen = saver.files(), set()
    for step in itertools.count():
        saver.reset(left)
        result = saver.save(3, "kill", step)
        seen.add(saver.version())
        if result.returncode == 0:
            break
    assert seen == {2, 3}


@pytest.mark.parametrize("links", ["links", "copies"])
def test_full_disk_at_each_step(saver, links):
    first, calls = saver.files(), [call for call, _ in steps(saver.save(2, links=links))]
    for step, call in enumerate(calls):
        if call in ("write", "fsync", "rename"):
            saver.reset(first)
            assert saver.save(2, "fail", step, links).returncode == Code.RESOURCE_EXHAUSTED
            assert saver.files() == first if step <= calls.index("rename") else saver.version() == 2
    assert "write" not in calls[calls.index("rename") :]


@pytest.mark.parametrize("limit", [0, 1, 50, 80, 130])
def test_limit_on_the_size_of_files(saver, limit):
    first = saver.files()
    assert saver.save(2, "limit", limit).returncode == Code.OUT_OF_RANGE
    assert saver.files() == first
    assert saver.save(2, "trap", limit).returncode == -signal.SIGXFSZ
    assert saver.version() == 1


def test_index_is_replaced_only_between_syncs(saver):
    """What a loss of power needs: all that an index refers to is on the disk before it, and stays until after it."""
    trace, folder = steps(saver.save(2, links="copies")), os.path.realpath(saver.folder)
    unsynced, replacements = set(), 0
    for step, (call, path) in enumerate(trace):
        if call == "write":
            unsynced.add(path)
        elif call == "fsync":
            unsynced.discard(path)
        elif call == "rename" and path.endswith("index"):
            replacements += 1
            assert not unsynced and trace[step - 1] == trace[step + 1] == ["fsync", folder]
    assert replacements == 2
