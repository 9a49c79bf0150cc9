import ctypes

import numpy as np
import pytest
import tensorflow as tf

from support.client import Code, array_of
from support.compare import assert_close, fails_with
from support.values import ALL_DTYPES, random_array

FLOAT, INT32, INT8 = (dtype.as_datatype_enum for dtype in (tf.float32, tf.int32, tf.int8))


def shape(*dims):
    return array_of(ctypes.c_int64, dims), len(dims)


class ClientMemory:
    """Four floats at some distance from a multiple of 64, and a record of the calls that gave them back."""

    def __init__(self, misalignment=0):
        self.block, self.returns = ctypes.create_string_buffer(256), []
        self.address = (ctypes.addressof(self.block) | 63) + 1 + misalignment
        ctypes.memmove(self.address, np.float32([1, 2, 3, 4]).tobytes(), 16)
        prototype = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)
        self.deallocator = prototype(lambda *arguments: self.returns.append(arguments))

    def tensor(self, lib, *dims):
        return lib.TF_NewTensor(FLOAT, *shape(*dims), self.address, 16, self.deallocator, 7)


@pytest.mark.parametrize("dims", [(), (0,), (2, 3), (1,) * 16])
def test_allocated_tensor_is_aligned_and_describes_itself(either_lib, dims):
    count = int(np.prod(dims))
    tensor = either_lib.TF_AllocateTensor(FLOAT, *shape(*dims), 4 * count)
    assert (either_lib.TF_TensorElementCount(tensor), either_lib.TF_TensorByteSize(tensor)) == (count, 4 * count)
    assert either_lib.TF_TensorData(tensor) % either_lib.TF_TensorDefaultAlignment() == 0
    assert either_lib.TF_TensorIsAligned(tensor)
    assert either_lib.take_tensor(tensor).shape == dims


def test_aligned_memory_is_borrowed_until_its_last_user_goes(either_lib):
    memory = ClientMemory()
    tensor, view = memory.tensor(either_lib, 4), either_lib.new_tensor(np.int8(0))
    either_lib.TF_TensorBitcastFrom(tensor, INT8, view, *shape(16))
    assert either_lib.TF_TensorData(tensor) == either_lib.TF_TensorData(view) == memory.address
    either_lib.TF_DeleteTensor(tensor)
    assert memory.returns == []
    either_lib.TF_DeleteTensor(view)
    assert memory.returns == [(memory.address, 16, 7)]


def test_misaligned_memory_is_copied_and_given_back_at_once(either_lib):
    memory = ClientMemory(4)
    tensor = memory.tensor(either_lib, 2, 2)
    assert memory.returns == [(memory.address, 16, 7)]
    assert either_lib.TF_TensorData(tensor) != memory.address
    assert either_lib.take_tensor(tensor).tolist() == [[1, 2], [3, 4]]
    assert len(memory.returns) == 1


@pytest.mark.parametrize("misalignment", [0, 4])
def test_deallocator_is_optional(lib, misalignment):
    memory = ClientMemory(misalignment)
    assert lib.take_tensor(lib.TF_NewTensor(FLOAT, *shape(4), memory.address, 16, None, None)).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("misalignment", [0, 4])
def test_too_little_memory_gives_null(either_lib, misalignment):
    memory = ClientMemory(misalignment)
    assert memory.tensor(either_lib, 5) is None
    assert len(memory.returns) == 1
    assert either_lib.TF_AllocateTensor(FLOAT, *shape(5), 16) is None


def test_surplus_memory_counts_in_the_byte_size(either_lib):
    memory = ClientMemory()
    tensor = memory.tensor(either_lib, 3)
    assert either_lib.TF_TensorByteSize(tensor) == 16
    either_lib.TF_DeleteTensor(tensor)


@pytest.mark.parametrize(
    ("dtype", "dims", "length"),
    [(FLOAT, [-1], 4), (FLOAT, [2**40] * 2, 4), (INT8, [2**60], 2**60), (FLOAT, [1] * 17, 4), (99, [1], 64)],
)
def test_impossible_tensor_gives_null(lib, dtype, dims, length):
    assert lib.TF_AllocateTensor(dtype, *shape(*dims), length) is None


def test_only_unshared_library_memory_can_be_moved(either_lib):
    memory = ClientMemory()
    borrowed, owned, view = memory.tensor(either_lib, 4), *map(either_lib.new_tensor, [np.float32(1), np.int8(0)])
    either_lib.TF_TensorBitcastFrom(owned, INT32, view, *shape())
    assert [either_lib.TF_TensorMaybeMove(tensor) for tensor in (borrowed, owned)] == [None, None]
    either_lib.TF_DeleteTensor(borrowed)
    assert either_lib.take_tensor(view) == np.float32(1).view(np.int32)
    assert either_lib.take_tensor(either_lib.TF_TensorMaybeMove(owned)) == 1


def test_bitcast_needs_equal_sizes(either_lib):
    source, target = either_lib.new_tensor(np.float32([1, 2])), either_lib.new_tensor(np.int8(5))
    with fails_with(Code.INVALID_ARGUMENT):
        either_lib.TF_TensorBitcastFrom(source, INT8, target, *shape(7))
    assert [either_lib.take_tensor(tensor).tolist() for tensor in (source, target)] == [[1, 2], 5]


def test_set_shape_keeps_the_data(either_lib):
    tensor = either_lib.new_tensor(np.int32([1, 2, 3, 4]))
    either_lib.TF_SetShape(tensor, *shape(2, 2))
    assert either_lib.take_tensor(tensor).tolist() == [[1, 2], [3, 4]]


def test_set_shape_never_reaches_past_the_data(lib):
    tensor = lib.new_tensor(np.int32([1, 2]))
    lib.TF_SetShape(tensor, *shape(3))
    assert lib.take_tensor(tensor).tolist() == [1, 2]


def test_dtype_sizes_are_tensorflows(lib, reference):
    assert [lib.TF_DataTypeSize(n) for n in range(1, 34)] == [reference.TF_DataTypeSize(n) for n in range(1, 34)]


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_tensor_from_proto(either_lib, rng, dtype):
    value, tensor = random_array(rng, (2, 3), dtype), either_lib.new_tensor(np.int8(0))
    with either_lib.buffer(b"\xff") as garbage, fails_with(Code.INVALID_ARGUMENT):
        either_lib.TF_TensorFromProto(garbage, tensor)
    with either_lib.buffer(tf.make_tensor_proto(value).SerializeToString()) as proto:
        either_lib.TF_TensorFromProto(proto, tensor)
    assert_close(either_lib.take_tensor(tensor), value, 0)
