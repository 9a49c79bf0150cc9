from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code
from support.eager import Context, fails

ONE, ZERO = np.int32(1), np.int32(0)


def thread_is_async(ctx):
    executor = ctx.lib.TFE_ContextGetExecutorForThread(ctx.pointer)
    return ctx.lib.TFE_ExecutorIsAsync(ctx.own(executor, ctx.lib.TFE_DeleteExecutor))


@pytest.mark.parametrize("by_default", [False, True])
def test_each_thread_has_its_own_executor(either_lib, by_default):
    with Context(either_lib, is_async=by_default) as ctx, ThreadPoolExecutor(1) as other:
        assert thread_is_async(ctx) == by_default
        ctx.use_executor(not by_default)
        assert thread_is_async(ctx) != by_default
        assert other.submit(thread_is_async, ctx).result() == by_default


@pytest.mark.parametrize("limit", [0, 2])
def test_ops_run_in_order(ctx, limit):
    executor = ctx.use_executor(limit=limit)
    variable, reads = ctx.variable(0), []
    for _ in range(20):
        ctx.increase(variable, 1)
        reads.append(ctx.start("ReadVariableOp", variable, dtype=tf.float32))
    ctx.lib.TFE_ExecutorWaitForAllPendingNodes(executor)
    assert [ctx.value(read) for read in reads] == list(range(1, 21))


def test_a_failure_poisons_the_queue_until_it_is_cleared(ctx):
    lib, executor = ctx.lib, ctx.use_executor()
    failed = ctx.start("FloorDiv", ONE, ZERO)
    assert lib.TFE_TensorHandleDataType(failed) == tf.int32
    for _ in range(2):
        with fails(Code.INVALID_ARGUMENT, "zero"):
            lib.TFE_ExecutorWaitForAllPendingNodes(executor)
        with fails(Code.INVALID_ARGUMENT, "zero"):
            ctx.start("Neg", ONE)
    lib.TFE_ExecutorClearError(executor)
    lib.TFE_ExecutorWaitForAllPendingNodes(executor)
    assert ctx.run("Neg", ONE) == -1
    with fails(Code.INVALID_ARGUMENT, "zero"):
        ctx.value(failed)
    with fails(Code.INVALID_ARGUMENT, "zero"):
        ctx.run("Neg", failed)


@pytest.mark.parametrize("getter", ["TFE_TensorHandleGetStatus", "TFE_TensorHandleNumDims"])
def test_a_failed_handle_gives_its_error_to_every_getter(tfc_ctx, getter):
    tfc_ctx.use_executor()
    failed = tfc_ctx.start("FloorDiv", ONE, ZERO)
    with fails(Code.INVALID_ARGUMENT, "zero"):
        getattr(tfc_ctx.lib, getter)(failed)


def test_waiting_for_the_context_clears_the_error(ctx):
    ctx.use_executor()
    ctx.start("FloorDiv", ONE, ZERO)
    with fails(Code.INVALID_ARGUMENT, "zero"):
        ctx.lib.TFE_ContextAsyncWait(ctx.pointer)
    ctx.lib.TFE_ContextAsyncWait(ctx.pointer)
    assert ctx.run("Neg", ONE) == -1


def test_an_op_that_cannot_be_queued_poisons_nothing(ctx):
    ctx.use_executor()
    with fails(Code.NOT_FOUND):
        ctx.start("Cast", ONE)
    assert ctx.run("Neg", ONE) == -1


def test_a_synchronous_executor_keeps_no_error(ctx):
    executor = ctx.use_executor(is_async=False)
    with fails(Code.INVALID_ARGUMENT):
        ctx.start("FloorDiv", ONE, ZERO)
    ctx.lib.TFE_ExecutorWaitForAllPendingNodes(executor)
    assert ctx.run("Neg", ONE) == -1


def test_handles_pass_between_executors(ctx):
    name = ctx.add_traced(lambda x: x + 1, tf.TensorSpec([], tf.int32))
    handle = ONE
    for is_async in (True, True, False, True):
        ctx.use_executor(is_async)
        handle = ctx.start(name, handle)
    assert ctx.value(handle) == 5


def test_a_queued_op_keeps_its_attributes(ctx):
    ctx.use_executor()
    op, results = ctx.op("NoOp"), []
    for alpha in range(20):
        ctx.lib.TFE_OpReset(op, b"LeakyRelu", None)
        ctx.lib.TFE_OpSetAttrFloat(op, b"alpha", alpha)
        results += ctx.execute(ctx.add_inputs(op, np.float32(-1)))
    assert [-ctx.value(result) for result in results] == list(range(20))
