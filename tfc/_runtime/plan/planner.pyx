from libc.stdio cimport snprintf

from tfc._runtime.core.base cimport compute_free, lock_release, lock_shared
from tfc._runtime.core.log cimport log_is_on, log_write
from tfc._runtime.core.public_types cimport TF_RESOURCE
from tfc._runtime.core.shape cimport Shape, shape_of_rank, shape_text
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.plan.branches cimport node_is_choice
from tfc._runtime.plan.emit cimport plan_emit, plan_emit_body
from tfc._runtime.plan.engine cimport (
    PASS_CHAIN_CONVOLUTIONS, PASS_FOLD_CONSTANTS, PASS_FORWARD_IDENTITIES, PASS_FREEZE_VARIABLES, PASS_FUSE_ATTENTION,
    PASS_FUSE_CONCATENATIONS, PASS_FUSE_CONTRACTIONS, PASS_FUSE_ELEMENTWISE, PASS_FUSE_LOOPS, PASS_FUSE_NORMALIZATION,
    PASS_FUSE_POOLING, PASS_INLINE_BRANCHES, PASS_MERGE_DUPLICATES, PASS_SIMPLIFY, PASS_SKIP_UNREAD_PIXELS, Run,
)
from tfc._runtime.plan.ir cimport Ir, ir_empty, ir_free, ir_node, ir_prune
from tfc._runtime.plan.lowering cimport Origin, lower
from tfc._runtime.plan.passes.bind_branches cimport bind_branches
from tfc._runtime.plan.passes.chain_convolutions cimport chain_convolutions
from tfc._runtime.plan.passes.check_kernels cimport check_kernels
from tfc._runtime.plan.passes.forward_identities cimport forward_identities
from tfc._runtime.plan.passes.freeze_variables cimport freeze_reads, freeze_variables
from tfc._runtime.plan.passes.fuse_attention cimport fuse_attention
from tfc._runtime.plan.passes.fuse_concatenations cimport fuse_concatenations
from tfc._runtime.plan.passes.fuse_contractions cimport fuse_contractions
from tfc._runtime.plan.passes.fuse_elementwise cimport fuse_activations, fuse_elementwise
from tfc._runtime.plan.passes.fuse_live_convolutions cimport fuse_live_convolutions
from tfc._runtime.plan.passes.fuse_loops cimport fuse_loops
from tfc._runtime.plan.passes.fuse_normalization cimport fuse_normalization
from tfc._runtime.plan.passes.fuse_pooling cimport fuse_pooling
from tfc._runtime.plan.passes.inline_branches cimport inline_branches
from tfc._runtime.plan.passes.merge_duplicates cimport merge_duplicates
from tfc._runtime.plan.passes.simplify cimport simplify_nodes
from tfc._runtime.plan.passes.skip_unread_pixels cimport skip_unread_pixels
from tfc._runtime.plan.passes.specialize cimport specialize
from tfc._runtime.plan.passes.variable_shapes cimport assume_argument_shapes
from tfc._runtime.plan.plan cimport Plan, Step


cdef enum:
    MAX_INLINING_ROUNDS = 8

ctypedef bint (*PassFunction)(Ir* ir) noexcept nogil


cdef bint apply(Ir* ir, int switch, PassFunction function) noexcept nogil:
    if ir.run.engine.passes & switch:
        if not function(ir):
            return False
        ir_prune(ir)
    return True


cdef bint infer_and_fold(Ir* ir) noexcept nogil:
    if not specialize(ir, ir.run.engine.passes & PASS_FOLD_CONSTANTS):
        return False
    ir_prune(ir)
    return True


cdef bint has_choices(const Ir* ir) noexcept nogil:
    cdef size_t i
    for i in range(ir.nodes.count):
        if node_is_choice(ir_node(ir, i)):
            return True
    return False


cdef bint settle_choices(Ir* ir) noexcept nogil:
    """Before variables are frozen, since a branch that is not taken might write one."""
    cdef bint changed = ir.run.engine.passes & PASS_INLINE_BRANCHES
    cdef int rounds = 0
    while changed and rounds < MAX_INLINING_ROUNDS and has_choices(ir):
        changed = False
        rounds += 1
        if not (infer_and_fold(ir) and inline_branches(ir, &changed)):
            return False
        ir_prune(ir)
        if not (apply(ir, PASS_FORWARD_IDENTITIES, forward_identities) and check_kernels(ir)):
            return False
    return True


cdef bint settle(Ir* ir, PassFunction freeze) noexcept nogil:
    ir_prune(ir)
    return (apply(ir, PASS_FORWARD_IDENTITIES, forward_identities)
            and check_kernels(ir)
            and settle_choices(ir)
            and apply(ir, PASS_FREEZE_VARIABLES, freeze)
            and infer_and_fold(ir))


cdef bint use_arguments(Ir* ir, Tensor** arguments) noexcept nogil:
    cdef bint has_handles = False
    cdef int i
    for i in range(ir.argument_count):
        has_handles |= arguments[i].dtype == TF_RESOURCE
    if not (has_handles and ir.run.engine.passes & PASS_FREEZE_VARIABLES):
        return True
    ir_prune(ir)
    return apply(ir, PASS_FORWARD_IDENTITIES, forward_identities) and assume_argument_shapes(ir, arguments)


cdef bint rewrite(Ir* ir) noexcept nogil:
    return (apply(ir, PASS_MERGE_DUPLICATES, merge_duplicates)
            and apply(ir, PASS_SIMPLIFY, simplify_nodes)
            and apply(ir, PASS_FUSE_NORMALIZATION, fuse_normalization)
            and apply(ir, PASS_FUSE_ATTENTION, fuse_attention)
            and apply(ir, PASS_FUSE_CONTRACTIONS, fuse_contractions)
            and apply(ir, PASS_FUSE_CONTRACTIONS, fuse_live_convolutions)
            and apply(ir, PASS_SKIP_UNREAD_PIXELS, skip_unread_pixels)
            and apply(ir, PASS_FUSE_POOLING, fuse_pooling)
            and apply(ir, PASS_FUSE_ELEMENTWISE, fuse_elementwise)
            and apply(ir, PASS_FUSE_ELEMENTWISE, fuse_activations)
            and apply(ir, PASS_CHAIN_CONVOLUTIONS, chain_convolutions)
            and apply(ir, PASS_FUSE_CONCATENATIONS, fuse_concatenations)
            and bind_branches(ir))


cdef void log_plan(const Plan* plan) noexcept nogil:
    cdef char line[512]
    cdef const Step* step
    cdef Shape shape
    cdef int i
    snprintf(line, sizeof(line), "planned %d steps in an arena of %zu bytes", plan.step_count, plan.arena_bytes)
    log_write(line)
    for i in range(plan.step_count):
        step = &plan.steps[i]
        shape = plan.slots[step.first_output].tensor.shape if step.output_count else shape_of_rank(0)
        snprintf(line, sizeof(line), "  %s '%.200s' %.200s", step.op_name, step.name, shape_text(&shape).chars)
        log_write(line)


cdef Plan* plan_build(Run* run, Origin origin, Tensor** arguments, int argument_count, bint any_shapes) noexcept nogil:
    cdef Ir ir = ir_empty(run)
    cdef Plan* plan = NULL
    cdef bint is_lowered
    lock_shared(&run.engine.graph.editing)
    is_lowered = lower(&ir, origin, arguments, argument_count, any_shapes)
    lock_release(&run.engine.graph.editing)
    if (is_lowered and (any_shapes or use_arguments(&ir, arguments)) and settle(&ir, freeze_variables)
            and apply(&ir, PASS_FUSE_LOOPS, fuse_loops) and rewrite(&ir)):
        plan = plan_emit(&ir)
    ir_free(&ir)
    compute_free(&run.compute)  # Packing takes far more scratch than running does.
    if plan != NULL and log_is_on():
        log_plan(plan)
    return plan


cdef bint specialize_body(Ir* ir) noexcept nogil:
    return settle(ir, freeze_reads) and apply(ir, PASS_MERGE_DUPLICATES, merge_duplicates)


cdef Plan* plan_build_body(Ir* ir) noexcept nogil:
    cdef Plan* plan
    ir_prune(ir)
    plan = plan_emit_body(ir) if rewrite(ir) else NULL
    if plan != NULL and log_is_on():
        log_plan(plan)
    return plan
