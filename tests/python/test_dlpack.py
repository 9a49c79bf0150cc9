import gc
import threading
import weakref

import numpy as np
import pytest
import tensorflow as tf

import tfc

VERSIONS = [None, (0, 8), (1, 0), (2, 0)]


class OldProducer:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


SOURCES = {
    "object": lambda array: array,
    "old object": OldProducer,
    "capsule": lambda array: array.__dlpack__(max_version=(1, 0)),
    "old capsule": lambda array: array.__dlpack__(),
}
each_source = pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)


def address(tensor):
    return np.asarray(tensor).ctypes.data


def watched_tensor():
    """A tensor, and a weak reference that lasts just as long as its memory."""
    array = np.arange(4.0)
    return tfc.from_dlpack(array), weakref.ref(array)


def read_only_array():
    return np.frombuffer(bytes(16), np.float32)


@each_source
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32", "complex64"])
def test_round_trip_shares_memory_at_any_alignment(source, dtype):
    array = np.arange(7).astype(dtype)[1:].reshape(2, 3)
    back = np.from_dlpack(tfc.from_dlpack(source(array), device="cpu", copy=False))
    np.testing.assert_array_equal(back, array, strict=True)
    assert address(back) == address(array)
    assert back.flags.writeable


@each_source
@pytest.mark.parametrize("key", [np.s_[::-1], np.s_[:, ::2], np.s_[:0], np.s_[0, 0, ...], np.s_[:]])
@pytest.mark.parametrize("copy", [None, True])
def test_any_layout_imports(source, key, copy):
    array = np.arange(6.0).reshape(2, 3)[key]
    result = tfc.from_dlpack(source(array), copy=copy).numpy()
    np.testing.assert_array_equal(result, array, strict=True)
    assert np.shares_memory(result, array) == (not copy and array.flags.c_contiguous and array.size > 0)


@each_source
def test_a_copy_lets_its_source_go_at_once(source):
    array = np.arange(4.0)
    memory, copies = (
        weakref.ref(array),
        [tfc.from_dlpack(source(array), copy=True), tfc.from_dlpack(source(array[::2]))],
    )
    del array
    assert memory() is None
    assert [float(tensor[-1]) for tensor in copies] == [3, 2]


@pytest.mark.parametrize("kind", ["capsule", "old capsule"])
def test_capsule_survives_a_refusal_but_is_consumed_only_once(kind):
    capsule = SOURCES[kind](np.arange(4)[::2])
    with pytest.raises(BufferError, match="not contiguous"):
        tfc.from_dlpack(capsule, copy=False)
    assert tfc.from_dlpack(capsule).numpy().tolist() == [0, 2]
    with pytest.raises(BufferError, match="consumed"):
        tfc.from_dlpack(capsule)


@pytest.mark.parametrize(
    "hold",
    [
        *(lambda tensor: tensor, tfc.Tensor.numpy, np.asarray, memoryview, np.from_dlpack, tfc.from_dlpack),
        *(lambda tensor, version=version: tensor.__dlpack__(max_version=version) for version in VERSIONS),
        lambda tensor: tfc.from_dlpack(tensor.__dlpack__()),
    ],
)
def test_memory_lasts_exactly_as_long_as_its_last_holder(hold):
    tensor, memory = watched_tensor()
    holders = [hold(tensor)]
    assert float((tensor + tensor)[1]) == 2
    del tensor
    assert memory() is not None
    thread = threading.Thread(target=holders.clear)
    thread.start()
    thread.join()
    assert memory() is None


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("copy", [None, False, True])
def test_export_follows_version_and_copy(version, copy):
    tensor = tfc.constant([1, 2])
    capsule = tensor.__dlpack__(max_version=version, dl_device=tensor.__dlpack_device__(), copy=copy)
    assert ("dltensor_versioned" in repr(capsule)) == (version is not None and version >= (1, 0))
    back = tfc.from_dlpack(capsule)
    assert back.numpy().tolist() == [1, 2]
    assert (address(back) == address(tensor)) == (not copy)


def test_read_only_memory_stays_so():
    array = read_only_array()
    tensor = tfc.from_dlpack(array)
    assert address(tensor) == address(array)
    assert memoryview(tensor).readonly
    assert not tensor.numpy().flags.writeable
    assert not np.from_dlpack(tensor).flags.writeable
    assert np.from_dlpack(tensor, copy=True).flags.writeable
    assert address(tfc.from_dlpack(tensor.__dlpack__())) != address(array)


@pytest.mark.parametrize(
    ("refused", "cause"),
    [
        (lambda: tfc.constant("a").__dlpack__(), "string"),
        (lambda: tfc.constant("a").__dlpack__(copy=True), "string"),
        (lambda: tfc.constant(1).__dlpack__(stream=1), "stream"),
        (lambda: tfc.constant(1).__dlpack__(dl_device=(2, 0)), "only to the CPU"),
        (lambda: tfc.from_dlpack(read_only_array()).__dlpack__(copy=False), "read-only"),
        (lambda: tfc.from_dlpack(np.ones(1), device="cuda"), "cuda"),
        (lambda: tfc.from_dlpack(np.ones((1,) * 17)), "16"),
    ],
)
def test_refusals(refused, cause):
    with pytest.raises(BufferError, match=cause):
        refused()


def test_other_objects_are_no_producers():
    with pytest.raises(TypeError, match="got list"):
        tfc.from_dlpack([1])


def aligned_array():
    """TensorFlow and JAX share only memory that is aligned to 64 bytes."""
    block = np.arange(32, dtype=np.float32)
    return block[-address(block) % 64 // 4 :][:4]


def check_lending(consume, address_of):
    array = aligned_array()
    memory, start, values = weakref.ref(array), address(array), array.tolist()
    theirs = consume(tfc.from_dlpack(array))
    del array
    assert memory() is not None
    assert (address_of(theirs), np.asarray(theirs).tolist()) == (start, values)
    tensor = tfc.from_dlpack(theirs)
    del theirs
    assert (memory() is not None, address(tensor), tensor.numpy().tolist()) == (True, start, values)
    del tensor
    return memory


def test_tensorflow_shares_both_ways():
    dlpack = tf.experimental.dlpack
    memory = check_lending(
        lambda tensor: dlpack.from_dlpack(tensor.__dlpack__()),
        lambda theirs: address(tfc.from_dlpack(dlpack.to_dlpack(theirs))),
    )
    assert memory() is None


def test_pytorch_shares_both_ways():
    torch = pytest.importorskip("torch")
    assert check_lending(torch.from_dlpack, torch.Tensor.data_ptr)() is None
    theirs = torch.arange(6, dtype=torch.bfloat16).reshape(2, 3)
    assert torch.equal(torch.from_dlpack(tfc.from_dlpack(theirs.T) * 2), theirs.T * 2)


def test_jax_shares_both_ways():
    jnp = pytest.importorskip("jax.numpy")
    memory = check_lending(jnp.from_dlpack, lambda theirs: theirs.unsafe_buffer_pointer())
    gc.collect()  # JAX puts off dropping its references until a collection.
    assert memory() is None
    theirs = jnp.arange(6, dtype=jnp.bfloat16)
    assert (jnp.from_dlpack(tfc.from_dlpack(theirs) * 2) == theirs * 2).all()
