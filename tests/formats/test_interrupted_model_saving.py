"""Whatever stops a save, the path holds the whole old SavedModel or the whole new one."""

import os
import shutil
import signal
import subprocess

import pytest
import tensorflow as tf

from support.client import Code, Session
from support.interruption import interrupted_run, steps
from support.saving import names_in, save, tree

OTHERS = {"README.md": b"mine", "variables/notes.txt": b"mine too"}


@pytest.fixture(scope="module")
def versions(lib, tmp_path_factory):
    """Two models that differ in every file."""
    folder = tmp_path_factory.mktemp("versions")
    for name in "old", "newer":
        (folder / "words.txt").write_text(name)
        module = tf.Module()
        module.asset, module.text = tf.saved_model.Asset(folder / "words.txt"), tf.Variable(name, name=name)
        tf.saved_model.save(module, str(folder / name))
        save(Session.load(lib, folder / name), folder / name)
    for name, data in OTHERS.items():
        (folder / "old" / name).write_bytes(data)
    return folder


class Place:
    def __init__(self, program, versions, folder):
        self.program, self.versions, self.folder = program, versions, folder
        self.old, self.new = tree(versions / "old"), tree(versions / "newer")

    def reset(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self.versions / "old", self.folder / "model")

    def start(self, fault="none", number=0, links="links"):
        command = [self.program, fault, str(number), links, self.versions / "newer", self.folder / "model"]
        return subprocess.Popen(command, stdout=subprocess.PIPE)

    def save(self, *arguments):
        with self.start(*arguments) as process:
            return subprocess.CompletedProcess([], stdout=process.stdout.read(), returncode=process.wait())

    def is_new(self):
        """Also checks that it is whole, and that nobody else's file is lost."""
        files = tree(self.folder / "model")
        assert files == self.old or files | OTHERS == self.new | OTHERS
        assert set(OTHERS.values()) <= set(tree(self.folder).values())
        return files != self.old

    def is_finished(self):
        return names_in(self.folder) == ["model"] and tree(self.folder / "model") == self.new | OTHERS


@pytest.fixture
def place(tmp_path_factory, versions, tmp_path):
    place = Place(interrupted_run(tmp_path_factory.getbasetemp()), versions, tmp_path)
    place.reset()
    return place


def test_kill_at_each_step(place):
    seen = []
    for step in range(len(steps(place.save()))):
        place.reset()
        assert place.save("kill", step).returncode == -signal.SIGKILL
        seen.append(place.is_new())
        assert place.save().returncode == Code.OK and place.is_finished(), "a save tidies up after a killed one"
    assert seen == sorted(seen) and set(seen) == {False, True}


def test_full_disk_at_each_step(place):
    calls = [call for call, _ in steps(place.save())]
    for step, call in enumerate(calls):
        if call in ("write", "fsync", "exchange"):
            place.reset()
            assert place.save("fail", step).returncode == Code.RESOURCE_EXHAUSTED
            assert place.is_new() == (step > calls.index("exchange"))
            assert place.is_new() or names_in(place.folder) == ["model"]


def test_everything_is_on_the_disk_before_the_exchange_and_that_before_any_removal(place):
    trace, folder = steps(place.save()), os.path.realpath(place.folder)
    exchange, unsynced = [call for call, _ in trace].index("exchange"), set()
    for call, path in trace[:exchange]:
        if call == "write":
            unsynced |= {path, path.rpartition("/")[0]} if "_temp" not in path else {path}
        elif call == "fsync":
            unsynced.discard(path)
    assert not unsynced and trace[exchange + 1] == ["fsync", folder]


def test_file_system_that_cannot_exchange_takes_only_new_names(place):
    assert place.save("none", 0, "copies").returncode == Code.UNIMPLEMENTED
    assert not place.is_new() and names_in(place.folder) == ["model"]
    shutil.rmtree(place.folder / "model")
    assert place.save("none", 0, "copies").returncode == Code.OK and tree(place.folder / "model") == place.new


def test_saves_to_one_path_take_turns(place):
    processes = [place.start() for _ in range(4)]
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [Code.OK] * 4 and place.is_finished()
