"""Run programs, and the `tfc` command of the checkout, as a user would."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
DIGITS = ROOT / "examples" / "digits"


def attempt(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)


def output_of(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Command:
    """Calling it expects success and silence on stderr, and returns stdout."""

    def __init__(self, folder):
        self.folder = folder

    def _attempt(self, arguments, **options):
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        return attempt(sys.executable, "-m", "tfc", *arguments, cwd=self.folder, env=environment, **options)

    def __call__(self, *arguments):
        done = self._attempt(arguments)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def error(self, *arguments, code=1, **options):
        """Expect a failure that prints one line and changes no file, and return its message."""
        before = self._files()
        done = self._attempt(arguments, **options)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (code, "", 1), done.stderr
        assert done.stderr.startswith("tfc: error: ")
        assert self._files() == before
        return done.stderr.removeprefix("tfc: error: ").strip()

    def _files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}


def compiled(source, folder, *flags):
    """Build a C program against tfc, without warnings, and return its path."""
    library = shlex.split(Command(folder)("config", "--cflags", "--libs"))
    output_of("cc", "-Wall", "-Wextra", "-Werror", *flags, source, *library, "-o", folder / source.stem)
    return folder / source.stem
