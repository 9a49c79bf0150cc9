"""Optionals and datasets. The gradient of an optional is an optional of gradients."""

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.builder cimport (
    Draft, Term, builder_array, draft, draft_finish, draft_give, draft_new, draft_set, nth,
)
from tfc._runtime.autodiff.rule cimport USES_Y, Backward, define_constant_ops, define_rule, dy_or_zeros
from tfc._runtime.core.shape cimport Shape


cdef void from_value_rule(Backward* op) noexcept nogil:
    cdef int64_t* types = <int64_t*>builder_array(op.builder, op.input_count, sizeof(int64_t))
    cdef Shape* shapes = <Shape*>builder_array(op.builder, op.input_count, sizeof(Shape))
    cdef Draft* unpacking
    cdef Term* first
    cdef int i
    if types == NULL or shapes == NULL:
        return
    for i in range(op.input_count):
        types[i], shapes[i] = op.x[i].tensor.dtype, op.x[i].tensor.shape
    unpacking = draft_set(draft("OptionalGetValue", op.dy[0]), "output_types", types, op.input_count)
    first = draft_finish(draft_set(unpacking, "output_shapes", shapes, op.input_count))
    for i in range(op.input_count):
        op.dx[i] = nth(first, i)


cdef void get_value_rule(Backward* op) noexcept nogil:
    cdef Draft* packing = draft_new(op.builder, "OptionalFromValue")
    cdef int i
    for i in range(op.output_count):
        draft_give(packing, dy_or_zeros(op, i))
    op.dx[0] = draft_finish(packing)


cdef public void define_dataset_rules() noexcept nogil:
    define_rule("OptionalFromValue", from_value_rule, 0)
    define_rule("OptionalGetValue", get_value_rule, USES_Y)
    define_constant_ops(
        "BatchDataset BatchDatasetV2 ConcatenateDataset ExperimentalMaxIntraOpParallelismDataset "
        "ExperimentalPrivateThreadPoolDataset ExperimentalScanDataset ExperimentalTakeWhileDataset FilterDataset "
        "FinalizeDataset FlatMapDataset IteratorGetNext IteratorGetNextAsOptional IteratorGetNextSync MapDataset "
        "MaxIntraOpParallelismDataset ModelDataset OptimizeDataset OptimizeDatasetV2 OptionsDataset "
        "ParallelBatchDataset ParallelFilterDataset ParallelMapDataset ParallelMapDatasetV2 PrefetchDataset "
        "PrivateThreadPoolDataset RandomDatasetV2 ReduceDataset RepeatDataset ScanDataset ShuffleAndRepeatDataset "
        "ShuffleAndRepeatDatasetV2 ShuffleDataset ShuffleDatasetV2 ShuffleDatasetV3 SkipDataset TakeDataset "
        "TakeWhileDataset TensorDataset TensorSliceDataset ZipDataset DatasetToSingleElement RewriteDataset",
        "the elements of a dataset count as data")
