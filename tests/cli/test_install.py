import hashlib
import json
import resource
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tfc
from support.client import Library
from support.eager import Context

PACKAGE = Path(tfc.__file__).parent


@pytest.fixture
def prefix(tmp_path):
    return tmp_path / "prefix"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_bytes(data)


def pretend_tfc_installed(prefix, name, data):
    put(prefix / name, data)
    record = prefix / "share/tfc/installed.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {name: f"sha256:{hashlib.sha256(data).hexdigest()}"}))


def test_copies_the_headers_and_all_the_libraries_but_not_the_framework_names(cli, prefix):
    assert f"LD_LIBRARY_PATH={prefix}/lib\n" in cli("install", "prefix")

    assert contents(prefix / "include") == contents(PACKAGE / "include")
    assert contents(prefix / "lib").items() > contents(PACKAGE / "lib").items()
    links = {path.name: path.resolve() for path in prefix.rglob("*") if path.is_symlink()}
    assert links == dict.fromkeys(["libtensorflow.so", "libtensorflow.so.2"], prefix / "lib/libtfc.so")


def test_codecs_are_found_through_a_link_in_another_folder(cli, prefix):
    cli("install", prefix, "--framework-names")
    image = np.arange(12, dtype=np.uint8).reshape(2, 2, 3)

    lib = Library(prefix / "lib/tfc-framework/libtensorflow_cc.so.2")

    with Context(lib) as context:
        np.testing.assert_array_equal(context.run("DecodePng", tf.io.encode_png(image).numpy()), image)


@pytest.mark.parametrize("name", ["lib/libtensorflow.so.2", "include/tensorflow/c/c_api.h"])
def test_overwrites_tensorflows_file_only_by_force(cli, prefix, name):
    put(prefix / name, b"TensorFlow's")

    assert cli.error("install", prefix).startswith(f"this would overwrite {prefix / name}, which tfc did not install")

    cli("install", prefix, "--force")
    assert (prefix / name).read_bytes() != b"TensorFlow's"


def test_force_replaces_a_link_and_spares_its_target(cli, prefix):
    put(prefix / "lib/libtensorflow.so.2.19.1", b"TensorFlow's")
    (prefix / "lib/libtensorflow.so.2").symlink_to("libtensorflow.so.2.19.1")
    (prefix / "lib/libtensorflow.so").symlink_to("dangling")
    assert "libtensorflow.so.2 and 1 more" in cli.error("install", prefix)

    output = cli("install", prefix, "--force")

    assert (prefix / "lib/libtensorflow.so").resolve() == prefix / "lib/libtfc.so"
    assert (prefix / "lib/libtensorflow.so.2.19.1").read_bytes() == b"TensorFlow's"
    assert f"note: {prefix}/lib/libtensorflow.so.2.19.1 is not tfc's" in output


def test_spares_a_tensorflow_that_was_unpacked_over_tfc(cli, prefix):
    cli("install", prefix)
    put(prefix / "include/tensorflow/c/c_api.h", b"TensorFlow's")

    assert "c_api.h, which tfc did not install" in cli.error("install", prefix)


def test_replaces_an_earlier_tfc_and_leaves_its_open_files_whole(cli, prefix):
    cli("install", prefix, "--framework-names")
    fresh = contents(prefix)
    for name in ("lib/libtfc.so", "lib/libtfc_dropped.so", "include/tfc/tfc.h", "../outside"):
        pretend_tfc_installed(prefix, name, b"earlier")

    with (prefix / "lib/libtfc.so").open("rb") as in_use:
        cli("install", prefix)

        assert in_use.read() == b"earlier"
    assert contents(prefix) == fresh
    assert (prefix / "../outside").exists()


def test_repairs_a_damaged_record(cli, prefix):
    cli("install", prefix)
    fresh = contents(prefix)
    (prefix / "share/tfc/installed.json").write_text("{")

    cli("install", prefix)

    assert contents(prefix) == fresh


def test_failed_write_leaves_the_earlier_tfc(cli, prefix):
    cli("install", prefix)
    pretend_tfc_installed(prefix, "lib/libtfc.so", b"earlier")

    message = cli.error("install", prefix, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2))

    assert "File too large" in message


@pytest.mark.parametrize(
    ("obstacle", "cause"),
    [("", "prefix is not a folder"), ("lib/cmake", "cmake is not a folder"), ("lib/libtfc.so/file", "is a folder")],
)
def test_obstacle_is_found_before_anything_is_written(cli, prefix, obstacle, cause):
    put(prefix / obstacle, b"")

    assert cause in cli.error("install", prefix, "--force")


def test_empty_prefix_is_wrong_usage(cli):
    assert "empty name" in cli.error("install", "", code=2)
