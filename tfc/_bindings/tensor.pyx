cimport cython
from cpython.buffer cimport PyBuffer_Release, PyObject_GetBuffer
from libc.float cimport FLT_MAX
from libc.math cimport fabs
from libtfc cimport (TF_DOUBLE, TF_FLOAT, TF_DataType, TFC_DL_CPU, TFC_IsRecording, TFC_IsTracing,
                     TFC_TensorHandleIsSymbolic, TFE_DeleteTensorHandle, TFE_NewTensorHandleFromScalar,
                     TFE_TensorHandleDataType, TFE_TensorHandleDeviceName, TFE_TensorHandleDeviceType,
                     TFE_TensorHandleResolve)

from tfc._bindings.arrays cimport array_of_handle, handle_of_array, handle_of_tf_tensor, shape_of
from tfc._bindings.capsules cimport capsule_of_handle, handle_of_capsule
from tfc._bindings.context cimport context
from tfc._bindings.operators cimport Operator
from tfc._bindings.status cimport check_status, shared_status

import operator

import tfc
from tfc._dtypes import NARROW_FLOATS, DType, value_dtype
from tfc._values import as_array, describe_value, is_array_like, survey

cdef Operator ADD = Operator(b"AddV2", {DType.string: b"Add"})
cdef Operator SUBTRACT = Operator(b"Sub")
cdef Operator MULTIPLY = Operator(b"Mul")
cdef Operator DIVIDE = Operator(b"RealDiv")
cdef Operator TO_FLOAT = Operator(b"Cast")
cdef Operator FLOOR_DIVIDE = Operator(b"FloorDiv")
cdef Operator REMAINDER = Operator(b"FloorMod")
cdef Operator POWER = Operator(b"Pow")
cdef Operator MATMUL = Operator(b"BatchMatMulV2")
cdef Operator AND = Operator(b"BitwiseAnd", {DType.bool: b"LogicalAnd"})
cdef Operator OR = Operator(b"BitwiseOr", {DType.bool: b"LogicalOr"})
cdef Operator XOR = Operator(b"BitwiseXor", {DType.bool: b"NotEqual"})
cdef Operator INVERT = Operator(b"Invert", {DType.bool: b"LogicalNot"})
cdef Operator NEGATE = Operator(b"Neg")
cdef Operator ABSOLUTE = Operator(b"Abs", {DType.complex64: b"ComplexAbs", DType.complex128: b"ComplexAbs"})
# In the order of Py_LT, Py_LE and the rest.
cdef tuple COMPARISONS = tuple(map(Operator, [b"Less", b"LessEqual", b"Equal", b"NotEqual", b"Greater",
                                              b"GreaterEqual"]))
cdef unsigned long long INTEGER_DTYPES = sum([1 << dtype for dtype in DType if dtype.name.startswith(("int", "uint"))])


cdef Tensor tensor_of_handle(TFE_TensorHandle* handle):
    cdef Tensor tensor
    try:
        tensor = Tensor.__new__(Tensor)
        tensor.handle, handle = handle, NULL
    finally:
        if handle != NULL:
            TFE_DeleteTensorHandle(handle)
    return tensor


cdef Tensor tensor_of_tf_tensor(TF_Tensor* tensor):
    return tensor_of_handle(handle_of_tf_tensor(tensor))


def is_symbolic(Tensor tensor not None):
    return TFC_TensorHandleIsSymbolic(tensor.handle)


def is_tracing():
    return TFC_IsTracing(context)


def is_recording(operands):
    """Whether a tape or an accumulator would follow an op on these."""
    cdef Tensor tensor
    for operand in operands:
        tensor = operand._tracked
        if TFC_IsRecording(context, &tensor.handle, 1):
            return True
    return False


def handle_address(Tensor tensor not None):
    """Tensors with the same are one tensor to a tape."""
    return <size_t>tensor.handle


def copy_to_tensor(value, dtype=None):
    """A tensor with memory of its own. The dtype is a DType, or None for the value's own.

    If the value holds tensors that a tape or a trace follows, or that lie on a parallel device, ops compute it instead.
    """
    contents = survey(value) if isinstance(value, (list, tuple, Operand)) else None
    operands = [item for item in contents[1] if isinstance(item, Operand)] if contents else None
    if operands and (TFC_IsTracing(context) or is_recording(operands) or any([x.device != "cpu" for x in operands])):
        from tfc._packing import pack  # That module needs this one.
        return pack(value, dtype or operands[0].dtype)
    array, dtype = as_array(value, dtype, contents)
    return tensor_of_handle(handle_of_array(array, dtype))


def tensor_of_capsule(capsule, copy):
    return tensor_of_handle(handle_of_capsule(capsule, copy))


def as_tensor(value, dtype=None):
    """The value of a Tensor or Variable, whatever its dtype, or else as `copy_to_tensor`."""
    return value_of(value) if isinstance(value, Operand) else copy_to_tensor(value, dtype)


cdef inline Tensor value_of(operand):
    return <Tensor>operand if type(operand) is Tensor else <Tensor?>operand._read()


cdef inline Tensor peek_at(operand):
    return <Tensor>operand if type(operand) is Tensor else <Tensor?>operand._peek()


cdef Tensor concrete_value_of(operand):
    cdef Tensor tensor = peek_at(operand)
    if TFC_TensorHandleIsSymbolic(tensor.handle) or (tensor is not operand and TFC_IsTracing(context)):
        raise TypeError("a tensor or variable has no value while a tfc.function is traced, nor has a tensor that is "
                        "left over from a trace; so Python's `if`, `while`, numbers and NumPy cannot use it. Compute "
                        "with ops, such as raw_ops.SelectV2 for a choice, or return the tensor from the function")
    return tensor


cdef Tensor scalar(TF_DataType dtype, void* data, size_t size):
    cdef TFE_TensorHandle* handle = TFE_NewTensorHandleFromScalar(dtype, data, size, shared_status)
    check_status(shared_status)
    return tensor_of_handle(handle)


cdef Tensor partner_of(Tensor tensor, other):
    """The other operand as a tensor, or None if it is of a type that may have an operator of its own."""
    cdef TF_DataType dtype = TFE_TensorHandleDataType(tensor.handle)
    cdef double wide
    cdef float narrow
    if isinstance(other, Operand):
        return value_of(other)
    if dtype in (TF_FLOAT, TF_DOUBLE) and (type(other) is float or (type(other) is int and abs(other) < 1 << 53)):
        wide = other
        if dtype == TF_DOUBLE:
            return scalar(dtype, &wide, sizeof(wide))
        if fabs(wide) <= FLT_MAX:
            narrow = <float>wide
            return scalar(dtype, &narrow, sizeof(narrow))
    return copy_to_tensor(other, tensor.dtype) if is_array_like(other) else None


cdef Tensor unary(Operator op, operand):
    cdef Tensor x = value_of(operand)
    return tensor_of_handle(op.apply(x.handle, NULL))


cdef binary(Operator op, operand, other, bint is_reflected):
    cdef Tensor x = value_of(operand)
    cdef Tensor y = <Tensor>other if type(other) is Tensor else partner_of(x, other)
    if y is None:
        return NotImplemented
    if op is DIVIDE and INTEGER_DTYPES >> TFE_TensorHandleDataType(x.handle) & 1 and x.dtype is y.dtype:
        x, y = unary(TO_FLOAT, x), unary(TO_FLOAT, y)
    return tensor_of_handle(op.apply(y.handle, x.handle) if is_reflected else op.apply(x.handle, y.handle))


cdef sole_element(operand):
    array = operand.numpy()
    if array.size != 1:
        raise TypeError(f"only a tensor of one element converts to a number, but the shape is {array.shape}")
    return array.item()


@cython.no_gc
cdef class Operand:
    """What a Tensor, a Variable and an IndexedSlices have in common.

    Each has `_tracked`, the Tensor by which tapes know it. All but Tensor define `_read()` for the value that ops use,
    and `_peek()` for one that is only looked at.
    """

    __array_priority__ = 100  # Makes NumPy's operators yield to the reflected ones here.

    @property
    def dtype(self):
        """The type of the elements."""
        cdef Tensor tensor = peek_at(self)
        return value_dtype(<int>TFE_TensorHandleDataType(tensor.handle))

    @property
    def shape(self):
        """The size of each dimension, as a tuple. In a trace, None stands for an unknown size or rank."""
        cdef Tensor tensor = peek_at(self)
        return shape_of(tensor.handle)

    @property
    def ndim(self):
        """The number of dimensions."""
        shape = self.shape
        return None if shape is None else len(shape)

    @property
    def device(self):
        """The name of its ParallelDevice, or else "cpu", as for NumPy's arrays."""
        cdef Tensor tensor = self._tracked
        if <bytes>TFE_TensorHandleDeviceType(tensor.handle, shared_status) == b"CPU":
            return "cpu"
        return TFE_TensorHandleDeviceName(tensor.handle, shared_status).decode()

    def numpy(self):
        """Return an array that shares the memory, or for strings a new array of bytes objects.

        It is read-only if the memory was imported so, or if a variable or a model has it too.
        """
        cdef Tensor tensor = concrete_value_of(self)
        return array_of_handle(tensor.handle)

    def __array__(self, dtype=None, copy=None):
        array = self.numpy()
        result = array if dtype is None else array.astype(dtype, copy=False)
        if copy is not None and not copy and (result is not array or array.dtype.hasobject):
            raise ValueError(f"a {self.dtype} tensor cannot become an array of {result.dtype} without a copy")
        return array.copy() if copy and result is array else result

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_Release(view)  # Cython has put a reference to None there.
        if self.dtype is DType.string or self.dtype in NARROW_FLOATS:
            raise BufferError(f"the buffer protocol has no format for {self.dtype}")
        try:
            PyObject_GetBuffer(self.numpy(), view, flags)
        except ValueError as error:
            raise BufferError(str(error)) from None

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        """Export a DLPack capsule, as the array API standard defines. Raises BufferError if that is refused."""
        cdef Tensor tensor = concrete_value_of(self)
        if stream is not None:
            raise BufferError(f"the CPU has no streams, so stream must be None, not {stream!r}")
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            raise BufferError(f"a tensor can be exported only to the CPU, not to the DLPack device {dl_device}")
        return capsule_of_handle(tensor.handle, max_version is not None and max_version[0] >= 1, copy)

    def __dlpack_device__(self):
        """Return DLPack's type and number of the CPU."""
        return <int>TFC_DL_CPU, 0

    def __getitem__(self, key):
        from tfc._indexing import index  # That module needs this one.
        return index(value_of(self), key)

    def __len__(self):
        shape = self.shape
        if shape is None or shape[:1] == (None,):
            raise TypeError("the length of this tensor is unknown until its tfc.function runs; use raw_ops.Shape")
        if not shape:
            raise TypeError("a scalar tensor has no length")
        return shape[0]

    def __iter__(self):
        cdef Tensor tensor = value_of(self)
        return map(tensor.__getitem__, range(len(tensor)))

    def __bool__(self):
        array = self.numpy()
        if array.size != 1:
            raise ValueError(f"only a tensor of one element has a truth value, but the shape is {array.shape}")
        return bool(array.item())

    def __int__(self):
        return int(sole_element(self))

    def __float__(self):
        return float(sole_element(self))

    def __complex__(self):
        return complex(sole_element(self))

    def __index__(self):
        if self.shape or not INTEGER_DTYPES >> <int>self.dtype & 1:
            raise TypeError(f"only an integer scalar is an index, not {self.dtype} of shape {self.shape}")
        return operator.index(sole_element(self))

    def __format__(self, specification):
        return format(sole_element(self), specification) if specification else str(self)

    def __repr__(self):
        cdef Tensor tensor = peek_at(self)
        if TFC_TensorHandleIsSymbolic(tensor.handle):
            return f"tfc.{type(self).__name__}(<symbolic>, shape={tensor.shape}, dtype={tensor.dtype})"
        if tensor.device != "cpu":
            return f"tfc.{type(self).__name__}(<on {tensor.device}>, shape={tensor.shape}, dtype={tensor.dtype})"
        return describe_value(f"tfc.{type(self).__name__}", tensor)

    def __richcmp__(self, other, int comparison):
        return binary(<Operator>COMPARISONS[comparison], self, other, False)

    def __pos__(self):
        return value_of(self)

    def __neg__(self):
        return unary(NEGATE, self)

    def __abs__(self):
        return unary(ABSOLUTE, self)

    def __invert__(self):
        return unary(INVERT, self)

    def __add__(self, other):
        return binary(ADD, self, other, False)

    def __radd__(self, other):
        return binary(ADD, self, other, True)

    def __sub__(self, other):
        return binary(SUBTRACT, self, other, False)

    def __rsub__(self, other):
        return binary(SUBTRACT, self, other, True)

    def __mul__(self, other):
        return binary(MULTIPLY, self, other, False)

    def __rmul__(self, other):
        return binary(MULTIPLY, self, other, True)

    def __truediv__(self, other):
        return binary(DIVIDE, self, other, False)

    def __rtruediv__(self, other):
        return binary(DIVIDE, self, other, True)

    def __floordiv__(self, other):
        return binary(FLOOR_DIVIDE, self, other, False)

    def __rfloordiv__(self, other):
        return binary(FLOOR_DIVIDE, self, other, True)

    def __mod__(self, other):
        return binary(REMAINDER, self, other, False)

    def __rmod__(self, other):
        return binary(REMAINDER, self, other, True)

    def __matmul__(self, other):
        return binary(MATMUL, self, other, False)

    def __rmatmul__(self, other):
        return binary(MATMUL, self, other, True)

    def __and__(self, other):
        return binary(AND, self, other, False)

    def __rand__(self, other):
        return binary(AND, self, other, True)

    def __or__(self, other):
        return binary(OR, self, other, False)

    def __ror__(self, other):
        return binary(OR, self, other, True)

    def __xor__(self, other):
        return binary(XOR, self, other, False)

    def __rxor__(self, other):
        return binary(XOR, self, other, True)

    def __pow__(self, other, modulus):
        return binary(POWER, self, other, False) if modulus is None else NotImplemented

    def __rpow__(self, other, modulus):
        return binary(POWER, self, other, True) if modulus is None else NotImplemented


@cython.final
@cython.no_gc
cdef class Tensor(Operand):
    """An array of one dtype, with TensorFlow's operators and indexing. `constant` and `from_dlpack` make one."""

    def __init__(self, *arguments, **keywords):
        raise TypeError("use tfc.constant or tfc.from_dlpack to make a Tensor")

    def __dealloc__(self):
        TFE_DeleteTensorHandle(self.handle)

    @property
    def _tracked(self):
        return self

    def __reduce__(self):
        return tfc.constant, (self.numpy(), self.dtype.name)

    cdef TF_Tensor* resolve(self) except NULL:
        cdef TF_Tensor* tensor = TFE_TensorHandleResolve(self.handle, shared_status)
        check_status(shared_status)
        return tensor
