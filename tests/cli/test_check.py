"""Each model that passes must run, and each that fails must fail to run for the same kernel."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.python.framework import function

import tfc
from support.command import DIGITS
from tfc._commands.check import check

v1 = tf.compat.v1
X = np.float32([[4]])
SPEC = tf.TensorSpec([1, 1])


def absent(x):
    """A stateless op that is of no use on a CPU."""
    return tf.raw_ops.TPUPartitionedInput(inputs=[x], name="absent")


ABSENT = "TPUPartitionedInput of float32"


@pytest.fixture
def lacks(capsys):
    def lacking(path, tags=None, key=None):
        try:
            check(path, tags, key)
        except ValueError as error:
            if "that tfc lacks" not in str(error):
                raise
            found = [line for line in capsys.readouterr().out.splitlines() if not line.startswith(" ")]
            with pytest.raises(tfc.errors.OpError, match="|".join(line.split()[0].strip(",") for line in found)):
                tfc.load(path, tags)._signature(key)(X)
            return found
        assert capsys.readouterr().out == "tfc has every kernel that the model needs\n"
        tfc.load(path, tags)._signature(key)(X)
        return []

    return lacking


@pytest.fixture
def lacks_for(freeze, lacks, tmp_path):
    def lacking(build):
        freeze(lambda: tf.identity(build(v1.placeholder(tf.float32, [1, 1], "x")), "y"))
        return lacks(tmp_path / "frozen.pb")

    return lacking


def traced(body):
    return tf.function(body, autograph=False)


def second(*arguments):
    return -arguments[1]


def with_unread_node(x):
    absent(x)
    return -x


def with_unread_effect(x):
    tf.raw_ops.OutfeedEnqueue(input=x)
    return -x


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        pytest.param(tf.negative, [], id="nothing"),
        pytest.param(absent, [ABSENT], id="op"),
        pytest.param(traced(lambda x: traced(absent)(x)), [ABSENT], id="nested calls"),
        pytest.param(traced(with_unread_node), [], id="unread node"),
        pytest.param(traced(with_unread_effect), ["OutfeedEnqueue of float32"], id="unread effect"),
        pytest.param(traced(lambda x: traced(lambda x: (absent(x), -x))(x)[1]), [], id="unread result"),
        pytest.param(traced(lambda x: traced(lambda x: (-x, absent(x)))(x)[1]), [ABSENT], id="second result"),
        pytest.param(lambda x: traced(second)(absent(x), x), [], id="unread argument"),
        pytest.param(lambda x: traced(second)(x, absent(x)), [ABSENT], id="read argument"),
        pytest.param(lambda x: function.Defun(tf.float32)(absent)(x), [ABSENT], id="function as an op"),
        pytest.param(lambda x: tf.cond(x[0, 0] > 0, lambda: absent(x), lambda: x), [ABSENT], id="branch"),
        pytest.param(
            lambda x: tf.switch_case(tf.cast(x[0, 0], tf.int32), [lambda: x, lambda: absent(x)]), [ABSENT], id="case"
        ),
        pytest.param(
            lambda x: tf.while_loop(lambda x: x[0, 0] > 0, lambda x: [absent(x)], [x])[0], [ABSENT], id="loop"
        ),
        pytest.param(lambda x: tf.data.Dataset.from_tensors(x).map(abs).reduce(x, second), [], id="dataset"),
        pytest.param(lambda x: tf.data.Dataset.from_tensors(x).map(absent).reduce(x, second), [ABSENT], id="map"),
    ],
)
def test_what_a_graph_needs(lacks_for, build, expected):
    assert lacks_for(build) == expected


def test_a_dtype_without_a_kernel(lacks_for):
    assert lacks_for(lambda x: tf.raw_ops.TruncateMod(x=tf.cast(x, tf.half), y=np.float16(2))) == [
        "TruncateMod of float16"
    ]


def switch_and_merge(x):
    return tf.raw_ops.Merge(inputs=tf.raw_ops.Switch(data=x, pred=x[0, 0] > 0))[0]


def test_tf1_control_flow(lacks_for):
    assert lacks_for(switch_and_merge) == []
    assert lacks_for(traced(switch_and_merge)) == []
    assert lacks_for(lambda x: switch_and_merge(absent(x))) == [ABSENT]
    assert lacks_for(traced(lambda x: tf.raw_ops.Exit(data=x))) == ["Exit of float32 inside a function"]


def updated(update, dtype=tf.float32):
    def build(x):
        value = tf.cast(x, dtype)
        return update(tf.raw_ops.Assign(ref=tf.raw_ops.VariableV2(shape=[1, 1], dtype=dtype), value=value), value)

    return build


def test_reference_ops_need_their_resource_forms(lacks_for):
    assert lacks_for(updated(lambda ref, x: tf.raw_ops.AssignAdd(ref=ref, value=x))) == []
    assert lacks_for(updated(lambda ref, x: tf.raw_ops.ScatterNdSub(ref=ref, indices=[[0]], updates=x))) == []
    descent = updated(lambda ref, x: tf.raw_ops.ApplyGradientDescent(var=ref, alpha=1, delta=x), tf.int32)
    assert lacks_for(descent) == ["ApplyGradientDescent of int32"]


def test_unknown_op_beside_a_missing_kernel(freeze, lacks, tmp_path):
    freeze(lambda: absent(v1.placeholder(tf.float32)))
    graph_def = GraphDef.FromString((tmp_path / "frozen.pb").read_bytes())
    graph_def.node.add(name="custom", op="Tokenize")
    (tmp_path / "frozen.pb").write_bytes(graph_def.SerializeToString())
    assert lacks(tmp_path / "frozen.pb") == [ABSENT, "Tokenize, which is not one of TensorFlow's own ops"]


def test_only_the_chosen_signature_counts(lacks, tmp_path):
    module = tf.Module()
    module.weight = tf.Variable(2.0)
    bodies = {"serving_default": lambda x: x * module.weight, "other": absent}
    signatures = {key: traced(body).get_concrete_function(SPEC) for key, body in bodies.items()}
    tf.saved_model.save(module, tmp_path, signatures)
    assert lacks(tmp_path) == []
    assert lacks(tmp_path / "saved_model.pb", key="other") == [ABSENT]


@pytest.mark.parametrize(("stage", "expected"), [("save", []), ("restore", [ABSENT]), ("init", [ABSENT])])
def test_loading_counts_but_saving_does_not(lacks, tmp_path, stage, expected):
    builder = v1.saved_model.Builder(str(tmp_path / "model"))
    with tf.Graph().as_default(), v1.Session() as session:
        x, weight = v1.placeholder(tf.float32, [1, 1]), v1.Variable(X)
        session.run(weight.initializer)
        builder.add_meta_graph_and_variables(session, ["first"])
        broken, saver = absent(weight), v1.train.Saver()
        if stage == "save":
            saver.saver_def.save_tensor_name = broken.name
        if stage == "restore":
            saver.saver_def.restore_op_name = tf.group(broken).name
        signatures = {"only": v1.saved_model.predict_signature_def({"x": x}, {"y": x * weight})}
        builder.add_meta_graph(
            ["second"], signatures, saver=saver, main_op=tf.group(broken) if stage == "init" else None
        )
    builder.save()
    assert lacks(tmp_path / "model", ["second"]) == expected


def test_command_lists_nodes_and_fails(cli, freeze):
    freeze(lambda: [absent(v1.placeholder(tf.float32)) for _ in range(7)])
    done = cli._attempt(["check", "frozen.pb"])
    nodes = "".join(f"  'absent{suffix}'\n" for suffix in ["", "_1", "_2", "_3", "_4"])
    assert (done.returncode, done.stdout) == (1, f"{ABSENT}\n{nodes}  and 2 more\n")
    assert done.stderr == "tfc: error: the model needs 1 kernel that tfc lacks\n"


def test_command_chooses_as_run_does(cli, saved_model):
    assert "every kernel" in cli("check", DIGITS / "model")
    assert "every kernel" in cli("check", saved_model, "--signature", "sparse")
    assert cli.error("check", saved_model, "--tags", "other,serve", "--signature", "negate").endswith("has: only")
