"""Write valid inputs for each fuzz target into a folder. The field numbers are those in the targets' sources."""

import shutil
import struct
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from google.protobuf.internal.decoder import _DecodeVarint as read_varint

from fuzz.graph_seeds import graph_defs
from support.image_files import bmp, frame, gif
from tfc._wire import bytes_field, integer_field

v1 = tf.compat.v1
FOOTER_BYTES, BLOCK_TRAILER_BYTES = 48, 5


def index_rows(index):
    """Of an index with one block of rows, which ends where the footer says that the next block begins."""
    block = index[: read_varint(index[-FOOTER_BYTES:], 0)[0] - BLOCK_TRAILER_BYTES]
    position, end = 0, len(block) - 4 * (1 + struct.unpack("<I", block[-4:])[0])
    while position < end:
        shared, position = read_varint(block, position)
        key_size, position = read_varint(block, position)
        value_size, start = read_varint(block, position)
        position = start + key_size + value_size
        key, value = block[start : start + key_size], block[start + key_size : position]
        yield bytes_field(1, key) + bytes_field(2, value) + integer_field(3, shared)


def checkpoint_at(prefix, is_whole=False):
    index, shard = (Path(f"{prefix}.{suffix}").read_bytes() for suffix in ("index", "data-00000-of-00001"))
    rows = [bytes_field(3, index)] if is_whole else [bytes_field(1, row) for row in index_rows(index)]
    return b"".join(rows) + bytes_field(2, shard)


def checkpoints(folder):
    matrix = np.arange(8, dtype=np.float32).reshape(4, 2)
    for entries in [
        [("flag", "", True), ("matrix", "", matrix), ("texts", "", [[b"a"], [b""], [b"b" * 200]])],
        [("sliced", "4 2 0,1:-", matrix[:1]), ("sliced", "4 2 1,3:-", matrix[1:])],
        [("words", "3 1 0,2:-", [[b"a"], [b"b"]]), ("words", "3 1 2,1:-", [[b"c"]]), ("z", "", np.complex64([1j]))],
    ]:
        names, slices, values = zip(*entries, strict=True)
        tf.raw_ops.SaveV2(prefix=str(folder / "saved"), tensor_names=names, shape_and_slices=slices, tensors=values)
        yield from (checkpoint_at(folder / "saved", is_whole) for is_whole in (False, True))


def lookup_table(vocabulary):
    lines = tf.lookup.TextFileInitializer(str(vocabulary), tf.string, -2, tf.int64, -1)
    return tf.lookup.StaticHashTable(lines, -1)


def save_module(path, vocabulary):
    module = tf.Module()
    module.weights, module.table = tf.Variable(np.ones((3, 2), np.float32)), lookup_table(vocabulary)

    @tf.function(input_signature=[tf.TensorSpec([None, 3], name="x"), tf.TensorSpec([2], tf.string, name="words")])
    def serve(x, words):
        return {"y": tf.nn.relu(x @ module.weights), "ids": module.table.lookup(words)}

    tf.saved_model.save(module, str(path), serve)


def save_session(path, vocabulary):
    with tf.Graph().as_default(), v1.Session() as session:
        x, words = v1.placeholder(tf.float32, [None, 2]), v1.sparse_placeholder(tf.string)
        y = x * v1.Variable(np.float32([1, 2]), use_resource=False)
        ids = lookup_table(vocabulary).lookup(words.values)
        session.run(v1.global_variables_initializer())
        signature, builder = v1.saved_model.predict_signature_def, v1.saved_model.Builder(str(path))
        builder.add_meta_graph_and_variables(
            session,
            ["serve"],
            {"scale": signature({"x": x}, {"y": y}), "find": signature({"words": words}, {"ids": ids})},
            v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS),
            main_op=v1.tables_initializer(),
        )
        builder.save()


def saved_models(folder):
    vocabulary = folder / "vocabulary.txt"
    vocabulary.write_text("a\na b\n")
    for save in (save_module, save_session):
        save(path := folder / save.__name__, vocabulary)
        files = (path / "saved_model.pb").read_bytes(), checkpoint_at(path / "variables/variables")
        yield b"".join(bytes_field(number, data) for number, data in enumerate([*files, vocabulary.read_bytes()], 1))


def examples(folder):
    for names in ("abc", "def", "ghi", "abcdefghi"):
        example = tf.train.Example()
        for index, name in enumerate(names):
            feature = example.features.feature[name]
            values = [feature.bytes_list, feature.float_list, feature.int64_list][index % 3].value
            values.extend([[b"", b"b" * 30], [0.5, 2], [-1, 300]][index % 3])
        yield example.SerializeToString(deterministic=True)


def record_files(folder):
    for compression in ("", "ZLIB", "GZIP"):
        with tf.io.TFRecordWriter(str(folder / "records"), compression) as writer:
            for record in (b"a", b"", b"b" * 100):
                writer.write(record)
        yield (folder / "records").read_bytes()


def configs(folder):
    threads = {"intra_op_parallelism_threads": 2, "inter_op_parallelism_threads": 1, "operation_timeout_in_ms": 900}
    devices = {"device_count": {"CPU": 2, "GPU": 0}, "allow_soft_placement": True, "gpu_options": {"allow_growth": 1}}
    messages = v1.ConfigProto(**threads), v1.ConfigProto(**devices), v1.RunOptions(trace_level=3, timeout_in_ms=900)
    return [message.SerializeToString(deterministic=True) for message in messages]


def descriptors(folder):
    for code, bits in [(2, 32), (0, 8), (5, 128), (6, 8)]:
        for shape, strides in [((), ()), ((2, 3), ()), ((2, 3), (3, 1)), ((4, 17, 9), (-1, 4, 70)), ((0, 5), (0, 0))]:
            fields = [*enumerate([1, 1, code, bits, 1], 1), *((6, n) for n in shape), *((7, n) for n in strides)]
            yield b"".join(integer_field(*field) for field in [*fields, (8, 3), (9, 1), (10, 1)])


def images(folder):
    rng = np.random.default_rng(0)
    pixels, palette = rng.integers(0, 4, (5, 9)), rng.bytes(12)
    later = frame(pixels[:2, :3], left=1, top=2, palette=palette, transparent=1, disposal=2)
    yield from (gif(palette, frame(pixels, interlaced=interlaced), later) for interlaced in (False, True))
    yield from (bmp(rng, channels, height) for channels, height in [(1, 2), (3, -3), (4, 1)])


WRITERS = {
    "checkpoint": checkpoints,
    "config": configs,
    "dlpack": descriptors,
    "example": examples,
    "graph_def": lambda folder: graph_defs(),
    "image": images,
    "record_file": record_files,
    "saved_model": saved_models,
}


def write_seeds(root):
    tf.get_logger().setLevel("ERROR")
    shutil.rmtree(root, ignore_errors=True)
    for target, writer in WRITERS.items():
        (root / target).mkdir(parents=True)
        with tempfile.TemporaryDirectory() as folder:
            for index, seed in enumerate(writer(Path(folder))):
                (root / target / str(index)).write_bytes(seed)
    (root / "count").write_text(str(len(list(root.glob("*/*")))))


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
