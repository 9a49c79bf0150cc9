from properties.operands import NO, YES, f32, floats, for_each, i32, i64, text

ELEMENTS = {"output_types": [f32], "output_shapes": [None]}
NUMBERS = {"output_types": [i64], "output_shapes": [[]]}
TWO, SEEDS, WORDS = i64(2), [i64(1), i64(2)], text([b"a"])


def rows(op):
    return op("TensorSliceDataset", [floats(4, 3)], output_shapes=[[3]])


def read(op, dataset, structure=ELEMENTS):
    iterator = op("AnonymousIteratorV3", **structure)
    op("MakeIterator", dataset, iterator)
    op("IteratorGetNext", iterator, **structure)
    op("IteratorGetNextAsOptional", iterator, **structure)
    op("DatasetCardinality", dataset)


def stages(names, *inputs, **attrs):
    return for_each(names)(lambda op, name: read(op, op(name, rows(op), *inputs, **attrs, **ELEMENTS)))


def seeded(name, *inputs):
    return lambda op: read(op, op(name, rows(op), *inputs, op("DummySeedGenerator"), **ELEMENTS))


@for_each("Iterator IteratorV2")
def named_iterators(op, name):
    iterator = op(name, shared_name="rows", container="", **ELEMENTS)
    op("MakeIterator", rows(op), iterator)
    found = op(name.replace("Iterator", "IteratorFromStringHandle"), op("IteratorToStringHandle", iterator))
    op("IteratorGetNextSync", found, **ELEMENTS)


def random_seeds(op):
    generator, deleter = op("AnonymousRandomSeedGenerator", *SEEDS)
    read(op, op("ShuffleDatasetV2", rows(op), TWO, generator, **ELEMENTS))
    op("DeleteRandomSeedGenerator", generator, deleter)


@for_each("TFRecordDataset TFRecordDatasetV2")
def records(op, name):
    op("WriteFile", text(b"a"), text(b""))
    dataset = op(name, WORDS, text(b""), TWO, *[i64([0])] * name.endswith("V2"))
    structure = {"output_types": ["string"], "output_shapes": [[]]}
    iterator = op("AnonymousIterator", **structure)
    op("MakeIterator", dataset, iterator)
    op("IteratorGetNextAsOptional", iterator, **structure)


FORMULAS = [
    *stages("BatchDataset PrefetchDataset RepeatDataset SkipDataset TakeDataset", TWO),
    *stages("MaxIntraOpParallelismDataset ExperimentalMaxIntraOpParallelismDataset", TWO),
    *stages("PrivateThreadPoolDataset ExperimentalPrivateThreadPoolDataset", TWO),
    *stages("BatchDatasetV2", TWO, NO),
    *stages("ParallelBatchDataset", TWO, TWO, YES),
    *stages("FinalizeDataset ModelDataset"),
    *stages("OptionsDataset", serialized_options=""),
    *stages("OptimizeDataset", WORDS),
    *stages("OptimizeDatasetV2", WORDS, WORDS, WORDS),
    *stages("RewriteDataset", text(b"a")),
    *stages("MapDataset", [], f="square"),
    *stages("ParallelMapDataset", [], i32(2), f="square"),
    *stages("ParallelMapDatasetV2", [floats(3)], TWO, f="add"),
    *stages("FlatMapDataset", [], f="alone"),
    *stages("FilterDataset TakeWhileDataset ExperimentalTakeWhileDataset", [], predicate="accept"),
    *stages("ParallelFilterDataset", [], TWO, predicate="accept"),
    *stages("ScanDataset ExperimentalScanDataset", [floats(3)], [], f="scan"),
    *stages("ShuffleDataset", TWO, *SEEDS),
    *stages("ShuffleAndRepeatDataset", TWO, *SEEDS, TWO),
    seeded("ShuffleDatasetV3", TWO, *SEEDS),
    seeded("ShuffleAndRepeatDatasetV2", TWO, *SEEDS, TWO),
    *for_each("RandomDataset ExperimentalRandomDataset")(
        lambda op, name: read(op, op(name, *SEEDS, **NUMBERS), NUMBERS)
    ),
    lambda op: read(op, op("RandomDatasetV2", *SEEDS, op("DummySeedGenerator"), **NUMBERS), NUMBERS),
    lambda op: read(op, op("RangeDataset", i64(0), i64(5), TWO, **NUMBERS), NUMBERS),
    lambda op: read(op, op("ConcatenateDataset", rows(op), rows(op), **ELEMENTS)),
    lambda op: read(op, op("ZipDataset", [rows(op)], **ELEMENTS)),
    lambda op: op("ReduceDataset", rows(op), [floats(3)], [], f="add", **ELEMENTS),
    lambda op: op("DatasetToSingleElement", op("TensorDataset", [floats(3)], output_shapes=[[3]]), **ELEMENTS),
    lambda op: op("ExperimentalDatasetCardinality", rows(op)),
    lambda op: op("IteratorGetNext", op("OneShotIterator", dataset_factory="source", **ELEMENTS), **ELEMENTS),
    lambda op: op("DeleteIterator", *op("AnonymousIteratorV2", **ELEMENTS)),
    lambda op: op("DeleteSeedGenerator", *op("AnonymousSeedGenerator", *SEEDS, YES)),
    random_seeds,
    *named_iterators,
    *records,
]
