import ctypes

import numpy as np
import tensorflow as tf

from support.client import Code
from support.eager import Context, fails


def test_a_read_is_a_snapshot(ctx):
    variable = ctx.variable([1, 2])
    before = ctx.start("ReadVariableOp", variable, dtype=tf.float32)
    ctx.increase(variable, 10)
    assert (ctx.value(before), ctx.read(variable)) == ([1, 2], [11, 12])


def test_an_update_leaves_the_assigned_tensor_alone(ctx):
    variable, value = ctx.variable(), ctx.start("Neg", np.float32([1, 2]))
    ctx.start("AssignVariableOp", variable, value)
    ctx.increase(variable, [1, 2])
    assert (ctx.value(value), ctx.read(variable)) == ([-1, -2], [0, 0])


def test_a_name_means_one_variable_in_one_container_and_context(ctx):
    ctx.variable(1, "v")
    assert ctx.read(ctx.variable(name="v")) == 1
    assert not ctx.run("VarIsInitializedOp", ctx.variable(name="v", container="other"))
    with Context(ctx.lib) as other:
        assert not other.run("VarIsInitializedOp", other.variable(name="v"))


def test_anonymous_variables_are_distinct(ctx):
    first, second = ctx.variable(1), ctx.variable(2)
    assert (ctx.read(first), ctx.read(second)) == (1, 2)


def test_reading_needs_a_value_of_that_type(ctx):
    with fails(Code.FAILED_PRECONDITION):
        ctx.read(ctx.variable(name="v"))
    with fails(Code.INVALID_ARGUMENT):
        ctx.run("ReadVariableOp", ctx.variable(1), dtype=tf.int32)


def test_later_writes_to_the_assigned_memory_do_not_reach_the_variable(tfc_ctx):
    variable, value = tfc_ctx.variable(), tfc_ctx.handle(np.float32(1))
    tfc_ctx.start("AssignVariableOp", variable, value)
    ctypes.c_float.from_address(tfc_ctx.lib.TFE_TensorHandleDevicePointer(value)).value = 2
    assert tfc_ctx.read(variable) == 1
