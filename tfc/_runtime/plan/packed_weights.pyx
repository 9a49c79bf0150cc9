from libc.stdint cimport INT64_MAX

from tfc._runtime.core.base cimport (
    Compute, Fingerprint, align_up, compute_scratch, divide_up, fingerprint_add, fingerprint_add_bytes, slice_make,
)
from tfc._runtime.core.public_types cimport TF_FLOAT
from tfc._runtime.core.shape cimport Shape, shape_of_vector
from tfc._runtime.core.status cimport allocated
from tfc._runtime.core.stowage cimport Stowage, stowage_offer
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate_data, tensor_bytes, tensor_of_type, tensor_release
from tfc._runtime.ops.bindings.conv cimport (
    ConvGeometry, PackingKey, conv_pack, conv_packed_size, conv_packing_key, conv_packs_losslessly, conv_unpack,
)
from tfc._runtime.ops.bindings.gemm cimport Matrix, gemm_pack, gemm_packed_size, gemm_packs_losslessly, gemm_unpack
from tfc._runtime.plan.constants cimport constant_compute, constant_forget, constant_publish, constant_recall
from tfc._runtime.plan.fused cimport FusedContraction
from tfc._runtime.plan.ir cimport Ir, Value, ir_add_value, ir_set_constant
from tfc._runtime.plan.stowed_constants cimport stowage_behind


cdef enum:
    SCRATCH_STEP = 16 << 20  # So that it seldom grows, which takes fresh memory.

cdef struct Layout:
    bint is_convolution
    bint is_transposed
    ConvGeometry geometry


cdef Matrix matrix_at(const Layout* layout, const void* data) noexcept nogil:
    if layout.is_transposed:
        return Matrix(<const float*>data, 1, layout.geometry.in_channels)
    return Matrix(<const float*>data, layout.geometry.out_channels, 1)


cdef size_t packed_size(const Layout* layout) noexcept nogil:
    if layout.is_convolution:
        return conv_packed_size(&layout.geometry)
    return gemm_packed_size(layout.geometry.in_channels, layout.geometry.out_channels)


cdef bint pack(Compute* compute, const Layout* layout, Weights weights, float* packed) noexcept nogil:
    cdef Matrix matrix = matrix_at(layout, weights.value.tensor.data)
    if layout.is_convolution:
        return conv_pack(compute, &layout.geometry, matrix.data, weights.scale, weights.bias, packed)
    gemm_pack(compute, layout.geometry.in_channels, layout.geometry.out_channels, matrix, weights.scale, weights.bias,
              packed)
    return True


cdef bint is_lossless(const Layout* layout) noexcept nogil:
    if layout.is_convolution:
        return conv_packs_losslessly(&layout.geometry)
    return gemm_packs_losslessly(layout.geometry.in_channels)


cdef void unpack(const void* description, const void* packed, void* elements) noexcept nogil:
    cdef const Layout* layout = <const Layout*>description
    cdef Matrix matrix = matrix_at(layout, elements)
    if layout.is_convolution:
        conv_unpack(&layout.geometry, <const float*>packed, <float*>elements)
    else:
        gemm_unpack(layout.geometry.in_channels, layout.geometry.out_channels, <const float*>packed, <float*>elements,
                    matrix.row_stride, matrix.col_stride)


cdef Fingerprint packing_fingerprint(const Layout* layout, Weights weights) noexcept nogil:
    cdef Fingerprint fingerprint = weights.value.fingerprint
    cdef PackingKey key
    if layout.is_convolution:
        key = conv_packing_key(&layout.geometry)
        fingerprint_add_bytes(&fingerprint, slice_make(&key, sizeof(key)))
    fingerprint_add(&fingerprint, layout.is_transposed)
    fingerprint_add_bytes(&fingerprint, slice_make(weights.scale, layout.geometry.out_channels * sizeof(float)))
    fingerprint_add_bytes(&fingerprint, slice_make(weights.bias, layout.geometry.out_channels * sizeof(float)))
    return fingerprint


cdef bint pack_into(Ir* ir, const Layout* layout, Weights weights, Tensor* data) noexcept nogil:
    cdef Stowage* stowage = stowage_behind(weights.value) if is_lossless(layout) else NULL
    if stowage != NULL:
        data.data = compute_scratch(&ir.run.compute, align_up(tensor_bytes(data), SCRATCH_STEP))
    if not ((tensor_allocate_data(data, ir.status) if stowage == NULL else allocated(data.data != NULL, ir.status))
            and constant_compute(ir, weights.value)
            and allocated(pack(&ir.run.compute, layout, weights, <float*>data.data), ir.status)):
        return False
    constant_forget(weights.value)
    return stowage == NULL or stowage_offer(stowage, &ir.run.compute, data, unpack, slice_make(layout, sizeof(Layout)),
                                            ir.status)


cdef Value* packed_weights(Ir* ir, const FusedContraction* contraction, Weights weights) noexcept nogil:
    cdef Layout layout = Layout(contraction.is_convolution, weights.are_transposed, contraction.geometry)
    cdef Shape shape = shape_of_vector(divide_up(min(packed_size(&layout), <size_t>INT64_MAX), sizeof(float)))
    cdef Tensor data = tensor_of_type(TF_FLOAT, &shape)
    cdef Value* packed = ir_add_value(ir, &data)
    cdef bint succeeded
    if packed == NULL:
        return NULL
    packed.is_constant = True
    packed.fingerprint = packing_fingerprint(&layout, weights)
    if constant_recall(ir, packed):
        return packed
    succeeded = pack_into(ir, &layout, weights, &data) and ir_set_constant(ir, packed, &data, packed.fingerprint)
    tensor_release(&data)
    return packed if succeeded and constant_publish(ir, packed) else NULL
