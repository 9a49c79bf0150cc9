"""Ops that pass a value on, or whose outputs no gradient flows through."""

from tfc._runtime.autodiff.algebra cimport cast, reshape_like
from tfc._runtime.autodiff.rule cimport (
    DIAGONAL, LINEAR, TAKES_SPARSE, Backward, define_constant_ops, define_rule, define_without_gradient,
)
from tfc._runtime.core.dtype cimport INEXACT_TYPES, dtype_in


cdef void identity_rule(Backward* op) noexcept nogil:
    cdef int i
    for i in range(op.output_count):
        op.dx[i] = op.dy[i]


cdef void reshape_rule(Backward* op) noexcept nogil:
    op.dx[0] = reshape_like(op.dy[0], op.x[0])


cdef void cast_rule(Backward* op) noexcept nogil:
    if dtype_in(op.x[0].tensor.dtype, INEXACT_TYPES) == dtype_in(op.y[0].tensor.dtype, INEXACT_TYPES):
        op.dx[0] = cast(op.dy[0], op.x[0].tensor.dtype)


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
    define_constant_ops("StopGradient", "that is its purpose")
    define_constant_ops("Shape ShapeN Size Rank VariableShape ZerosLike OnesLike", "it reads only the shape")
    define_without_gradient("PreventGradient", "the graph forbids a gradient here")
