import numpy as np
import pytest

from support.values import ALL_DTYPES, random_array

INT64 = np.iinfo(np.int64)


def encode(key, index_type=np.int64):
    """StridedSlice's inputs and masks for a NumPy index."""
    key = np.index_exp[key]

    def mask(holds):
        return sum(1 << i for i, entry in enumerate(key) if holds(entry))

    bounds = [
        (entry.start or 0, entry.stop or 0, entry.step or 1) if isinstance(entry, slice) else (entry or 0, 0, 1)
        for entry in (None if entry is ... else entry for entry in key)
    ]
    return list(index_type(bounds).reshape(-1, 3).T), {
        "begin_mask": mask(lambda entry: isinstance(entry, slice) and entry.start is None),
        "end_mask": mask(lambda entry: isinstance(entry, slice) and entry.stop is None),
        "ellipsis_mask": mask(lambda entry: entry is ...),
        "new_axis_mask": mask(lambda entry: entry is None),
        "shrink_axis_mask": mask(lambda entry: isinstance(entry, int)),
    }


@pytest.mark.parametrize(
    "key",
    [
        np.s_[()],
        np.s_[-1],
        np.s_[1, 2, 3],
        np.s_[1:, ::2, :-1],
        np.s_[::-1, 3:0:-2],
        np.s_[..., 1],
        np.s_[None, 1, ..., None, 2:4],
        np.s_[:, :, :, ..., None],
        np.s_[2:1],
        np.s_[-9:9, 9:-9:-1],
        np.s_[INT64.min : INT64.max : INT64.max, INT64.max : INT64.min : INT64.min],
    ],
    ids=str,
)
def test_strided_slice_follows_numpy(check_op, rng, key):
    value, (inputs, masks) = random_array(rng, (3, 4, 5)), encode(key)
    check_op("StridedSlice", value, *inputs, expected=np.asarray(value[key]), tolerance=0, **masks)


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_strided_slice_of_any_dtype(check_op, rng, dtype):
    inputs, masks = encode(np.s_[::-1, 1::2], np.int32)
    check_op("StridedSlice", random_array(rng, (3, 5), dtype), *inputs, tolerance=0, **masks)


def test_strided_slice_of_a_large_tensor(check_op, rng):
    value, (inputs, masks) = random_array(rng, (40, 50, 70)), encode(np.s_[1:, ::-2, 3:], np.int16)
    check_op("StridedSlice", value, *inputs, expected=value[1:, ::-2, 3:], tolerance=0, **masks)


@pytest.mark.parametrize(
    ("begin", "end", "strides", "masks", "match"),
    [
        ([0], [1], [0], {}, "zero"),
        ([2], [3], [1], {"shrink_axis_mask": 1}, "out of range"),
        ([-3], [0], [1], {"shrink_axis_mask": 1}, "out of range"),
        ([0], [1], [-1], {"shrink_axis_mask": 1}, "negative stride"),
        ([0, 0], [1, 1], [1, 1], {"ellipsis_mask": 3}, "ellipsis"),
        ([0] * 3, [1] * 3, [1] * 3, {}, "too many"),
        ([0, 0], [1], [1], {}, "lengths"),
        ([0] * 32, [1] * 32, [1] * 32, {"new_axis_mask": -1}, "31 entries"),
    ],
)
def test_strided_slice_rejects(check_op, begin, end, strides, masks, match):
    check_op.rejects("StridedSlice", np.zeros((2, 3)), *map(np.int32, (begin, end, strides)), match=match, **masks)


@pytest.mark.parametrize(("begin", "size"), [([0, 0], [-1, -1]), ([1, 2], [2, -1]), ([3, 0], [0, 2]), ([2, 1], [1, 2])])
@pytest.mark.parametrize("dtype", ["float32", object])
def test_slice(check_op, rng, begin, size, dtype):
    check_op("Slice", random_array(rng, (3, 4), dtype), np.int32(begin), np.int32(size), tolerance=0)


@pytest.mark.parametrize(("begin", "size"), [([-1], [1]), ([1], [3]), ([4], [-1]), ([0], [-2]), ([0, 0], [1, 1])])
def test_slice_rejects(check_op, begin, size):
    check_op.rejects("Slice", np.zeros(3), np.int64(begin), np.int64(size), match=r"\[3\]")


def test_slice_rejects_a_size_that_wraps_around(check_op):
    check_op.rejects("Slice", np.zeros(3), np.int64([2]), np.int64([INT64.max]), ask_tensorflow=False, match="fit")


@pytest.mark.parametrize(("lower", "upper"), [(-1, 0), (0, -1), (0, 0), (1, 2), (-1, -1), (3, 3)])
@pytest.mark.parametrize("shape", [(2, 3, 5), (6, 3)])
def test_band_part(check_op, rng, shape, lower, upper):
    check_op("MatrixBandPart", random_array(rng, shape), np.int64(lower), np.int64(upper), tolerance=0)


def test_band_part_rejects(check_op):
    check_op.rejects("MatrixBandPart", np.zeros(3), np.int32(0), np.int32(0), match="rank")
    check_op.rejects("MatrixBandPart", np.zeros((2, 3)), np.int32(3), np.int32(0), match="num_lower")
    check_op.rejects("MatrixBandPart", np.zeros((2, 3)), np.int32(0), np.int32(4), match="num_upper")


@pytest.mark.parametrize("dtype", ["float32", object])
def test_writing_a_strided_slice(check_op, rng, dtype):
    """The slice is [::-2, None, 1, 1:4], of shape (3, 1, 3)."""
    notation = np.int32([0, 0, 1, 1]), np.int32([0, 0, 2, 4]), np.int32([-2, 1, 1, 1])
    masks = {"begin_mask": 1, "end_mask": 1, "new_axis_mask": 2, "shrink_axis_mask": 4}
    tensor = random_array(rng, (5, 2, 4), dtype)
    shape, misfit = np.int32(tensor.shape), random_array(rng, (3, 3), dtype)

    check_op("StridedSliceGrad", shape, *notation, random_array(rng, (3, 1, 3), dtype), **masks)
    for value_shape in [(3, 1, 3), (), (3,), (3, 1, 1), (1, 3, 1, 3)]:
        check_op("TensorStridedSliceUpdate", tensor, *notation, random_array(rng, value_shape, dtype), **masks)
    check_op.rejects("StridedSliceGrad", shape, *notation, misfit, match="dy must have", **masks)
    check_op.rejects("TensorStridedSliceUpdate", tensor, *notation, misfit, match="broadcast", **masks)


@pytest.mark.parametrize(("indices", "corner"), [([1, 2], (1, 2)), ([-5, INT64.max], (0, 3))])
def test_a_dynamic_update_is_moved_to_fit(check_op, rng, indices, corner):
    target, update = random_array(rng, (4, 6)), random_array(rng, (2, 3))
    expected = target.copy()
    expected[corner[0] : corner[0] + 2, corner[1] : corner[1] + 3] = update
    check_op("XlaDynamicUpdateSlice", target, update, np.int64(indices), expected=expected)
    check_op.rejects("XlaDynamicUpdateSlice", update, target, np.int64(indices), match="fit")
