"""TFRecord files, whole and damaged."""

import gzip
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tfc
from support.client import Code, Library
from support.command import ROOT, attempt, compiled
from support.datasets import SessionPipeline, drain, without_rewrites
from support.eager import Context, fails

STRING = {"output_types": [tf.string], "output_shapes": [[]]}
RECORDS = [b"first", b"", np.random.default_rng(1).bytes(300_000), b"last"]
COMPRESSORS = {"": bytes, "GZIP": gzip.compress, "ZLIB": zlib.compress}


def write(path, records, compression=""):
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for record in records:
            writer.write(record)
    return path


def reader(context, paths, compression="", *offsets):
    settings = np.array([bytes(path) for path in paths], object), compression.encode(), np.int64(0), *offsets
    iterator = context.start("AnonymousIteratorV3", **STRING)
    dataset = context.start("TFRecordDatasetV2" if offsets else "TFRecordDataset", *settings)
    options = without_rewrites()._to_proto().SerializeToString()
    context.start(
        "MakeIterator", context.start("OptionsDataset", dataset, serialized_options=options, **STRING), iterator
    )
    return lambda: context.run("IteratorGetNext", iterator, **STRING)


def read(lib, *arguments):
    with Context(lib) as context:
        return drain(reader(context, *arguments))


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_files_as_tensorflow_reads_them(lib, reference, tmp_path, compression):
    paths = [write(tmp_path / str(i), records, compression) for i, records in enumerate([RECORDS, [], [b"x"]])]
    pipeline = SessionPipeline(lambda: tf.data.TFRecordDataset(list(map(str, paths)), compression).batch(2))
    assert pipeline.outcomes(lib) == pipeline.outcomes(reference)
    offsets = np.int64([16 + len(RECORDS[0]), 0, 0])
    for library in (lib, reference):
        assert read(library, paths, compression, offsets) == [*RECORDS[1:], b"x"]


def test_gzip_members_follow_each_other(either_lib, tmp_path):
    path = write(tmp_path / "records", [b"a", b"b"], "GZIP")
    path.write_bytes(path.read_bytes() * 2)
    assert read(either_lib, [path], "GZIP") == [b"a", b"b"] * 2


def test_any_changed_byte_loses_the_rest_of_its_file(either_lib, tmp_path):
    good = write(tmp_path / "good", [b"abc", b"def"])
    for position in range(19, 38):
        contents = bytearray(good.read_bytes())
        contents[position] ^= 1
        (tmp_path / "bad").write_bytes(contents)
        assert read(either_lib, [tmp_path / "bad", good]) == [b"abc", Code.DATA_LOSS, b"abc", b"def"]


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_a_record_that_is_cut_short(lib, tmp_path, compression):
    path = write(tmp_path / "records", [b"abc", b"def"])
    contents = path.read_bytes()
    for size in range(20, 38):
        path.write_bytes(COMPRESSORS[compression](contents[:size]))
        assert read(lib, [path], compression) == [b"abc", Code.DATA_LOSS]


@pytest.mark.parametrize("compression", ["GZIP", "ZLIB"])
def test_damaged_compression(lib, tmp_path, compression):
    path = write(tmp_path / "records", [b"abc"], compression)
    contents = path.read_bytes()
    for damaged in (contents[:-1], contents[:-1] + bytes([contents[-1] ^ 1]), contents + b"junk"):
        path.write_bytes(damaged)
        assert read(lib, [path], compression) == [b"abc", Code.DATA_LOSS]
    assert read(lib, [write(path, [b"abc"])], compression) == [Code.DATA_LOSS]


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("length", [2**50, 2**64 - 1])
def test_a_huge_length_is_not_allocated(lib, tmp_path, compression, length):
    path = write(tmp_path / "records", [struct.pack("<Q", length)])
    length_with_checksum = path.read_bytes()[12:]
    path.write_bytes(COMPRESSORS[compression](length_with_checksum + bytes(99)))
    with Context(lib) as context, fails(Code.DATA_LOSS, "records: the record at offset 0 is cut short"):
        reader(context, [path], compression)()


def test_bad_arguments_are_named(lib, tmp_path):
    with Context(lib) as context:
        with fails(Code.NOT_FOUND, "absent"):
            reader(context, [tmp_path / "absent"])()
        with fails(Code.INVALID_ARGUMENT, "SNAPPY"):
            reader(context, [tmp_path], "SNAPPY")
        for offsets in ([-1], [0, 0]):
            with fails(Code.INVALID_ARGUMENT, "byte_offsets"):
                reader(context, [tmp_path], "", np.int64(offsets))


def test_without_zlib_only_compressed_files_fail(tmp_path):
    copy = tmp_path / "libtfc.so"
    copy.write_bytes(Path(tfc.get_library()).read_bytes().replace(b"libz.so.1", b"lib_.so.1"))
    with Context(Library(copy)) as context:
        assert reader(context, [write(tmp_path / "plain", [b"a"])])() == b"a"
        with fails(Code.FAILED_PRECONDITION, "install the package zlib1g"):
            reader(context, [write(tmp_path / "packed", [b"a"], "GZIP")], "GZIP")()


def test_the_example(tmp_path):
    program = compiled(ROOT / "examples/records/batches.c", tmp_path, "-std=c99", "-pedantic")
    path = write(tmp_path / "words.tfrecord", b"one two three four five".split())
    batches = tf.data.TFRecordDataset(str(path))._variant_tensor
    batches = tf.raw_ops.ShuffleDataset(input_dataset=batches, buffer_size=100, seed=1, seed2=2, **STRING)
    batches = tf.data.experimental.from_variant(batches, tf.TensorSpec([], tf.string)).batch(2)
    expected = "".join(b" ".join(batch).decode() + "\n" for batch in batches.as_numpy_iterator())
    done = attempt(program, path)
    assert (done.stdout, done.stderr, done.returncode) == (expected, "", 0)
    assert expected in (ROOT / "examples/records/README.md").read_text()

    path.write_bytes(path.read_bytes()[:-1])
    done = attempt(program, path)
    assert done.returncode == 1
    assert "is cut short" in done.stderr
