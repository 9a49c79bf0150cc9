import numpy as np

from support.gradient_cases import Case, case, complex_, ints, real, variable

PICKS = ints([2, 0, 2], [1, 1, 0])
TUPLES = ints([1, 2], [0, 0], [1, 2])
PLACES, SIZES = ints([0, 1], [0, 3], [2, 0], [2, 1], dtype="int64"), ints(3, 4, dtype="int64")


def longs(*values):
    return ints(*values, dtype="int64")


def distinct(name, *axis):
    """The values are repeated by the formula, so that they stay equal as they vary."""

    def formula(op, x):
        return op(name, op("GatherV2", x, ints(1, 1, 0, 2, 0), np.int32(-1)), *axis)

    return Case(name, formula, [real(2, 3) if axis else real(3)], in_tensorflow=False)


def product(values, adjoint_a, adjoint_b):
    inner = 3 if adjoint_a else 4
    b = values(2, inner) if adjoint_b else values(inner, 2)
    return case("SparseTensorDenseMatMul", PLACES, values(4), SIZES, b, adjoint_a=adjoint_a, adjoint_b=adjoint_b)


CASES = [
    case("Gather", real(3, 2), PICKS),
    case("GatherV2", real(3, 2), np.int64(1), np.int32(-2)),
    case("GatherV2", real(3, 2), ints(), np.int32(0)),
    case("GatherV2", real(2, 3, 2), PICKS, np.int64(1)),
    case("GatherV2", real(2, 3), np.int32(2), np.int32(-1)),
    case("GatherV2", real(0, 3), PICKS, np.int32(1)).but(in_tensorflow=False),
    case("GatherV2", real(2, 3), PICKS, np.int32(1), batch_dims=1),
    case("GatherV2", real(2, 2, 3, 2), PICKS, np.int32(2), batch_dims=-1),
    case("ResourceGather", variable(3, 2), PICKS, dtype=np.float64),
    case("ResourceGather", variable(2, 3, 2), PICKS, dtype=np.float64, batch_dims=1).but(in_tensorflow=False),
    case("GatherNd", real(2, 3, 2), TUPLES),
    case("GatherNd", real(2, 3), longs(1, 2)).but(in_tensorflow=False),
    case("GatherNd", real(3, 2), PICKS[..., None]),
    case("ResourceGatherNd", variable(2, 3), TUPLES, dtype=np.float64),
    case("TopKV2", real(2, 2, 5), np.int32(3)),
    case("TopKV2", real(4), np.int32(2)),
    distinct("Unique"),
    distinct("UniqueWithCounts"),
    distinct("UniqueV2", ints(1)),
    distinct("UniqueWithCountsV2", longs(-1)),
    Case("ListDiff", lambda op, x: op("ListDiff", x, op("Gather", x, ints(1))), [real(4)], in_tensorflow=False),
    case("ScatterNd", TUPLES, real(3, 2), ints(2, 3, 2)),
    *(case(f"TensorScatter{name}", real(2, 3, 2), TUPLES, real(3, 2)) for name in ["Add", "Sub", "Max", "Min"]),
    case("TensorScatterUpdate", real(2, 3, 2), TUPLES[:2].astype(np.int64), real(2, 2)),
    case("OneHot", ints(1, -1, 0), np.int32(3), real(), real(), axis=0).but(in_tensorflow=False),
    case("DynamicStitch", [ints([0, 3], [1, 4]), np.int32(2)], [real(2, 2, 2), real(2)]),
    case("DynamicStitch", [ints(0, 1, 1), ints(2, 0)], [real(3), real(2)]).but(in_tensorflow=False),
    case("ParallelDynamicStitch", [ints(2, 0), ints(1)], [real(2), real(1)]),
    case("DynamicPartition", real(2, 3, 2), PICKS, num_partitions=4),
    case("SparseToDense", PLACES, SIZES, real(4), real()),
    case("SparseToDense", ints(0, 2), ints(4), real(), np.float64(1)).but(in_tensorflow=False),
    case("SparseFillEmptyRows", PLACES, real(4), SIZES, real()),
    case("SparseReorder", PLACES[[2, 0, 3, 1]], real(4), SIZES),
    case("SparseSlice", PLACES, real(4), SIZES, longs(0, 1), longs(3, 2)),
    case("SparseConcat", [PLACES, PLACES[:3]], [real(4), real(3)], [SIZES] * 2, concat_dim=1).but(in_tensorflow=False),
    case("SparseTensorDenseAdd", PLACES, real(4), SIZES, real(3, 4)),
    case("SparseReduceSum", PLACES, real(4), SIZES, ints(-1)),
    case("SparseReduceSum", PLACES, real(4), SIZES, ints(0, 1), keep_dims=True),
    product(real, False, False),
    *(product(complex_, *adjoints) for adjoints in [(False, True), (True, False), (True, True)]),
    case(
        "RaggedTensorToTensor",
        longs(3, 2, 2),
        real(4, 2),
        real(),
        [longs(0, 3, 3, 4)],
        row_partition_types=["ROW_SPLITS"],
    ),
]
