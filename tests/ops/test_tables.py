from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, Session, dtype_of
from support.compare import fails_with
from support.fed import FedGraph, check_mistake, check_scenario
from support.values import random_array

WORDS = np.array([b"a", b"", b"c" * 40], object)
IDS = np.int64([5, 6, 7])
MISSING = np.int64(-1)


def table(g, op="HashTableV2", keys=tf.string, values=tf.int64, **attrs):
    return getattr(g, op)(key_dtype=keys, value_dtype=values, **attrs)


def filled(g, op="HashTableV2", **attrs):
    handle = table(g, op, **attrs)
    g.LookupTableImportV2(handle, WORDS, IDS)
    return handle


def entries(g, handle, keys=tf.string, values=tf.int64, also=()):
    exported = g.LookupTableExportV2(handle, Tkeys=keys, Tvalues=values)
    keys, values, *others = g.run(exported, f"{exported}:1", *also)
    return [keys[np.argsort(keys)], values[np.argsort(keys)], *others]


@pytest.mark.parametrize("op", ["HashTableV2", "MutableHashTableV2", "AnonymousHashTable", "AnonymousMutableHashTable"])
@pytest.mark.parametrize(("key", "value"), [(object, "bool"), ("int64", object), ("int32", "float64")])
def test_lookups(lib, reference, rng, op, key, value):
    keys = np.unique(random_array(rng, 300, key))
    values, queries = random_array(rng, keys.size, value), rng.choice(keys, (50, 100))
    types = dtype_of(keys), dtype_of(values)

    def scenario(g):
        handle = table(g, op, *types)
        g.LookupTableImportV2(handle, keys[::2], values[::2])
        found = g.LookupTableFindV2(handle, queries, values[1, ...])
        each = g.LookupTableFindV2(handle, keys, values[::-1])
        return entries(g, handle, *types, also=[found, each, g.LookupTableSizeV2(handle)])

    check_scenario(lib, reference, scenario, 0)


def test_table_of_vectors_is_changed_over_several_runs(lib, reference, rng):
    rows = random_array(rng, (3, 2), object)

    def scenario(g):
        handle = table(g, "MutableHashTableOfTensorsV2", tf.int64, tf.string, value_shape=[2])
        g.LookupTableInsertV2(handle, IDS, rows)
        g.run()
        g.LookupTableInsertV2(handle, np.int64([[5], [9]]), rows[1:, None])
        g.LookupTableRemoveV2(handle, np.int64([6, 100]))
        results = g.run(g.LookupTableFindV2(handle, IDS, rows[2])) + entries(g, handle, tf.int64, tf.string)
        g.LookupTableImportV2(handle, IDS[:0], rows[:0])
        return results + entries(g, handle, tf.int64, tf.string)

    check_scenario(lib, reference, scenario)


@pytest.mark.parametrize(
    ("first", "second", "size"),
    [
        ({}, {}, 0),
        ({"shared_name": "t"}, {"shared_name": "t"}, 3),
        ({"shared_name": "t"}, {"shared_name": "t", "container": "other"}, 0),
        ({"name": "t", "use_node_name_sharing": True}, {"shared_name": "t"}, 3),
        ({"name": "t"}, {"shared_name": "t"}, 0),
    ],
)
def test_names_share_tables(either_lib, first, second, size):
    g = FedGraph(either_lib)
    filled(g, **first)
    g.run()
    assert g.run(g.LookupTableSizeV2(table(g, **second))) == [size]


def test_initialising_again_keeps_the_entries(lib, reference):
    def scenario(g):
        handle = filled(g)
        g.InitializeTableV2(handle, WORDS, IDS + 1)
        return entries(g, handle)

    check_scenario(lib, reference, scenario)


MISTAKES = {
    "find before initialising": lambda g: g.run(g.LookupTableFindV2(table(g), WORDS, MISSING)),
    "export before initialising": lambda g: entries(g, table(g)),
    "find another dtype": lambda g: g.run(g.LookupTableFindV2(filled(g), IDS, MISSING)),
    "default of another shape": lambda g: g.run(g.LookupTableFindV2(filled(g), WORDS, IDS[:1])),
    "no keys": lambda g: g.InitializeTableV2(table(g), WORDS[:0], IDS[:0]),
    "too few values": lambda g: g.InitializeTableV2(table(g), WORDS, IDS[:2]),
    "two values for a key": lambda g: g.InitializeTableV2(table(g), WORDS[[0, 1, 0]], IDS),
    "initialise with other data": lambda g: g.InitializeTableV2(filled(g), WORDS[:1], IDS[:1]),
    "initialise a mutable table": lambda g: g.InitializeTableV2(table(g, "MutableHashTableV2"), WORDS, IDS),
    "insert into a static table": lambda g: g.LookupTableInsertV2(filled(g), WORDS, IDS),
    "remove from a static table": lambda g: g.LookupTableRemoveV2(filled(g), WORDS),
    "one name with two types": lambda g: (
        filled(g, shared_name="t"),
        g.run(g.LookupTableSizeV2(table(g, values=tf.int32, shared_name="t"))),
    ),
    "table of matrices": lambda g: filled(g, "MutableHashTableOfTensorsV2", value_shape=[1, 1]),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes(lib, reference, mistake):
    check_mistake(lib, reference, MISTAKES[mistake])


def from_file(path, keys=tf.string, values=tf.int64, key_index=-2, value_index=-1, **attrs):
    def scenario(g):
        handle = table(g, keys=keys, values=values)
        name = np.array(bytes(path), object)
        for _ in range(2):
            g.InitializeTableFromTextFileV2(handle, name, key_index=key_index, value_index=value_index, **attrs)
        return entries(g, handle, keys, values)

    return scenario


COLUMNS = {"key_index": 0, "value_index": 1}


@pytest.mark.parametrize(
    ("text", "attrs"),
    [
        (b"a\nb c\n", {}),
        (b"a\r\nb\rc\r\nd", {"offset": 10}),
        (b"a\r\r\n \n\r", {}),
        (b"\xef\xbb\xbfa\n\xff\x00b\n", {}),
        (b"a\nb\n\n", {"vocab_size": 2}),
        (b"a\nb\n", {"keys": tf.int64, "values": tf.string, "key_index": -1, "value_index": -2}),
        (b"a\t +7 \r\nb\t-3\tx", {**COLUMNS, "values": tf.int32, "offset": 10}),
        (b"a\t3000000000", {**COLUMNS, "offset": 10}),
        (b"1.5,,a\r\n-inf,x,\r\n", {"key_index": 2, "value_index": 0, "delimiter": ",", "values": tf.float32}),
    ],
)
def test_vocabulary_files(lib, reference, tmp_path, text, attrs):
    (path := tmp_path / "words.txt").write_bytes(text)
    check_scenario(lib, reference, from_file(path, **attrs), 0)


@pytest.mark.parametrize(
    ("text", "attrs"),
    [
        (None, {}),
        (b"", {}),
        (b"a\r\n\r\nb", {}),
        (b"a\na\n", {}),
        (b"a\n", {"vocab_size": 2}),
        (b"a\n", {"values": tf.int32}),
        (b"a\n", COLUMNS),
        (b"a\t1.5\n", COLUMNS),
        (b"a\t3000000000\n", {**COLUMNS, "values": tf.int32}),
        (b"a, 1\n", {**COLUMNS, "delimiter": ", "}),
    ],
)
def test_bad_vocabulary_files(lib, reference, tmp_path, text, attrs):
    path = tmp_path / "words.txt"
    if text is not None:
        path.write_bytes(text)
    check_mistake(lib, reference, from_file(path, **attrs))


def test_error_names_the_file_and_the_line(lib, tmp_path):
    (path := tmp_path / "words.txt").write_bytes(b"a\t1\nb\tx\n")
    with fails_with(Code.INVALID_ARGUMENT, r"words\.txt: line 2: 'x'"):
        from_file(path, **COLUMNS)(FedGraph(lib))


def test_saved_model_fills_its_table_from_an_asset(lib, tmp_path):
    (path := tmp_path / "words.txt").write_bytes(b"red\r\ngreen\r\nblue")
    model = tf.Module()
    model.table = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(str(path), tf.string, -2, tf.int64, -1), -1)
    serve = tf.function(lambda words: {"ids": model.table.lookup(words)}, autograph=False)
    tf.saved_model.save(model, tmp_path / "model", serve.get_concrete_function(tf.TensorSpec([None], tf.string)))
    path.unlink()
    words = np.array([b"blue", b"pink", b"red"], object)
    assert Session.load(lib, tmp_path / "model").call(words=words)["ids"].tolist() == [2, -1, 0]


def test_lookups_see_whole_insertions_while_the_table_grows(lib):
    g = FedGraph(lib)
    handle, keys = table(g, "MutableHashTableV2", tf.int64), g.graph.placeholder(tf.int64)
    insert = g.graph.add("LookupTableInsertV2", handle, keys, keys)
    find = g.graph.add("LookupTableFindV2", handle, keys, g.graph.constant(MISSING))

    def work(batch):
        g.session.run(feeds={keys: batch}, targets=[insert])
        following = g.session.run(find, {keys: batch + batch.size})
        assert (following == MISSING).all() or (following == batch + batch.size).all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, np.arange(100_000).reshape(100, -1)))
    assert g.run(g.LookupTableSizeV2(handle)) == [100_000]
