import contextlib
import ctypes

import numpy as np
import pytest

from support.checkpoints import DATA, merge, save
from support.client import Code, dtype_of
from support.compare import assert_close, fails_with

VALUES = {"z": np.float32([[1, 2, 3]]), "b/text": np.array([b"a\0", b""], object), "B": np.array(7), "a": np.arange(4)}


@pytest.fixture
def prefix(reference, tmp_path):
    """Two shards, with a slice of "a" in each."""
    save(reference, tmp_path / "1", ("a", VALUES["a"][:1], "4 0,1"), ("z", VALUES["z"]), ("B", VALUES["B"]))
    save(reference, tmp_path / "2", ("a", VALUES["a"][1:], "4 1,3"), ("b/text", VALUES["b/text"]))
    merge(reference, [tmp_path / "1", tmp_path / "2"], tmp_path / "w")
    return tmp_path / "w"


@contextlib.contextmanager
def opened(lib, prefix):
    reader = lib.TF_NewCheckpointReader(bytes(prefix))
    try:
        yield reader
    finally:
        lib.TF_DeleteCheckpointReader(reader)


def test_names_are_sorted_and_leave_out_slices(either_lib, prefix):
    with opened(either_lib, prefix) as reader:
        count = either_lib.TF_CheckpointReaderSize(reader)
        assert [either_lib.TF_CheckpointReaderGetVariable(reader, i).decode() for i in range(count)] == sorted(VALUES)


@pytest.mark.parametrize("name", VALUES)
def test_tensors_are_described_and_read(either_lib, prefix, name):
    lib, value, name = either_lib, VALUES[name], name.encode()
    with opened(lib, prefix) as reader:
        assert lib.TF_CheckpointReaderHasTensor(reader, name) == 1
        assert lib.TF_CheckpointReaderGetVariableDataType(reader, name) == dtype_of(value).as_datatype_enum
        dims = (ctypes.c_int64 * lib.TF_CheckpointReaderGetVariableNumDims(reader, name))()
        lib.TF_CheckpointReaderGetVariableShape(reader, name, dims, len(dims))
        assert tuple(dims) == value.shape
        tensor = lib.TF_CheckpointReaderGetTensor(reader, name)
    assert_close(lib.take_tensor(tensor), value, 0)


def test_absent_file_or_tensor_is_not_found(either_lib, prefix):
    with fails_with(Code.NOT_FOUND, "absent"):
        either_lib.TF_NewCheckpointReader(bytes(prefix.with_name("absent")))
    with opened(either_lib, prefix) as reader:
        assert either_lib.TF_CheckpointReaderHasTensor(reader, b"absent") == 0
        with fails_with(Code.NOT_FOUND, "absent"):
            either_lib.TF_CheckpointReaderGetTensor(reader, b"absent")


def test_mistaken_questions_get_answers(lib, prefix):
    dims = (ctypes.c_int64 * 2)(-5, -5)
    with opened(lib, prefix) as reader:
        with fails_with(Code.NOT_FOUND, "absent"):
            lib.TF_CheckpointReaderGetVariableShape(reader, b"absent", dims, 2)
        with fails_with(Code.INVALID_ARGUMENT, "rank 2, not 1"):
            lib.TF_CheckpointReaderGetVariableShape(reader, b"z", dims, 1)
        assert list(dims) == [-5, -5]
        for subject, name in (reader, b"absent"), (reader, b""), (reader, None), (None, b"z"):
            assert lib.TF_CheckpointReaderHasTensor(subject, name) == 0
            assert lib.TF_CheckpointReaderGetVariableNumDims(subject, name) == -1
            assert lib.TF_CheckpointReaderGetVariableDataType(subject, name) == 0
        assert [lib.TF_CheckpointReaderGetVariable(reader, i) for i in (-1, len(VALUES))] == [None, None]


@pytest.mark.parametrize("value", [np.float32([1, 2]), b"some text"])
@pytest.mark.parametrize(
    ("suffix", "damage", "code"),
    [
        (DATA, lambda data: data[:-1], Code.OUT_OF_RANGE),
        (DATA, lambda data: data[:-1] + b"?", Code.DATA_LOSS),
        (".index", lambda data: data[:-1], Code.DATA_LOSS),
    ],
)
def test_damage_is_reported(either_lib, tmp_path, value, suffix, damage, code):
    save(either_lib, tmp_path / "w", ("w", value))
    file = tmp_path / f"w{suffix}"
    file.write_bytes(damage(file.read_bytes()))
    with fails_with(code), opened(either_lib, tmp_path / "w") as reader:
        either_lib.TF_CheckpointReaderGetTensor(reader, b"w")
