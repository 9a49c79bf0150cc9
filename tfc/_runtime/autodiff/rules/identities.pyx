"""Ops that pass a value on, or whose outputs no gradient flows through."""

from tfc._runtime.autodiff.algebra cimport cast, int32_scalar, reshape_like, zero_gradient
from tfc._runtime.autodiff.builder cimport Draft, apply, draft_finish, draft_give, draft_new, nth
from tfc._runtime.autodiff.rule cimport (
    DIAGONAL, LINEAR, TAKES_SPARSE, USES_Y, Backward, define_constant_ops, define_rule, define_without_gradient,
)
from tfc._runtime.core.dtype cimport INEXACT_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_DataType


cdef void identity_rule(Backward* op) noexcept nogil:
    cdef int i
    for i in range(op.output_count):
        op.dx[i] = op.dy[i]


cdef void reshape_rule(Backward* op) noexcept nogil:
    op.dx[0] = reshape_like(op.dy[0], op.x[0])


cdef void cast_rule(Backward* op) noexcept nogil:
    if dtype_in(op.x[0].tensor.dtype, INEXACT_TYPES) == dtype_in(op.y[0].tensor.dtype, INEXACT_TYPES):
        op.dx[0] = cast(op.dy[0], op.x[0].tensor.dtype)


cdef void switch_rule(Backward* op) noexcept nogil:
    """A gradient may be a constant, which is alive on both branches until it is switched."""
    cdef TF_DataType dtype = op.dy[op.dy[0] == NULL].tensor.dtype
    cdef Draft* merge = draft_new(op.builder, "Merge")
    cdef int i
    for i in range(2):
        draft_give(merge, nth(apply("Switch", op.dy[i] if op.dy[i] != NULL else zero_gradient(op.y[i], dtype),
                                    op.x[1]), i))
    op.dx[0] = draft_finish(merge)


cdef void merge_rule(Backward* op) noexcept nogil:
    cdef int i
    for i in range(0 if op.dy[0] == NULL else op.input_count):
        if op.wanted[i]:
            op.dx[i] = nth(apply("Switch", op.dy[0], apply("Equal", op.y[1], int32_scalar(op.builder, i))), 1)


cdef public void define_identity_rules() noexcept nogil:
    define_rule("Identity", identity_rule, TAKES_SPARSE | DIAGONAL)
    define_rule("IdentityN", identity_rule, TAKES_SPARSE)
    define_rule("RefIdentity", identity_rule, TAKES_SPARSE | DIAGONAL)
    define_rule("Snapshot", identity_rule, TAKES_SPARSE | DIAGONAL)
    define_rule("EnsureShape", identity_rule, TAKES_SPARSE | DIAGONAL)
    define_rule("PlaceholderWithDefault", identity_rule, TAKES_SPARSE | DIAGONAL)
    define_rule("ReadVariableOp", identity_rule, TAKES_SPARSE | DIAGONAL)
    define_rule("Reshape", reshape_rule, LINEAR)
    define_rule("ExpandDims", reshape_rule, LINEAR)
    define_rule("Squeeze", reshape_rule, LINEAR)
    define_rule("Cast", cast_rule, LINEAR)
    define_rule("Switch", switch_rule, USES_Y)
    define_rule("RefSwitch", switch_rule, USES_Y)
    define_rule("Merge", merge_rule, 0)
    define_rule("RefMerge", merge_rule, 0)
    define_constant_ops("StopGradient", "that is its purpose")
    define_constant_ops("Shape ShapeN Size Rank VariableShape ZerosLike OnesLike", "it reads only the shape")
    define_without_gradient("PreventGradient", "the graph forbids a gradient here")
