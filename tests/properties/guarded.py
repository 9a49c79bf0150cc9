"""A copy of tfc whose memory lies against inaccessible pages, and a process in which it may crash."""

import ctypes
import mmap
import os
import shutil
import signal
import subprocess
import traceback
from pathlib import Path

import numpy as np
import pytest

from support.client import Library
from support.eager import Context

HANG_CPU_SECONDS, HANG_SECONDS = 5, 120


class GuardedLibrary(Library):
    """Numbers that it is given touch the page exactly. What it allocates itself does so to within its alignment."""

    def __init__(self, original, folder):
        # Linking against an empty library of that path names the copy, and not a loaded one with the same soname.
        copy, allocator = folder / original.name, folder / "guarded_memory.so"
        compiler = ["cc", "-shared", "-fPIC", "-fno-builtin", "-Wl,--no-as-needed"]
        subprocess.run([*compiler, "-xc", os.devnull, "-o", copy], check=True)
        subprocess.run([*compiler, Path(__file__).with_name("guarded_memory.c"), copy, "-o", allocator], check=True)
        shutil.copytree(original.parent, folder, dirs_exist_ok=True)
        self.path, self._dll = copy, ctypes.CDLL(os.fspath(allocator), os.RTLD_DEEPBIND)
        self._dll.memalign.restype = ctypes.c_void_p
        self._context, self._lent = Context(self), []

    def begin_example(self, guards_starts):
        """No tensor of an earlier example may be in use."""
        ctypes.c_bool.in_dll(self._dll, "guards_starts").value = guards_starts
        while self._lent:
            self._dll.free(ctypes.c_void_p(self._lent.pop()))

    def new_tensor(self, value):
        """TF_NewTensor copies what is not aligned to 64 bytes, so the memory comes in through DLPack."""
        tensor, array = super().new_tensor(value), np.asarray(value)
        if array.dtype == object or array.size == 0:
            return tensor
        block = self._dll.memalign(ctypes.c_size_t(1), ctypes.c_size_t(array.nbytes))
        self._lent.append(ctypes.memmove(block, array.tobytes(), array.nbytes))
        ordinary = self.TFE_NewTensorHandle(tensor)
        managed = self.TFE_HandleToDLPack(ordinary)
        ctypes.c_void_p.from_address(managed).value = block
        status = self.TF_NewStatus()
        lent = self.TFE_HandleFromDLPack(managed, status, self._context.pointer)
        guarded = self.TFE_TensorHandleResolve(lent)
        self.TF_DeleteStatus(status)
        self.TFE_DeleteTensorHandle(lent)
        self.TFE_DeleteTensorHandle(ordinary)
        self.TF_DeleteTensor(tensor)
        return guarded


class Isolation:
    """Runs a search in a child process inside `folder`, so that a crash or a hang fails one test, with its cause."""

    def __init__(self, folder):
        self.folder, self._report = folder, mmap.mmap(-1, 1 << 16)

    def announce(self, text):
        """Say what is tried next, and give it time of its own."""
        self._report.seek(0)
        self._report.write(text.encode()[1 - len(self._report) :] + b"\0")
        signal.setitimer(signal.ITIMER_PROF, HANG_CPU_SECONDS)
        signal.alarm(HANG_SECONDS)

    def run(self, search):
        child = os.fork()
        if child == 0:
            code = 1
            try:
                os.chdir(self.folder)
                signal.signal(signal.SIGSEGV, signal.SIG_DFL)  # Python's stack would say nothing of the cause.
                search()
                code = 0
            except BaseException:
                self.announce(traceback.format_exc())
            finally:
                os._exit(code)
        if code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            ending = signal.strsignal(-code) if code < 0 else "Failed"
            pytest.fail(f"{ending}:\n{self._report[: self._report.find(bytes(1), 0)].decode()}", pytrace=False)
