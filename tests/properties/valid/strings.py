import numpy as np
import tensorflow as tf

from properties.operands import each, f32, floats, for_each, i32, i64, text

WORDS = text([b"One two", b" caf\xc3\xa9 ", b"a rather long string, which needs memory of its own"])
IMAGE = np.arange(60, dtype=np.uint8).reshape(4, 5, 3)
BMP = b"BM" + np.array([62, 0, 54, 40, 1, 2, 1 + (24 << 16), 0, 8, 0, 0, 0, 0, 1, 2], "<u4").tobytes()
GIF = bytes.fromhex("474946383961 01000100 800000 000000ffffff 2c 00000000 01000100 00 02 02 4401 00 3b")
EXAMPLE = tf.train.Example(
    features={"feature": {"a": {"float_list": {"value": [1, 2]}}, "b": {"int64_list": {"value": [3]}}}}
).SerializeToString(deterministic=True)
EXAMPLES, A, B = text([EXAMPLE] * 2), text(b"a"), text(b"b")
FEATURES = {"sparse_types": [i64], "dense_shapes": [[2]]}
RAGGED = {"num_sparse": 1, "ragged_value_types": [i64], "ragged_split_types": [i32]}
PADS = {"left_pad": "<", "right_pad": ">", "pad_width": -1, "preserve_short_sequences": True}


def checkpoints(op):
    names, slices = text([b"a", b"b"]), text([b"", b"4 3 0,2:-"])
    op("SaveV2", text(b"part"), names, slices, [WORDS, floats(2, 3)])
    op("MergeV2Checkpoints", text([b"part"]), text(b"whole"))
    op("RestoreV2", text(b"whole"), names, slices, dtypes=[tf.string, f32])


def summaries(op):
    writer = op("SummaryWriter", shared_name="writer")
    op("CreateSummaryFileWriter", writer, text(b"logs"), i32(1), i32(1), A)
    op("WriteScalarSummary", writer, i64(1), A, f32(1))
    op("WriteSummary", writer, i64(1), floats(2, 3), A, text(b""))
    op("FlushSummaryWriter", writer)
    op("CloseSummaryWriter", writer)


FORMULAS = [
    *each("StringLength StringLower StringUpper StringStrip", WORDS),
    *each("AsString", floats(2, 3)),
    *each("AsString", i32([1, 2]), width=4),
    *each("DecodeCSV", text([b'1,"a"', b",b"]), [f32([1]), text([b""])]),
    *each("DecodeRaw", text([b"abcd", b"efgh"]), out_type="int16"),
    *each("DecodePaddedRaw", WORDS, i32(8), out_type="int16"),
    *each("DecodeBmp DecodeImage", text(BMP)),
    *each("DecodeGif DecodeImage", text(GIF)),
    *each("EncodeJpegVariableQuality", IMAGE, i32(80)),
    *for_each("DecodeJpeg DecodeImage ExtractJpegShape")(lambda op, name: op(name, op("EncodeJpeg", IMAGE))),
    *for_each("DecodePng DecodeImage")(lambda op, name: op(name, op("EncodePng", IMAGE))),
    lambda op: op("DecodeBase64", op("EncodeBase64", WORDS)),
    lambda op: op("ParseTensor", op("SerializeTensor", floats(2, 3)), out_type=f32),
    *each("ParseExample", EXAMPLES, text([]), [B], [A], [floats(2)], **FEATURES),
    *each("ParseExampleV2", EXAMPLES, text([]), B[None], A[None], text([b"c"]), [floats(2)], **FEATURES, **RAGGED),
    *each(
        "ParseSingleExample", text(EXAMPLE), [floats(2)], num_sparse=1, sparse_keys=["b"], dense_keys=["a"], **FEATURES
    ),
    *each("PrintV2", text(b""), end=""),
    *each("ReduceJoin", WORDS, i32([0])),
    *each("RegexFullMatch StringSplit StringSplitV2", WORDS, A),
    *each("RegexReplace", WORDS, text(b"(a|e)+"), text(b"\\1")),
    *each("StaticRegexFullMatch", WORDS, pattern="a.*"),
    *each("StaticRegexReplace", WORDS, pattern="a*", rewrite="b"),
    *each("ShardedFilename", A, i32(1), i32(2)),
    *each("ShardedFilespec", A, i32(2)),
    *each("StringFormat", [floats(2, 3)]),
    *each("StringJoin", [WORDS, A]),
    *each("StringNGrams", WORDS, i64([0, 1, 3]), separator=" ", ngram_widths=[1, 3], **PADS),
    *each("StringToHashBucket StringToHashBucketFast", WORDS, num_buckets=5),
    *each("StringToHashBucketStrong", WORDS, num_buckets=5, key=[1, 2]),
    *each("StringToNumber", text([b"1", b"-20"])),
    *each("Substr", WORDS, i32(1), i32(3)),
    *each("Substr", WORDS, i32([1, -2, 0]), i32([3, 1, 2]), unit="UTF8_CHAR"),
    lambda op: (op("WriteFile", A, B), op("ReadFile", A)),
    checkpoints,
    summaries,
]
