import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tfc
from support.client import Code, Library, StatusError
from support.compare import fails_with, run_op
from support.damage import flipped, truncated
from support.image_files import bmp

GRAY, RGB, PALETTE, GRAY_ALPHA, RGBA = 0, 2, 3, 4, 6
PNG_CHANNELS = {GRAY: 1, RGB: 3, PALETTE: 1, GRAY_ALPHA: 2, RGBA: 4}
INTERLACED_PASSES = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def scalar(file):
    return np.array(file, object)


def picture(rng, channels=3, dtype=np.uint8):
    return rng.integers(0, np.iinfo(dtype).max, (37, 21, channels), dtype, endpoint=True)


def jpeg(rng, channels=3, **options):
    return tf.io.encode_jpeg(picture(rng, channels), **options).numpy()


def png(rng, kind=RGB, depth=8, transparent=False, interlaced=False, claimed_size=(9, 5)):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    passes = INTERLACED_PASSES if interlaced else [(0, 0, 1, 1)]
    widths = [len(range(x, 9, x_step)) for y, x, y_step, x_step in passes for _ in range(y, 5, y_step)]
    rows = b"".join(b"\0" + rng.bytes(-(-width * PNG_CHANNELS[kind] * depth // 8)) for width in widths)
    chunks = [chunk(b"IHDR", struct.pack(">IIBBBBB", *claimed_size, depth, kind, 0, 0, interlaced))]
    if kind == PALETTE:
        chunks.append(chunk(b"PLTE", rng.bytes(3 << depth)))
    if transparent:
        chunks.append(chunk(b"tRNS", b"\0\1" * PNG_CHANNELS[kind]))
    return b"".join([b"\x89PNG\r\n\x1a\n", *chunks, chunk(b"IDAT", zlib.compress(rows)), chunk(b"IEND", b"")])


def outcome(lib, op, file, **attrs):
    try:
        return run_op(lib, op, [scalar(file)], attrs)[0].shape
    except StatusError as error:
        return error.code


@pytest.mark.parametrize("stored", [{}, {"channels": 1}, {"progressive": True}, {"chroma_downsampling": False}])
def test_jpeg_pixels_equal_tensorflows(check_op, rng, stored):
    file = scalar(jpeg(rng, **stored))
    for attrs in [{}, {"channels": 1}, {"channels": 3, "ratio": 2}, {"ratio": 8}, {"fancy_upscaling": False}]:
        check_op("DecodeJpeg", file, **attrs)
    check_op("DecodeJpeg", file, dct_method="INTEGER_ACCURATE")
    check_op("ExtractJpegShape", file, output_type=tf.int64)


@pytest.mark.parametrize("marker", [b"", b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0"])
def test_a_jpeg_of_four_inks_becomes_rgb(check_op, rng, marker):
    grays = [jpeg(rng, channels=1) for _ in range(4)]
    frame, scan = grays[0].index(b"\xff\xc0\0\x0b"), grays[0].index(b"\xff\xda")
    inks = struct.pack(">HHBHHB", 0xFFC0, 20, 8, 37, 21, 4) + b"".join(bytes([ink, 0x11, 0]) for ink in range(4))
    scans = [gray[scan : scan + 5] + bytes([ink]) + gray[scan + 6 : -2] for ink, gray in enumerate(grays)]
    file = b"".join([grays[0][:frame], marker, inks, grays[0][frame + 13 : scan], *scans, b"\xff\xd9"])
    check_op("DecodeJpeg", scalar(file))


@pytest.mark.parametrize("attrs", [{"acceptable_fraction": 0.3}, {"try_recover_truncated": True}])
def test_a_jpeg_that_is_cut_short_can_be_read_in_part(check_op, rng, attrs):
    file = scalar(jpeg(rng)[:-150])
    check_op("DecodeJpeg", file, **attrs)
    check_op.rejects("DecodeJpeg", file, match="cut short")


def test_recovery_ends_wherever_a_jpeg_is_cut(lib, rng):
    files = truncated(jpeg(rng, progressive=True), 7)
    results = {outcome(lib, "DecodeJpeg", file, try_recover_truncated=True) for file in files}
    assert {(37, 21, 3), Code.INVALID_ARGUMENT} <= results
    assert all(isinstance(result, tuple) for result in results - {Code.INVALID_ARGUMENT})


@pytest.mark.parametrize(
    "stored",
    [
        *[(GRAY, 1), (GRAY, 4, True), (GRAY, 16), (GRAY_ALPHA, 8), (RGB, 8, True), (RGB, 16), (RGBA, 16)],
        *[(PALETTE, 2), (PALETTE, 8, True), (RGBA, 8, False, True)],
    ],
)
def test_png_pixels_equal_tensorflows(check_op, rng, stored):
    file = scalar(png(rng, *stored))
    for channels in (0, 1, 3, 4):
        for dtype in (tf.uint8, tf.uint16):
            check_op("DecodePng", file, channels=channels, dtype=dtype)
    check_op("DecodeImage", file, dtype=tf.float32, tolerance=0)


@pytest.mark.parametrize(("stored", "height"), [(1, 4), (3, -4), (4, 4)])
def test_bmp_pixels_equal_tensorflows(check_op, rng, stored, height):
    for channels in (0, 3, 4):
        check_op("DecodeBmp", scalar(bmp(rng, stored, height)), channels=channels)


@pytest.mark.parametrize("make", [jpeg, png, bmp])
def test_the_contents_decide_the_format(check_op, rng, make):
    file = scalar(make(rng))
    for dtype in (tf.uint8, tf.uint16, tf.float32):
        check_op("DecodeImage", file, dtype=dtype, tolerance=0)
    for op in ("DecodeJpeg", "DecodePng", "DecodeBmp"):
        (check_op if (op == "DecodeBmp") == (make is bmp) else check_op.rejects)(op, file)


@pytest.mark.parametrize("make", [jpeg, png, bmp])
def test_damaged_files_fare_as_in_tensorflow_and_print_nothing(lib, reference, rng, capfd, make):
    whole = make(rng)
    files = [*truncated(whole, len(whole) // 20), *flipped(whole, len(whole) // 40)]
    capfd.readouterr()
    results = [outcome(lib, "DecodeImage", file) for file in files]
    assert capfd.readouterr() == ("", "")
    assert results == [outcome(reference, "DecodeImage", file) for file in files]


def test_bad_decoding_is_rejected(check_op, rng):
    file = jpeg(rng)
    huge = file.replace(struct.pack(">BHH", 8, 37, 21), struct.pack(">BHH", 8, 60000, 60000), 1)
    check_op.rejects("DecodeJpeg", scalar(huge), match="too large")
    check_op.rejects("DecodePng", scalar(png(rng, claimed_size=(30000, 30000))), match="too large")
    check_op.rejects("DecodeImage", scalar(b"text"), match="no known image format")
    check_op.rejects("DecodeImage", scalar([file]), match="rank 0")
    for attrs in [{"channels": 2}, {"channels": 4}, {"ratio": 3}, {"dct_method": "FLOAT"}]:
        check_op.rejects("DecodeJpeg", scalar(file), match=next(iter(attrs)), **attrs)
    for name, start in [("JPEG XL", b"\xff\n"), ("WebP", b"RIFF\0\0\0\0WEBPVP8 ")]:
        check_op.rejects("DecodeImage", scalar(start), code=Code.UNIMPLEMENTED, match=name, ask_tensorflow=False)


@pytest.mark.parametrize("channels", [1, 3])
def test_jpeg_files_equal_tensorflows(check_op, rng, channels):
    image = np.tile(picture(rng, channels), (3, 3, 1))
    for attrs in [
        {},
        {"quality": 0, "progressive": True},
        {"optimize_size": True, "chroma_downsampling": False},
        {"density_unit": "cm", "x_density": 7, "y_density": 9, "xmp_metadata": "<x/>"},
    ]:
        check_op("EncodeJpeg", image, **attrs)
    check_op("EncodeJpegVariableQuality", image, np.int32(40))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(("channels", "compression"), [(1, -1), (2, 0), (3, 9), (4, 1)])
def test_tensorflow_reads_back_a_batch_of_png_files(lib, rng, dtype, channels, compression):
    images = np.stack([picture(rng, channels, dtype), np.zeros((37, 21, channels), dtype)])
    (files,) = run_op(lib, "EncodePng", [images], {"compression": compression})
    np.testing.assert_array_equal([tf.io.decode_png(file, dtype=dtype) for file in files], images)
    assert (len(files[1]) > images[1].nbytes) == (compression == 0)


def test_bad_encoding_is_rejected(check_op, rng):
    check_op.rejects("EncodeJpeg", picture(rng, 2), match="1 or 3 channels")
    check_op.rejects("EncodeJpeg", picture(rng), format="grayscale", match="format")
    check_op.rejects("EncodeJpeg", picture(rng), quality=101, match="quality")
    check_op.rejects("EncodeJpeg", picture(rng), xmp_metadata="x" * 70000, code=Code.INTERNAL, match="xmp_metadata")
    check_op.rejects("EncodePng", picture(rng, 5), match="channels")
    check_op.rejects("EncodePng", picture(rng), compression=10, match="compression")
    for op in ("EncodeJpeg", "EncodePng"):
        check_op.rejects(op, picture(rng)[:0], code=Code.INTERNAL, ask_tensorflow=False)


def test_codecs_are_found_beside_the_real_library_and_missed_singly(rng, tmp_path, monkeypatch):
    original = Path(tfc.get_library())
    shutil.copytree(original.parent, tmp_path / "real", ignore=shutil.ignore_patterns("libtfc_jpeg.so"))
    (tmp_path / "link.so").symlink_to(tmp_path / "real" / original.name)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    lib = Library("../link.so")
    monkeypatch.chdir(tmp_path)
    assert outcome(lib, "DecodeImage", png(rng)) == (5, 9, 3)
    with fails_with(Code.FAILED_PRECONDITION, "libjpeg62-turbo-dev"):
        run_op(lib, "DecodeImage", [scalar(jpeg(rng))], {})
