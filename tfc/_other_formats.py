"""Telling a user what they gave in place of a model that tfc can load, and what to do about it."""

from __future__ import annotations

import contextlib
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from tfc._wire import Message
from tfc.errors import OpError

_MODEL_FILE, _TEXT_MODEL_FILE = "saved_model.pb", "saved_model.pbtxt"
_HEAD_SIZE = 4096
_MOST_NAMED = 5
_LFS_START = b"version https://git-lfs.github.com/spec/"
_INDEX_END = bytes.fromhex("57fb808b247547db")
_KERAS_MEMBERS = {"config.json", "metadata.json"}

_LFS = "is a Git LFS pointer, not the file that it stands for; run `git lfs pull` in its repository"
_EXPORT = "export a SavedModel with Keras: keras.models.load_model({path!r}).export('exported')"
_ORIGINAL = "which tfc does not run; give the SavedModel or frozen GraphDef that it was converted from"
_ARCHIVE = "is an archive or a compressed file; unpack it, and give the model inside"
_CHECKPOINT = (
    "checkpoint, which has variables but no signatures; restore it into the model's own code, "
    "and export a SavedModel with tf.saved_model.save"
)

# Field numbers.
_ONNX_VERSION, _ONNX_GRAPH = 1, 7
_MODEL_VERSION, _MODEL_META_GRAPHS = 1, 2
_META_GRAPH_GRAPH, _META_GRAPH_SAVER = 2, 3


def _head(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(_HEAD_SIZE)


def _is_checkpoint_index(file: Path) -> bool:
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - len(_INDEX_END)))
        return stream.read() == _INDEX_END


def _starts_with_field(head: bytes, names: bytes) -> bool:
    """Whether it is a protocol buffer in text form, whose first field is one of these."""
    return re.match(rb"(?:\s|#[^\n]*\n)*(?:%s)\s*[:{<]" % names, head) is not None


def _conversion(module: str, message: str, source: Path, target: Path) -> str:
    program = (
        f"import sys; from google.protobuf.text_format import Parse; from tensorflow.core.{module} import {message}; "
        f"data = Parse(open(sys.argv[1], 'rb').read(), {message}()).SerializeToString(); "
        "open(sys.argv[2], 'xb').write(data)"
    )
    return f'convert it where TensorFlow is installed: python -c "{program}" {shlex.join([str(source), str(target)])}'


def _describe_text(file: Path, head: bytes) -> str | None:
    if _starts_with_field(head, b"saved_model_schema_version|meta_graphs"):
        source = file.with_name(_TEXT_MODEL_FILE) if file.name == _MODEL_FILE else file
        renaming = "" if source == file else f"rename it to {_TEXT_MODEL_FILE}, and "
        conversion = _conversion("protobuf.saved_model_pb2", "SavedModel", source, file.with_name(_MODEL_FILE))
        return f"is a SavedModel in text form, which tfc does not read; {renaming}{conversion}"
    if _starts_with_field(head, b"node|library|versions"):
        target = file.with_suffix(".binary.pb" if file.with_suffix(".pb").exists() else ".pb")
        conversion = _conversion("framework.graph_pb2", "GraphDef", file, target)
        return f"is a GraphDef in text form, which tfc does not read; {conversion}"
    return f"is part of a {_CHECKPOINT}" if _starts_with_field(head, b"model_checkpoint_path") else None


def _describe_zip(file: Path) -> str:
    import zipfile  # It takes longer to import than a small model does to load.

    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        if _KERAS_MEMBERS.issubset(archive.namelist()):
            return f"is a Keras model; {_EXPORT.format(path=str(file))}"
    return _ARCHIVE


def _describe_message(file: Path) -> str | None:
    try:
        message = Message(file.read_bytes())
    except ValueError:
        return None
    if message.integer(_ONNX_VERSION) and message.has(_ONNX_GRAPH):
        return f"is an ONNX model, {_ORIGINAL}"
    if message.integer(_MODEL_VERSION) and message.has(_MODEL_META_GRAPHS) and file.name != _MODEL_FILE:
        return f"is a SavedModel's {_MODEL_FILE} under another name; give it that name, beside its variables folder"
    if message.has(_META_GRAPH_GRAPH) and message.has(_META_GRAPH_SAVER):
        return f"is the graph of a {_CHECKPOINT}"
    return None


def _describe_file(file: Path) -> str | None:
    head = _head(file)
    if head.startswith(_LFS_START):
        return _LFS
    if head.startswith(b"PK\3\4"):
        return _describe_zip(file)
    if head.startswith(b"\x89HDF\r\n\x1a\n"):
        return f"is an HDF5 file, as Keras saves a model or its weights; {_EXPORT.format(path=str(file))}"
    if head[4:8] == b"TFL3" and not head.startswith(b"\n"):  # A GraphDef has its first node's name there.
        return f"is a TensorFlow Lite model, {_ORIGINAL}"
    if (
        head.startswith((b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf"))
        or head[257:262] == b"ustar"
    ):
        return _ARCHIVE
    if _is_checkpoint_index(file) or re.search(r"\.data-\d+-of-\d+$", file.name):
        return f"is part of a {_CHECKPOINT}"
    return _describe_text(file, head) or _describe_message(file)


def _listing(paths: list[Path]) -> str:
    return ", ".join([*map(str, paths[:_MOST_NAMED]), *["..."] * (len(paths) > _MOST_NAMED)])


def _explain_folder(folder: Path) -> str | None:
    if (folder / _TEXT_MODEL_FILE).is_file():
        return _explain(folder / _TEXT_MODEL_FILE)
    for pattern in ("*/saved_model.pb*", "*/*/saved_model.pb*"):
        if models := sorted({file.parent for file in folder.glob(pattern)}):
            return f"{folder} is a folder above the model; give the one that holds {_MODEL_FILE}: {_listing(models)}"
    if graphs := sorted(
        file for file in folder.glob("*.pb") if file.name not in ("fingerprint.pb", "keras_metadata.pb")
    ):
        return f"{folder} has no {_MODEL_FILE}; for a frozen GraphDef, give the file itself: {_listing(graphs)}"
    if any(folder.glob("*.index")):
        return f"{folder} holds a {_CHECKPOINT}"
    if all((folder / name).is_file() for name in _KERAS_MEMBERS):
        return f"{folder} is a Keras model; {_EXPORT.format(path=str(folder))}"
    files = sorted(file for suffix in ("keras", "h5", "tflite", "onnx", "pbtxt") for file in folder.glob(f"*.{suffix}"))
    return _explain(files[0]) if files else None


def _explain(path: Path) -> str | None:
    for model in path.absolute().parents[:2]:
        if (model / _MODEL_FILE).is_file() and path.absolute().is_relative_to(model / "variables"):
            return f"{path} is only a part of a SavedModel; give its folder, {model}"
    if path.is_dir():
        return _explain_folder(path)
    if path.is_file():
        description = _describe_file(path)
        return description and f"{path} {description}"
    return f"{path} names a {_CHECKPOINT}" if Path(f"{path}.index").is_file() else None


@contextlib.contextmanager
def naming_other_formats(path: Path) -> Iterator[None]:
    """Replace a failure to read the path by a ValueError that says what it is instead, if that is known.

    Looking only after a failure means that no valid model is ever taken for something else.
    """
    try:
        yield
    except (OpError, FileNotFoundError, ValueError):
        if explanation := _explain(path):
            raise ValueError(explanation) from None
        raise


def refuse_lfs_pointers(folder: Path) -> None:
    """Before loading a SavedModel, since a pointer in place of a vocabulary would load without complaint."""
    for file in sorted([*folder.glob("variables/*"), *folder.glob("assets/*")]):
        if file.is_file() and _head(file).startswith(_LFS_START):
            raise ValueError(f"{file} {_LFS}")
