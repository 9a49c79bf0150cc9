import shutil
from pathlib import Path

import pytest

import tfc
from tools.abi import BASELINE, check, record
from tools.abi_facts import header_facts, library_facts
from tools.jobs import ROOT, BuildError

LIBRARY = Path(tfc.get_library())
GET_CODE = "TF_CAPI_EXPORT extern TF_Code TF_GetCode(const TF_Status *status);"


@pytest.fixture(scope="module")
def facts():
    return header_facts(ROOT / "include") | library_facts(LIBRARY)


@pytest.fixture
def baseline(tmp_path):
    return Path(shutil.copy(BASELINE, tmp_path))


@pytest.fixture
def facts_after_edit(tmp_path):
    def edit(header, old, new):
        include = shutil.copytree(ROOT / "include", tmp_path / "include")
        text = (include / header).read_text()
        assert old in text
        (include / header).write_text(text.replace(old, new, 1))
        return header_facts(include) | library_facts(LIBRARY)

    return edit


def test_library_keeps_its_abi(facts):
    additions = check(BASELINE, facts)

    assert len(additions) + len(BASELINE.read_text().splitlines()) == len(facts)


@pytest.mark.parametrize(
    ("header", "old", "new", "report"),
    [
        ("tensorflow/c/tf_status.h", GET_CODE, "", "function TF_GetCode: was .*; is gone"),
        ("tensorflow/c/tf_status.h", "TF_Code TF_GetCode(", "int64_t TF_GetCode(", "TF_GetCode: .*; is int64_t"),
        ("tensorflow/c/tf_buffer.h", "size_t length;", "int length;", "TF_Buffer.length: was .*; is offset 8, size 4"),
        (
            "tensorflow/c/c_api.h",
            "int index;",
            "int index;\nint in_padding;",
            "type TF_Input: .*; is size 16.*3 fields",
        ),
        ("tfc/dlpack.h", "uint32_t major;\n  uint32_t minor;", "uint32_t minor;\nuint32_t major;", "major: .*offset 4"),
        ("tensorflow/c/tf_datatype.h", "TF_DOUBLE = 2", "TF_DOUBLE = 99", "constant TF_DOUBLE: was 2; is 99"),
    ],
    ids=["removal", "prototype", "field", "padding", "order", "enum"],
)
def test_changed_header_fails_and_cannot_be_recorded(facts_after_edit, baseline, header, old, new, report):
    changed = facts_after_edit(header, old, new)

    for action in (check, record):
        with pytest.raises(BuildError, match=report):
            action(baseline, changed)
    assert baseline.read_text() == BASELINE.read_text()


@pytest.mark.parametrize("name", ["TF_SessionRun", "VERS_1.0", "libtfc.so"])
def test_renamed_symbol_version_or_library_fails(tmp_path, name):
    (tmp_path / "changed.so").write_bytes(
        LIBRARY.read_bytes().replace(f"{name}\0".encode(), f"{name[:-1]}_\0".encode())
    )

    with pytest.raises(BuildError, match=name):
        check(BASELINE, header_facts(ROOT / "include") | library_facts(tmp_path / "changed.so"))


def test_addition_passes_and_once_recorded_must_stay(facts, facts_after_edit, baseline):
    record(baseline, facts)
    renamed_and_added = GET_CODE.replace("*status", "*other_name") + "\nenum { TFC_NEW = 7 };"
    grown = facts_after_edit("tensorflow/c/tf_status.h", GET_CODE, renamed_and_added)

    assert check(baseline, grown) == record(baseline, grown) == ["constant TFC_NEW: 7"]

    assert check(baseline, grown) == []
    with pytest.raises(BuildError, match="TFC_NEW: was 7; is gone"):
        check(baseline, facts)
