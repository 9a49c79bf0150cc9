import ctypes
import errno

import pytest

from support.client import Code, Graph

Visitor = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p)


@pytest.fixture
def status(either_lib):
    status = either_lib.TF_NewStatus()
    yield status
    either_lib.TF_DeleteStatus(status)


def contents(lib, status):
    payloads = {}
    lib.TF_ForEachPayload(status, Visitor(lambda key, value, _: payloads.update({key: value})), None)
    return lib.TF_GetCode(status), lib.TF_Message(status), payloads


def test_ok_has_neither_message_nor_payloads(either_lib, status):
    assert contents(either_lib, status) == (Code.OK, b"", {})
    either_lib.TF_SetStatus(status, Code.OK, b"dropped")
    either_lib.TF_SetPayload(status, b"key", b"ignored")
    assert contents(either_lib, status) == (Code.OK, b"", {})


def test_payloads_overwrite_and_last_until_the_next_set(either_lib, status):
    either_lib.TF_SetStatus(status, Code.ABORTED, b"100%s")
    for key, value in [(b"a", b"1"), (b"b", b"2"), (b"a", b"3")]:
        either_lib.TF_SetPayload(status, key, value)
    assert contents(either_lib, status) == (Code.ABORTED, b"100%s", {b"a": b"3", b"b": b"2"})
    either_lib.TF_SetStatus(status, Code.ABORTED, b"again")
    assert contents(either_lib, status) == (Code.ABORTED, b"again", {})


def test_every_errno_has_tensorflows_code(lib, reference):
    def codes(lib):
        status, found = lib.TF_NewStatus(), {}
        for number, name in errno.errorcode.items():
            lib.TF_SetStatusFromIOError(status, number, b"context")
            assert lib.TF_Message(status).startswith(b"context")
            found[name] = Code(lib.TF_GetCode(status))
        lib.TF_DeleteStatus(status)
        return found

    assert codes(lib) == codes(reference)


def test_successful_call_resets_a_stale_status(either_lib, status):
    graph, options = Graph(either_lib), either_lib.TF_NewImportGraphDefOptions()
    either_lib.TF_SetStatus(status, Code.INTERNAL, b"stale")
    with either_lib.buffer(b"") as empty:
        either_lib.TF_GraphImportGraphDef(graph.pointer, empty, options, status)
    either_lib.TF_DeleteImportGraphDefOptions(options)
    assert contents(either_lib, status) == (Code.OK, b"", {})
