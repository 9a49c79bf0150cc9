# Between handles and NumPy's arrays. The caller deletes each handle that it gets.

from libtfc cimport TF_Tensor, TFE_TensorHandle


# A symbolic handle may have None for a size, or in place of the tuple.
cdef tuple shape_of(TFE_TensorHandle* handle)

# Deletes the tensor, even on failure.
cdef TFE_TensorHandle* handle_of_tf_tensor(TF_Tensor* tensor) except NULL

# A copy of an array that has the NumPy form of the DType. Its str elements are encoded as UTF-8.
cdef TFE_TensorHandle* handle_of_array(array, dtype) except NULL

# A copy of a tensor of numbers.
cdef TFE_TensorHandle* copy_of_handle(TFE_TensorHandle* handle) except NULL

# Whether the data must not be written to. That is assumed where DLPack has no type for it, and so cannot tell.
cdef bint is_read_only(TFE_TensorHandle* handle) noexcept

# A view of the numbers, which keeps them alive, or a new array of bytes objects for strings.
cdef array_of_handle(TFE_TensorHandle* handle)
