"""The cross entropy of labels and the softmax of logits, together with its gradient."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport parallel_for
from tfc._runtime.core.dtype cimport FLOAT_TYPES, INDEX_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_equal, shape_merge, shape_of_rank, shape_of_vector, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate, tensor_int, tensor_release, tensor_share
from tfc._runtime.ops.context cimport broadcast_shapes, input_shape, input_with_rank, merge_dim, set_output_shape
from tfc._runtime.ops.families.softmax cimport softmax_of
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.numbers cimport Floating
from tfc._runtime.ops.region cimport Region, fill_tensor, region_add_axis, region_copy, region_of, region_start
from tfc._runtime.ops.registry cimport define_op


cdef enum:  # Outputs.
    LOSS, BACKPROP

cdef struct Examples:
    const Tensor* labels  # A class for each example, or a weight for each class of each.
    Tensor* outputs
    bint finds_losses  # From log probabilities. Otherwise turns probabilities into gradients.

cdef void visit_example(const Examples* examples, size_t index, Floating* losses) noexcept nogil:
    cdef size_t i, classes = examples.outputs[BACKPROP].shape.dims[1]
    cdef Floating* row = <Floating*>examples.outputs[BACKPROP].data + index * classes
    cdef const Floating* weights
    cdef double loss = 0
    if dtype_in(examples.labels.dtype, INDEX_TYPES):
        i = tensor_int(examples.labels, index)
        if examples.finds_losses:
            losses[index] = 0 - row[i]
        else:
            row[i] -= 1
        return
    weights = <const Floating*>examples.labels.data + index * classes
    if examples.finds_losses:
        for i in range(classes):
            loss -= weights[i] * row[i]
        losses[index] = <Floating>loss
    else:
        for i in range(classes):
            row[i] -= weights[i]

cdef void visit_examples(void* argument, size_t begin, size_t end, int _thread) noexcept nogil:
    cdef const Examples* examples = <const Examples*>argument
    cdef size_t index
    for index in range(begin, end):
        if examples.outputs[LOSS].dtype == TF_FLOAT:
            visit_example(examples, index, <float*>examples.outputs[LOSS].data)
        else:
            visit_example(examples, index, <double*>examples.outputs[LOSS].data)

cdef bint cross_entropy(OpContext* ctx, const Tensor* logits, const Tensor* labels) noexcept nogil:
    cdef Examples examples = Examples(labels=labels, outputs=ctx.outputs, finds_losses=True)
    cdef size_t count = ctx.outputs[LOSS].size
    cdef int step
    for step in range(2):
        examples.finds_losses = step == 0
        softmax_of(ctx.compute, logits, examples.finds_losses, ctx.outputs[BACKPROP].data)
        parallel_for(ctx.compute.threads, count, labels.size // count + 4, visit_examples, &examples)
    return True

cdef bint set_output_shapes(OpContext* ctx, const Shape* logits) noexcept nogil:
    ctx.outputs[LOSS].shape = shape_of_vector(logits.dims[0])
    return set_output_shape(ctx, BACKPROP, logits)

cdef bint dense_shape(OpContext* ctx) noexcept nogil:
    cdef Shape both, matrix = shape_of_rank(2)
    if not broadcast_shapes(ctx, input_shape(ctx, 0), input_shape(ctx, 1), &both):
        return False
    if not shape_merge(&matrix, &both):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "logits and labels must broadcast to a matrix, not to %s",
                           shape_text(&both).chars)
    return set_output_shapes(ctx, &matrix)

cdef bint broadcast_input(OpContext* ctx, int index, Tensor* matrix) noexcept nogil:
    cdef const Tensor* input = ctx.inputs[index]
    cdef const Shape* shape = &ctx.outputs[BACKPROP].shape
    cdef int64_t cols = input.shape.dims[input.shape.rank - 1] if input.shape.rank else 1
    cdef Region source, target
    if shape_equal(&input.shape, shape):
        tensor_share(matrix, input)
        return True
    if not tensor_allocate(matrix, input.dtype, shape, ctx.status):
        return False
    region_of(&target, matrix)
    region_start(&source, input)
    region_add_axis(&source, shape.dims[0], cols if input.size > cols else 0)
    region_add_axis(&source, shape.dims[1], cols > 1)
    return region_copy(ctx, &target, &source)

cdef bint dense_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor logits, labels
    cdef bint succeeded = False
    if ctx.outputs[BACKPROP].size == 0:
        return fill_tensor(ctx, &ctx.outputs[LOSS], NULL)
    if broadcast_input(ctx, 0, &logits):
        if broadcast_input(ctx, 1, &labels):
            succeeded = cross_entropy(ctx, &logits, &labels)
            tensor_release(&labels)
        tensor_release(&logits)
    return succeeded

cdef bint sparse_shape(OpContext* ctx) noexcept nogil:
    cdef Shape logits, labels
    if not (input_with_rank(ctx, 0, 2, "logits", &logits) and input_with_rank(ctx, 1, 1, "labels", &labels)
            and merge_dim(ctx, &logits.dims[0], labels.dims[0], "the batches of logits and of labels")):
        return False
    if logits.dims[1] == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "logits must have at least one class")
    return set_output_shapes(ctx, &logits)

cdef bint sparse_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* labels = ctx.inputs[1]
    cdef int64_t i, classes = input_shape(ctx, 0).dims[1]
    for i in range(labels.size):
        if not 0 <= tensor_int(labels, i) < classes:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "labels[%ld] is %ld, which is not in [0, %ld)", i,
                               tensor_int(labels, i), classes)
    return cross_entropy(ctx, ctx.inputs[0], labels)

cdef public void define_cross_entropy_ops() noexcept nogil:
    define_op("SoftmaxCrossEntropyWithLogits", dense_shape, dense_compute, FLOAT_TYPES, OP_WIDEN_HALVES)
    define_op("SparseSoftmaxCrossEntropyWithLogits", sparse_shape, sparse_compute, FLOAT_TYPES, OP_WIDEN_HALVES)
