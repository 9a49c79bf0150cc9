import contextlib
import ctypes
import os
import resource
import threading
import time
from pathlib import Path

import pytest

from support.checkpoints import contents
from support.client import Code
from support.compare import fails_with

NOBODY = 65534
Work = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class Statistics(ctypes.Structure):
    _fields_ = (("length", ctypes.c_int64), ("mtime_nsec", ctypes.c_int64), ("is_directory", ctypes.c_bool))


class ThreadOptions(ctypes.Structure):
    _fields_ = (("stack_size", ctypes.c_size_t), ("guard_size", ctypes.c_size_t), ("numa_node", ctypes.c_int))


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make_files(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("abc")


def drain(lib, stream):
    string, strings = ctypes.c_char_p(), []
    while lib.TF_StringStreamNext(stream, ctypes.byref(string)):
        strings.append(string.value.decode())
    assert string.value is None
    lib.TF_StringStreamDone(stream)
    return sorted(strings)


def delete_recursively(lib, path):
    files, folders, status = ctypes.c_int64(-1), ctypes.c_int64(-1), lib.TF_NewStatus()
    lib.TF_DeleteRecursively(path, ctypes.byref(files), ctypes.byref(folders), status)
    code = lib.TF_GetCode(status)
    lib.TF_DeleteStatus(status)
    return code, files.value, folders.value


@contextlib.contextmanager
def bound_by_permissions():
    """The superuser is not."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


def test_folders_and_files_come_and_go(either_lib):
    either_lib.TF_CreateDir(b"folder")
    make_files("folder/file", "folder/.hidden")
    assert drain(either_lib, either_lib.TF_GetChildren(b"folder")) == [".hidden", "file"]
    either_lib.TF_DeleteFile(b"folder/file")
    either_lib.TF_DeleteFile(b"folder/.hidden")
    either_lib.TF_DeleteDir(b"folder")
    assert contents(Path()) == {}


@pytest.mark.parametrize(
    ("function", "path", "code"),
    [
        ("TF_CreateDir", b"folder", Code.ALREADY_EXISTS),
        ("TF_CreateDir", b"", Code.ALREADY_EXISTS),
        ("TF_DeleteDir", b"folder", Code.FAILED_PRECONDITION),
        ("TF_DeleteFile", b"folder", Code.FAILED_PRECONDITION),
        ("TF_GetChildren", b"folder/file", Code.FAILED_PRECONDITION),
        *[(f"TF_{name}", b"no/such", Code.NOT_FOUND) for name in ("CreateDir", "DeleteDir", "DeleteFile")],
        ("TF_GetChildren", b"absent", Code.NOT_FOUND),
        ("TF_LoadSharedLibrary", b"./absent.so", Code.NOT_FOUND),
    ],
)
def test_failures(either_lib, function, path, code):
    make_files("folder/file")
    with fails_with(code, path.decode() or None):
        getattr(either_lib, function)(path)


def test_statistics(either_lib):
    make_files("file")
    os.utime("file", (0, 1000))
    facts = Statistics()
    either_lib.TF_FileStat(b"file", ctypes.byref(facts))
    assert (facts.length, facts.mtime_nsec, facts.is_directory) == (3, 10**12, False)
    either_lib.TF_FileStat(b".", ctypes.byref(facts))
    with fails_with(Code.NOT_FOUND, "absent"):
        either_lib.TF_FileStat(b"absent", ctypes.byref(facts))
    assert facts.is_directory


def test_writable_file(either_lib):
    make_files("file")
    handle = ctypes.c_void_p()
    either_lib.TF_NewWritableFile(b"file", ctypes.byref(handle))
    expected = b""
    for finish in either_lib.TF_FlushWritableFile, either_lib.TF_SyncWritableFile, either_lib.TF_CloseWritableFile:
        either_lib.TF_AppendWritableFile(handle, b"x\0y", 2)
        finish(handle)
        expected += b"x\0"
        assert Path("file").read_bytes() == expected
    with fails_with(Code.NOT_FOUND, "no/such"):
        either_lib.TF_NewWritableFile(b"no/such", ctypes.byref(handle))


@pytest.mark.parametrize("path", [b"tree", b"tree/"])
def test_tree_is_deleted(either_lib, path):
    make_files("tree/a/b/c/file", "tree/a/d/e/file", "tree/a/file", "tree/f/.file", "kept")
    assert delete_recursively(either_lib, path) == (Code.OK, 0, 0)
    assert contents(Path()) == {"kept": b"abc"}
    assert delete_recursively(either_lib, b"kept") == (Code.OK, 0, 0)
    assert delete_recursively(either_lib, b"kept") == (Code.NOT_FOUND, 0, 1)


def delete_around_obstacle(lib, mode):
    make_files("tree/obstacle/1", "tree/obstacle/2", "tree/free/3", "tree/4")
    for folder in ".", "tree", "tree/free":
        Path(folder).chmod(0o777)
    Path("tree/obstacle").chmod(mode)
    with bound_by_permissions():
        result = delete_recursively(lib, b"tree")
    Path("tree/obstacle").chmod(0o700)
    assert set(contents(Path("tree"))) == {"obstacle", "obstacle/1", "obstacle/2"}
    return result


@pytest.mark.parametrize("mode", [0o555, 0o444])
def test_what_cannot_be_deleted_is_counted(either_lib, mode):
    assert delete_around_obstacle(either_lib, mode) == (Code.PERMISSION_DENIED, 2, 2)


def test_folder_that_cannot_be_listed_counts_once(lib):
    assert delete_around_obstacle(lib, 0o111) == (Code.PERMISSION_DENIED, 0, 2)


@pytest.mark.parametrize("path", [b"tree", b"tree/link", b"tree/link//"])
def test_deleting_never_follows_a_link(lib, path):
    make_files("target/file", "tree/file")
    for name, target in {"link": "../target", "loop": ".", "dangling": "absent", "to_file": "../target/file"}.items():
        Path("tree", name).symlink_to(target)
    assert delete_recursively(lib, path) == (Code.OK, 0, 0)
    assert not Path("tree/link").is_symlink()
    assert contents(Path("target")) == {"file": b"abc"}


def test_tree_deeper_than_any_path_or_the_open_files_allowed(lib, tmp_path):
    for _ in range(3000):
        Path("d").mkdir()
        os.chdir("d")
    os.chdir(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        assert delete_recursively(lib, b"d") == (Code.OK, 0, 0)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert contents(Path()) == {}


@pytest.mark.parametrize(("extension", "suffix"), [(b"txt", ".txt"), (b"", "")])
def test_temporary_files(either_lib, tmp_path, monkeypatch, extension, suffix):
    monkeypatch.setenv("TEST_TMPDIR", str(tmp_path / "absent"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert drain(either_lib, either_lib.TF_GetLocalTempDirectories()) == [f"{tmp_path}/"]
    names = [ctypes.string_at(either_lib.TF_GetTempFileName(extension)).decode() for _ in range(2)]
    assert sorted(map(Path, names)) == sorted(tmp_path.iterdir())
    assert {Path(name).suffix for name in names} == {suffix}


@pytest.mark.parametrize(("unit", "nanoseconds"), [("Nanos", 1), ("Micros", 10**3), ("Seconds", 10**9)])
def test_clocks_count_from_1970(either_lib, unit, nanoseconds):
    assert time.time_ns() // nanoseconds <= getattr(either_lib, f"TF_Now{unit}")() <= time.time_ns() // nanoseconds


@pytest.mark.parametrize("stack_size", [0, 4 << 20])
def test_thread_runs_its_work(either_lib, stack_size):
    options, calls = ThreadOptions(1, 1, 1), []
    either_lib.TF_DefaultThreadOptions(ctypes.byref(options))
    assert (options.stack_size, options.guard_size, options.numa_node) == (0, 0, -1)
    options.stack_size = stack_size
    work = Work(lambda argument: calls.append((argument, threading.get_ident() != threading.main_thread().ident)))
    either_lib.TF_JoinThread(either_lib.TF_StartThread(ctypes.byref(options), b"a name that is too long", work, 42))
    assert calls == [(42, True)]


def test_thread_that_cannot_start(lib):
    assert lib.TF_StartThread(ctypes.byref(ThreadOptions(1 << 60, 0, -1)), b"", Work(print), None) is None
    assert lib.TF_StartThread(None, None, None, None) is None


def test_symbols_of_a_shared_library(either_lib):
    library = either_lib.TF_LoadSharedLibrary(b"libm.so.6")
    sqrt = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(either_lib.TF_GetSymbolFromLibrary(library, b"sqrt"))
    assert sqrt(9) == 3
    with fails_with(Code.NOT_FOUND, "absent"):
        either_lib.TF_GetSymbolFromLibrary(library, b"absent")


@pytest.mark.parametrize(
    ("names", "others"),
    [
        ("CreateDir DeleteDir DeleteFile GetChildren LoadSharedLibrary NewCheckpointReader", []),
        ("FlushWritableFile SyncWritableFile CloseWritableFile", []),
        ("FileStat NewWritableFile GetSymbolFromLibrary CheckpointReaderGetTensor", [None]),
        ("DeleteRecursively", [None, None]),
        ("AppendWritableFile", [None, 1]),
    ],
)
def test_null_is_refused(lib, names, others):
    for name in names.split():
        with fails_with(Code.INVALID_ARGUMENT, "NULL"):
            getattr(lib, f"TF_{name}")(None, *others)
