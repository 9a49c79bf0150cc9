"""The table of signatures, once compiled, is TensorFlow's op registry without its prose."""

import ctypes
import json
import subprocess

import pytest
from google.protobuf import text_format
from tensorflow.core.framework import op_def_pb2, types_pb2

from tools.extract_signatures import registered_ops, table_line
from tools.signature_table import DTYPES, TABLE, encode_op_def, render_c


class Signature(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_uint32) for name in ("name_offset", "name_size", "offset", "size"))


def compile_table(table, directory):
    """Return the OpList and the (name, OpDef) spans as C code sees them."""
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC", f"-I{TABLE.parent.parent}"]
    path = directory / "table.so"
    subprocess.run(["gcc", *flags, "-o", path, "-xc", "-"], input=render_c(table), text=True, check=True)
    library = ctypes.CDLL(str(path))
    size = ctypes.c_size_t.in_dll(library, "tfc_op_list_size").value
    count = ctypes.c_size_t.in_dll(library, "tfc_signature_count").value
    op_list = bytes((ctypes.c_ubyte * size).in_dll(library, "tfc_op_list"))
    spans = [
        (op_list[span.name_offset : span.name_offset + span.name_size], op_list[span.offset : span.offset + span.size])
        for span in (Signature * count).in_dll(library, "tfc_signatures")
    ]
    return op_list, spans


@pytest.fixture(scope="module")
def registry():
    return registered_ops()


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    return compile_table(TABLE, tmp_path_factory.mktemp("signatures"))


def test_op_list_equals_tensorflows_registry(compiled, registry):
    op_list, _ = compiled

    ops = op_def_pb2.OpList.FromString(op_list).op

    assert {"Conv2D", "_Arg"} <= {op.name for op in ops}
    for op, expected in zip(ops, registry, strict=True):
        assert op == expected


def test_spans_give_each_name_and_op_def_in_bytewise_order(compiled, registry):
    _, spans = compiled

    assert spans == sorted((op.name.encode(), op.SerializeToString()) for op in registry)


def test_table_is_what_the_extractor_writes(registry):
    assert TABLE.read_text().splitlines(keepends=True) == [table_line(op) for op in registry]


def test_dtype_names_have_tensorflows_numbers():
    expected = {name: number for name, number in types_pb2.DataType.items() if not name.endswith("_REF")}

    assert {f"DT_{name.upper()}": number for name, number in DTYPES.items()} == expected


def test_fields_that_no_registered_op_uses_survive():
    op = text_format.Parse(
        """
        name: "Unusual" control_output: "done"
        attr { name: "f" type: "func" default_value { func { name: "body" } } }
        attr { name: "bools" type: "list(bool)" default_value { list { b: [true, false] } } }
        attr { name: "s" type: "list(shape)" default_value { list { shape {} shape { dim { size: -1 } dim {} } } } }
        """,
        op_def_pb2.OpDef(),
    )

    assert encode_op_def(json.loads(table_line(op))) == op.SerializeToString()


def test_extractor_refuses_an_op_that_the_table_cannot_express():
    op = op_def_pb2.OpDef(name="Lossy")
    op.attr.add(name="value", type="tensor").default_value.tensor.float_val.append(1.5)

    with pytest.raises(ValueError, match="Lossy"):
        table_line(op)


def test_unsorted_table_with_awkward_characters_compiles_faithfully(tmp_path):
    awkward = '??/ "\\ \x001 \n é'
    long_name = "Z" * 200
    ops = [{"name": "a", "attrs": {"text": {"type": "string", "default": awkward}}}, {"name": long_name}]
    table = tmp_path / "table.jsonl"
    table.write_text("".join(json.dumps(op) + "\n" for op in ops))

    _, spans = compile_table(table, tmp_path)

    assert [name.decode() for name, _ in spans] == [long_name, "a"]
    assert op_def_pb2.OpDef.FromString(spans[1][1]).attr[0].default_value.s.decode() == awkward


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"name":"First"}', "First is defined twice"),
        ('{"name":"Op","inputs":["x: float33"]}', "float33"),
        ('{"name":"Op","inputs":["x: Ref(float"]}', "malformed argument"),
        ('{"name":"Op","flags":["fast"]}', "fast"),
        ('{"name":', "JSONDecodeError"),
    ],
)
def test_malformed_line_is_reported_with_its_number(tmp_path, line, cause):
    table = tmp_path / "table.jsonl"
    table.write_text(f'{{"name":"First"}}\n{line}\n')

    with pytest.raises(ValueError, match=rf"table\.jsonl:2: .*{cause}"):
        render_c(table)
