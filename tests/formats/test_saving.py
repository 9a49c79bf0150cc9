from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

from support.checkpoints import DATA, add_save, contents, merge, read_with_tensorflow, save, texts
from support.client import Code, Graph, Session
from support.compare import fails_with, run_op
from support.values import ALL_DTYPES, random_array

ONE = np.float32([1])


@pytest.fixture
def same_files(lib, reference, tmp_path):
    """Has each library write into a folder of its own, twice over, and gives tfc's."""

    def compare(write):
        ours, theirs = tmp_path / "ours", tmp_path / "theirs"
        for _ in range(2):
            for library, folder in (lib, ours), (reference, theirs):
                folder.mkdir(exist_ok=True)
                write(library, folder)
            assert contents(ours) == contents(theirs) != {}
        return ours

    return compare


@pytest.mark.parametrize("shape", [(), (0, 3), (5, 3)])
def test_every_dtype_is_saved_in_tensorflows_bytes(same_files, rng, shape):
    entries = [(np.dtype(dtype).name, random_array(rng, shape, dtype)) for dtype in ALL_DTYPES]
    same_files(lambda lib, folder: save(lib, folder / "new" / "w", *entries))


def test_slices_are_saved_in_tensorflows_bytes(same_files, rng):
    w, words = random_array(rng, (200, 3)), texts(["a", "", "long" * 100])
    entries = [("w", w[70:, 2:], "200 3 70,130:2,1"), ("w", w[:70], "200 3 0,70:-"), ("words", words[1:], "3 1,2")]
    entries += [("w", w[70:, :2], "200 3 70,130:0,2"), ("words", words[:1], "3 0,1")]
    entries += [("dash", ONE, "1 -"), ("all", ONE, "1 0,1")]
    folder = same_files(lambda lib, folder: save(lib, folder / "w", *entries))
    assert tf.train.load_variable(str(folder / "w"), "w").tolist() == w.tolist()


@pytest.mark.parametrize(
    "names",
    [
        [f"{i * 7:05}{'n' * 1500}" for i in range(600)],
        [f"{start}{'n' * 270_000}{end}" for start, end in [("a", ""), ("a", "x"), ("b", ""), ("d", ""), ("é", "")]],
    ],
    ids=["many rows in a block", "one row in a block"],
)
def test_index_of_several_blocks(same_files, names):
    values = {name: np.int32(i) for i, name in enumerate(names)}
    folder = same_files(lambda lib, folder: save(lib, folder / "w", *reversed(values.items())))
    assert (folder / "w.index").stat().st_size > 3 * 2**18
    assert read_with_tensorflow(folder / "w") == values


@pytest.mark.parametrize("name", [b"\xff\xff", b"\xff\xfez", b"a\0b"])
def test_names_are_any_bytes(same_files, name):
    same_files(lambda lib, folder: save(lib, folder / "w", (name, ONE)))


@pytest.mark.parametrize("delete_old_dirs", [False, True])
def test_merging_gives_tensorflows_bytes(same_files, delete_old_dirs):
    def write(lib, folder):
        parts = [folder / "temp" / name for name in ("c", "b", "absent", "a")]
        save(lib, parts[0], ("z", ONE), ("y" * 300_000, b"text"))
        save(lib, parts[1], ("w", ONE * 2, "2 1,1"))
        save(lib, parts[3], ("w", ONE * 3, "2 0,1"), ("a", ONE))
        merge(lib, parts[:2], folder / "temp" / "both")
        sources = [folder / "temp" / "both", *parts[2:]]
        merge(lib, sources, folder / "new" / "w", allow_missing_files=True, delete_old_dirs=delete_old_dirs)

    folder = same_files(write)
    assert read_with_tensorflow(folder / "new" / "w") == {"a": [1], "w": [3, 2], "z": [1], "y" * 300_000: b"text"}


def test_saver_of_a_saved_model_writes_what_tensorflows_does(same_files, tmp_path):
    module = tf.Module()
    module.weights = tf.Variable([1.5, 2.5])
    tf.saved_model.save(module, tmp_path / "model")

    def write(lib, folder):
        session = Session.load(lib, tmp_path / "model")
        saver = session.meta_graph.saver_def
        session.run(saver.save_tensor_name, {saver.filename_tensor_name: bytes(folder / "w")})

    folder = same_files(write)
    module.weights.assign([0, 0])
    tf.train.Checkpoint(module).read(str(folder / "w"))
    assert module.weights.numpy().tolist() == [1.5, 2.5]


@pytest.mark.parametrize(
    "entries",
    [
        [("w", ONE), ("w", ONE)],
        [("w", ONE, "2 0,1"), ("w", ONE, "2 0,1")],
        [("w", ONE, "3 0,2")],
        [("w", ONE, "nonsense")],
    ],
)
def test_bad_entries_are_refused(either_lib, tmp_path, entries):
    with fails_with(Code.INVALID_ARGUMENT):
        save(either_lib, tmp_path / "w", *entries)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([("", ONE)], "name is empty"),
        ([("w", ONE), ("w", ONE, "2 0,1")], "'w'.*twice"),
        ([("w", ONE, "2 0,1"), ("w", ONE)], "'w'.*twice"),
        ([("w", ONE, "2 0,1"), ("w", ONE, "3 1,1")], "disagree"),
        ([("w", ONE, "2 0,1"), ("w", np.int32([1]), "2 1,1")], "disagree"),
    ],
)
def test_refused_save_changes_nothing(lib, tmp_path, entries, cause):
    save(lib, tmp_path / "w", ("old", ONE))
    before = contents(tmp_path)
    with fails_with(Code.INVALID_ARGUMENT, cause):
        save(lib, tmp_path / "w", *entries)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("name", "cause"), [("a\0b", "NUL"), ("n" * 300, "too long"), ("n/" * 3000, "too long")])
def test_impossible_prefix_is_refused(lib, tmp_path, name, cause):
    with fails_with(Code.INVALID_ARGUMENT, cause):
        save(lib, tmp_path / name, ("w", ONE))
    assert contents(tmp_path) == {}


def test_only_the_last_folder_is_made(either_lib, tmp_path):
    with fails_with(Code.NOT_FOUND, "absent"):
        save(either_lib, tmp_path / "absent" / "new" / "w", ("w", ONE))


def test_variants_cannot_be_saved(lib, tmp_path):
    graph = Graph(lib)
    items = graph.add("TensorListReserve", *map(graph.constant, np.int32([-1, 2])), element_dtype=tf.float32)
    node = graph.add("SaveV2", *map(graph.constant, [bytes(tmp_path / "w"), texts("w"), texts([""])]), [items])
    with fails_with(Code.UNIMPLEMENTED, "'w'.*variant"):
        Session(graph).run(targets=[node])


@pytest.mark.parametrize(("sources", "allow"), [("ab", False), ("ax", False), ("x", True), ("", False)])
def test_refused_merge_changes_nothing(either_lib, tmp_path, sources, allow):
    for name in "abw":
        save(either_lib, tmp_path / name, ("same", ONE))
    before = contents(tmp_path)
    with fails_with(Code.INVALID_ARGUMENT):
        merge(either_lib, [tmp_path / name for name in sources], tmp_path / "w", allow_missing_files=allow)
    assert contents(tmp_path) == before


def test_merge_that_lacks_a_data_file_changes_nothing(lib, tmp_path):
    for name in "abw":
        save(lib, tmp_path / name, (name, ONE))
    (tmp_path / f"b{DATA}").unlink()
    before = contents(tmp_path)
    with fails_with(Code.NOT_FOUND, f"b{DATA}"):
        merge(lib, [tmp_path / "a", tmp_path / "b"], tmp_path / "w")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("sources", ["w", "aw"])
def test_destination_may_be_one_of_the_sources(lib, tmp_path, sources):
    for name in sources:
        save(lib, tmp_path / name, (name, ONE))
    merge(lib, [f"{tmp_path}/./{name}" for name in sources], tmp_path / "w")
    assert read_with_tensorflow(tmp_path / "w") == {name: [1] for name in sources}
    assert not list(tmp_path.glob("*tfc*"))


def test_damaged_checkpoint_can_be_replaced(lib, tmp_path):
    (tmp_path / "w.index").write_bytes(b"rubbish")
    save(lib, tmp_path / "w", ("w", ONE))
    assert read_with_tensorflow(tmp_path / "w") == {"w": [1]}


def test_saves_under_one_prefix_take_turns(lib, tmp_path):
    graph = Graph(lib)
    nodes = [add_save(graph, tmp_path / "w", ("w", np.full(i, i))) for i in range(1, 5)]
    session = Session(graph)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda node: session.run(targets=[node]), nodes * 5))
    assert read_with_tensorflow(tmp_path / "w") in [{"w": [i] * i} for i in range(1, 5)]
    assert set(contents(tmp_path)) == {"w.index", f"w{DATA}"}


@pytest.mark.parametrize("numbers", [(0, 1), (-1, 1234567)])
def test_sharded_names(check_op, numbers):
    check_op("ShardedFilename", b"a\0%s", *np.int32(numbers))
    check_op("ShardedFilespec", b"a", np.int32(numbers[1]))


def test_inputs_of_the_wrong_shape(check_op):
    check_op.rejects("ShardedFilename", b"a", np.int32([0]), np.int32(1), match="shard")
    check_op.rejects("SaveV2", b"w", texts("ab"), texts(["", ""]), [ONE], match="names")
    check_op.rejects("MergeV2Checkpoints", b"a", b"w", match="checkpoint_prefixes")
    check_op.rejects("ReadFile", texts("a"), match="filename")
    check_op.rejects("WriteFile", b"a", texts("a"), match="contents")


def test_whole_files_are_written_and_read(either_lib, tmp_path):
    path = tmp_path / "two" / "deep" / "file"
    for data in b"a\0b" * 1000, b"short", b"":
        run_op(either_lib, "WriteFile", [bytes(path), data], {})
        assert path.read_bytes() == run_op(either_lib, "ReadFile", [bytes(path)], {})[0].item() == data
    with fails_with(Code.NOT_FOUND, "absent"):
        run_op(either_lib, "ReadFile", [bytes(tmp_path / "absent")], {})
    for op, inputs in ("ReadFile", []), ("WriteFile", [b""]):
        with fails_with(Code.FAILED_PRECONDITION, "deep"):
            run_op(either_lib, op, [bytes(path.parent), *inputs], {})
