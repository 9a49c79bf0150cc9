"""Damaged copies of a file's bytes."""


def flipped(data, stride=1):
    """The data with one bit changed, at every stride-th byte in turn."""
    for position in range(0, len(data), stride):
        yield data[:position] + bytes([data[position] ^ (1 << position % 8)]) + data[position + 1 :]


def truncated(data, stride=1):
    return (data[:size] for size in range(0, len(data), stride))
