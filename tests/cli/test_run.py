import resource
import shutil

import numpy as np
import pytest
import tensorflow as tf

from support.command import DIGITS

v1 = tf.compat.v1


@pytest.fixture
def run(cli, tmp_path):
    """Run a model, and return what it wrote, read without pickles."""

    def outputs(model, arguments=""):
        assert cli("run", model, *arguments.split(), "-o", "out.npz") == ""
        with np.load(tmp_path / "out.npz") as arrays:
            return dict(arrays)

    return outputs


@pytest.fixture
def refusal(cli, tmp_path):
    """Expect a failure that leaves an earlier output as it was, and return its message."""

    def message(model, arguments="", **options):
        (tmp_path / "out.npz").write_text("an earlier result")
        return cli.error("run", model, *arguments.split(), "-o", "out.npz", **options)

    return message


def as_lists(arrays):
    return {name: array.tolist() for name, array in arrays.items()}


def test_digits_model_matches_tensorflow(run, tmp_path):
    pixels = np.loadtxt(DIGITS / "samples.txt")[:, 1:].reshape(-1, 8, 8, 1)
    np.save(tmp_path / "pixels.npy", pixels)
    model = tf.saved_model.load(DIGITS / "model")
    expected = model.signatures["serving_default"](pixels=tf.constant(pixels, tf.float32))

    outputs = run(DIGITS / "model/saved_model.pb", "--input pixels.npy")

    assert list(outputs) == ["probabilities"]
    np.testing.assert_allclose(outputs["probabilities"], expected["probabilities"], rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("-i x.npy", {"file": [2], "scaled": [6]}),
        ("-i values=x.npy --fetch scaled", {"scaled": [6]}),
        ("-i x.npy --signature negate", {"negated": [-2]}),
        ("-i x.npy --tags other,serve", {"scaled": [10]}),
        ("-i x:0=x.npy --fetch negated:0", {"negated:0": [-2]}),
    ],
)
def test_choices_in_a_saved_model(run, saved_model, tmp_path, arguments, expected):
    np.save(tmp_path / "x.npy", np.float32([2]))
    assert as_lists(run(saved_model, arguments)) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--tags other", "no graph has the tags 'other'; the model has: 'serve', 'serve,other'"),
        ("--signature absent", "no signature 'absent'; the model has: negate, serving_default, sparse"),
        ("--signature sparse", "output 'entries' is made of several tensors; name them as the graph does"),
        ("", "missing input: values"),
    ],
)
def test_wrong_choices_in_a_saved_model(refusal, saved_model, arguments, message):
    assert refusal(saved_model, arguments) == message


def test_damaged_variables(refusal, saved_model, tmp_path):
    model = shutil.copytree(saved_model, tmp_path / "model")
    (model / "variables/variables.data-00000-of-00001").write_bytes(b"")
    assert "variables.data-00000-of-00001" in refusal(model)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("-i x=x.npy -i y=y.npy", {"total": [[12, 14]], "negated": [[-1, -2]]}),
        ("-i x=x.npy --fetch inner/doubled", {"inner/doubled": [[2, 4]]}),
        ("-i inner/doubled=x.npy -i y=y.npy --fetch total", {"total": [[11, 12]]}),
    ],
)
def test_graph_def(run, frozen, arguments, expected):
    assert as_lists(run("frozen.pb", arguments)) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-i x.npy", "as NAME=FILE; the model has: x, y"),
        ("-i x=x.npy", "missing input: y"),
        ("-i z=x.npy", "no input 'z'; the model has: x, y"),
        ("-i x=x.npy -i x=x.npy", "input 'x' is given twice"),
        ("-i x=y.npy -i y=y.npy", "input 'x': expected shape [?, 2], got []"),
        ("-i x=absent.npy", "absent.npy: No such file"),
        ("-i x=frozen.pb", "cannot read frozen.pb as an .npy file"),
        ("--fetch total:1", "no output 'total:1'; the model has: total, negated"),
        ("--tags serve", "has no tags or signatures"),
    ],
)
def test_wrong_requests(refusal, frozen, arguments, cause):
    assert cause in refusal("frozen.pb", arguments)


def test_failed_op_is_named(refusal, frozen, tmp_path):
    np.save(tmp_path / "y.npy", np.zeros(3))
    assert "total" in refusal("frozen.pb", "-i x=x.npy -i y=y.npy")


@pytest.mark.parametrize(
    ("dtype", "given", "expected"),
    [
        (tf.string, np.array(["é", "", "x" * 50]), np.array(["é".encode(), b"", b"x" * 50])),
        (tf.bfloat16, np.float64([1.001, -3]), np.float32([1, -3])),
        (tf.uint8, np.int64(255), np.uint8(255)),
        (tf.int32, np.zeros((0, 3), np.int64), np.zeros((0, 3), np.int32)),
    ],
)
def test_dtypes_in_files(run, freeze, tmp_path, dtype, given, expected):
    freeze(lambda: tf.identity(v1.placeholder(dtype), "y"))
    np.save(tmp_path / "x.npy", given)
    np.testing.assert_array_equal(run("frozen.pb", "-i x.npy")["y"], expected, strict=True)


def test_string_that_the_file_would_change_is_refused(refusal, freeze):
    freeze(lambda: tf.identity(b"ends in \0", "y"))
    assert "output 'y': a string ends in a NUL" in refusal("frozen.pb")


def test_pickle_is_not_loaded(refusal, frozen, tmp_path):
    np.save(tmp_path / "x.npy", np.array([[1.0, 2.0]], object))
    assert "cannot read x.npy" in refusal("frozen.pb", "-i x=x.npy --fetch negated")


def test_failed_write_keeps_the_earlier_output(refusal, freeze):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    freeze(lambda: tf.identity(np.ones(20_000), "y"))
    assert refusal("frozen.pb", preexec_fn=limit_file_size) == "out.npz: File too large"


def test_output_folder_is_checked_first(cli):
    assert cli.error("run", "model", "-o", "absent/out.npz") == "cannot write absent/out.npz: its folder does not exist"


def test_replacing_an_output_keeps_its_link_and_mode(run, frozen, tmp_path):
    (tmp_path / "real.npz").touch(0o600)
    (tmp_path / "out.npz").symlink_to("real.npz")

    assert list(run("frozen.pb", "-i x=x.npy --fetch negated")) == ["negated"]
    assert (tmp_path / "out.npz").is_symlink()
    assert (tmp_path / "real.npz").stat().st_mode & 0o777 == 0o600
