import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Session, dtype_of
from support.compare import assert_close, fails_with
from support.values import ALL_DTYPES, FLOAT_DTYPES, random_array

ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"


def handle(graph, name="v", dtype=tf.float32, **attrs):
    return graph.add("VarHandleOp", dtype=dtype, shape=None, shared_name=name, **attrs)


def assign(session, variable, value, **attrs):
    source = session.graph.placeholder(dtype_of(value))
    session.run(feeds={source: value}, targets=[session.graph.add("AssignVariableOp", variable, source, **attrs)])


def read(session, variable, dtype=tf.float32):
    return session.run(session.graph.add("ReadVariableOp", variable, dtype=dtype))


def session_holding(lib, value):
    session = Session(Graph(lib))
    variable = handle(session.graph, dtype=dtype_of(value))
    assign(session, variable, value)
    return session, variable


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_variable_gives_back_what_was_assigned(either_lib, rng, dtype):
    value = random_array(rng, (2, 3), dtype)
    assert_close(read(*session_holding(either_lib, value), dtype_of(value)), value, 0)


def test_one_read_follows_every_assignment(either_lib):
    session, variable = session_holding(either_lib, np.float32(0))
    value = session.graph.add("ReadVariableOp", variable, dtype=tf.float32)
    for size in range(6):
        assign(session, variable, np.full(size, size, np.float32))
        assert_close(session.run(value), np.full(size, size, np.float32))


def test_read_before_an_assignment_in_the_same_run_keeps_the_old_value(either_lib):
    session, variable = session_holding(either_lib, np.float32(1))
    graph = session.graph
    before = graph.add("ReadVariableOp", variable, dtype=tf.float32)
    write = graph.add("AssignVariableOp", variable, graph.constant(np.float32(2)), after=[before])
    assert session.run([before, graph.add("ReadVariableOp", variable, dtype=tf.float32, after=[write])]) == [1, 2]


@pytest.mark.parametrize(
    ("first", "second", "container", "shared"),
    [
        ("v", "v", "", True),
        ("", "", "", True),
        ("v", "v", "localhost", True),
        ("v", "w", "", False),
        ("v", "v", "other", False),
        (ANONYMOUS, ANONYMOUS, "", False),
    ],
)
def test_name_and_container_identify_a_variable(either_lib, first, second, container, shared):
    session = Session(Graph(either_lib))
    assign(session, handle(session.graph, first), np.float32(1))
    other = handle(session.graph, second, container=container)
    assert session.run(session.graph.add("VarIsInitializedOp", other)) == shared


def test_variables_belong_to_one_session(either_lib):
    session, variable = session_holding(either_lib, np.float32(1))
    with fails_with(Code.FAILED_PRECONDITION):
        read(Session(session.graph), variable)


def test_other_dtypes_are_rejected(either_lib):
    session, variable = session_holding(either_lib, np.float32(1))
    with fails_with(Code.INVALID_ARGUMENT):
        read(session, variable, tf.int32)
    with fails_with(Code.INVALID_ARGUMENT):
        assign(session, variable, np.int32(1))


def test_validate_shape_keeps_the_shape(either_lib):
    session, variable = session_holding(either_lib, np.float32([1]))
    with fails_with(Code.INVALID_ARGUMENT):
        assign(session, variable, np.float32([1, 2]), validate_shape=True)
    assert_close(read(session, variable), np.float32([1]))


def test_disable_copy_on_read_needs_a_value(either_lib):
    session, variable = session_holding(either_lib, np.float32(1))
    session.run(targets=[session.graph.add("DisableCopyOnRead", variable)])
    with fails_with(Code.FAILED_PRECONDITION):
        session.run(targets=[session.graph.add("DisableCopyOnRead", handle(session.graph, "unset"))])


def gather(lib, table, indices, batch_dims, is_written):
    """A table that the same run writes is not taken for a constant."""
    session, variable = session_holding(lib, table)
    graph = session.graph
    writes = [graph.add("AssignVariableOp", variable, graph.constant(table))] if is_written else []
    source = graph.placeholder(dtype_of(indices))
    node = graph.add("ResourceGather", variable, source, after=writes, dtype=dtype_of(table), batch_dims=batch_dims)
    return session.run(node, {source: indices})


@pytest.mark.parametrize("is_written", [False, True])
@pytest.mark.parametrize(
    ("dtype", "indices", "batch_dims"),
    [
        ("float32", np.int32(1), 0),
        ("float16", np.int64([[1, 0], [0, 0]]), 0),
        (object, np.int32([1, 1, 0]), 0),
        ("bool", np.zeros((0, 2), np.int32), 0),
        ("int64", np.int32([[2, 0], [1, 1]]), 1),
        ("complex128", np.int64([[3, 0, 1], [1, 1, 2]]), 2),
    ],
)
def test_resource_gather_matches_tensorflow(lib, reference, rng, dtype, indices, batch_dims, is_written):
    arguments = random_array(rng, (2, 3, 4), dtype), indices, batch_dims, is_written
    assert_close(gather(lib, *arguments), gather(reference, *arguments), 0)


@pytest.mark.parametrize("is_written", [False, True])
@pytest.mark.parametrize(
    ("shape", "index", "batch_dims"), [((2, 3), 2, 0), ((2, 3), -1, 0), ((), 0, 0), ((1, 3), 0, -1)]
)
def test_resource_gather_rejects_what_lies_outside_the_table(either_lib, shape, index, batch_dims, is_written):
    with fails_with(Code.INVALID_ARGUMENT):
        gather(either_lib, np.zeros(shape, np.float32), np.int32([index]), batch_dims, is_written)


def update(session, op, variable, value):
    session.run(targets=[session.graph.add(op, variable, session.graph.constant(value))])


@pytest.mark.parametrize("dtype", [*FLOAT_DTYPES, "int8", "uint16", "int32", "uint32", "int64", "complex64"])
@pytest.mark.parametrize("shape", [(), (0,), (2, 3)])
def test_adding_and_subtracting(either_lib, rng, dtype, shape):
    start, more, less = (np.asarray(rng.integers(low, low + 9, shape)).astype(dtype) for low in (20, 10, 0))
    session, variable = session_holding(either_lib, start)
    update(session, "AssignAddVariableOp", variable, more)
    update(session, "AssignSubVariableOp", variable, less)
    assert_close(read(session, variable, dtype_of(start)), np.asarray(start + more - less), 0)


@pytest.mark.parametrize("op", ["AssignAddVariableOp", "AssignSubVariableOp"])
def test_update_needs_a_value_of_the_same_shape(either_lib, op):
    session, variable = session_holding(either_lib, np.float32([1, 2]))
    with fails_with(Code.INVALID_ARGUMENT):
        update(session, op, variable, np.float32([1]))
    with fails_with(Code.NOT_FOUND):
        update(session, op, handle(session.graph, "unset"), np.float32(1))


@pytest.mark.parametrize("out_type", [tf.int32, tf.int64])
def test_variable_shape_follows_the_value(either_lib, out_type):
    session, variable = session_holding(either_lib, np.float32(0))
    shape = session.graph.add("VariableShape", variable, out_type=out_type)
    for dims in [(), (2, 0, 3), (4,)]:
        assign(session, variable, np.zeros(dims, np.float32))
        assert_close(session.run(shape), np.array(dims, out_type.name))
    with fails_with(Code.NOT_FOUND):
        session.run(session.graph.add("VariableShape", handle(session.graph, "unset")))


def test_destroyed_variable_can_start_afresh(either_lib):
    session, variable = session_holding(either_lib, np.float32(1))
    value = session.graph.add("ReadVariableOp", variable, dtype=tf.float32)
    strict = session.graph.add("DestroyResourceOp", variable, ignore_lookup_error=False)
    assert session.run(value) == 1
    session.run(targets=[strict])
    session.run(targets=[session.graph.add("DestroyResourceOp", variable)])
    with fails_with(Code.FAILED_PRECONDITION):
        session.run(value)
    with fails_with(Code.NOT_FOUND):
        session.run(targets=[strict])
    assign(session, variable, np.float32([2, 3]))
    assert_close(session.run(value), np.float32([2, 3]))
