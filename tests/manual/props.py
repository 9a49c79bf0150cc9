"""The files that a page supposes its reader to have. Each function makes them, and gives the folder to work in."""

import shutil

import numpy as np
import tensorflow as tf

from support.command import ROOT, output_of
from support.manual import snippet_with

v1 = tf.compat.v1
PROGRAM = "#include <stdio.h>\n#include <tensorflow/c/c_api.h>\nint main(void) { puts(TF_Version()); }\n"


def readme(clone):
    (clone / "digit.c").write_text(snippet_with("int main", "README.md"))
    np.save(clone / "pixels.npy", np.zeros((1, 8, 8, 1)))
    return clone


def freeze(path, build):
    with tf.Graph().as_default() as graph:
        build(v1.placeholder(tf.float32, [1, 4, 4, 1], "x"))
    path.write_bytes(graph.as_graph_def().SerializeToString())


def command_line(clone):
    (clone / "program.c").write_text(PROGRAM)
    specs = {"images": tf.TensorSpec([None, 4]), "ids": tf.TensorSpec([None, None], tf.int32)}
    signatures = {
        "serving_default": tf.function(lambda images: -images).get_concrete_function(specs["images"]),
        "encode": tf.function(lambda ids, mask: ids * mask).get_concrete_function(specs["ids"], specs["ids"]),
    }
    tf.saved_model.save(tf.Module(), str(clone / "model"), signatures)
    freeze(clone / "frozen.pb", lambda x: tf.raw_ops.MaxPool(input=x, **POOLING, name="pool/MaxPool"))
    freeze(clone / "solver.pb", lambda x: tf.linalg.cholesky(x[..., 0], name="factor"))
    for name, shape in {"images": (2, 4), "ids": (1, 5), "mask": (1, 5), "x": (1, 4, 4, 1)}.items():
        np.save(clone / f"{name}.npy", np.ones(shape, np.int32))
    return clone


POOLING = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}


def drop_in(clone):
    """The program needs a libtensorflow.so.2, which is gone."""
    (clone / "program.c").write_text(PROGRAM)
    stand_in = ["-shared", "-Wl,-soname,libtensorflow.so.2", "-o", "gone.so"]
    output_of("cc", "-xc", "-", *stand_in, input="void TF_Version(void) {}", cwd=clone)
    output_of("cc", f"-I{ROOT}/include", "program.c", "gone.so", "-o", "program", cwd=clone)
    (clone / "gone.so").unlink()
    return clone


def records(clone):
    with tf.io.TFRecordWriter(str(clone / "examples/records/words.tfrecord")) as writer:
        for word in (b"one", b"two", b"three", b"four", b"five"):
            writer.write(word)
    return clone / "examples/records"


def performance(clone):
    shutil.copytree(ROOT / "benchmarks", clone / "benchmarks")
    return clone


PROPS = {
    "README.md": readme,
    "docs/command-line.md": command_line,
    "docs/drop-in.md": drop_in,
    "docs/extending.md": lambda clone: clone / "examples/custom_ops",
    "docs/performance.md": performance,
    "examples/dlpack/README.md": lambda clone: clone,
    "examples/records/README.md": records,
}
