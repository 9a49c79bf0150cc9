import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, StatusError
from support.compare import run_op
from support.damage import flipped, truncated
from support.image_files import chain, frame, gif


def scalar(file):
    return np.array(file, object)


def noise(rng, height=5, width=9, colours=4):
    return rng.integers(0, colours, (height, width))


def animation(rng):
    return gif(
        rng.bytes(12),
        b"!\xff" + chain(b"NETSCAPE2.0"),
        frame(noise(rng, 4, 7), left=1, top=1, transparent=2, disposal=2),
        b"!\xfe" + chain(rng.bytes(300)),
        frame(noise(rng, colours=8), 3, palette=rng.bytes(24), transparent=0, disposal=3),
        frame(noise(rng, 3, 4), left=7, top=3, interlaced=True),
        size=(30, 20),
    )


def outcome(lib, file):
    try:
        return run_op(lib, "DecodeGif", [scalar(file)], {})[0].tolist()
    except StatusError as error:
        return error.code


@pytest.mark.parametrize(("depth", "colours", "resets"), [(2, 1, True), (2, 4, True), (8, 256, True), (5, 32, False)])
def test_codes_of_every_width_are_decoded(check_op, rng, depth, colours, resets):
    indices, palette = noise(rng, 150, 140, colours), rng.integers(0, 256, (1 << depth, 3), np.uint8)
    file = scalar(gif(palette.tobytes(), frame(indices, depth, resets=resets)))
    check_op("DecodeGif", file)
    check_op("DecodeGif", file, expected=palette[indices][None])


@pytest.mark.parametrize("height", [1, 2, 3, 4, 5, 8, 9, 23])
def test_interlaced_rows_find_their_places(check_op, rng, height):
    check_op("DecodeGif", scalar(gif(rng.bytes(12), frame(noise(rng, height), interlaced=True))))


def test_frames_are_drawn_over_each_other(check_op, rng):
    file = scalar(animation(rng))
    check_op("DecodeGif", file)
    for dtype in (tf.uint8, tf.uint16, tf.float32):
        for expand in (False, True):
            check_op("DecodeImage", file, dtype=dtype, expand_animations=expand, channels=3, tolerance=0)


def test_other_ops_take_a_gif_of_one_frame(check_op, rng):
    still = scalar(gif(rng.bytes(12), frame(noise(rng))))
    check_op("DecodePng", still, dtype=tf.uint16)
    check_op("DecodeJpeg", still)
    check_op("DecodeImage", still)
    check_op.rejects("DecodeBmp", still, match="BMP")
    check_op.rejects("DecodePng", scalar(animation(rng)), match="3 frames")


@pytest.mark.parametrize("encode", [tf.io.encode_jpeg, tf.io.encode_png])
def test_decode_gif_gives_other_formats_as_one_frame(check_op, rng, encode):
    check_op("DecodeGif", scalar(encode(rng.integers(0, 256, (5, 9, 3), np.uint8)).numpy()))


def test_a_transparent_index_may_lie_beyond_the_palette(check_op, rng):
    check_op("DecodeGif", scalar(gif(rng.bytes(6), frame(noise(rng, colours=3), transparent=2))))


def test_a_file_that_is_cut_short_gives_its_whole_frames(lib, reference, rng):
    files = list(truncated(animation(rng), 3))
    results = [outcome(lib, file) for file in files]
    assert {len(result) for result in results if result != Code.INVALID_ARGUMENT} >= {1, 2}
    assert results == [outcome(reference, file) for file in files]


def test_a_flipped_bit_gives_an_error_or_an_image(lib, rng):
    results = [outcome(lib, file) for file in flipped(animation(rng))]
    assert {result for result in results if not isinstance(result, list)} == {Code.INVALID_ARGUMENT}


def test_bad_files_are_rejected(check_op, rng):
    check_op.rejects("DecodeGif", scalar(b"GIF89a"), match="header")
    check_op.rejects("DecodeGif", scalar(gif(rng.bytes(12))), match="first frame")
    check_op.rejects("DecodeGif", scalar(gif(b"", frame(noise(rng)))), match="no palette")
    check_op.rejects("DecodeGif", scalar(gif(rng.bytes(6), frame(noise(rng)))), match="palette of 2")
    check_op.rejects("DecodeImage", scalar(animation(rng)), channels=4, match="channels")


def test_a_small_file_cannot_claim_much_memory(check_op, rng):
    line = np.zeros((1, 65535), int)
    crossed = gif(rng.bytes(12), frame(line), frame(line.T))
    check_op.rejects("DecodeGif", scalar(crossed), match="too large", ask_tensorflow=False)
    hollow = gif(rng.bytes(12), frame(noise(rng)).replace(b"\x09\0\x05\0", b"\xff\x3f\xff\x3f", 1))
    check_op.rejects("DecodeGif", scalar(hollow), match="cut short", ask_tensorflow=False)
