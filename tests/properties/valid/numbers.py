from tensorflow.python.framework.tensor_util import make_tensor_proto

from properties.operands import NO, YES, each, f32, floats, i32, i64, text

X, INTS, FLAGS = floats(2, 3), i32([[3, 1, 2], [5, 4, 2]]), floats(2, 3) > 0
SHAPE, SEED, STREAM = i32([2, 3]), i64([1, 2]), [i64([1]).astype("uint64"), i64([2, 3]).astype("uint64"), i32(1)]
BOXES, SCORES, LIMITS = floats(5, 4), floats(5), [i32(3), f32(0.5), f32(-2), f32(0.5)]
PLACES, SIZES = i64([[0, 1], [0, 2], [1, 0]]), i64([2, 3])
CROSSED = [PLACES], [text([b"a", b"b", b"c"])], [SIZES], [INTS.astype(i64)]
MEAN = {"merge_op": "Add", "final_op": "Div"}

FORMULAS = [
    *each("Ceil Floor Rint Round IsFinite IsInf IsNan OnesLike ZerosLike Rank Shape Size Where RandomShuffle", X),
    *each("PreventGradient StopGradient", X),
    *each("Equal NotEqual Greater GreaterEqual Less LessEqual FloorDiv", X, floats(3)),
    *each("ApproximateEqual LowerBound UpperBound", X, X),
    *each("BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift TruncateDiv FloorDiv FloorMod Mod Div", INTS, INTS[0]),
    *each("Invert", INTS),
    *each("LogicalAnd LogicalOr", FLAGS, FLAGS[0]),
    *each("LogicalNot Where", FLAGS),
    *each("All Any", FLAGS, i32([1])),
    *each("ArgMax ArgMin", X, i32(1)),
    *each("Bitcast", X, type="uint8"),
    *each("BroadcastArgs BroadcastGradientArgs", SHAPE, i32([1, 3])),
    *each("Bucketize", X, boundaries=[0.0, 0.5]),
    *each("ConcatOffset", i32(1), [SHAPE, SHAPE]),
    *each("Const", value=make_tensor_proto(X), dtype=f32),
    *each("InTopK", X, i32([0, 2]), k=2),
    *each("InTopKV2", X, i32([0, 2]), i32(2)),
    *each("InvertPermutation", i32([2, 0, 1])),
    *each("LinSpace", f32(0), f32(1), i32(5)),
    *each("Range", f32(0), f32(3), f32(0.5)),
    *each("Range", i32(0), i32(7), i32(2)),
    *each("ShapeN", [X, X]),
    *each("UnravelIndex", i32([1, 5]), SHAPE),
    *each("NoOp ControlTrigger StatelessRandomGetAlg"),
    *each("Assert", YES, [X, text(b"a")]),
    *each("Multinomial", X, i32(4)),
    *each("StatelessMultinomial", X, i32(4), SEED),
    *each("RandomStandardNormal RandomUniform TruncatedNormal", SHAPE, dtype=f32),
    *each("RandomUniformInt", SHAPE, i32(0), i32(9)),
    *each("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", SEED),
    *each("StatelessRandomNormal StatelessRandomUniform StatelessTruncatedNormal", SHAPE, SEED),
    *each("StatelessRandomUniformFullInt", SHAPE, SEED),
    *each("StatelessRandomUniformInt", SHAPE, SEED, i32(0), i32(9)),
    *each("StatelessRandomNormalV2 StatelessRandomUniformV2 StatelessTruncatedNormalV2", SHAPE, *STREAM),
    *each("StatelessRandomUniformFullIntV2", SHAPE, *STREAM),
    *each("StatelessRandomUniformIntV2", SHAPE, *STREAM, i32(0), i32(9)),
    *each("NonMaxSuppression", BOXES, SCORES, *LIMITS[:1]),
    *each("NonMaxSuppressionV2", BOXES, SCORES, *LIMITS[:2]),
    *each("NonMaxSuppressionV3 NonMaxSuppressionV4", BOXES, SCORES, *LIMITS[:3]),
    *each("NonMaxSuppressionV5", BOXES, SCORES, *LIMITS),
    *each("NonMaxSuppressionWithOverlaps", floats(5, 5), SCORES, *LIMITS[:3]),
    *each("CombinedNonMaxSuppression", floats(2, 5, 1, 4), floats(2, 5, 3), i32(2), *LIMITS[:3]),
    *each("SparseReduceMax", PLACES, floats(3), SIZES, i32([1])),
    *each("SparseReshape", PLACES, SIZES, i64([-1, 2])),
    *each("SparseCross", *CROSSED, hashed_output=True, num_buckets=9, hash_key=1, out_type=i64, internal_type=i64),
    *each("SparseCrossHashed", *CROSSED, i64(9), NO, SEED),
    *each("SparseCrossV2", *CROSSED, text(b"x")),
    *each("CollectiveReduce", X, group_size=1, group_key=1, instance_key=1, subdiv_offsets=[], **MEAN),
    *each("CollectiveReduceV2", X, i32(1), i32(1), i32(1), [], **MEAN),
    *each("PartitionedCall StatefulPartitionedCall", [X], Tout=[f32], f="square"),
    *each("If StatelessIf", YES, [X], Tout=[f32], then_branch="square", else_branch="tanh"),
    *each("Case StatelessCase", i32(1), [X], Tout=[f32], branches=["square", "tanh"]),
    *each("While StatelessWhile", [YES, X], cond="flag", body="last_pass"),
]
