"""Writing GIF and BMP files, with control over each of their parts."""

import struct

import numpy as np

TABLE_SIZE = 4096


def chain(data):
    blocks = [data[start : start + 255] for start in range(0, len(data), 255)]
    return b"".join(bytes([len(block)]) + block for block in [*blocks, b""])


def compress(indices, depth, resets=True):
    """LZW. Without `resets`, a table that has filled up stays as it is."""
    reset, packed, position, table, string = 1 << depth, 0, 0, {}, None

    def emit(code):
        nonlocal packed, position
        packed |= code << position
        position += max((reset + 1 + len(table)).bit_length(), depth + 1)

    emit(reset)
    for index in indices:
        if string is None or (string, index) in table:
            string = table.get((string, index), index)
            continue
        emit(string)
        if reset + 2 + len(table) < TABLE_SIZE:
            table[string, index] = reset + 2 + len(table)
        elif resets:
            emit(reset)
            table.clear()
        string = index
    emit(string)
    emit(reset + 1)
    return packed.to_bytes(-(-position // 8), "little")


def palette_flags(palette):
    return 0x80 | (len(palette) // 3).bit_length() - 2 if palette else 0


def frame(indices, depth=2, left=0, top=0, palette=b"", interlaced=False, transparent=None, disposal=0, resets=True):
    control = struct.pack("<BHB", disposal << 2 | (transparent is not None), 10, transparent or 0)
    descriptor = struct.pack("<4HB", left, top, *indices.shape[::-1], palette_flags(palette) | interlaced << 6)
    if interlaced:
        indices = np.concatenate([indices[::8], indices[4::8], indices[2::4], indices[1::2]])
    codes = chain(compress(indices.ravel().tolist(), depth, resets))
    return b"".join([b"!\xf9", chain(control), b",", descriptor, palette, bytes([depth]), codes])


def gif(palette, *blocks, size=(9, 5)):
    return b"".join([b"GIF89a", struct.pack("<HHBBB", *size, palette_flags(palette), 1, 0), palette, *blocks, b";"])


def bmp(rng, channels=3, height=4):
    pixels = rng.bytes(abs(height) * -(-5 * channels // 4) * 4)
    return struct.pack("<2sI4xIIiiHH24x", b"BM", 54 + len(pixels), 54, 40, 5, height, 1, 8 * channels) + pixels
