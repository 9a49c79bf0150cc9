import os
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tfc


def test_updates_leave_earlier_reads_alone():
    variable = tfc.Variable([1, 2], dtype=np.float64)
    before = variable.numpy()
    assert variable.assign([5, 5]).assign_add([2, 3]).assign_sub(tfc.Variable(np.ones(2))) is variable
    assert (before.tolist(), variable.numpy().tolist()) == ([1, 2], [6, 7])
    assert not before.flags.writeable
    assert not variable.numpy().flags.writeable


def test_writing_to_an_assigned_array_does_not_change_the_variable():
    array = np.ones(2)
    variable = tfc.Variable(array).assign(tfc.from_dlpack(array))
    array[0] = 9
    assert variable.numpy().tolist() == [1, 1]


def test_variable_stands_for_its_value():
    variable = tfc.Variable([1, 2])
    same = [variable + 0, np.zeros(2, int) + variable, tfc.constant(0) + variable, variable[:], tfc.constant(variable)]
    same += [tfc.raw_ops.Identity(input=variable), np.from_dlpack(variable), pickle.loads(pickle.dumps(variable))]
    same += [tfc.raw_ops.ReadVariableOp(resource=resource, dtype="int32") for resource in (variable, variable.handle)]
    for value in same:
        np.testing.assert_array_equal(np.asarray(value), np.int32([1, 2]), strict=True)
    assert repr(variable) == "tfc.Variable([1, 2], shape=(2,), dtype=int32)"
    assert repr(variable.handle) == "tfc.Tensor(shape=(), dtype=resource)"


def test_refused_updates_change_nothing():
    variable = tfc.Variable([1, 2])
    with pytest.raises(ValueError, match="shape"):
        variable.assign([1])
    with pytest.raises(tfc.errors.InvalidArgumentError, match="shape"):
        variable.assign_add(1)
    for update in (variable.assign, variable.assign_sub):
        with pytest.raises(tfc.errors.InvalidArgumentError, match="holds int32"):
            update(tfc.constant([1.0, 2.0]))
    with pytest.raises(RuntimeError, match="assign_add"):
        variable += 1
    assert variable.numpy().tolist() == [1, 2]


def test_concurrent_updates_are_all_counted():
    variable, step = tfc.Variable(np.zeros(50_000, np.int64)), tfc.constant(1, "int64", [50_000])

    def count(_):
        for _ in range(200):
            seen = variable.assign_add(step).assign_add(step).assign_sub(step).numpy()
            assert seen[0] == seen[-1]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(4)))
    assert np.all(variable.numpy() == 800)


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20


def test_memory_goes_with_the_last_reference():
    variable = tfc.Variable(np.ones(200 << 20, np.uint8))
    reference, handle = weakref.ref(variable), variable.handle
    del variable
    assert reference() is None
    assert tfc.raw_ops.ReadVariableOp(resource=handle, dtype="uint8")[-1] == 1
    before = resident_megabytes()
    del handle
    assert before - resident_megabytes() > 150
