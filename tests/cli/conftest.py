import numpy as np
import pytest
import tensorflow as tf

from support.command import Command

v1 = tf.compat.v1


@pytest.fixture
def cli(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def freeze(tmp_path):
    """Write as frozen.pb the graph that a function builds."""

    def write(build):
        with tf.Graph().as_default() as graph:
            build()
        (tmp_path / "frozen.pb").write_bytes(graph.as_graph_def().SerializeToString())

    return write


@pytest.fixture
def frozen(freeze, tmp_path):
    """frozen.pb, where total = 2x + y and negated = -x, with x.npy and y.npy to feed it."""

    def build():
        x, y = v1.placeholder(tf.float32, [None, 2], "x"), v1.placeholder(tf.float32, None, "y")
        tf.add(tf.multiply(x, 2.0, "inner/doubled"), y, "total")
        tf.negative(x, "negated")
        tf.constant(1, name="left_over")

    freeze(build)
    np.save(tmp_path / "x.npy", np.float32([[1, 2]]))
    np.save(tmp_path / "y.npy", np.float32(10))


@pytest.fixture(scope="session")
def saved_model(tmp_path_factory):
    """Two graphs: under "serve", scaled is x times a variable that holds 3; under "serve,other" it is 5x."""
    folder = tmp_path_factory.mktemp("models") / "a model [é]"
    builder = v1.saved_model.Builder(str(folder.with_name("model")))
    signature = v1.saved_model.predict_signature_def
    with tf.Graph().as_default(), v1.Session() as session:
        x, sparse = v1.placeholder(tf.float32, [None], "x"), v1.sparse_placeholder(tf.float32, name="sparse")
        scaled = tf.multiply(x, v1.Variable(3.0), "scaled")
        session.run(v1.global_variables_initializer())
        signatures = {
            "serving_default": signature({"values": x}, {"scaled": scaled, "file": tf.identity(x, "same")}),
            "negate": signature({"values": x}, {"negated": tf.negative(x, "negated")}),
            "sparse": signature({"entries": sparse}, {"entries": sparse}),
        }
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, main_op=tf.no_op())
        builder.add_meta_graph(["serve", "other"], {"only": signature({"values": x}, {"scaled": tf.multiply(x, 5.0)})})
    builder.save()
    return folder.with_name("model").rename(folder)
