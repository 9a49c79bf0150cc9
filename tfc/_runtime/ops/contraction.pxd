# Sums of products of two strided arrays whose axes have labels, as batches of matrix products.

from libc.stdint cimport int64_t, uint32_t, uint8_t

from tfc._runtime.core.base cimport Vector
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.ops.families.einsum_equation cimport MAX_LABELS
from tfc._runtime.ops.kernel cimport OpContext


# Labels of size 1 belong to no array. So those of one array have sizes whose product is at most its element count.
cdef struct LabelledArray:
    void* data
    uint32_t labels  # One bit for each.
    int64_t strides[MAX_LABELS]  # In elements; 0 for a label that it lacks.

cdef struct LabelList:
    int count
    uint8_t items[MAX_LABELS]

# What all arrays of a computation share. No size is 0.
cdef struct Contraction:
    OpContext* ctx
    TF_DataType dtype
    const int64_t* sizes  # By label.
    Vector temporaries  # Of blocks, which contraction_free frees.

cdef extern void contraction_free(Contraction* contraction) noexcept nogil

# The given labels of an array, outermost first.
cdef extern LabelList labels_in_order(const LabelledArray* array, uint32_t labels) noexcept nogil

# A dense array, uninitialised, with its labels in this order.
cdef extern bint labelled_allocate(Contraction* contraction, const LabelList* order,
                                   LabelledArray* array) noexcept nogil

# The source is repeated along any of the target's labels that it lacks, and has no others.
cdef extern void labelled_copy(const Contraction* contraction, const LabelledArray* source,
                               const LabelledArray* target) noexcept nogil

# Sums over the labels that the result lacks. Each label is in at least two of the three arrays.
cdef extern bint labelled_contract(Contraction* contraction, const LabelledArray* a, const LabelledArray* b,
                                   const LabelledArray* result) noexcept nogil
