"""The unified API. Tests on `either_lib` also hold for TensorFlow."""

import contextlib
import types

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, PartialShape, prototypes
from support.eager import fails, int64s, pointers
from support.gradients import Tape

FLOAT, DOUBLE, INT32 = (dtype.as_datatype_enum for dtype in (tf.float32, tf.float64, tf.int32))


class Unified(contextlib.ExitStack):
    """Has an eager context, and owns what it makes but for tracing contexts."""

    def __init__(self, lib):
        super().__init__()
        self.lib = lib
        options = self.own(lib.TFE_NewContextOptions(), lib.TFE_DeleteContextOptions)
        self.eager = self.own(lib.TF_NewEagerExecutionContext(options), lib.TF_DeleteExecutionContext)

    def own(self, pointer, delete=None):
        self.callback(delete or self.lib.TF_DeleteAbstractTensor, pointer)
        return pointer

    def tensor(self, value):
        tensor = self.own(self.lib.new_tensor(np.float32(value)), self.lib.TF_DeleteTensor)
        return self.own(self.lib.TF_CreateAbstractTensorFromEagerTensor(self.lib.TFE_NewTensorHandle(tensor)))

    def value(self, tensor):
        handle = self.lib.TF_AbstractTensorGetEagerTensor(tensor)
        return self.lib.take_tensor(self.lib.TFE_TensorHandleResolve(handle)).tolist()

    def parameter(self, trace, *dims, dtype=FLOAT):
        shape = PartialShape(len(dims), int64s(*dims)) if dims else PartialShape(-1)
        return self.own(self.lib.TF_AddFunctionParameter(trace, dtype, shape))

    def list(self, *tensors, room=0):
        outputs = self.own(self.lib.TF_NewOutputList(), self.lib.TF_DeleteOutputList)
        self.lib.TF_OutputListSetNumOutputs(outputs, room)
        for tensor in tensors:
            self.lib.TF_OutputListPushBack(outputs, tensor)
        return outputs

    def op(self, context, op_type=None, name=None):
        op = self.own(self.lib.TF_NewAbstractOp(context), self.lib.TF_DeleteAbstractOp)
        if op_type:
            self.lib.TF_AbstractOpSetOpType(op, op_type.encode())
        if name:
            self.lib.TF_AbstractOpSetOpName(op, name.encode())
        return op

    def execute(self, op, *inputs, room=1):
        outputs = self.list(room=room)
        self.lib.TF_ExecuteOperation(op, len(inputs), pointers(inputs), outputs)
        count = self.lib.TF_OutputListNumOutputs(outputs)
        return [self.own(self.lib.TF_OutputListGet(outputs, i)) for i in range(count)]

    def run(self, context, op_type, *inputs, room=1, **dtypes):
        op = self.op(context, op_type, None if context == self.eager else "node")
        for name, dtype in dtypes.items():
            self.lib.TF_AbstractOpSetAttrType(op, name.encode(), dtype)
        return self.execute(op, *inputs, room=room)

    def finalize(self, trace, *results):
        return self.own(self.lib.TF_FinalizeFunction(trace, self.list(*results)), self.lib.TF_DeleteAbstractFunction)

    def define(self, name, formula, parameter_count):
        trace = self.lib.TF_CreateFunction(name)
        results = formula(self, trace, *[self.parameter(trace) for _ in range(parameter_count)])
        self.lib.TF_ExecutionContextRegisterFunction(self.eager, self.finalize(trace, *results))

    def unfinished_trace(self):
        return self.own(self.lib.TF_CreateFunction(b"unfinished"), self.lib.TF_DeleteExecutionContext)


@pytest.fixture
def either(either_lib):
    with Unified(either_lib) as api:
        yield api


@pytest.fixture
def ours(lib):
    with Unified(lib) as api:
        yield api


def product_and_whole_sum(api, context, a, b):
    (total,) = api.run(context, "AddV2", a, b)
    return api.run(context, "Mul", a, b) + api.run(context, "Cast", total, DstT=INT32)


def test_one_formula_runs_eagerly_and_as_a_function(either):
    inputs = either.tensor([1.5, 2]), either.tensor(3)
    either.define(b"formula", product_and_whole_sum, 2)

    at_once = product_and_whole_sum(either, either.eager, *inputs)
    called = either.run(either.eager, "formula", *inputs, room=2)

    assert list(map(either.value, at_once)) == list(map(either.value, called)) == [[4.5, 6], [4, 5]]


def test_a_function_may_return_its_parameters(either):
    either.define(b"swap", lambda _api, _trace, a, b: [b, a], 2)
    results = either.run(either.eager, "swap", either.tensor(1), either.tensor(2), room=2)
    assert list(map(either.value, results)) == [2, 1]


def test_an_eager_op_runs_again_on_other_inputs(either):
    op = either.op(either.eager, "Neg")
    assert [either.value(*either.execute(op, either.tensor(x))) for x in (1, 2)] == [-1, -2]


def test_tracing_checks_shapes_and_types(either):
    trace = either.unfinished_trace()
    matrix = either.parameter(trace, -1, 3)
    with fails(Code.INVALID_ARGUMENT):
        either.run(trace, "MatMul", matrix, either.parameter(trace, 4, 2))
    with fails(Code.INVALID_ARGUMENT):
        either.run(trace, "AddV2", matrix, either.parameter(trace, dtype=DOUBLE))
    with fails(Code.INVALID_ARGUMENT):
        either.run(trace, "Neg", matrix, T=DOUBLE)
    with fails(Code.INVALID_ARGUMENT):
        either.run(trace, "Neg", matrix, matrix)
    with fails(Code.INVALID_ARGUMENT):
        either.parameter(trace, -2)


def test_a_traced_op_is_described_in_order(either):
    lib, trace = either.lib, either.unfinished_trace()
    with fails(Code.FAILED_PRECONDITION):
        either.op(trace, name="early")
    with fails(Code.FAILED_PRECONDITION):
        lib.TF_AbstractOpSetAttrType(either.op(trace, "Neg"), b"T", FLOAT)
    with fails(Code.INVALID_ARGUMENT):
        either.execute(either.op(trace, "NoOp"))
    named = either.op(trace, "Neg", "named")
    with fails(Code.FAILED_PRECONDITION):
        lib.TF_AbstractOpSetOpType(named, b"Abs")
    with fails(Code.FAILED_PRECONDITION):
        lib.TF_AbstractOpSetOpName(named, b"again")


def test_each_mode_refuses_what_is_for_the_other(either):
    lib, trace = either.lib, either.unfinished_trace()
    for call in [
        lambda: either.parameter(either.eager),
        lambda: either.finalize(either.eager),
        lambda: either.op(either.eager, "Neg", "name"),
        lambda: either.run(trace, "Neg", either.tensor(1)),
        lambda: either.value(either.parameter(trace)),
        lambda: lib.TF_ExecutionContextGetTFEContext(trace),
    ]:
        with fails(Code.INVALID_ARGUMENT):
            call()
    with fails(Code.UNIMPLEMENTED):
        lib.TF_ExecutionContextRegisterFunction(trace, either.finalize(lib.TF_CreateFunction(b"empty")))
    with fails(Code.UNIMPLEMENTED):
        either.finalize(lib.TF_CreateFunction(b"captures"), either.tensor(1))


def test_eager_ops_need_a_known_type_and_room(either):
    with fails(Code.NOT_FOUND):
        either.op(either.eager, "NoSuchOp")
    with fails(Code.INVALID_ARGUMENT):
        either.run(either.eager, "Neg", either.tensor(1), room=0)


def test_only_known_tracing_implementations_are_accepted(either_lib):
    either_lib.TF_SetTracingImplementation(b"graphdef")
    with fails(Code.INVALID_ARGUMENT, "graphdef"):
        either_lib.TF_SetTracingImplementation(b"other")


def test_list_arguments_come_one_by_one(ours):
    def total(api, context, *terms):
        return api.run(context, "AddN", *terms)

    inputs = [ours.tensor(x) for x in (1, 2, 4)]
    ours.define(b"total", total, 3)
    assert ours.value(*total(ours, ours.eager, *inputs)) == ours.value(*ours.run(ours.eager, "total", *inputs)) == 7


def test_a_traced_op_makes_room_for_its_outputs(ours):
    ours.define(b"distinct", lambda api, trace, x: api.run(trace, "Unique", x, room=0), 1)
    results = ours.run(ours.eager, "distinct", ours.tensor([5, 3, 5]), room=2)
    assert list(map(ours.value, results)) == [[5, 3], [0, 1, 0]]


def test_a_tape_sees_ops_and_calls(ours):
    lib, x = ours.lib, ours.tensor(3)
    ours.define(b"square", lambda api, trace, x: api.run(trace, "Mul", x, x), 1)
    context = types.SimpleNamespace(lib=lib, own=ours.own, pointer=lib.TF_ExecutionContextGetTFEContext(ours.eager))
    source = lib.TF_AbstractTensorGetEagerTensor(x)

    with Tape(context, source) as tape:
        (cube,) = ours.run(ours.eager, "Mul", x, *ours.run(ours.eager, "square", x))

    assert ours.value(*tape.gradient([lib.TF_AbstractTensorGetEagerTensor(cube)], [source])) == 27


def test_symbols_stay_in_their_own_trace(ours):
    symbol = ours.parameter(ours.unfinished_trace())
    with fails(Code.INVALID_ARGUMENT, "input 0 is a symbol of another trace"):
        ours.run(ours.unfinished_trace(), "Neg", symbol)
    with fails(Code.UNIMPLEMENTED, "result 0 is a symbol of another trace"):
        ours.finalize(ours.unfinished_trace(), symbol)
    with fails(Code.FAILED_PRECONDITION, "has no value"):
        ours.run(ours.eager, "Neg", symbol)


def test_a_finalised_context_is_refused_even_after_others_were_made(ours):
    trace = ours.unfinished_trace()
    x, late = ours.parameter(trace), ours.op(trace, "Neg", "late")
    ours.finalize(trace, x)
    ours.unfinished_trace()
    for call in [
        lambda: ours.finalize(trace, x),
        lambda: ours.parameter(trace),
        lambda: ours.op(trace, "Neg"),
        lambda: ours.execute(late, x),
    ]:
        with fails(Code.FAILED_PRECONDITION, "finalised"):
            call()


def test_bad_names_counts_and_types_are_refused(ours):
    lib, trace = ours.lib, ours.unfinished_trace()
    for call in [
        lambda: ours.op(trace, "Neg", "not a name"),
        lambda: ours.parameter(trace, dtype=999),
        lambda: ours.run(trace, "Cast", ours.parameter(trace), DstT=999),
        lambda: ours.run(trace, "EnsureShape", ours.parameter(trace), shape=FLOAT),
        lambda: ours.run(ours.eager, "Neg"),
        lambda: ours.list(room=-1),
        lambda: lib.TF_ExecuteOperation(ours.op(ours.eager, "NoOp"), -1, None, ours.list()),
        lambda: lib.TF_FinalizeFunction(ours.unfinished_trace(), ours.list(room=1)),
    ]:
        with fails(Code.INVALID_ARGUMENT):
            call()
    outputs = ours.list(ours.tensor(1))
    assert [lib.TF_OutputListGet(outputs, index) for index in (-1, 1)] == [None, None]


def test_null_in_place_of_any_pointer_is_refused(ours):
    lib, x, trace = ours.lib, ours.tensor(1), ours.unfinished_trace()
    calls = {
        "TF_CreateFunction": [b"f"],
        "TF_SetTracingImplementation": [b"mlir"],
        "TF_ExecutionContextGetTFEContext": [ours.eager],
        "TF_CreateAbstractTensorFromEagerTensor": [x],
        "TF_AbstractTensorGetEagerTensor": [x],
        "TF_OutputListSetNumOutputs": [ours.list(), 1],
        "TF_OutputListPushBack": [ours.list(), x],
        "TF_AbstractOpSetOpType": [ours.op(trace), b"Neg"],
        "TF_AbstractOpSetOpName": [ours.op(trace, "Neg"), b"name"],
        "TF_AbstractOpSetAttrType": [ours.op(trace, "Neg", "name"), b"T", FLOAT],
        "TF_ExecuteOperation": [ours.op(ours.eager, "Neg"), 1, pointers([x]), ours.list(room=1)],
        "TF_AddFunctionParameter": [trace, FLOAT, PartialShape(-1)],
        "TF_FinalizeFunction": [ours.unfinished_trace(), ours.list()],
        "TF_ExecutionContextRegisterFunction": [ours.eager, ours.finalize(ours.unfinished_trace())],
    }
    for name, arguments in calls.items():
        kinds = prototypes()[name][1]
        for at in [at for at in range(len(arguments)) if kinds[at] is kinds[-1]]:
            with fails(Code.INVALID_ARGUMENT):
                getattr(lib, name)(*arguments[:at], None, *arguments[at + 1 :])
    with fails(Code.INVALID_ARGUMENT):
        ours.run(ours.eager, "Neg", None)
    with fails(Code.INVALID_ARGUMENT):
        lib.TF_AddFunctionParameter(trace, FLOAT, PartialShape(2))
    for kind in ["ExecutionContext", "AbstractTensor", "AbstractOp", "AbstractFunction", "OutputList"]:
        getattr(lib, f"TF_Delete{kind}")(None)
    assert not any([lib.TF_NewAbstractOp(None), lib.TF_OutputListGet(None, 0), lib.TF_OutputListNumOutputs(None)])
