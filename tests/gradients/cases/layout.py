import numpy as np

from support.gradient_cases import Case, case, complex_, ints, real

PADDINGS = ints([1, 0], [2, 1])
BOUNDS = ints(2, 0, 0, 1), ints(0, 0, 0, 2), ints(-1, 1, 1, 1)
MASKS = {"end_mask": 1, "new_axis_mask": 2, "ellipsis_mask": 4, "shrink_axis_mask": 8}
BAND, NATURAL = ints(-1, 1), np.int32(-1)


def longs(*values):
    return ints(*values, dtype="int64")


# TensorFlow infers wrong shapes for these from unknown sizes.
BANDED = [
    case("MatrixDiagV2", real(3, 3), BAND, NATURAL, NATURAL, real()).but(in_tensorflow=False),
    case("MatrixDiagV3", real(2, 2), np.int32(1), np.int32(2), np.int32(4), np.float64(3)),
    case("MatrixDiagPartV2", real(3, 4), BAND, real()).but(in_tensorflow=False),
    case("MatrixDiagPartV3", real(2, 3, 4), BAND, np.float64(3), align="LEFT_RIGHT"),
    case("MatrixSetDiagV2", real(3, 4), real(3, 3), BAND),
    case("MatrixSetDiagV3", real(3, 3), real(3, 3), BAND, align="RIGHT_RIGHT"),
]

CASES = [
    case("Transpose", real(2, 3, 4), ints(1, 2, 0)),
    case("ConjugateTranspose", complex_(2, 3), longs(1, 0)),
    case("ReverseV2", real(2, 3), longs(-1)),
    case("ReverseSequence", real(4, 2), longs(3, 0), seq_dim=0, batch_dim=1),
    case("Roll", real(2, 5), ints(2, 1), ints(-1, 0)),
    case("SpaceToDepth", real(1, 2, 4, 2), block_size=2),
    case("DepthToSpace", real(1, 1, 2, 8), block_size=2),
    case("SpaceToBatchND", real(1, 3, 3, 1), ints(2, 3), PADDINGS),
    case("BatchToSpaceND", real(6, 2, 2, 1), ints(2, 3), PADDINGS),
    case("ConcatV2", [real(2, 1), real(2, 0), real(2, 3)], np.int64(-1)).but(in_tensorflow=False),
    case("ConcatV2", [real(1, 2), np.ones((2, 2)), real(3, 2)], np.int32(0)),
    case("Concat", np.int32(1), [real(2, 1, 2), real(2, 2, 2)]),
    case("Split", np.int32(-1), real(2, 6), num_split=3),
    case("Split", np.int32(0), real(2), num_split=1).but(in_tensorflow=False),
    Case("SplitV", lambda op, x: op("SplitV", x, longs(1, -1, 0), np.int32(0), num_split=3)[1], [real(4, 2)]),
    case("Pack", [real(2, 3), real(2, 3)], axis=-2),
    case("Pack", [real()]),
    Case("Unpack", lambda op, x: op("Unpack", x, num=3, axis=-1)[1:], [real(2, 3)]),
    case("Slice", real(3, 4), ints(1, 1), ints(-1, 2)),
    case("Slice", real(3, 4), longs(1, 4), longs(1, 0)),
    case("Pad", real(2, 3), PADDINGS),
    case("Pad", real(0, 3), PADDINGS.astype(np.int64)).but(in_tensorflow=False),
    case("PadV2", real(2, 3), PADDINGS, np.float64(2)),
    case("PadV2", real(2, 3), PADDINGS, real()).but(in_tensorflow=False),
    case("MirrorPad", real(2, 3), PADDINGS, mode="REFLECT"),
    case("MirrorPadGrad", real(3, 6), PADDINGS, mode="SYMMETRIC"),
    case("StridedSlice", real(3, 2, 4), *BOUNDS, **MASKS),
    case("StridedSlice", real(5), longs(1), longs(5), longs(2)),
    case("StridedSliceGrad", ints(3, 2, 4), *BOUNDS, real(3, 1, 2), **MASKS),
    case("TensorStridedSliceUpdate", real(3, 2, 4), *BOUNDS, real(3, 1, 2), **MASKS),
    case("TensorStridedSliceUpdate", real(4, 2), ints(0), ints(4), ints(2), real(2)),
    *(
        case("XlaDynamicUpdateSlice", real(3, 4), real(2, 2), start).but(in_tensorflow=False, runs_on_tensorflow=False)
        for start in [ints(1, 1), longs(-1, 7)]
    ),
    case("Tile", real(2, 3, 2), ints(2, 1, 3)),
    case("Tile", real(2, 1), longs(0, 2)),
    case("Tile", real(), ints()),
    case("Diag", real(2, 2)),
    case("DiagPart", real(3, 3)),
    case("MatrixBandPart", real(2, 3, 4), np.int64(0), np.int64(1)),
    case("MatrixDiag", real(2, 3)),
    case("MatrixDiagPart", real(2, 3, 4)),
    case("MatrixSetDiag", real(2, 3, 4), real(2, 3)),
    *(banded.but(tensorflow_knows="shapes") for banded in BANDED),
]
