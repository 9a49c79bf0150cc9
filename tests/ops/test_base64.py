import base64

import pytest

from support.strings import strings


@pytest.mark.parametrize("pad", [False, True])
def test_round_trip(check_op, rng, pad):
    plain = strings([rng.bytes(size) for size in [*range(8), 300]])
    encoded = strings([base64.urlsafe_b64encode(item).rstrip(b"" if pad else b"=") for item in plain])
    check_op("EncodeBase64", plain, pad=pad, expected=encoded)
    check_op("DecodeBase64", encoded, expected=plain)


@pytest.mark.parametrize("text", [b"Y", b"YQ=", b"Y===", b"====", b"YQ==YQ==", b"+/+/", b"YW I", b"Y\0A"])
def test_malformed_text_is_rejected(check_op, text):
    check_op.rejects("DecodeBase64", text, match="base64")
