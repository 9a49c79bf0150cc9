"""The guards themselves, without which the searches would pass whatever the kernels touched."""

import ctypes

import numpy as np
import pytest

from support.client import Code
from support.eager import Context, fails


@pytest.mark.parametrize(("guards_starts", "offset"), [(False, 12), (True, -1)])
def test_the_byte_next_to_an_input_is_inaccessible(guarded_libraries, isolation, guards_starts, offset):
    def overrun():
        lib = guarded_libraries[0]
        lib.begin_example(guards_starts)
        data = lib.TF_TensorData(lib.new_tensor(np.float32([1, 2, 3])))
        isolation.announce(f"next to {np.frombuffer(ctypes.string_at(data, 12), np.float32)}")
        ctypes.string_at(data + offset, 1)

    with pytest.raises(pytest.fail.Exception, match=r"Segmentation fault:\nnext to \[1. 2. 3.\]"):
        isolation.run(overrun)


def test_the_library_allocates_from_the_bounded_allocator(guarded_libraries):
    with Context(guarded_libraries[0]) as context, fails(Code.RESOURCE_EXHAUSTED):
        context.start("Fill", np.int32([5_000_000]), np.float32(0))
