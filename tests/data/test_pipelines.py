"""Each pipeline gives the same elements and failures as on TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Graph, Session
from support.datasets import EagerPipeline, SessionPipeline, graph_of, v1, without_rewrites
from support.eager import Context

Dataset, raw = tf.data.Dataset, tf.raw_ops
numbers = Dataset.range
INT64 = {"output_types": [tf.int64], "output_shapes": [[]]}
MOST = 2**63 - 1


def from_variant(variant, shape=()):
    return tf.data.experimental.from_variant(variant, tf.TensorSpec(shape, tf.int64))


def variant(dataset):
    return dataset._variant_tensor


def odd(x):
    return tf.equal(x % 2, 1)


def fails_at_3(x):
    return x + 0 * (1 // (x - 3))


def captures():
    offset = tf.constant([1.0, 2.0]) * 3
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1)
    return numbers(3).map(lambda x: (tf.cast(x, tf.float32) + offset, table.lookup(x)))


def running_total():
    total = v1.get_variable("total", initializer=np.int64(10), use_resource=True)
    return numbers(5).map(total.assign_add).filter(lambda x: x > total - 1)


def runs_out_of_range(x):
    return x + raw.IteratorGetNext(iterator=iter(numbers(1 - x // 2))._iterator_resource, **INT64)[0]


def legacy_map():
    function = tf.function(runs_out_of_range, autograph=False).get_concrete_function(tf.TensorSpec([], tf.int64))
    return from_variant(raw.MapDataset(input_dataset=variant(numbers(5)), other_arguments=[], f=function, **INT64))


def legacy_batch():
    structure = {"output_types": [tf.int64], "output_shapes": [[None]]}
    batches = raw.BatchDataset(input_dataset=variant(numbers(3)), batch_size=2, **structure)
    return from_variant(batches, [None]).with_options(without_rewrites())


def wrapped():
    options = tf.data.Options()
    options.threading.private_threadpool_size = 2
    inner = variant(numbers(3).with_options(options))
    inner = raw.ModelDataset(input_dataset=inner, **INT64)
    inner = raw.MaxIntraOpParallelismDataset(input_dataset=inner, max_intra_op_parallelism=1, **INT64)
    inner = raw.PrivateThreadPoolDataset(input_dataset=inner, num_threads=1, **INT64)
    inner = raw.OptimizeDataset(input_dataset=inner, optimizations=["noop_elimination"], **INT64)
    return from_variant(raw.FinalizeDataset(input_dataset=inner, **INT64))


def fused_shuffle(count, length=5):
    settings = {"buffer_size": 3, "seed": 1, "seed2": 2, "count": count}
    return from_variant(raw.ShuffleAndRepeatDataset(input_dataset=variant(numbers(length)), **settings, **INT64))


def shuffle_by_generator(reshuffle):
    generator, _ = raw.AnonymousSeedGenerator(seed=5, seed2=6, reshuffle=reshuffle)
    shuffled = raw.ShuffleDatasetV2(input_dataset=variant(numbers(7)), buffer_size=4, seed_generator=generator, **INT64)
    return from_variant(shuffled).repeat(2)


PIPELINES = {
    "ranges": lambda: numbers(9, -4, -5).concatenate(numbers(3, 3)).concatenate(numbers(-3, 4, 3)),
    "range types": lambda: Dataset.zip(*(numbers(-1, 2, output_type=t) for t in (tf.int32, tf.float32, tf.float64))),
    "tensors": lambda: Dataset.from_tensors(([[1.5, 2]], "text")).repeat(2),
    "slices": lambda: Dataset.from_tensor_slices((np.eye(3), ["a", "b" * 99, ""], np.zeros((3, 0), bool))).batch(2),
    "captures": captures,
    "variable": running_total,
    "parallel map": lambda: numbers(5).map(lambda x: x * x, 2).map(tf.as_string, tf.data.AUTOTUNE).prefetch(2),
    "changing shapes": lambda: numbers(14).map(tf.range).map(lambda x: tf.reduce_sum(x * x)),
    "filter": lambda: numbers(9).filter(odd).skip(1).take(2),
    "all and none": lambda: numbers(2).take(-1).concatenate(numbers(9).skip(-1)).concatenate(numbers(3).skip(7)),
    "batches": lambda: numbers(7).batch(2, drop_remainder=True).batch(2, num_parallel_calls=2),
    "batch V1": legacy_batch,
    "repeats": lambda: numbers(2).repeat(2).concatenate(numbers(2).repeat(0)).concatenate(numbers(3).repeat()),
    "empty for ever": lambda: numbers(0).repeat().concatenate(numbers(1).filter(odd).repeat()).concatenate(numbers(1)),
    "zip": lambda: Dataset.zip(numbers(3).enumerate(), numbers(9).batch(2)),
    "flat map": lambda: numbers(4).flat_map(lambda x: numbers(x).map(lambda y: 10 * x + y)),
    "datasets of datasets": lambda: Dataset.from_tensors(numbers(2)).repeat(2).flat_map(lambda inner: inner),
    "scan": lambda: numbers(9).scan(np.int64(1), lambda s, x: (s + x, (s, -x))).take_while(lambda s, x: s < 9),
    "wrappers": wrapped,
    "failure in a map": lambda: numbers(6).map(fails_at_3),
    "failure in a batch": lambda: numbers(8).map(fails_at_3).batch(2),
    "failure in a zip": lambda: Dataset.zip(numbers(6).map(fails_at_3), numbers(6)),
    "failure in a filter": lambda: numbers(6).filter(lambda x: odd(fails_at_3(x))),
    "failure in a shuffle": lambda: numbers(6).map(fails_at_3).shuffle(2, seed=1),
    "uneven batch": lambda: numbers(4).map(tf.range).batch(2),
    "function out of range": lambda: numbers(3).map(runs_out_of_range),
    "function ends a legacy map": legacy_map,
    "shuffle": lambda: numbers(20).shuffle(7, seed=3).repeat(2),
    "shuffle all": lambda: numbers(9).shuffle(100, seed=3, reshuffle_each_iteration=False).repeat(2),
    "shuffle of any length": lambda: numbers(9).shuffle(tf.data.UNKNOWN_CARDINALITY, seed=1),
    "shuffles apart": lambda: Dataset.zip(numbers(9).shuffle(4, seed=1), numbers(9).shuffle(4, seed=1)),
    "shuffle and repeat": lambda: fused_shuffle(3).concatenate(fused_shuffle(-1, 0)).concatenate(fused_shuffle(-1)),
    "varying generator": lambda: shuffle_by_generator(True),
    "fixed generator": lambda: shuffle_by_generator(False),
    "random": lambda: Dataset.random(4).take(6).repeat(2),
    "rerandomized": lambda: Dataset.random(4, rerandomize_each_iteration=True).take(3).repeat(4),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_in_a_session(lib, reference, name):
    pipeline = SessionPipeline(PIPELINES[name])
    expected = pipeline.outcomes(reference)
    assert isinstance(expected, list)
    assert expected
    assert pipeline.outcomes(lib) == expected


REFUSED = {
    "step": lambda: numbers(0, 5, 0),
    "batch_size": lambda: numbers(5).batch(tf.identity(np.int64(0))),
    "shuffle buffer": lambda: numbers(5).shuffle(0),
    "prefetch buffer": lambda: numbers(5).prefetch(-5),
    "parallelism": lambda: numbers(5).map(tf.negative, 0),
    "epochs": lambda: fused_shuffle(0),
    "count": lambda: numbers(5).take(v1.placeholder_with_default(np.int64([1, 2]), None)),
    "rows": lambda: Dataset.from_tensor_slices((v1.placeholder_with_default([1], [None]),) * 2 + (tf.where([1, 1]),)),
    "variant": lambda: from_variant(raw.OptionalNone()).take(1),
}


@pytest.mark.parametrize("name", REFUSED)
def test_bad_arguments(either_lib, name):
    assert SessionPipeline(REFUSED[name]).outcomes(either_lib) == Code.INVALID_ARGUMENT


def shuffled(**options):
    return numbers(6).shuffle(4, seed=3, **options)


def rerandomized():
    return Dataset.random(4, rerandomize_each_iteration=True).take(2)


EPOCHS = {
    "reshuffled": lambda: shuffled().map(tf.negative).batch(4),
    "fixed": lambda: shuffled(reshuffle_each_iteration=False),
    "repeated": lambda: shuffled().repeat(2),
    "repeated once": lambda: rerandomized().repeat(1),
    "repeated later": lambda: shuffled().batch(3).repeat(2),
    "endless": lambda: shuffled().repeat().take(9),
    "random": lambda: Dataset.random(4, rerandomize_each_iteration=False).take(5),
    "rerandomized": lambda: rerandomized().repeat(2),
    "used twice": lambda: (lambda source: Dataset.zip(source, source).map(tf.add).concatenate(source))(rerandomized()),
}


@pytest.mark.parametrize("name", EPOCHS)
def test_each_pass_over_an_eager_dataset(lib, reference, name):
    pipeline = EagerPipeline(EPOCHS[name])

    def passes(library):
        with Context(library) as context:
            dataset = pipeline.dataset(context)
            return [pipeline.outcomes(context, dataset) for _ in range(3)]

    expected = passes(reference)
    assert (expected[0] == expected[1]) == (name in ("fixed", "random"))
    assert passes(lib) == expected


def test_without_seeds_each_dataset_has_its_own_order(lib):
    pipeline = EagerPipeline(lambda: numbers(40).shuffle(tf.data.UNKNOWN_CARDINALITY, reshuffle_each_iteration=False))
    with Context(lib) as context:
        dataset = pipeline.dataset(context)
        first = pipeline.outcomes(context, dataset)
        assert sorted(first) == [[i] for i in range(40)]
        assert first == pipeline.outcomes(context, dataset) != pipeline.outcomes(context)


def test_a_range_does_not_wrap_around(lib):
    pipeline = EagerPipeline(lambda: numbers(MOST - 5, MOST - 1, 3).concatenate(numbers(MOST, -MOST, -MOST)))
    with Context(lib) as context:
        assert pipeline.outcomes(context) == [[MOST - 5], [MOST - 2], [MOST], [0]]


def test_a_function_whose_result_is_never_computed(lib):
    pipeline = SessionPipeline(lambda: numbers(2).map(lambda x: raw.Switch(data=x, pred=odd(x))[1]).batch(1))
    assert pipeline.outcomes(lib) == [Code.INVALID_ARGUMENT, [("int64", (1,), [1])]]


def test_huge_buffers_cost_only_what_arrives(lib):
    pipeline = EagerPipeline(lambda: numbers(3).shuffle(tf.identity(np.int64(2**30)) * 2**30, seed=1).batch(MOST))
    with Context(lib) as context:
        [[batch]] = pipeline.outcomes(context)
    assert sorted(batch) == [0, 1, 2]


def test_cardinalities(lib, reference):
    def build():
        sources = [numbers(0), numbers(7), numbers(1).repeat(), numbers(3).filter(odd)]
        datasets = [Dataset.counter(), numbers(MOST), Dataset.random(1), Dataset.from_tensor_slices([1, 2])]
        datasets += [tf.data.TFRecordDataset("absent"), Dataset.from_tensors(1)]
        for source in sources:
            datasets += [change(count) for change in (source.take, source.skip, source.repeat) for count in (-1, 0, 9)]
            datasets += [source.batch(2), source.batch(2, True), source.shuffle(2).prefetch(1), source.map(abs)]
            datasets += [join(source, other) for join in (Dataset.zip, Dataset.concatenate) for other in sources]
        return tf.stack([dataset.cardinality() for dataset in datasets])

    graph_def, name = graph_of(build)
    ours, theirs = (Session(Graph(library, graph_def)).run(name).tolist() for library in (lib, reference))
    assert ours == theirs


class Loops(tf.Module):
    def __init__(self):
        self.scale, self.seen = tf.Variable(3.0), tf.Variable(0)

    @tf.function(input_signature=[tf.TensorSpec([None, 2])])
    def __call__(self, rows):
        dataset = Dataset.from_tensor_slices(rows).map(lambda row: row * self.scale)
        total = tf.zeros([2])
        for row in dataset:
            if total[0] > 20:
                break
            total += row
            self.seen.assign_add(1)
        count = 0
        for _ in iter(dataset.batch(2)):
            count += 1
        return {
            "total": total,
            "count": count,
            "seen": self.seen.read_value(),
            "largest": dataset.reduce(0.0, lambda most, row: tf.maximum(most, row[1])),
            "single": dataset.batch(99).get_single_element(),
        }


def test_loops_in_a_saved_model(lib, reference, tmp_path):
    model = Loops()
    tf.saved_model.save(model, tmp_path, model.__call__)
    ours, theirs = Session.load(lib, tmp_path), Session.load(reference, tmp_path)
    for length in (5, 2, 5):
        rows = np.arange(2 * length, dtype=np.float32).reshape(-1, 2)
        np.testing.assert_equal(ours.call(rows=rows), theirs.call(rows=rows))
