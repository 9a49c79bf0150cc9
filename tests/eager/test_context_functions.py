import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.function_pb2 import FunctionDef

from support.client import Code
from support.eager import fails

AttrValue = tf.compat.v1.AttrValue
SCALAR, RESOURCE = tf.TensorSpec([]), tf.TensorSpec([], tf.resource)
TWO = np.float32(2)


def unary(name, op, output="y", type_attr="T"):
    """A function of any type T, whose body is one node."""
    return text_format.Parse(
        f"""signature {{ name: "{name}" attr {{ name: "T" type: "type" }}
                        input_arg {{ name: "x" type_attr: "T" }} output_arg {{ name: "y" type_attr: "T" }} }}
            node_def {{ name: "n" op: "{op}" input: "x" attr {{ key: "{type_attr}" value {{ placeholder: "T" }} }} }}
            ret {{ key: "y" value: "n:{output}:0" }}""",
        FunctionDef(),
    )


def call(ctx, name, value):
    return ctx.run(name, value, T=AttrValue(type=tf.as_dtype(value.dtype).as_datatype_enum))


def test_attributes_reach_nested_calls(ctx):
    ctx.add_function(unary("outer", "inner"))
    ctx.add_function(unary("inner", "Neg"))
    assert call(ctx, "outer", TWO) == -2
    assert call(ctx, "outer", np.int64([1, 2])) == [-1, -2]


def test_type_attributes_come_from_the_inputs(tfc_ctx):
    tfc_ctx.add_function(unary("f", "Neg"))
    assert tfc_ctx.run("f", TWO) == -2


def test_additions_are_counted(ctx):
    ctx.add_function(unary("f", "Neg"))
    ctx.add_function(unary("f", "Neg"))
    for _ in range(2):
        assert ctx.lib.TFE_ContextHasFunction(ctx.pointer, b"f")
        assert call(ctx, "f", TWO) == -2
        ctx.lib.TFE_ContextRemoveFunction(ctx.pointer, b"f")
    assert not ctx.lib.TFE_ContextHasFunction(ctx.pointer, b"f")
    with fails(Code.NOT_FOUND):
        ctx.op("f")
    with fails(Code.INVALID_ARGUMENT):
        ctx.lib.TFE_ContextRemoveFunction(ctx.pointer, b"f")


def test_a_name_is_free_again_after_removal(ctx):
    ctx.add_function(unary("f", "Neg"))
    assert call(ctx, "f", TWO) == -2
    with fails(Code.INVALID_ARGUMENT):
        ctx.add_function(unary("f", "Square"))
    ctx.lib.TFE_ContextRemoveFunction(ctx.pointer, b"f")
    ctx.add_function(unary("f", "Square"))
    assert call(ctx, "f", TWO) == 4


def test_callers_follow_a_replaced_function(tfc_ctx):
    tfc_ctx.add_function(unary("outer", "inner"))
    for op, expected in ("Neg", -2), ("Square", 4):
        tfc_ctx.add_function(unary("inner", op))
        assert call(tfc_ctx, "outer", TWO) == expected
        waiting = tfc_ctx.op("inner", TWO)
        tfc_ctx.lib.TFE_ContextRemoveFunction(tfc_ctx.pointer, b"inner")
        with fails(Code.NOT_FOUND, "removed"):
            tfc_ctx.execute(waiting)
        with fails(Code.NOT_FOUND, "inner"):
            call(tfc_ctx, "outer", TWO)


def test_refuses_the_name_of_an_op_and_damaged_bytes(ctx):
    with fails(Code.INVALID_ARGUMENT):
        ctx.add_function(unary("Abs", "Neg"))
    with fails(Code.INVALID_ARGUMENT):
        ctx.lib.TFE_ContextAddFunctionDef(ctx.pointer, b"\xff\xff", 2)


def test_definitions_go_in_and_out_as_objects(ctx):
    lib, definition = ctx.lib, unary("f", "Neg")
    proto = definition.SerializeToString()
    function = lib.TF_FunctionImportFunctionDef(proto, len(proto))
    lib.TFE_ContextAddFunction(ctx.pointer, function)
    lib.TF_DeleteFunction(function)
    copy = ctx.own(lib.TFE_ContextGetFunction(ctx.pointer, b"f"), lib.TF_DeleteFunction)
    assert lib.TF_FunctionName(copy) == b"f"
    assert lib.proto(FunctionDef, "TF_FunctionToFunctionDef", copy).node_def == definition.node_def
    assert lib.proto(FunctionDef, "TFE_ContextGetFunctionDef", ctx.pointer, b"f").signature == definition.signature
    assert call(ctx, "f", TWO) == -2
    lib.TFE_ContextClearCaches(ctx.pointer)
    assert call(ctx, "f", TWO) == -2


@pytest.mark.parametrize("getter", ["TFE_ContextGetFunctionDef", "TFE_ContextGetGraphDebugInfo"])
def test_an_absent_function_is_not_found(ctx, getter):
    with fails(Code.NOT_FOUND):
        ctx.lib.proto(FunctionDef, getter, ctx.pointer, b"absent")
    with fails(Code.NOT_FOUND):
        ctx.lib.TFE_ContextGetFunction(ctx.pointer, b"absent")


def test_a_function_has_no_stack_traces(ctx):
    ctx.add_function(unary("f", "Neg"))
    assert ctx.lib.proto(FunctionDef, "TFE_ContextGetGraphDebugInfo", ctx.pointer, b"f").ByteSize() == 0


@pytest.mark.parametrize("inputs", [[], [TWO, TWO], [np.int32(1)]])
def test_refuses_the_wrong_arguments(ctx, inputs):
    name = ctx.add_traced(lambda x: -x, SCALAR)
    with fails(Code.INVALID_ARGUMENT):
        ctx.run(name, *inputs)


def reference_to(ctx, function, *specs):
    return AttrValue(func={"name": ctx.add_traced(function, *specs)})


@pytest.mark.parametrize("op", ["PartitionedCall", "StatefulPartitionedCall"])
def test_partitioned_call(ctx, op):
    f = reference_to(ctx, lambda x, y: (x * y, x - y), SCALAR, SCALAR)
    assert ctx.results(ctx.op(op, [TWO, np.float32(5)], f=f, Tout=[tf.float32] * 2)) == [10, -3]


@pytest.mark.parametrize(("condition", "expected"), [(True, -2), (False, 4)])
def test_if(ctx, condition, expected):
    then, otherwise = reference_to(ctx, lambda x: -x, SCALAR), reference_to(ctx, lambda x: x * x, SCALAR)
    assert ctx.run("If", condition, [TWO], then_branch=then, else_branch=otherwise, Tout=[tf.float32]) == expected


def test_while(ctx):
    cond, body = reference_to(ctx, lambda x: x < 100, SCALAR), reference_to(ctx, lambda x: x * x, SCALAR)
    assert ctx.run("While", [TWO], cond=cond, body=body) == 256


def test_control_flow_within_a_function(ctx):
    def climb(x):
        return tf.while_loop(lambda x: x < 50, lambda x: [tf.cond(x < 10, lambda: x * 3, lambda: x + 20)], [x])

    assert ctx.run(ctx.add_traced(climb, SCALAR), TWO) == 58


def test_variables_are_arguments(ctx):
    def bump(variable, step):
        value = tf.raw_ops.ReadVariableOp(resource=variable, dtype=tf.float32)
        with tf.control_dependencies([tf.raw_ops.AssignVariableOp(resource=variable, value=value + step)]):
            return tf.raw_ops.ReadVariableOp(resource=variable, dtype=tf.float32)

    name, first, second = ctx.add_traced(bump, RESOURCE, SCALAR), ctx.variable(0), ctx.variable(100)
    assert [ctx.run(name, variable, TWO) for variable in (first, second, first)] == [2, 102, 4]
    assert ctx.read(first) == 4


def test_a_function_sees_each_new_value_of_a_named_variable(ctx):
    def doubled():
        variable = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name="v")
        return 2 * tf.raw_ops.ReadVariableOp(resource=variable, dtype=tf.float32)

    name = ctx.add_traced(doubled)
    for value in range(5):
        ctx.variable(value, "v")
        assert ctx.run(name) == 2 * value


@pytest.mark.parametrize("is_async", [False, True])
def test_endless_recursion_is_an_error(tfc_ctx, is_async):
    tfc_ctx.use_executor(is_async)
    tfc_ctx.add_function(unary("f", "g"))
    tfc_ctx.add_function(unary("g", "f"))
    with fails(Code.RESOURCE_EXHAUSTED, "deep"):
        call(tfc_ctx, "f", TWO)
