import ctypes

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.eager import fails, pointers

Callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
REGISTERED = []  # Kept alive, in case a library holds on to their addresses.


@pytest.fixture
def manager(either_lib):
    manager = either_lib.TFE_NewCancellationManager()
    yield manager
    either_lib.TFE_DeleteCancellationManager(manager)


def register(lib, manager, callback, context=None):
    token = lib.TFE_CancellationManagerGetToken(manager)
    pair = pointers([ctypes.cast(callback, ctypes.c_void_p).value, context])
    REGISTERED.append(pair)
    return token if lib.TFE_CancellationManagerRegisterCallback(manager, token, pair, b"test") else None


def state(lib, manager):
    return lib.TFE_CancellationManagerIsCancelling(manager), lib.TFE_CancellationManagerIsCancelled(manager)


def test_registered_callbacks_run_once(either_lib, manager):
    lib, calls = either_lib, []
    callback = Callback(calls.append)
    tokens = [register(lib, manager, callback, context) for context in (1, 2, 3, 4)]
    assert lib.TFE_CancellationManagerDeregisterCallback(manager, tokens[0])
    assert lib.TFE_CancellationManagerTryDeregisterCallback(manager, tokens[2])
    assert state(lib, manager) == (False, False)
    for _ in range(2):
        lib.TFE_CancellationManagerStartCancel(manager)
    assert (sorted(calls), state(lib, manager)) == ([2, 4], (False, True))
    assert register(lib, manager, callback) is None
    assert not lib.TFE_CancellationManagerDeregisterCallback(manager, tokens[1])


def test_a_callback_sees_cancelling_in_progress(either_lib, manager):
    lib, seen = either_lib, []
    callback = Callback(
        lambda _: seen.extend([state(lib, manager), lib.TFE_CancellationManagerTryDeregisterCallback(manager, token)])
    )
    token = register(lib, manager, callback)
    lib.TFE_CancellationManagerStartCancel(manager)
    assert seen == [(True, False), False]


def test_deleting_runs_the_callbacks(either_lib):
    manager, calls = either_lib.TFE_NewCancellationManager(), []
    callback = Callback(calls.append)
    register(either_lib, manager, callback, 1)
    either_lib.TFE_DeleteCancellationManager(manager)
    assert calls == [1]


def test_a_cancelled_function_does_not_run(manager, ctx):
    op = ctx.op(ctx.add_traced(lambda x: -x, tf.TensorSpec([])), np.float32(1))
    ctx.lib.TFE_OpSetCancellationManager(op, manager)
    ctx.lib.TFE_CancellationManagerStartCancel(manager)
    with fails(Code.CANCELLED):
        ctx.execute(op)


def test_a_plain_op_that_cannot_block_still_runs(manager, ctx):
    op = ctx.op("Neg", np.float32(1))
    ctx.lib.TFE_OpSetCancellationManager(op, manager)
    ctx.lib.TFE_CancellationManagerStartCancel(manager)
    assert ctx.results(op) == [-1]


def test_cancelling_ends_an_endless_loop(manager, ctx):
    name = ctx.add_traced(lambda x: tf.while_loop(lambda x: x > 0, lambda x: [x + 1], [x]), tf.TensorSpec([]))
    ctx.use_executor()
    op = ctx.op(name, np.float32(1))
    ctx.lib.TFE_OpSetCancellationManager(op, manager)
    [result] = ctx.execute(op)
    ctx.lib.TFE_CancellationManagerStartCancel(manager)
    with fails(Code.CANCELLED):
        ctx.value(result)
