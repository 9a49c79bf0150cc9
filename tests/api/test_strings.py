import ctypes
import struct

import numpy as np
import pytest
import tensorflow as tf

from support.client import TSTRING_SIZE, Graph, Session, array_of

SMALL, LARGE, OFFSET, VIEW = range(4)


@pytest.fixture
def string(either_lib):
    string = ctypes.create_string_buffer(TSTRING_SIZE)
    either_lib.TF_StringInit(string)
    yield string
    either_lib.TF_StringDealloc(string)


def contents(lib, string):
    text = ctypes.string_at(lib.TF_StringGetDataPointer(string), lib.TF_StringGetSize(string))
    return lib.TF_StringGetType(string), text


def test_kind_follows_the_length(either_lib, string):
    assert contents(either_lib, string) == (SMALL, b"")
    for text, kind in [(b"x" * 22, SMALL), (b"\0y" * 12, LARGE), (b"z" * 1000, LARGE), (b"abc", SMALL)]:
        either_lib.TF_StringCopy(string, text, len(text))
        assert contents(either_lib, string) == (kind, text)
        assert either_lib.TF_StringGetCapacity(string) >= len(text)
    assert string.raw[:5] == bytes([3 << 2]) + b"abc\0"


def test_view_refers_to_the_clients_bytes(either_lib, string):
    text = ctypes.create_string_buffer(b"before")
    either_lib.TF_StringAssignView(string, text, 6)
    text.value = b"after!"
    assert contents(either_lib, string) == (VIEW, b"after!")
    assert either_lib.TF_StringGetCapacity(string) == 0


def test_strings_written_by_hand_can_be_fed(either_lib):
    viewed = ctypes.create_string_buffer(b"viewed")
    elements = [
        struct.pack("<B23s", 5 << 2 | SMALL, b"small"),
        struct.pack("<QQ8x", 6 << 2 | VIEW, ctypes.addressof(viewed)),
        struct.pack("<II16x", 6 << 2 | OFFSET, TSTRING_SIZE),
    ]
    data = np.frombuffer(b"".join(elements) + b"offset", np.uint8).copy()
    keep = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)(lambda *_: None)
    dims = array_of(ctypes.c_int64, [3])
    fed = ctypes.c_void_p(
        either_lib.TF_NewTensor(tf.string.as_datatype_enum, dims, 1, data.ctypes.data, 78, keep, None)
    )
    graph, result = Graph(either_lib), ctypes.c_void_p()
    x = graph.placeholder(tf.string)
    y, session = graph.add("Pack", [x, x]), Session(graph)

    either_lib.TF_SessionRun(
        *(session.pointer, None, graph.outputs([x]), ctypes.byref(fed), 1),
        *(graph.outputs([y]), ctypes.byref(result), 1, None, 0, None),
    )

    assert either_lib.take_tensor(result).tolist() == [[b"small", b"viewed", b"offset"]] * 2
    either_lib.TF_DeleteTensor(fed)
