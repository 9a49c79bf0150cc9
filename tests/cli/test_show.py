import pytest

from support.command import DIGITS


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_saved_model(cli, saved_model):
    assert rows(cli("show", saved_model)) == [
        "tags: serve",
        "signature: negate",
        "input values float32 [?] x:0",
        "output negated float32 [?] negated:0",
        "signature: serving_default",
        "input values float32 [?] x:0",
        "output file float32 [?] same:0",
        "output scaled float32 [?] scaled:0",
        "signature: sparse",
        "input entries composite",
        "output entries composite",
        "tags: serve,other",
        "signature: only",
        "input values float32 [?] x:0",
        "output scaled float32 [?] Mul:0",
    ]


def test_the_file_stands_for_its_folder(cli):
    assert cli("show", DIGITS / "model/saved_model.pb") == cli("show", DIGITS / "model")


def test_graph_def(cli, frozen):
    assert rows(cli("show", "frozen.pb")) == [
        "nodes: 7",
        "input x float32 [?, 2] x:0",
        "input y float32 unknown rank y:0",
        "output total float32 unknown rank total:0",
        "output negated float32 [?, 2] negated:0",
    ]


def test_absent_model(cli):
    assert cli.error("show", "absent") == "absent: No such file or directory"
    assert cli.error("show", ".") == "saved_model.pb: No such file or directory"


@pytest.mark.parametrize("name", ["saved_model.pb", "frozen.pb"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[:999], lambda _: b"\xff" * 20])
def test_damaged_model(cli, tmp_path, name, damage):
    (tmp_path / name).write_bytes(damage((DIGITS / "model/saved_model.pb").read_bytes()))
    assert name in cli.error("show", name)
