"""tfc.capi, the C API under its own names."""

import gc
import re
import sys
import threading
import weakref

import numpy as np
import pytest

import tfc
from support.command import DIGITS, ROOT, output_of
from tfc import capi as c

INCLUDE_ALL = "".join(f'#include "{header}"\n' for header in sorted((ROOT / "include").rglob("*.h")))


@pytest.fixture
def status():
    status = c.TF_NewStatus()
    yield status
    assert c.TF_GetCode(status) is c.TF_OK, c.TF_Message(status)
    c.TF_DeleteStatus(status)


def compile_c(source, *flags):
    return output_of("cc", "-xc", f"-I{ROOT}/include", "-", *flags, input=INCLUDE_ALL + source)


def test_headers_library_python_stubs_and_pxd_have_the_same_functions(tmp_path):
    compile_c("", "-fsyntax-only", "-aux-info", tmp_path / "prototypes")
    prototypes = (tmp_path / "prototypes").read_text()
    declared = set(re.findall(rf"{re.escape(str(ROOT))}/include/.*\*/ extern [^(]*?(\w+) \(", prototypes))
    declared -= {"TF_InitGraph", "TF_InitKernel"}  # A plug-in defines them.
    exported = set(re.findall(r" T (?!_Z)(\w+)", output_of("nm", "--dynamic", "--defined-only", tfc.get_library())))
    stubs, pxd = ((ROOT / "tfc/capi" / name).read_text() for name in ("__init__.pyi", "__init__.pxd"))

    assert "TF_SessionRun" in declared
    assert exported == declared | {"TF_FinishWhileHelper"}  # TensorFlow too has it in no header.
    assert {name for name, value in vars(c).items() if isinstance(value, type(c.TF_Version))} == declared
    assert set(re.findall(r"^def (\w+)", stubs, re.MULTILINE)) == declared
    assert set(re.findall(r"^    \w[\w *]*?(\w+)\(", pxd, re.MULTILINE)) == declared


def test_constants_and_layouts_are_the_compilers():
    facts = {name: int(value) for name, value in vars(c).items() if isinstance(value, int)}
    for name, value in vars(c).items():
        if name.startswith("T") and isinstance(value, type) and issubclass(value, c.Pointer) and value._type.fields:
            facts[f"sizeof({name})"] = c.sizeof(value)
            facts |= {f"TF_OFFSET_OF_END({name}, {field})": value._end_of(field) for field in value._type.fields}
    assert {"TF_OK", "TF_FLOAT", "TFC_DL_CPU", "TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE", "sizeof(TF_TString)"} < set(facts)
    checks = "".join(f'_Static_assert({fact} == {value}, "{fact}");\n' for fact, value in facts.items())
    compile_c(checks, "-fsyntax-only")


def test_saved_model_runs(status):
    samples = np.loadtxt(DIGITS / "samples.txt", np.float32)
    pixels = samples[:, 1:].copy()
    graph, options = c.TF_NewGraph(), c.TF_NewSessionOptions()
    session = c.TF_LoadSessionFromSavedModel(options, None, str(DIGITS / "model"), ["serve"], 1, graph, None, status)
    feed = c.TF_Output(c.TF_GraphOperationByName(graph, "serve_pixels"), 0)
    fetch = c.TF_Output(oper=c.TF_GraphOperationByName(graph, b"StatefulPartitionedCall"))
    tensor, results = c.TF_NewTensor(c.TF_FLOAT, [10, 8, 8, 1], 4, pixels, pixels.nbytes, None, None), [None]

    c.TF_SessionRun(session, None, [feed], [tensor], 1, fetch, results, 1, None, 0, None, status)

    data = c.view(c.TF_TensorData(results[0]), c.TF_TensorByteSize(results[0]))
    assert np.frombuffer(data, np.float32).reshape(10, 10).argmax(1).tolist() == samples[:, 0].tolist()
    assert c.TF_GraphOperationByName(graph, "absent") is None
    assert c.TF_OperationName(feed.oper) == "serve_pixels"
    assert c.TF_OperationOutputType(feed) is c.TF_FLOAT
    handle = [None]
    c.TF_SessionPRunSetup(session, [feed], 1, [fetch], 1, None, 0, handle, status)
    with pytest.raises(ValueError, match="cannot free memory that Python owns"):
        c.TF_DeletePRunHandle(c.read(handle[0]))
    c.TF_DeletePRunHandle(handle[0])
    c.TF_DeleteSession(session, status)


def test_lists_and_buffers_receive_results(status):
    description = c.TF_NewOperation(c.TF_NewGraph(), "NoOp", "n")
    c.TF_SetAttrShapeList(description, "_shapes", [[2, 3], None, np.int64([4])], [2, -1, 1], 3)
    c.TF_SetAttrString(description, "_text", "é\0x", 4)
    operation = c.TF_FinishOperation(description, status)
    dims, ranks, storage, text = [None] * 3, [None] * 3, np.zeros(3, np.int64), bytearray(4)

    c.TF_OperationGetAttrShapeList(operation, "_shapes", dims, ranks, 3, storage, 3, status)
    c.TF_OperationGetAttrString(operation, "_text", text, 4, status)

    assert (ranks, dims[0][:2], dims[2][0], text.decode()) == ([2, -1, 1], [2, 3], 4, "é\0x")
    assert c.TF_OperationGetAttrMetadata(operation, "_shapes", status).type is c.TF_ATTR_SHAPE
    with pytest.raises(ValueError, match="TF_OperationDescription has been deleted"):
        c.TF_FinishOperation(description, status)


def test_strings_and_buffers():
    tensor = c.TF_AllocateTensor(c.TF_STRING, [2], 1, 2 * c.sizeof(c.TF_TString))
    string = c.cast(c.TF_TensorData(tensor), c.TF_TString)[1]
    c.TF_StringInit(string)
    c.TF_StringCopy(string, b"a\0b" * 20, 60)
    assert c.read(c.TF_StringGetDataPointer(string), c.TF_StringGetSize(string)) == b"a\0b" * 20
    c.TF_DeleteTensor(tensor)

    buffer, sizes = c.TF_NewBuffer(), []
    buffer.data, buffer.length, buffer.data_deallocator = b"abc" * 99, 297, lambda data, size: sizes.append(size)
    gc.collect()
    assert c.read(c.TF_GetBuffer(buffer).data, buffer.length) == b"abc" * 99
    c.TF_DeleteBuffer(buffer)
    c.TF_DeleteBuffer(None)
    assert sizes == [297]


@pytest.mark.parametrize(
    ("mistake", "error", "cause"),
    [
        (lambda: c.TF_GetCode(c.TF_NewGraph()), TypeError, "argument status: expected TF_Status., got TF_Graph."),
        (lambda: c.TF_GetCode(None), TypeError, "got None"),
        (lambda: c.TF_GetCode(1234), TypeError, "got int"),
        (lambda: c.TF_GetCode(), TypeError, r"takes \(status\)"),
        (lambda: c.TF_GraphOperationByName(c.TF_NewGraph(), None), TypeError, "oper_name: expected char., got None"),
        (lambda: c.TF_OperationOutputType(c.TF_Input()), TypeError, "expected TF_Output, got TF_Input"),
        (lambda: c.TF_DataTypeSize(2**32 + 1), OverflowError, "does not fit"),
        (lambda: c.TF_DataTypeSize(1.0), TypeError, "got float"),
        (lambda: c.TF_AllocateTensor(1, [1], 2, 4), ValueError, "num_dims is 2, but dims holds 1"),
        (lambda: c.TF_AllocateTensor(1, None, 2, 4), ValueError, "dims holds 0"),
        (lambda: c.TF_AllocateTensor(1, np.int32([1, 1]), 1, 4), TypeError, "an array of int32"),
        (lambda: c.TF_NewBufferFromString(b"abc", 4), ValueError, "proto holds 3"),
        (lambda: c.TF_NewBufferFromString(np.zeros(4)[::2], 4), ValueError, "not contiguous"),
        (lambda: c.TF_DeleteBuffer(c.TF_Buffer()), ValueError, "Python owns"),
        (lambda: c.TF_Graph(), TypeError, "only from a C function"),
        (lambda: c.TF_Output(operation=None), TypeError, "oper, index"),
        (lambda: c.TF_Output()[1], IndexError, "outside"),
        (lambda: list(c.TF_NewBuffer()), TypeError, "no length"),
        (lambda: c.read(None, 1), TypeError, "expected a Pointer"),
    ],
)
def test_mistakes_raise(mistake, error, cause):
    with pytest.raises(error, match=cause):
        mistake()


def test_borrowed_memory_lives_until_its_deallocator_runs(status):
    context, calls = c.TFE_NewContext(c.TFE_NewContextOptions(), status), []
    array = np.float32([1, 2])
    alive = weakref.ref(array)
    handle = c.TFE_NewTensorHandleFromDeviceMemory(
        context, "CPU:0", c.TF_FLOAT, [2], 1, array, 8, lambda _, size, note: calls.append((size, note)), b"n", status
    )
    del array
    gc.collect()
    assert int(c.TFE_TensorHandleDevicePointer(handle, status)) == alive().ctypes.data

    op, results = c.TFE_NewOp(context, "Neg", status), [None]
    c.TFE_OpAddInput(op, handle, status)
    with pytest.raises(ValueError, match="num_retvals is 2, but retvals holds 1"):
        c.TFE_Execute(op, results, [2], status)
    c.TFE_Execute(op, results, [1], status)
    assert c.cast(c.TFE_TensorHandleDevicePointer(results[0], status), "float")[:2] == [-1, -2]

    c.TFE_DeleteTensorHandle(handle)
    assert (calls, alive()) == ([(8, b"n")], None)


def test_callback_outlives_its_struct_and_calls_release_the_gil():
    manager, entered, leave = c.TFE_NewCancellationManager(), threading.Event(), threading.Event()
    token = c.TFE_CancellationManagerGetToken(manager)
    callback = c.TFE_CancelCallback(lambda _: (entered.set(), leave.wait(60)))
    assert c.TFE_CancellationManagerRegisterCallback(manager, token, callback, "name") is True
    del callback
    gc.collect()
    thread = threading.Thread(target=c.TFE_CancellationManagerStartCancel, args=[manager])
    thread.start()
    assert entered.wait(60)
    leave.set()
    # This waits in C for the callback, which needs the GIL to end.
    assert not c.TFE_CancellationManagerDeregisterCallback(manager, token)
    thread.join()


def test_callback_gets_text_and_its_exception_is_reported(monkeypatch):
    status, reported = c.TF_NewStatus(), []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: reported.append(error.args))
    c.TF_SetStatus(status, c.TF_ABORTED, "é")
    c.TF_SetPayload(status, "key", "value")
    c.TF_ForEachPayload(status, lambda key, value, _: {}[key, value], None)
    assert (reported, c.TF_Message(status)) == ([(("key", "value"),)], "é")


def test_gradient_arrays_are_counted_and_may_be_left_out(status):
    graph = c.TF_NewGraph()
    description = c.TF_NewOperation(graph, "Placeholder", "x")
    c.TF_SetAttrType(description, "dtype", c.TF_FLOAT)
    x, gradients = [c.TF_Output(c.TF_FinishOperation(description, status), 0)], [None]
    c.TFC_AddGradients(graph, None, x, None, 1, x, gradients, None, 1, status)
    assert c.TF_OperationName(gradients[0].oper).startswith("gradients/")
    with pytest.raises(ValueError, match="num_sources is 2, but rows holds 1"):
        c.TFC_AddGradients(graph, None, x, None, 1, x * 2, [None, None], [None], 2, status)
    with pytest.raises(ValueError, match="nx is 2, but dy holds 1"):
        c.TF_AddGradients(graph, x, 1, x * 2, 2, None, status, [None])
    c.TF_DeleteGraph(graph)


def test_custom_gradient_lives_until_its_tape_has_used_it(status):
    options, deleted, outputs, gradients = c.TFE_NewContextOptions(), [], [None], [None]
    context = c.TFE_NewContext(options, status)
    x = c.TFE_NewTensorHandleFromScalar(c.TF_FLOAT, np.float32([3]), 4, status)
    tape = c.TFC_NewTape(context, False, True, status)
    c.TFC_TapeStart(tape, status)
    c.TFC_TapeWatch(tape, x, status)

    def gradient(data, output_gradients, output_count, input_gradients, input_count, status):
        input_gradients[0] = c.TFE_TensorHandleCopySharingTensor(data, status)

    c.TFC_ApplyCustomGradient(context, [x], 1, [x], outputs, 1, gradient, x, deleted.append, status)
    reference = weakref.ref(gradient)
    del gradient
    gc.collect()
    assert (reference() is None, deleted) == (False, [])
    c.TFC_TapeGradient(tape, outputs, None, 1, [x], gradients, None, 1, status)
    gc.collect()
    assert (gradients, reference(), deleted) == ([x], None, [x])
    for handle in (x, *outputs, *gradients):
        c.TFE_DeleteTensorHandle(handle)
    c.TFC_DeleteTape(tape)
    c.TFE_DeleteContext(context)
    c.TFE_DeleteContextOptions(options)
