from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy, memset

from tfc._runtime.core.base cimport memory_alloc_aligned, memory_free, vector_free, vector_pointer, vector_push_pointer
from tfc._runtime.core.copy cimport copy_strided
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.shape cimport shape_of_rank
from tfc._runtime.core.status cimport status_out_of_memory
from tfc._runtime.ops.families.einsum_equation cimport MAX_LABELS
from tfc._runtime.ops.matrix_products cimport Factor, MatrixProducts, matrix_products_compute


cdef enum:
    LEAST_SPLIT_SIDE = 16  # Matrices are cut into a batch of smaller ones, to save a copy, only down to this side.

# An operand seen as matrices: `side` is their rows or columns, and its other labels are the depth or the batch.
cdef struct Matrices:
    LabelledArray array
    LabelList side


cdef void contraction_free(Contraction* contraction) noexcept nogil:
    cdef size_t i
    for i in range(contraction.temporaries.count):
        memory_free(vector_pointer(&contraction.temporaries, i))
    vector_free(&contraction.temporaries)


cdef LabelList labels_in_order(const LabelledArray* array, uint32_t labels) noexcept nogil:
    cdef LabelList order
    cdef int label, place
    order.count = 0
    for label in range(MAX_LABELS):
        if labels >> label & 1:
            place = order.count
            while place > 0 and array.strides[order.items[place - 1]] < array.strides[label]:
                order.items[place] = order.items[place - 1]
                place -= 1
            order.items[place] = label
            order.count += 1
    return order


cdef uint32_t label_set(const LabelList* order) noexcept nogil:
    cdef uint32_t labels = 0
    cdef int i
    for i in range(order.count):
        labels |= <uint32_t>1 << order.items[i]
    return labels


cdef void append_labels(LabelList* order, const LabelList* more) noexcept nogil:
    memcpy(&order.items[order.count], more.items, more.count)
    order.count += more.count


cdef int64_t extent(const Contraction* contraction, const LabelList* order) noexcept nogil:
    cdef int64_t product = 1
    cdef int i
    for i in range(order.count):
        product *= contraction.sizes[order.items[i]]
    return product


cdef LabelList joinable_tail(const Contraction* contraction, const LabelledArray* array,
                             const LabelList* order) noexcept nogil:
    """The most labels from the end of a list that one stride can step through."""
    cdef int first = max(order.count - 1, 0)
    cdef LabelList tail
    while first > 0 and (array.strides[order.items[first - 1]]
                         == array.strides[order.items[first]] * contraction.sizes[order.items[first]]):
        first -= 1
    tail.count = order.count - first
    memcpy(tail.items, &order.items[first], tail.count)
    return tail


cdef bint is_joinable(const Contraction* contraction, const LabelledArray* array,
                      const LabelList* order) noexcept nogil:
    return joinable_tail(contraction, array, order).count == order.count


cdef int64_t joined_stride(const LabelledArray* array, const LabelList* order) noexcept nogil:
    return array.strides[order.items[order.count - 1]] if order.count else 1


cdef bint labelled_allocate(Contraction* contraction, const LabelList* order, LabelledArray* array) noexcept nogil:
    cdef int64_t size = 1
    cdef int i
    memset(array, 0, sizeof(LabelledArray))
    array.labels = label_set(order)
    for i in range(order.count - 1, -1, -1):
        array.strides[order.items[i]] = size
        size *= contraction.sizes[order.items[i]]
    array.data = memory_alloc_aligned(size * dtype_size(contraction.dtype))
    if array.data != NULL and vector_push_pointer(&contraction.temporaries, array.data):
        return True
    memory_free(array.data)
    return status_out_of_memory(contraction.ctx.status)


cdef void labelled_copy(const Contraction* contraction, const LabelledArray* source,
                        const LabelledArray* target) noexcept nogil:
    cdef LabelList order = labels_in_order(target, target.labels)
    cdef int64_t[MAX_LABELS] dims, source_strides, target_strides
    cdef int i
    for i in range(order.count):
        dims[i] = contraction.sizes[order.items[i]]
        source_strides[i] = source.strides[order.items[i]]
        target_strides[i] = target.strides[order.items[i]]
    copy_strided(contraction.ctx.compute, dtype_size(contraction.dtype), order.count, dims, source.data, source_strides,
                 target.data, target_strides)


cdef bint as_matrices(Contraction* contraction, const LabelledArray* operand, const LabelList* side,
                      const LabelList* depth, Matrices* matrices) noexcept nogil:
    """Uses the operand where it lies if its layout allows, and else a copy."""
    matrices.array = operand[0]
    matrices.side = joinable_tail(contraction, operand, side)
    if (is_joinable(contraction, operand, depth)
            and (matrices.side.count == side.count or extent(contraction, &matrices.side) >= LEAST_SPLIT_SIDE)
            and (joined_stride(operand, side) == 1 or joined_stride(operand, depth) == 1)):
        return True
    cdef LabelList order = labels_in_order(operand, operand.labels & ~label_set(side) & ~label_set(depth))
    append_labels(&order, side)
    append_labels(&order, depth)
    matrices.side = side[0]
    if not labelled_allocate(contraction, &order, &matrices.array):
        return False
    labelled_copy(contraction, operand, &matrices.array)
    return True


cdef Factor factor_of(const LabelledArray* array, const LabelList* batch, const LabelList* rows,
                      const LabelList* cols) noexcept nogil:
    cdef Factor factor
    cdef int i
    factor.data = array.data
    factor.row_stride = joined_stride(array, rows)
    factor.col_stride = joined_stride(array, cols)
    factor.conjugated = False
    for i in range(batch.count):
        factor.batch_strides[i] = array.strides[batch.items[i]]
    return factor


cdef bint multiply_matrices(Contraction* contraction, const Matrices* a, const Matrices* b, const LabelList* depth,
                            const LabelledArray* result) noexcept nogil:
    cdef LabelList order = labels_in_order(result, result.labels & ~label_set(&a.side) & ~label_set(&b.side))
    cdef MatrixProducts products = MatrixProducts(
        dtype=contraction.dtype, batch=shape_of_rank(order.count), rows=extent(contraction, &a.side),
        depth=extent(contraction, depth), cols=extent(contraction, &b.side),
        a=factor_of(&a.array, &order, &a.side, depth), b=factor_of(&b.array, &order, depth, &b.side))
    cdef LabelledArray dense
    cdef int i
    for i in range(order.count):
        products.batch.dims[i] = contraction.sizes[order.items[i]]
    append_labels(&order, &a.side)
    append_labels(&order, &b.side)
    if is_joinable(contraction, result, &order) and joined_stride(result, &order) == 1:
        return matrix_products_compute(contraction.ctx, &products, result.data)
    if not (labelled_allocate(contraction, &order, &dense)
            and matrix_products_compute(contraction.ctx, &products, dense.data)):
        return False
    labelled_copy(contraction, &dense, result)
    return True


cdef bint labelled_contract(Contraction* contraction, const LabelledArray* a, const LabelledArray* b,
                            const LabelledArray* result) noexcept nogil:
    cdef LabelList rows = labels_in_order(result, a.labels & ~b.labels)
    cdef LabelList cols = labels_in_order(result, b.labels & ~a.labels)
    cdef LabelList depth = labels_in_order(a, a.labels & ~result.labels)
    cdef Matrices left, right
    if rows.count and cols.count and joined_stride(result, &rows) < joined_stride(result, &cols):
        return labelled_contract(contraction, b, a, result)  # The columns should be the result's innermost labels.
    if not is_joinable(contraction, a, &depth):
        depth = labels_in_order(b, label_set(&depth))
    return (as_matrices(contraction, a, &rows, &depth, &left) and as_matrices(contraction, b, &cols, &depth, &right)
            and multiply_matrices(contraction, &left, &right, &depth, result))
