import ctypes

from support.client import Buffer, Code, Graph
from support.compare import fails_with


def test_new_buffer_is_empty(either_lib):
    with either_lib.buffer() as buffer:
        contents = either_lib.TF_GetBuffer(buffer)
    assert (contents.data, contents.length, contents.deallocator) == (None, 0, None)


def test_buffer_owns_a_copy_of_its_bytes(either_lib):
    source = ctypes.create_string_buffer(b"a\0b", 3)
    with either_lib.buffer(source) as buffer:
        source[0] = b"z"
        assert either_lib.read_buffer(buffer) == b"a\0b"


def test_deleting_calls_the_clients_deallocator(either_lib):
    calls = []
    deallocator = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t)(lambda *arguments: calls.append(arguments))
    with either_lib.buffer() as buffer:
        contents = Buffer.from_address(buffer)
        contents.data, contents.length, contents.deallocator = 64, 5, ctypes.cast(deallocator, ctypes.c_void_p)
    assert calls == [(64, 5)]


def test_result_needs_an_empty_buffer(either_lib):
    graph = Graph(either_lib)
    with either_lib.buffer(b"mine") as buffer:
        with fails_with(Code.INVALID_ARGUMENT):
            either_lib.TF_GraphToGraphDef(graph.pointer, buffer)
        assert either_lib.read_buffer(buffer) == b"mine"
