"""Iterators and optionals: their kinds, their lifetimes, and what runs them at the same time."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from support.client import INCLUDE, Code, Graph, Library, Session
from support.command import output_of
from support.datasets import END, EagerPipeline, SessionPipeline, drain, graph_of, outcome, v1
from support.eager import Context, fails

Dataset, raw = tf.data.Dataset, tf.raw_ops
INT64 = {"output_types": [tf.int64], "output_shapes": [[]]}


def start(lib, build, **config):
    graph_def, names = graph_of(build)
    return Session(Graph(lib, graph_def), **config), names


def numbers(context, stop):
    return context.start("RangeDataset", np.int64(0), np.int64(stop), np.int64(1), **INT64)


def endless():
    return Dataset.range(1).repeat().filter(lambda x: x > 0)


def test_initializing_starts_again(either_lib):
    pipeline = SessionPipeline(lambda: Dataset.range(2))
    session = Session(Graph(either_lib, pipeline.graph_def))
    assert outcome(lambda: pipeline.pull(session)) == Code.FAILED_PRECONDITION
    for _ in range(2):
        session.run(targets=[pipeline.initializer])
        assert [outcome(lambda: session.run(pipeline.components[0])) for _ in range(4)] == [0, 1, END, END]


def test_one_shot_iterators_and_string_handles(either_lib):
    def build():
        datasets = [Dataset.range(3).map(lambda x: -x), Dataset.range(5, 9)]
        handles = [v1.data.make_one_shot_iterator(dataset).string_handle() for dataset in datasets]
        chosen = v1.placeholder(tf.string, [])
        readers = [v1.data.Iterator.from_string_handle(chosen, dtype, []) for dtype in (tf.int64, tf.float32)]
        return handles, chosen, [reader.get_next() for reader in readers]

    session, (names, chosen, (element, mistyped)) = start(either_lib, build)
    handles = session.run(names)
    assert session.run(names) == handles
    assert [session.run(element, {chosen: handles[i]}) for i in (0, 1, 1, 0)] == [0, 5, 6, -1]
    with fails(Code.INVALID_ARGUMENT):
        session.run(mistyped, {chosen: handles[0]})
    with fails(Code.INVALID_ARGUMENT):
        session.run(element, {chosen: b"nothing"})


def test_a_name_is_shared_and_each_read_advances(either_lib):
    def build():
        first, second = (raw.Iterator(shared_name="it", container="", **INT64) for _ in range(2))
        initializer = raw.MakeIterator(dataset=Dataset.range(9)._variant_tensor, iterator=first)
        return initializer, tf.add_n([raw.IteratorGetNextSync(iterator=second, **INT64)[0] for _ in range(2)])

    session, (initializer, pair) = start(either_lib, build)
    session.run(targets=[initializer])
    assert drain(lambda: session.run(pair)) == [1, 5, 9, 13]


@pytest.mark.parametrize("op", ["AnonymousIterator", "AnonymousIteratorV2", "AnonymousIteratorV3"])
def test_elements_as_optionals(either_lib, op):
    with Context(either_lib) as context:
        iterator = context.start(op, **INT64)
        context.start("MakeIterator", numbers(context, 1), iterator)
        some, none = (context.start("IteratorGetNextAsOptional", iterator, **INT64) for _ in range(2))
        assert [context.run("OptionalHasValue", optional) for optional in (some, none)] == [True, False]
        assert context.run("OptionalGetValue", some, **INT64) == 0
        for optional, dtype, shape in [(none, tf.int64, []), (some, tf.int32, []), (some, tf.int64, [1])]:
            with fails(Code.INVALID_ARGUMENT):
                context.run("OptionalGetValue", optional, output_types=[dtype], output_shapes=[shape])


def test_optionals_add_up(either_lib):
    with Context(either_lib) as context:
        some = context.start("OptionalFromValue", [np.float32([1, 2]), np.int32(3)])
        total = context.start("AddN", [some, context.start("ZerosLike", some), some])
        structure = {"output_types": [tf.float32, tf.int32], "output_shapes": [[2], []]}
        assert context.results(context.op("OptionalGetValue", total, **structure)) == [[2, 4], 6]
        none = context.start("ZerosLike", context.start("OptionalNone"))
        assert not context.run("OptionalHasValue", context.start("AddN", [none, none]))
        with fails(Code.INVALID_ARGUMENT):
            context.start("AddN", [some, none])


def test_mismatches_are_refused(either_lib):
    with Context(either_lib) as context:
        for dtype, shape in [(tf.int32, []), (tf.int64, [2])]:
            iterator = context.start("AnonymousIteratorV3", output_types=[dtype], output_shapes=[shape])
            with fails(Code.INVALID_ARGUMENT):
                context.start("MakeIterator", numbers(context, 1), iterator)
        for length in (0, 2):
            with fails(Code.INVALID_ARGUMENT):
                context.start("DatasetToSingleElement", numbers(context, length), **INT64)
        with fails(Code.INVALID_ARGUMENT):
            context.start("IteratorGetNext", context.variable(1), **INT64)


def test_a_deleted_iterator_lasts_as_long_as_its_handles(either_lib):
    with Context(either_lib) as context:
        iterator, deleter = context.execute(context.op("AnonymousIteratorV2", **INT64))
        context.start("MakeIterator", numbers(context, 3), iterator)
        context.start("DeleteIterator", iterator, deleter)
        assert context.run("IteratorGetNext", iterator, **INT64) == 0


def test_a_string_does_not_keep_an_iterator_alive(lib):
    def name_of_temporary():
        return raw.IteratorToStringHandle(resource_handle=raw.AnonymousIteratorV3(**INT64))

    with Context(lib) as context:
        name = context.run(context.add_traced(name_of_temporary))
        with fails(Code.INVALID_ARGUMENT, "names no iterator"):
            context.start("IteratorFromStringHandleV2", name)


def test_a_dataset_outlives_its_function_and_its_context(lib):
    pipeline = EagerPipeline(lambda: Dataset.range(9).map(tf.negative))
    [function] = pipeline.functions
    impostor = type(function).FromString(function.SerializeToString().replace(b"\x12\x03Neg", b"\x12\x03Abs"))
    with Context(lib) as later:
        with Context(lib) as context:
            iterator = later.own(lib.TFE_TensorHandleCopySharingTensor(pipeline.iterator(context)))
            assert pipeline.pull(context, iterator) == [0]
            lib.TFE_ContextRemoveFunction(context.pointer, function.signature.name.encode())
            with fails(Code.NOT_FOUND, function.signature.name):
                pipeline.pull(context, iterator)
            context.add_function(impostor)
            with fails(Code.FAILED_PRECONDITION, "not the one"):
                pipeline.pull(context, iterator)
        later.add_function(function)
        assert pipeline.pull(later, iterator) == [-3]


def test_an_optimizer_that_rewrites_a_function_for_only_some_requests(lib, tmp_path):
    source, plugin = Path(__file__).with_name("fickle_optimizer.c"), tmp_path / "fickle_optimizer.so"
    output_of("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{INCLUDE}", source, "-o", plugin)
    own_copy = Library(shutil.copy(lib.path, tmp_path))
    own_copy.TF_LoadPluggableDeviceLibrary(bytes(plugin))
    pipeline = SessionPipeline(lambda: Dataset.range(1, 3).map(tf.negative))
    assert pipeline.outcomes(own_copy) == pipeline.outcomes(lib) == [[("int64", (), -1)], [("int64", (), -2)]]


def test_a_variable_that_a_function_writes_is_not_frozen(lib):
    def build():
        total = v1.get_variable("total", initializer=np.int64(0), use_resource=True)
        iterator = v1.data.make_initializable_iterator(Dataset.range(1, 9).map(total.assign_add))
        with tf.control_dependencies([iterator.get_next()]):
            return total.initializer, iterator.initializer, total.read_value() * 10

    session, (variable, iterator, after) = start(lib, build)
    session.run(targets=[variable])
    with fails(Code.FAILED_PRECONDITION):  # This plans the read before any dataset has the variable.
        session.run(after)
    session.run(targets=[iterator])
    assert [session.run(after) for _ in range(5)] == [10, 30, 60, 100, 150]


def test_threads_get_each_element_once(lib):
    pipeline = SessionPipeline(lambda: Dataset.range(600).shuffle(50).map(lambda x: 2 * x).batch(2))
    session = pipeline.start(lib)
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda _: drain(lambda: session.run(pipeline.components[0]), 999), range(4))
    assert sorted(np.concatenate([batch for part in parts for batch in part])) == list(range(0, 1200, 2))


def test_a_timeout_stops_an_endless_filter_and_those_who_wait_for_it(lib):
    pipeline = SessionPipeline(endless)
    session = pipeline.start(lib, operation_timeout_in_ms=200)
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: outcome(lambda: pipeline.pull(session)), range(3))) == {Code.DEADLINE_EXCEEDED}


def test_cancelling_stops_an_endless_filter(lib):
    pipeline = EagerPipeline(endless)
    with Context(lib) as context:
        manager = context.own(lib.TFE_NewCancellationManager(), lib.TFE_DeleteCancellationManager)
        op = context.op("IteratorGetNext", pipeline.iterator(context), **INT64)
        lib.TFE_OpSetCancellationManager(op, manager)
        timer = threading.Timer(0.05, lib.TFE_CancellationManagerStartCancel, [manager])
        timer.start()
        with fails(Code.CANCELLED):
            context.execute(op)
        timer.join()


def test_an_iterator_cannot_read_itself(lib):
    def build():
        iterator = v1.data.Iterator.from_structure(tf.int64, [])
        return iterator.make_initializer(Dataset.range(3).map(lambda _: iterator.get_next())), iterator.get_next()

    session, (initializer, element) = start(lib, build)
    session.run(targets=[initializer])
    with fails(Code.FAILED_PRECONDITION, "its own dataset"):
        session.run(element)


def test_nesting_is_limited(lib):
    with Context(lib) as context:
        dataset = numbers(context, 1)
        for _ in range(127):
            dataset = context.start("TakeDataset", dataset, np.int64(1), **INT64)
        assert context.run("DatasetToSingleElement", dataset, **INT64) == 0
        with fails(Code.RESOURCE_EXHAUSTED, "128 deep"):
            context.start("TakeDataset", dataset, np.int64(1), **INT64)


def test_datasets_within_datasets(lib):
    """They are freed without recursion, and read only as deep as the stack allows."""

    def nested(depth):
        def wrap(i, inner):
            return i + 1, Dataset.from_tensors(inner).flat_map(lambda dataset: dataset)

        return tf.while_loop(lambda i, _: i < depth, wrap, [0, Dataset.range(7, 8)])[1].get_single_element()

    with Context(lib) as context:
        name = context.add_traced(nested, tf.TensorSpec([], tf.int32))
        assert context.run(name, np.int32(50)) == 7
        with fails(Code.RESOURCE_EXHAUSTED, "200 deep"):
            context.run(name, np.int32(60_000))
