import struct
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf.internal.encoder import _VarintBytes as varint

from support.checkpoints import DATA
from support.client import Code, Graph, Session, StatusError
from support.compare import assert_close, fails_with
from support.damage import flipped, truncated
from support.values import ALL_DTYPES, random_array


@pytest.fixture
def prefix(tmp_path):
    return str(tmp_path / "weights")


def save(prefix, *entries):
    """Each entry is a name, a value, and optionally the slice that the value is."""
    names, values, slices = zip(*[(*entry, "")[:3] for entry in entries], strict=True)
    tf.raw_ops.SaveV2(prefix=prefix, tensor_names=names, shape_and_slices=slices, tensors=[*map(tf.constant, values)])


def restorer(lib, prefix, names, dtypes, slices=None):
    graph = Graph(lib)
    inputs = [np.array([text.encode() for text in texts], object) for texts in (names, slices or [""] * len(names))]
    node = graph.add("RestoreV2", *map(graph.constant, [prefix.encode(), *inputs]), dtypes=[*map(tf.as_dtype, dtypes)])
    session = Session(graph)
    return lambda: session.run([f"{node}:{i}" for i in range(len(dtypes))])


def restore(lib, prefix, name, dtype="float32", part=""):
    return restorer(lib, prefix, [name], [np.dtype(dtype)], [part])()[0]


@pytest.mark.parametrize("shape", [(), (0, 3), (5, 3)])
def test_every_dtype_is_restored(lib, rng, prefix, shape):
    values = {np.dtype(dtype).name: random_array(rng, shape, dtype) for dtype in ALL_DTYPES}
    save(prefix, *values.items())
    restored = restorer(lib, prefix, values, [value.dtype for value in values.values()])()
    for actual, expected in zip(restored, values.values(), strict=True):
        assert_close(actual, expected, 0)


def test_large_tensor_is_read_and_verified_in_pieces(lib_on_each_isa, rng, prefix):
    value = random_array(rng, 1_000_003, "uint8")
    save(prefix, ("before", np.int8(1)), ("large", value))
    assert_close(restore(lib_on_each_isa, prefix, "large", "uint8"), value)
    data = Path(prefix + DATA)
    for damaged in flipped(data.read_bytes()[1:], 100_000):
        data.write_bytes(b"\1" + damaged)
        with fails_with(Code.DATA_LOSS, "checksum"):
            restore(lib_on_each_isa, prefix, "large", "uint8")


def test_index_of_several_blocks_over_several_shards(lib, prefix):
    names = [f"{i:04}{'n' * 500}" for i in range(1200)]
    for shard in range(3):
        save(f"{prefix}_{shard}", *[(names[i], np.int32(i)) for i in range(shard, len(names), 3)])
    tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=[f"{prefix}_{i}" for i in range(3)], destination_prefix=prefix)
    assert restorer(lib, prefix, names, [tf.int32] * len(names))() == list(range(len(names)))


@pytest.mark.parametrize("dtype", ["float32", object])
@pytest.mark.parametrize("is_partitioned", [False, True])
@pytest.mark.parametrize(
    ("part", "index"),
    [("", np.s_[:]), ("200 3 -:-", np.s_[:]), ("200 3 60,90:1,2", np.s_[60:150, 1:]), ("200 3 -:2,1", np.s_[:, 2:])],
)
def test_any_slice_is_restored_however_the_tensor_was_partitioned(lib, rng, prefix, dtype, is_partitioned, part, index):
    value = random_array(rng, (200, 3), dtype)
    pieces = [(value[:70], "200 3 0,70:-"), (value[70:, :2], "200 3 70,130:0,2"), (value[70:, 2:], "200 3 70,130:2,1")]
    save(prefix, *[("w", *piece) for piece in (pieces if is_partitioned else [(value,)])])
    assert_close(restore(lib, prefix, "w", dtype, part), value[index], 0)


@pytest.mark.parametrize("start", [63, 64, 8191, 8192, 2**31, 2**55, 2**56, 2**62])
def test_slices_are_found_at_any_offset(lib, prefix, start):
    part = f"{start + 2} {start},2"
    save(prefix, ("w\0", np.int8([1, 2]), part))
    assert restore(lib, prefix, "w\0", "int8", part).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("name", "dtype", "part", "code"),
    [
        ("absent", "float32", "", Code.NOT_FOUND),
        ("w", "int32", "", Code.INVALID_ARGUMENT),
        ("half", "float32", "", Code.INVALID_ARGUMENT),
        *[("w", "float32", part, Code.INVALID_ARGUMENT) for part in ["3 -", "2", "2 0,0", "2 x"]],
    ],
)
def test_requests_that_the_checkpoint_cannot_meet(either_lib, prefix, name, dtype, part, code):
    save(prefix, ("w", np.float32([1, 2])), ("half", np.float32([1]), "2 0,1"))
    with fails_with(code):
        restore(either_lib, prefix, name, dtype, part)


@pytest.mark.parametrize("part", ["2 1,2", "2 -:-", "2 2 -", f"{2**63} -", "1 " * 17 + "-:" * 16 + "-"])
def test_slice_must_fit_its_own_shape(lib, prefix, part):
    with fails_with(Code.INVALID_ARGUMENT, "not a shape and a slice"):
        restore(lib, prefix, "w", part=part)


def test_numbers_of_names_and_dtypes_must_agree(check_op):
    names = np.array([b"a", b"b"], object)
    check_op.rejects("RestoreV2", b"x", names, np.array([b"", b""], object), dtypes=[tf.float32], ask_tensorflow=False)


@pytest.mark.parametrize("suffix", [".index", DATA])
def test_missing_file_is_not_found(either_lib, prefix, suffix):
    save(prefix, ("w", np.float32(1)))
    Path(prefix + suffix).unlink()
    with fails_with(Code.NOT_FOUND, "weights"):
        restore(either_lib, prefix, "w")


@pytest.mark.parametrize("suffix", [".index", DATA])
@pytest.mark.parametrize("damage", [flipped, truncated])
def test_damage_never_changes_a_value(lib, rng, prefix, capfd, suffix, damage):
    values = {"numbers": random_array(rng, 5), "strings": random_array(rng, 3, object), "sliced": np.int8([1, 2])}
    save(prefix, *list(values.items())[:2], ("sliced", values["sliced"], "2 0,2"))
    run, file = restorer(lib, prefix, values, [value.dtype for value in values.values()]), Path(prefix + suffix)
    outcomes = []
    for damaged in damage(file.read_bytes()):
        file.write_bytes(damaged)
        try:
            outcomes.append([value.tolist() for value in run()] == [value.tolist() for value in values.values()])
        except StatusError as error:
            assert error.code in (Code.DATA_LOSS, Code.OUT_OF_RANGE) and str(file) in error.message
    # Only the padding in the index's footer is not covered by a checksum.
    assert all(outcomes) and len(outcomes) <= (36 if (suffix, damage) == (".index", flipped) else 0)
    assert capfd.readouterr() == ("", "")


def masked_crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def write_index(prefix, rows, padding=0, repeats=1):
    """One block of (shared bytes, rest of the key, value), which the table's own index lists `repeats` times."""
    table = bytearray()

    def add_block(rows, aids=1):
        block = b"".join(varint(n) + varint(len(key)) + varint(len(value)) + key + value for n, key, value in rows)
        block += bytes(4 * aids) + struct.pack("<IB", aids, 0)
        handle = varint(len(table)) + varint(len(block) - 1)
        table.extend(block + struct.pack("<I", masked_crc32c(block)))
        return handle

    handle = add_block(rows, 1 + padding // 4)
    footer = add_block([]) + add_block([(0, struct.pack(">I", i), handle) for i in range(repeats)])
    Path(f"{prefix}.index").write_bytes(table + footer.ljust(40, b"\0") + struct.pack("<Q", 0xDB4775248B80FB57))


@pytest.mark.parametrize(
    ("index", "symptom"),
    [
        ({"rows": [(n, b"a", b"") for n in range(5000)]}, "expand"),
        ({"rows": [], "padding": 9000, "repeats": 99}, "overlap"),
    ],
)
def test_a_small_index_cannot_ask_for_much_work(lib, prefix, index, symptom):
    write_index(prefix, **index)
    with fails_with(Code.DATA_LOSS, symptom):
        restore(lib, prefix, "a")
