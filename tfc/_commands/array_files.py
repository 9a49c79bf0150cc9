"""NumPy's file formats, without pickles, which could run code when they are read."""

import os
import shutil
import tempfile
import tokenize
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from numpy.lib.format import read_array, write_array
from numpy.typing import NDArray

from tfc._printable import printable


def read_npy(file: Path) -> NDArray[Any]:
    with file.open("rb") as stream:
        try:
            return read_array(stream, allow_pickle=False)
        except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError, MemoryError, OSError) as error:
            raise ValueError(f"cannot read {file} as an .npy file: {error}") from None


def check_writable(file: Path) -> None:
    """Raise ValueError if `replace_file` is bound to fail, or would replace what it should not."""
    target = Path(os.path.realpath(file))
    if not target.parent.is_dir():
        raise ValueError(f"cannot write {file}: its folder does not exist")
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write {file}: it is not a regular file")
    if not all(os.access(path, os.W_OK) for path in (target.parent, target) if path.exists()):
        raise ValueError(f"cannot write {file}: permission denied")


def _write_archive(stream: BinaryIO, arrays: Mapping[str, NDArray[Any]]) -> None:
    """numpy.savez would take the names as keywords, and so cannot store one called "file"."""
    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                write_array(member, array, allow_pickle=False)


def write_npz(file: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Names are escaped, and none may lead out of the folder into which the archive is unpacked."""
    members: dict[str, NDArray[Any]] = {}
    for name, array in arrays.items():
        if name.startswith("/") or "../" in name or printable(name) in members:
            raise ValueError(f"output {name!r}: an .npz file cannot safely hold this name; use --fetch with its tensor")
        members[printable(name)] = array
    replace_file(file, lambda stream: _write_archive(stream, members))


def replace_file(file: Path, write: Callable[[BinaryIO], object]) -> None:
    """Create or replace the file in one step, so that it is never seen half written."""
    target = Path(os.path.realpath(file))
    try:
        with tempfile.TemporaryDirectory(prefix=".tfc-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as stream:
                write(stream)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from None
