"""Owners of C's tapes and accumulators, and custom gradients. All take and give flat lists of Tensors."""

cimport cython
from cpython.ref cimport Py_DECREF, Py_INCREF
from libtfc cimport (TF_OK, TF_UNKNOWN, TF_GetCode, TF_SetStatus, TF_Status, TFC_ApplyCustomGradient,
                     TFC_DeleteForwardAccumulator, TFC_DeleteTape, TFC_ForwardAccumulator, TFC_ForwardAccumulatorJVP,
                     TFC_ForwardAccumulatorStart, TFC_ForwardAccumulatorStop, TFC_ForwardAccumulatorWatch,
                     TFC_NewForwardAccumulator, TFC_NewTape, TFC_Tape, TFC_TapeGradient, TFC_TapeNumWatchedVariables,
                     TFC_TapeReset, TFC_TapeStart, TFC_TapeStop, TFC_TapeWatch, TFC_TapeWatchedVariable,
                     TFC_TensorHandleSetTrainable, TFE_TensorHandle, TFE_TensorHandleCopySharingTensor)

from tfc._bindings.context cimport context
from tfc._bindings.handles cimport Handles, borrowed_handles, empty_handles
from tfc._bindings.status cimport Status
from tfc._bindings.tensor cimport Tensor, tensor_of_handle

import threading
import weakref

from tfc._bindings.tensor import copy_to_tensor


class ThreadState(threading.local):
    def __init__(self):
        self.recorders = []  # Those that are started.
        self.failure = None  # What a custom gradient raised, on its way through C.


cdef object this_thread = ThreadState()
cdef Tensor AN_INTEGER = copy_to_tensor(0)


def has_recorders():
    """Whether this thread has started any tape or accumulator."""
    return bool(this_thread.recorders)


def set_trainable(Tensor handle not None, bint is_trainable):
    cdef Status status = Status()
    TFC_TensorHandleSetTrainable(handle.handle, is_trainable, status.pointer)
    status.raise_if_failed()


cdef raise_any_failure(Status status):
    failure, this_thread.failure = this_thread.failure, None
    try:
        if failure is not None:
            raise failure
    finally:
        failure = None  # Its traceback holds this frame.
    status.raise_if_failed()


cdef class Recorder:
    """As a context manager it keeps other threads out, which C leaves to its caller. So does being started."""

    cdef readonly bint is_started
    cdef set rules  # Those that C may still call. They are held here, where the garbage collector sees them.
    cdef object user
    cdef int uses

    def __cinit__(self):
        self.rules = set()

    def __enter__(self):
        thread = threading.get_ident()
        if self.uses > 0 and self.user != thread:
            raise RuntimeError("a tape or an accumulator serves one thread at a time, and another is using this one")
        self.user = thread
        self.uses += 1

    def __exit__(self, *exception):
        self.uses -= 1

    cdef void switch(self, bint is_on, TF_Status* status) noexcept:
        pass

    def start(self):
        cdef Status status = Status()
        with self:
            self.switch(True, status.pointer)
            status.raise_if_failed()
            this_thread.recorders.append(self)
            self.is_started = True
            self.uses += 1

    def stop(self):
        cdef Status status = Status()
        with self:
            self.switch(False, status.pointer)
            status.raise_if_failed()
            this_thread.recorders.remove(self)
            self.is_started = False
            self.uses -= 1


@cython.final
cdef class Tape(Recorder):
    cdef TFC_Tape* pointer

    def __cinit__(self, bint is_persistent, bint watches_variables):
        cdef Status status = Status()
        self.pointer = TFC_NewTape(context, is_persistent, watches_variables, status.pointer)
        status.raise_if_failed()

    def __dealloc__(self):
        TFC_DeleteTape(self.pointer)

    cdef void switch(self, bint is_on, TF_Status* status) noexcept:
        if is_on:
            TFC_TapeStart(self.pointer, status)
        else:
            TFC_TapeStop(self.pointer, status)

    @property
    def is_spent(self):
        """Whether it has given its one set of gradients. Any other tape would ignore the integer."""
        cdef Status status = Status()
        TFC_TapeWatch(self.pointer, AN_INTEGER.handle, status.pointer)
        return TF_GetCode(status.pointer) != TF_OK

    def reset(self):
        with self:
            TFC_TapeReset(self.pointer)

    def watch(self, Tensor tensor not None):
        cdef Status status = Status()
        with self:
            TFC_TapeWatch(self.pointer, tensor.handle, status.pointer)
        status.raise_if_failed()

    def watched_handles(self):
        with self:
            return [tensor_of_handle(TFC_TapeWatchedVariable(self.pointer, index))
                    for index in range(TFC_TapeNumWatchedVariables(self.pointer))]

    def gradient(self, list targets not None, list output_gradients not None, list sources not None):
        """For each source its gradient and the rows that this holds. Either may be None."""
        cdef Status status = Status()
        cdef Handles ys = borrowed_handles(targets), seeds = borrowed_handles(output_gradients)
        cdef Handles xs = borrowed_handles(sources), gradients = empty_handles(xs.count), rows = empty_handles(xs.count)
        if seeds.count != ys.count:
            raise ValueError(f"there are {ys.count} targets, but {seeds.count} output gradients")
        with self, nogil:
            TFC_TapeGradient(self.pointer, ys.items, seeds.items, ys.count, xs.items, gradients.items, rows.items,
                             xs.count, status.pointer)
        raise_any_failure(status)
        return list(zip(gradients.take(), rows.take()))


@cython.final
cdef class Accumulator(Recorder):
    cdef TFC_ForwardAccumulator* pointer

    def __cinit__(self):
        cdef Status status = Status()
        self.pointer = TFC_NewForwardAccumulator(context, status.pointer)
        status.raise_if_failed()

    def __dealloc__(self):
        TFC_DeleteForwardAccumulator(self.pointer)

    cdef void switch(self, bint is_on, TF_Status* status) noexcept:
        if is_on:
            TFC_ForwardAccumulatorStart(self.pointer, status)
        else:
            TFC_ForwardAccumulatorStop(self.pointer, status)

    def watch(self, Tensor primal not None, Tensor tangent not None):
        cdef Status status = Status()
        with self:
            TFC_ForwardAccumulatorWatch(self.pointer, primal.handle, tangent.handle, status.pointer)
        status.raise_if_failed()

    def jvp(self, Tensor tensor not None):
        cdef Status status = Status()
        cdef TFE_TensorHandle* tangent = NULL
        with self:
            tangent = TFC_ForwardAccumulatorJVP(self.pointer, tensor.handle, status.pointer)
        status.raise_if_failed()
        return None if tangent == NULL else tensor_of_handle(tangent)


class Rule:
    """A custom gradient. C has only a weak reference, or a closure that refers to its tape could never be freed."""

    def __init__(self, function):
        self.function = function
        self.keepers = [(<Recorder>recorder).rules for recorder in this_thread.recorders]
        for keeper in self.keepers:
            keeper.add(self)


cdef void forget_rule(void* reference) noexcept with gil:
    rule = (<object>reference)()
    Py_DECREF(<object>reference)
    if rule is not None:
        for keeper in rule.keepers:
            keeper.discard(rule)


cdef void call_rule(void* reference, TFE_TensorHandle* const* output_gradients, int output_count,
                    TFE_TensorHandle** input_gradients, int input_count, TF_Status* status) noexcept with gil:
    cdef Handles given, computed
    cdef int index
    try:
        given = empty_handles(output_count)
        for index in range(output_count):
            if output_gradients[index] != NULL:
                given.items[index] = TFE_TensorHandleCopySharingTensor(output_gradients[index], status)
        computed = borrowed_handles((<object>reference)().function(given.take()))
        for index in range(min(input_count, computed.count)):
            if computed.items[index] != NULL:
                input_gradients[index] = TFE_TensorHandleCopySharingTensor(computed.items[index], status)
    except BaseException as failure:
        this_thread.failure = failure
        TF_SetStatus(status, TF_UNKNOWN, "the custom gradient raised an exception")


def apply_custom_gradient(list inputs not None, list results not None, function):
    """Return the results as new Tensors. The function maps a list of their gradients to a list of the inputs'."""
    cdef Status status = Status()
    cdef Handles xs = borrowed_handles(inputs), ys = borrowed_handles(results), outputs = empty_handles(ys.count)
    rule = Rule(function)
    reference = weakref.ref(rule)
    Py_INCREF(reference)
    with nogil:
        TFC_ApplyCustomGradient(context, xs.items, xs.count, ys.items, outputs.items, ys.count, call_rule,
                                <void*>reference, forget_rule, status.pointer)
    raise_any_failure(status)
    return outputs.take()
