# A dataset describes a sequence of elements, and never changes. A cursor is one pass over it, for one thread at a time.
# Neither points into a graph, a plan or an engine: whoever asks for an element lends a run to compute it with.

from libc.stdint cimport int64_t

from tfc._runtime.core.objects cimport Object, object_release
from tfc._runtime.core.public_types cimport TF_OK, TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.core.tensor_tuple cimport TensorTuple
from tfc._runtime.ops.kernel cimport Kernel, OpContext, OpFunction
from tfc._runtime.plan.engine cimport Run


cdef enum:
    MAX_DATASET_DEPTH = 128
    INFINITE_CARDINALITY = -1
    UNKNOWN_CARDINALITY = -2

# An element for the caller to free. NULL at the end of the sequence, and also on failure, which sets the run's status.
ctypedef TensorTuple* (*NextElement)(Cursor* cursor, Run* run) noexcept nogil

cdef struct Dataset:
    Object header
    NextElement produce
    bint (*prepare)(Cursor* cursor, Status* status) noexcept nogil  # For each new cursor. May be NULL.
    Dataset** inputs
    int input_count
    # How many inputs a new cursor opens at once. Opening draws seeds, so the moment must be TensorFlow's.
    int prompt_inputs
    int depth
    bint is_shuffled
    int64_t cardinality
    TensorTuple* declared  # The dtypes and shapes of an element.
    # What these four mean is up to the kind of dataset.
    int64_t count
    bint option
    TensorTuple* tensors
    void* helper  # A counted object.

cdef struct Cursor:
    Object header
    const Dataset* dataset
    Cursor** inputs  # NULL for each that is not open.
    bint has_ended
    # These are up to the kind of dataset too, and start as zero.
    int64_t position
    TensorTuple* tensors
    void* helper

# These two are for `define_*_ops`. The second kind of op gets a run, is never merged with its like, and must enforce
# the shapes that it declares.
cdef extern Kernel* define_dataset_op(const char* name, OpFunction compute) noexcept nogil
cdef extern void define_running_op(const char* name, OpFunction infer, OpFunction compute, int flags) noexcept nogil

# A new dataset over the op's first inputs, which output 0 owns. It has the cardinality of the first, if there is one.
cdef extern Dataset* output_dataset(OpContext* ctx, NextElement produce, int input_count) noexcept nogil

# Likewise, but it replaces the dataset in output 0, which becomes its input.
cdef extern Dataset* wrap_output_dataset(OpContext* ctx, NextElement produce) noexcept nogil

cdef extern Dataset* dataset_in(const Tensor* tensor, Status* status) noexcept nogil

# Tensors without data, as the op's attributes describe an element.
cdef extern TensorTuple* declared_element(OpContext* ctx) noexcept nogil

# Some of the op's inputs, for a dataset to hold.
cdef extern TensorTuple* capture_inputs(OpContext* ctx, int first, int count) noexcept nogil

# An integer or a bool. TF_INVALID_ARGUMENT unless it is a scalar, and at least `least`.
cdef extern bint input_setting(OpContext* ctx, int index, const char* what, int64_t least,
                               int64_t* value) noexcept nogil

# For num_parallel_calls, which is checked and has no effect.
cdef extern bint check_parallelism(OpContext* ctx, int index) noexcept nogil

cdef extern Cursor* cursor_open(const Dataset* dataset, Status* status) noexcept nogil

# As NextElement. It first checks that the run may continue. The end is final, and a failure is not.
cdef extern TensorTuple* cursor_next(Cursor* cursor, Run* run) noexcept nogil

# Of one of its inputs, which is opened if need be.
cdef extern TensorTuple* cursor_pull(Cursor* cursor, int index, Run* run) noexcept nogil

cdef inline bint run_has_failed(const Run* run) noexcept nogil:
    return run.status.code != TF_OK

cdef inline void cursor_close_input(Cursor* cursor, int index) noexcept nogil:
    object_release(cursor.inputs[index])
    cursor.inputs[index] = NULL

cdef inline void cursor_drop_helper(Cursor* cursor) noexcept nogil:
    object_release(cursor.helper)
    cursor.helper = NULL

# An element of one scalar, for the caller to fill.
cdef extern TensorTuple* scalar_element(TF_DataType dtype, Status* status) noexcept nogil
