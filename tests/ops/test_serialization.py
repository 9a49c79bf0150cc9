import numpy as np
import pytest
import tensorflow as tf

from support.strings import strings
from support.values import ALL_DTYPES, random_array


@pytest.mark.parametrize("little_endian", [False, True])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64", "complex64", "complex128", "bool"])
def test_decode_raw(check_op, rng, dtype, little_endian):
    values = random_array(rng, (2, 3), dtype)
    rows = strings([(row if little_endian else row.byteswap()).tobytes() for row in values])
    check_op("DecodeRaw", rows, out_type=tf.as_dtype(dtype), little_endian=little_endian, expected=values, tolerance=0)


def test_decode_raw_needs_whole_elements_and_equal_lengths(check_op):
    check_op("DecodeRaw", strings([]), out_type=tf.int32)
    check_op("DecodeRaw", strings(["", ""]), out_type=tf.int32)
    check_op.rejects("DecodeRaw", b"abc", out_type=tf.int16, match="divisible")
    check_op.rejects("DecodeRaw", strings(["ab", "abcd"]), out_type=tf.int16, match="lengths")


@pytest.mark.parametrize("little_endian", [False, True])
def test_decode_padded_raw(check_op, little_endian):
    rows = strings(["", "ab", "abcdefgh"])
    check_op("DecodePaddedRaw", rows, np.int32(4), out_type=tf.int16, little_endian=little_endian)
    check_op.rejects("DecodePaddedRaw", rows, np.int32(0), out_type=tf.int16, match="positive")


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_serialized_tensors_are_tensorflows(check_op, rng, dtype):
    for shape in [(), (2, 0), (2, 3)]:
        value = random_array(rng, shape, dtype)
        proto = strings(tf.io.serialize_tensor(tf.constant(value, tf.as_dtype(value.dtype))).numpy())
        check_op("SerializeTensor", value, expected=proto)
        check_op("ParseTensor", proto, out_type=tf.as_dtype(value.dtype), expected=value, tolerance=0)


def test_parse_tensor_checks_bytes_and_dtype(check_op):
    proto = tf.make_tensor_proto(np.int32([1, 2])).SerializeToString()
    check_op.rejects("ParseTensor", proto, out_type=tf.float32, match="int32")
    check_op.rejects("ParseTensor", strings(proto[:-1]), out_type=tf.int32, match="TensorProto")
