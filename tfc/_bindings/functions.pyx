"""The functions of Python's context: tracing them, calling them and removing them."""

cimport cython
from libc.stdint cimport int64_t
from libtfc cimport (TF_DataType, TF_DeleteFunction, TF_Function, TF_FunctionToFunctionDef, TFC_BeginTrace,
                     TFC_DeleteTrace, TFC_EndTrace, TFC_Trace, TFC_TraceAddParameter, TFC_TraceCapture,
                     TFC_TraceNumCaptures, TFE_ContextAddFunctionDef, TFE_ContextGetFunctionDef,
                     TFE_ContextRemoveFunction, TFE_DeleteOp, TFE_Execute, TFE_NewOp, TFE_Op, TFE_OpAddInput,
                     TFE_TensorHandle)

from tfc._bindings.context cimport context
from tfc._bindings.handles cimport Handles, borrowed_handles, empty_handles
from tfc._bindings.scratch cimport Array, Buffer, encode
from tfc._bindings.status cimport Status, check_status, shared_status
from tfc._bindings.tensor cimport Tensor, tensor_of_handle

import threading

from tfc._wire import Message


cdef enum:
    FUNCTION_SIGNATURE = 1
    SIGNATURE_NAME = 1
    SIGNATURE_OUTPUTS = 3

cdef object this_thread = threading.local()


@cython.final
@cython.no_gc
cdef class ContextFunction:
    """Keeps a serialized FunctionDef in the context. Each of its arguments and results is a single tensor."""

    cdef readonly str name
    cdef readonly list captures  # The last arguments of every call.
    cdef int result_count
    cdef bytes added_name
    cdef Status removal  # Made early, since __dealloc__ cannot fail.
    cdef TFE_Op* idle  # The GIL guards it.

    def __cinit__(self, bytes serialized not None, captures=()):
        cdef const char* proto = serialized
        cdef size_t length = len(serialized)
        signature = Message(serialized).message(FUNCTION_SIGNATURE)
        self.name, self.result_count = signature.string(SIGNATURE_NAME), len(signature.messages(SIGNATURE_OUTPUTS))
        self.captures, self.removal = list(captures), Status()
        name = encode(self.name)
        with nogil:
            TFE_ContextAddFunctionDef(context, proto, length, self.removal.pointer)
        self.removal.raise_if_failed()
        self.added_name = name

    def __dealloc__(self):
        cdef const char* name
        TFE_DeleteOp(self.idle)
        if self.added_name is not None:
            name = self.added_name
            with nogil:  # It waits for the calls that other threads are making.
                TFE_ContextRemoveFunction(context, name, self.removal.pointer)

    def serialized(self):
        cdef Status status = Status()
        cdef Buffer buffer = Buffer()
        TFE_ContextGetFunctionDef(context, self.added_name, buffer.pointer, status.pointer)
        status.raise_if_failed()
        return buffer.read()

    def call(self, list arguments not None):
        cdef Status status = Status.__new__(Status)
        cdef Handles results = empty_handles(self.result_count)
        cdef int count = results.count
        cdef TFE_Op* op = self.idle
        self.idle = NULL
        if op == NULL:
            op = TFE_NewOp(context, self.added_name, shared_status)
            check_status(shared_status)
        try:
            add_inputs(op, arguments)
            add_inputs(op, self.captures)
            with nogil:
                TFE_Execute(op, results.items, &count, status.pointer)
            check_status(status.pointer)
            self.idle, op = op, self.idle  # Another thread may have left its own meanwhile.
        finally:
            TFE_DeleteOp(op)
        return results.take()


cdef add_inputs(TFE_Op* op, list tensors):
    for tensor in tensors:
        TFE_OpAddInput(op, (<Tensor?>tensor).handle, shared_status)
        check_status(shared_status)


def current_trace():
    """This thread's innermost Trace, or None."""
    return getattr(this_thread, "trace", None)


@cython.final
cdef class Trace:
    """Inside its `with` block, the ops of this thread become the nodes of a function."""

    cdef TFC_Trace* pointer
    cdef Trace outer
    cdef public bint has_custom_gradient, has_new_variable

    def __enter__(self):
        cdef Status status = Status()
        self.pointer = TFC_BeginTrace(context, status.pointer)
        status.raise_if_failed()
        self.outer, this_thread.trace = current_trace(), self
        return self

    def __exit__(self, *exception):
        TFC_DeleteTrace(self.pointer)
        self.pointer = NULL
        this_thread.trace = self.outer

    def add_parameter(self, dtype, shape):
        cdef Status status = Status()
        cdef Array dims = Array(len(shape or ()), sizeof(int64_t))
        for axis, size in enumerate(shape or ()):
            (<int64_t*>dims.data)[axis] = -1 if size is None else size
        cdef TFE_TensorHandle* handle = TFC_TraceAddParameter(
            self.pointer, <TF_DataType><int>dtype, <int64_t*>dims.data, -1 if shape is None else len(shape),
            status.pointer)
        status.raise_if_failed()
        return tensor_of_handle(handle)

    def finish(self, name, list results not None):
        """Return the ContextFunction."""
        cdef Status status = Status()
        cdef Buffer buffer = Buffer()
        cdef Handles handles = borrowed_handles(results)
        cdef TF_Function* function = TFC_EndTrace(self.pointer, encode(name), handles.items, handles.count,
                                                  status.pointer)
        status.raise_if_failed()
        TF_FunctionToFunctionDef(function, buffer.pointer, status.pointer)
        TF_DeleteFunction(function)
        status.raise_if_failed()
        return ContextFunction(buffer.read(), [tensor_of_handle(TFC_TraceCapture(self.pointer, index))
                                               for index in range(TFC_TraceNumCaptures(self.pointer))])
