import numpy as np
import pytest

from support.strings import strings

TEXT_DEFAULTS = [strings(["?"])] * 2


def test_columns_of_each_type_with_defaults(check_op):
    defaults = [np.int32([]), np.int64(-1), np.float32([0.5]), np.float64([]), strings(["none"])]
    check_op("DecodeCSV", strings([["1;2;3.5; 4e2 ;a,b"], ['"-1";;NA;inf;']]), defaults, field_delim=";", na_value="NA")


def test_quotes_and_line_breaks(check_op):
    check_op("DecodeCSV", strings(['"a,""b""\n",""', ",", '"""",', "\r\na,\nb", 'a,"b"']), TEXT_DEFAULTS)
    check_op("DecodeCSV", strings(['"a,b"']), TEXT_DEFAULTS, use_quote_delim=False)


def test_selected_columns(check_op):
    check_op("DecodeCSV", strings(["a,b,c,d", "a,b,c,", 'a,b,c,d,e"']), TEXT_DEFAULTS, select_cols=[1, 3])


@pytest.mark.parametrize(
    "record", ["", "a", "a,b,c", "a,b,", 'a,b"', "a,b\n", 'a,"', 'a,"b', 'a,"b""', 'a,"b"c', "a,\n"]
)
def test_malformed_record_is_named(check_op, record):
    check_op.rejects("DecodeCSV", strings(["a,b", record]), TEXT_DEFAULTS, match="record 1")


@pytest.mark.parametrize("record", [b"a,", b"a,1.5"])
def test_required_number_must_be_there(check_op, record):
    check_op.rejects("DecodeCSV", record, [strings([]), np.int32([])], match="field 1")


@pytest.mark.parametrize("attrs", [{"field_delim": ""}, {"select_cols": [1, 0]}, {"select_cols": [0]}])
def test_bad_attributes_are_rejected(check_op, attrs):
    check_op.rejects("DecodeCSV", b"a,b", TEXT_DEFAULTS, **attrs)
