"""Tapes, accumulators and traces from C."""

import contextlib
import ctypes
import threading

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.eager import Context, Deallocator, fails, int64s, pointers
from support.gradients import Accumulator, Tape

Handles = ctypes.POINTER(ctypes.c_void_p)
GradientFunction = ctypes.CFUNCTYPE(
    None, ctypes.c_void_p, Handles, ctypes.c_int, Handles, ctypes.c_int, ctypes.c_void_p
)
Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


@pytest.fixture(params=[False, True], ids=["sync", "async"])
def context(lib, request):
    with Context(lib, is_async=request.param) as context:
        yield context


def number(context, value):
    return context.handle(np.float32(value))


def values(context, handles):
    return [handle and context.value(handle) for handle in handles]


def test_only_what_is_watched_and_recorded_has_a_gradient(context):
    x, unwatched, unused = (number(context, value) for value in (3, 5, 7))
    with Tape(context, x, unused) as tape:
        y = context.start("Mul", x, unwatched)
    late = context.start("Mul", y, x)

    assert values(context, tape.gradient([y, late], [x, unwatched, unused, y])) == [5, None, None, 1]


def test_a_tape_can_be_paused(context):
    x = number(context, 3)
    tape = Tape(context, x)
    with tape:
        y = context.start("Mul", x, x)
    constant = context.start("Mul", x, x)
    with tape:
        z = context.start("Mul", y, constant)

    assert values(context, tape.gradient([z], [x])) == [54]


def test_only_a_persistent_tape_answers_twice(context):
    x = number(context, 3)
    with Tape(context, x, is_persistent=True) as persistent, Tape(context, x) as once:
        y = context.start("Mul", x, x)
        assert values(context, once.gradient([y], [x])) == [6]
        [slope] = persistent.gradient([y], [x], [np.float32(10)])

    assert values(context, [slope, *persistent.gradient([slope], [x])]) == [60, 20]
    with fails(Code.FAILED_PRECONDITION, "only once"):
        once.gradient([y], [x])


def test_trainable_variables_are_watched_when_read(context):
    lib, variables = context.lib, [context.variable(value) for value in (2, 3, 4)]
    lib.TFC_TensorHandleSetTrainable(variables[1], False)
    with Tape(context) as tape, Tape(context, watches_variables=False) as blind:
        y = context.start("Mul", *(context.start("ReadVariableOp", v, dtype=tf.float32) for v in variables[:2]))
        context.start("AssignVariableOp", variables[1], np.float32(100))
        context.start("AssignAddVariableOp", variables[2], np.float32(1))

    assert lib.TFC_TapeNumWatchedVariables(tape.pointer) == 1
    assert context.own(lib.TFC_TapeWatchedVariable(tape.pointer, 0)) == variables[0]
    assert values(context, tape.gradient([y], variables)) == [3, None, None]
    assert blind.gradient([y], variables) == [None] * 3


def test_an_embedding_gets_only_its_rows(context):
    table, rows = context.variable(np.zeros((1000, 2))), (ctypes.c_void_p * 1)()
    with Tape(context) as tape:
        y = context.start("ResourceGather", table, np.int32([[7, 3]]), dtype=tf.float32)

    [gradient] = tape.gradient([y], [table], [np.float32([[[1, 2], [3, 4]]])], rows)

    assert values(context, [gradient, context.own(rows[0])]) == [[[1, 2], [3, 4]], [7, 3]]


def test_another_thread_is_not_recorded(context):
    x, results = number(context, 3), []
    with Tape(context, x) as tape:
        thread = threading.Thread(target=lambda: results.append(context.start("Neg", x)))
        thread.start()
        thread.join()

    assert tape.gradient(results, [x]) == [None]


def test_starting_twice_and_stopping_what_is_not_started(context):
    tape = Tape(context)
    with tape, fails(Code.FAILED_PRECONDITION, "already"):
        context.lib.TFC_TapeStart(tape.pointer)
    with fails(Code.FAILED_PRECONDITION, "not recording"):
        context.lib.TFC_TapeStop(tape.pointer)


def test_an_op_without_a_gradient_fails_only_when_one_is_asked_for(context):
    x = number(context, 3)
    with Tape(context, x) as tape:
        y = context.start("PreventGradient", x)

    with fails(Code.NOT_FOUND, "cannot differentiate PreventGradient"):
        tape.gradient([y], [x])


class Lent:
    """A tensor that tells when the library has let go of it."""

    def __init__(self, context, size=100_000):
        self.array, self.is_freed = np.ones(size, np.float32), False
        self.deallocator = Deallocator(lambda *_: setattr(self, "is_freed", True))
        memory = self.array.ctypes.data, self.array.nbytes, self.deallocator, None
        self.handle = context.lib.TFE_NewTensorHandleFromDeviceMemory(
            context.pointer, b"/cpu:0", 1, int64s(size), 1, *memory
        )


@pytest.mark.parametrize(("op", "is_kept"), [("AddV2", False), ("Mul", True)])
def test_a_tape_keeps_only_what_a_rule_needs_and_only_until_then(lib, op, is_kept):
    with Context(lib) as context:
        x, other = number(context, 3), Lent(context)
        with Tape(context, x) as tape:
            y = context.start(op, x, other.handle)
        lib.TFE_DeleteTensorHandle(other.handle)

        assert other.is_freed != is_kept
        tape.gradient([y], [x])
        assert other.is_freed


def test_a_tape_drops_the_history_of_results_that_were_deleted(lib):
    with Context(lib) as context:
        x, others = number(context, 3), [Lent(context) for _ in range(10)]
        with Tape(context, x):
            for other in others:
                result, count = ctypes.c_void_p(), ctypes.c_int(1)
                lib.TFE_Execute(context.op("Mul", x, other.handle), ctypes.byref(result), ctypes.byref(count))
                lib.TFE_DeleteTensorHandle(result)
                lib.TFE_DeleteTensorHandle(other.handle)

            assert [other.is_freed for other in others[:-1]] == [True] * 9


@contextlib.contextmanager
def with_custom_gradient(context, x, result, backward):
    """Gives the output. Afterwards the function's data must have been deleted once."""
    lib, outputs, deletions = context.lib, (ctypes.c_void_p * 1)(), []

    def callback(_, output_gradients, __, input_gradients, ___, status):
        gradient = backward(output_gradients[0], status)
        input_gradients[0] = gradient and lib.TFE_TensorHandleCopySharingTensor(gradient)

    function, deleter = GradientFunction(callback), Deleter(deletions.append)
    lib.TFC_ApplyCustomGradient(
        context.pointer, pointers([x]), 1, pointers([result]), outputs, 1, function, 42, deleter
    )
    yield context.own(outputs[0])
    assert deletions == [42]


def test_a_custom_gradient_serves_both_modes(context):
    x = number(context, 3)
    with Accumulator(context, [x], [np.float32(2)]) as forward, Tape(context, x) as tape:
        square = context.start("Mul", x, x)
        with with_custom_gradient(context, x, square, lambda dy, _: context.start("Mul", dy, np.float32(100))) as y:
            assert values(context, [y, forward.jvp(y), *tape.gradient([y], [x])]) == [9, 200, 100]


@pytest.mark.parametrize("fault", ["status", "shape"])
def test_a_custom_gradient_that_goes_wrong(context, fault):
    def backward(_, status):
        if fault == "shape":
            return number(context, [1, 2])
        return context.lib.TF_SetStatus(status, Code.INVALID_ARGUMENT, b"on purpose")

    x = number(context, 3)
    with Tape(context, x) as tape, with_custom_gradient(context, x, x, backward) as y:  # noqa: SIM117
        with fails(Code.INVALID_ARGUMENT, r"custom gradient.*(on purpose|\[2\])"):
            tape.gradient([y], [x])


def cube(context, x):
    return context.start("Mul", context.start("Mul", x, x), x)


def test_accumulators_nest(context):
    x = number(context, 2)
    with Accumulator(context, [x], [np.float32(1)]) as outer, Accumulator(context, [x], [np.float32(10)]) as inner:
        y = cube(context, x)

    assert values(context, [outer.jvp(y), inner.jvp(y), outer.jvp(inner.jvp(y))]) == [12, 120, 120]
    assert inner.jvp(outer.jvp(y)) is None


def test_a_tape_differentiates_a_tangent(context):
    variable = context.variable(2)
    with Tape(context) as tape, Accumulator(context, [variable], [np.float32(10)]) as forward:
        y = cube(context, context.start("ReadVariableOp", variable, dtype=tf.float32))

    assert values(context, tape.gradient([forward.jvp(y)], [variable])) == [120]


def test_a_tangent_must_fit_its_primal(context):
    for primal in number(context, [1, 2]), context.variable([1, 2]):
        with fails(Code.INVALID_ARGUMENT, r"float32\[2\]"):
            Accumulator(context, [primal], [np.float32(1)])


def test_a_traced_training_step(context):
    weight = context.variable(3)

    def step(x):
        with Tape(context) as tape:
            loss = cube(context, context.start("Mul", context.start("ReadVariableOp", weight, dtype=tf.float32), x))
        context.start("AssignSubVariableOp", weight, *tape.gradient([loss], [weight]))
        return [loss, context.start("ReadVariableOp", weight, dtype=tf.float32)]

    assert values(context, context.call_traced(step, number(context, 1))) == [27, -24]


def test_a_symbol_has_a_shape_but_no_value(context):
    lib = context.lib
    trace = context.own(lib.TFC_BeginTrace(context.pointer), lib.TFC_DeleteTrace)
    y = context.start("Neg", context.own(lib.TFC_TraceAddParameter(trace, 1, int64s(-1, 4), 2)))

    assert lib.TFC_TensorHandleIsSymbolic(y)
    assert [lib.TFE_TensorHandleDim(y, axis) for axis in range(2)] == [-1, 4]
    context.own(lib.TFC_EndTrace(trace, b"f", pointers([y]), 1), lib.TF_DeleteFunction)
    assert not lib.TFC_IsTracing(context.pointer)
    with fails(Code.FAILED_PRECONDITION, "tracing"):
        context.run("Neg", y)


def test_null_arguments(context):
    lib, x = context.lib, number(context, 1)
    tape, results = Tape(context, x), (ctypes.c_void_p * 1)()
    calls = [
        lambda: lib.TFC_NewTape(None, False, False),
        lambda: lib.TFC_TapeStart(None),
        lambda: lib.TFC_TapeWatch(tape.pointer, None),
        lambda: lib.TFC_TapeGradient(tape.pointer, pointers([None]), None, 1, pointers([x]), results, None, 1),
        lambda: lib.TFC_TapeGradient(tape.pointer, pointers([x]), None, 1, pointers([x]), None, None, 1),
        lambda: lib.TFC_ApplyCustomGradient(context.pointer, None, 0, pointers([x]), results, 1, None, None, None),
        lambda: lib.TFC_ForwardAccumulatorJVP(None, x),
        lambda: lib.TFC_BeginTrace(None),
        lambda: lib.TFC_EndTrace(None, b"f", None, 0),
    ]
    for call in calls:
        with fails(Code.INVALID_ARGUMENT, "NULL"):
            call()
