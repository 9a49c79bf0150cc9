import gc
import pickle
import weakref
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfc
from tfc import raw_ops
from tfc._bindings.functions import ContextFunction

Pair = namedtuple("Pair", "first second")
ANY_VECTOR = tfc.TensorSpec([None])


def counted(python_function, **options):
    """The function, and a list that gets an item for each run of its Python."""
    runs = []

    def run(*args, **kwargs):
        runs.append(None)
        return python_function(*args, **kwargs)

    return tfc.function(run, **options), runs


def values(tensor):
    return tensor.numpy().tolist()


def test_each_kind_of_arguments_is_traced_once():
    function, runs = counted(lambda *args, **kwargs: None)
    x, v, w = tfc.constant([1.0]), tfc.Variable([1.0]), tfc.Variable([1.0])
    kinds = [
        *([x, np.float32([2])], [np.float64([1])], [np.float32([1, 2])], [np.float32(1), tfc.constant(2.0)]),
        *([v], [w], [[x], [np.float32([3])]], [(x,)], [{"a": x}], [{"b": x}], [[x, x]], [[[x], x]], [[[x, x]]]),
        *([1], [1.0], [True], [0.0], [-0.0], [float("nan"), float("nan")], ["a"], [None], [tfc.float32], [len]),
        *([{1, 2}, {2, 1}], [tfc.IndexedSlices([1.0], [0]), tfc.IndexedSlices([2.0], [1])]),
    ]
    for count, alike in enumerate(kinds, 1):
        for argument in alike * 2:
            function(argument)
        assert len(runs) == count
    function(a=x), function(a=x), function(b=x)
    assert len(runs) == len(kinds) + 2


def test_nested_arguments_and_results():
    v = tfc.Variable(5.0)

    @tfc.function
    def function(pair, *, slices, table):
        return {"sum": Pair(pair.first + table["x"], None), "rest": [pair.second, 3, v, -slices, ()]}

    for x in (1.0, 2.0):
        slices = tfc.IndexedSlices([x], [1], [2])
        result = function(Pair(np.float32(x), "text"), slices=slices, table={"x": tfc.constant(10 * x)})
        assert (values(result["sum"].first), result["sum"].second, result["rest"][4]) == (11 * x, None, ())
        assert [type(item) for item in result["rest"][:4]] == [tfc.Tensor] * 3 + [tfc.IndexedSlices]
        assert [values(item) for item in result["rest"][:4]] == [b"text", 3, 5, [0, -x]]
    with pytest.raises(TypeError, match="got object"):
        tfc.function(lambda: object())()


def test_effects_keep_their_order_and_captures_their_current_value():
    v, w = tfc.Variable(1.0), tfc.Variable(0.0)

    @tfc.function
    def update(target, x):
        before = v * 1
        v.assign(v * 10).assign_add(x)
        target.assign_add(v)
        return before

    assert [values(update(w, np.float32(x))) for x in (2, 3)] == [1, 12]
    assert (values(v), values(w)) == (123, 135)


def test_input_signature_has_one_trace_and_checks_calls():
    runs = []

    @tfc.function(input_signature=[ANY_VECTOR, {"k": tfc.TensorSpec(None, "int64")}])
    def function(x, options={"k": 0}, unused=None):  # noqa: B006
        runs.append([x.shape, x.ndim, options["k"].shape, options["k"].ndim, repr(x)])
        return x * 2, options["k"]

    assert [values(each) for each in function([1, 2], {"k": [[7]]})] == [[2, 4], [[7]]]
    assert [values(each) for each in function(x=tfc.Variable([3.0]))] == [[6], 0]
    assert runs == [[(None,), 1, None, None, "tfc.Tensor(<symbolic>, shape=(None,), dtype=float32)"]]
    for args, message in [
        ([1.0], r"float32 \[\?\], not float32 \[\]"),
        ([tfc.constant([1])], "not int32"),
        ([[1.0], {"j": 1}], "keys"),
        ([[1.0], {"k": 1}, 2], "just the 2 arguments"),
    ]:
        with pytest.raises(TypeError, match=message):
            function(*args)
    with pytest.raises(TypeError, match=r"list of tfc\.TensorSpec"):
        tfc.function(len, [None])


def test_tensor_spec_takes_tensorflows_arguments_or_its_fields():
    assert tfc.TensorSpec([None, 2], "int32", "x") == tfc.TensorSpec("x", tfc.int32, (None, 2))
    assert (ANY_VECTOR.dtype, ANY_VECTOR.name, pickle.loads(pickle.dumps(ANY_VECTOR))) == ("float32", None, ANY_VECTOR)
    with pytest.raises(ValueError, match="negative"):
        tfc.TensorSpec([-1])


@pytest.mark.parametrize("shape", [(3, 4), (None, 4), None])
def test_indexing_of_symbolic_tensors(shape):
    def pick(x, i):
        return [x[-1], x[::-1, 1:], x[..., None, :-1], x[i], x[i:, i], x[: i + 1 : 2], x[[False, True, True]], x[()]]

    x = np.arange(12).reshape(3, 4)
    traced = tfc.function(pick, [tfc.TensorSpec(shape, "int64"), tfc.TensorSpec([], "int32")])
    assert list(map(values, traced(x, 1))) == [each.tolist() for each in pick(x, 1)]


@pytest.mark.parametrize("use", [bool, float, np.asarray, np.from_dlpack, lambda x: x.numpy(), lambda x: [1][x]])
def test_values_are_refused_while_tracing(use):
    for argument in (tfc.constant(0), tfc.Variable(0)):
        with pytest.raises(TypeError, match="no value while"):
            tfc.function(use)(argument)
    assert values(tfc.constant(1) + 1) == 2


def test_looking_at_a_variable_is_not_traced():
    v = tfc.Variable([1.0, 2.0])
    function = tfc.function(lambda: (v.shape[0], len(repr(v)), v.dtype.name))
    assert values(function()[0]) == 2
    assert function._traced_for().function.captures == []


def test_assignment_of_an_unknown_shape_is_checked_when_it_runs():
    v = tfc.Variable([1.0, 2.0])
    assign = tfc.function(lambda x: v.assign(x), [ANY_VECTOR])
    assert values(assign([3, 4])) == [3, 4]
    with pytest.raises(tfc.errors.InvalidArgumentError, match="cannot be assigned"):
        assign([1])
    assert values(assign([5, 6])) == [5, 6]


class Counter:
    total = None

    @tfc.function(input_signature=[tfc.TensorSpec([])])
    def add(self, x):
        if self.total is None:
            self.total = tfc.Variable(0.0)
        return self.total.assign_add(x)


def test_methods_make_their_variables_once_and_let_their_object_go():
    first, second = Counter(), Counter()
    assert [values(each) for each in (first.add(1), second.add(x=5), Counter.add(first, 2))] == [1, 5, 3]
    reference = weakref.ref(first)
    del first
    assert (reference(), len(Counter.add._traces)) == (None, 1)


def test_variables_that_a_trace_cannot_make_are_refused():
    with pytest.raises(ValueError, match="only once"):
        tfc.function(lambda: tfc.Variable(1.0))()
    with pytest.raises(ValueError, match="outside the function"):
        tfc.function(tfc.Variable)(tfc.constant(1.0))


def test_gradients_inside_outside_and_through_nested_functions():
    v = tfc.Variable(3.0)
    scaled = tfc.function(lambda x: x * v * outside)

    @tfc.function
    def slope(x):
        with tfc.GradientTape() as tape:
            y = scaled(x) * v
        return tape.gradient(y, v)

    x, outside = tfc.constant(5.0), tfc.constant(2.0)
    assert values(slope(x)) == 60
    with tfc.ForwardAccumulator(x, 1.0) as accumulator, tfc.GradientTape() as tape:
        tape.watch([x, outside])
        y = slope(x)
    assert list(map(values, [*tape.gradient(y, [x, v, outside]), accumulator.jvp(y)])) == [12, 20, 30, 12]


def test_custom_gradient_holds_through_a_call():
    flip = tfc.custom_gradient(lambda x: (x, lambda upstream: -upstream))
    inner, v = tfc.function(lambda x: flip(x * v)), tfc.Variable(3.0)
    function, runs = counted(lambda x: inner(x) * 2)

    def slope(x):
        with tfc.GradientTape() as tape:
            y = function(x)
        return tape.gradient(y, v)

    assert [values(function(np.float32(x))) for x in (1, 2)] == [6, 12]
    assert len(runs) == 1
    assert [values(each(np.float32(5))) for each in (slope, tfc.function(slope))] == [-10, -10]


def test_threads_share_one_trace():
    total = tfc.Variable(0)
    function, runs = counted(lambda x: (total.assign_add(1), x * 2)[1])
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda x: values(function(np.int32(x))), range(200))) == list(range(0, 400, 2))
    assert (len(runs), values(total)) == (1, 200)


def test_collected_function_leaves_the_context_and_frees_its_captures():
    def is_in_context(name):
        try:
            tfc._bindings.execution.execute(name, [], {}, [])
        except tfc.errors.OpError as error:
            return not isinstance(error, tfc.errors.NotFoundError)

    array = np.ones(4, np.float32)
    function = tfc.function(lambda captured=tfc.from_dlpack(array): captured * 2)  # noqa: B008
    reference, name = weakref.ref(array), function._traced_for().function.name
    del array
    assert (values(function()), is_in_context(name)) == ([2] * 4, True)
    del function
    gc.collect()
    assert (reference(), is_in_context(name)) == (None, False)


def test_traces_go_with_their_variable_or_when_there_are_too_many(monkeypatch):
    monkeypatch.setattr("tfc._function._MOST_TRACES", 3)
    function = tfc.function(lambda x: x * 2)
    assert values(function(tfc.Variable(2))) == 4
    assert not function._traces
    assert [values(function(x)) for x in range(5)] == [0, 2, 4, 6, 8]
    assert len(function._traces) == 3


@tfc.function
def double(x):
    return x * 2


def test_functions_are_pickled_without_their_traces():
    assert pickle.loads(pickle.dumps(double)) is double
    copy = pickle.loads(pickle.dumps(tfc.function(abs, [ANY_VECTOR])))
    assert values(copy([-1])) == [1]


def test_serialized_function_can_be_added_and_called():
    serialized = tfc.function(lambda x: raw_ops.Neg(x=x))._traced_for(ANY_VECTOR).function.serialized()
    assert list(map(values, ContextFunction(serialized).call([tfc.constant([1.0])]))) == [[-1]]
