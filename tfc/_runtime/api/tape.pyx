"""Tapes, forward accumulators and custom gradients."""

from tfc._runtime.api.support cimport begin_call, check_array, check_handles, clear_handles
from tfc._runtime.autodiff.accumulator cimport Accumulator, accumulator_new, accumulator_tangent, accumulator_watch
from tfc._runtime.autodiff.algebra cimport dense_gradient
from tfc._runtime.autodiff.backpropagation cimport Question, backpropagate
from tfc._runtime.autodiff.builder cimport Builder, Term, builder_array, builder_clear, builder_start, term_of_handle
from tfc._runtime.autodiff.custom_gradient cimport (
    CustomGradient, DataDeleter, GradientCallback, custom_gradient_new, custom_gradient_record,
)
from tfc._runtime.autodiff.identities cimport identity_map_sweep
from tfc._runtime.autodiff.tape cimport Tape, tape_clear, tape_new, tape_sweep, tape_watch
from tfc._runtime.core.base cimport counter_store, vector_pointer
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION, TF_OK, CBool
from tfc._runtime.core.status cimport Status, not_null, status_clear, status_fail, status_ok
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle, Identity, handle_identify
from tfc._runtime.tracing.observers cimport (
    Observer, observer_delete, observer_is_visible, observer_start, observer_stop, observers_follow,
)
from tfc._runtime.tracing.op_call cimport objects_release
from tfc._runtime.tracing.tracer cimport Site


cdef public Tape* TFC_NewTape(EagerContext* context, CBool is_persistent, CBool watches_variables,
                              Status* status) noexcept nogil:
    cdef Tape* tape = tape_new(context, status) if begin_call(context, "the context", status) else NULL
    if tape != NULL:
        tape.is_persistent, tape.watches_variables = is_persistent, watches_variables
    return tape


cdef public void TFC_DeleteTape(Tape* tape) noexcept nogil:
    observer_delete(<Observer*>tape)


cdef bint check_unspent(const Tape* tape, Status* status) noexcept nogil:
    return begin_call(tape, "the tape", status) and (not tape.is_spent or status_fail(
        status, TF_FAILED_PRECONDITION, "a tape that is not persistent gives gradients only once"))


cdef public void TFC_TapeStart(Tape* tape, Status* status) noexcept nogil:
    if check_unspent(tape, status):
        observer_start(&tape.observer, status)


cdef public void TFC_TapeStop(Tape* tape, Status* status) noexcept nogil:
    if begin_call(tape, "the tape", status) and not tape.is_spent and observer_stop(&tape.observer, status):
        tape_sweep(tape)


cdef public void TFC_TapeReset(Tape* tape) noexcept nogil:
    if tape != NULL:
        tape_clear(tape)
        objects_release(&tape.variables)
        tape.is_spent = False


cdef public void TFC_TapeWatch(Tape* tape, Handle* tensor, Status* status) noexcept nogil:
    if check_unspent(tape, status) and not_null(tensor, "the tensor handle", status):
        tape_watch(tape, tensor, status)


cdef public int TFC_TapeNumWatchedVariables(const Tape* tape) noexcept nogil:
    return 0 if tape == NULL else <int>tape.variables.count


cdef public Handle* TFC_TapeWatchedVariable(const Tape* tape, int index) noexcept nogil:
    if not 0 <= index < TFC_TapeNumWatchedVariables(tape):
        return NULL
    return <Handle*>object_retain(vector_pointer(&tape.variables, index))


cdef Term** terms_of(Builder* builder, Handle* const* handles, int count) noexcept nogil:
    cdef Term** terms = NULL if handles == NULL else <Term**>builder_array(builder, count, sizeof(Term*))
    cdef int i
    for i in range(0 if terms == NULL else count):
        terms[i] = NULL if handles[i] == NULL else term_of_handle(builder, handles[i])
    return terms


cdef Handle* client_handle(const Term* term) noexcept nogil:
    return NULL if term == NULL else <Handle*>object_retain(term.handle)


cdef void give_gradients(Term** terms, int count, Handle** gradients, Handle** rows, Status* status) noexcept nogil:
    cdef int i
    for i in range(count if rows == NULL else 0):
        terms[i] = dense_gradient(terms[i])
    for i in range(count if status.code == TF_OK else 0):
        gradients[i] = client_handle(terms[i])
        if rows != NULL and terms[i] != NULL:
            rows[i] = client_handle(terms[i].rows)


cdef public void TFC_TapeGradient(Tape* tape, Handle* const* targets, Handle* const* output_gradients, int target_count,
                                  Handle* const* sources, Handle** gradients, Handle** rows, int source_count,
                                  Status* status) noexcept nogil:
    cdef Question question = Question(NULL, NULL, target_count, NULL, source_count)
    cdef bint was_recording
    cdef Builder builder
    cdef Term** terms
    clear_handles(gradients, source_count)
    clear_handles(rows, source_count)
    if not (check_unspent(tape, status) and check_handles(targets, target_count, "targets", status)
            and check_handles(sources, source_count, "sources", status)
            and check_array(gradients, source_count, "gradients", status)):
        return
    was_recording = not tape.is_persistent and observer_is_visible(&tape.observer)
    if was_recording:
        observer_stop(&tape.observer, status)
    builder_start(&builder, Site(tape.observer.context, NULL, 0), status)
    question.targets = terms_of(&builder, targets, target_count)
    question.seeds = terms_of(&builder, output_gradients, target_count)
    question.sources = terms_of(&builder, sources, source_count)
    terms = backpropagate(tape, &builder, question)
    if terms != NULL:
        give_gradients(terms, source_count, gradients, rows, status)
    builder_clear(&builder)
    if was_recording and not tape.is_spent:  # The arguments were refused.
        observer_start(&tape.observer, status)


cdef public void TFC_TensorHandleSetTrainable(Handle* variable, CBool is_trainable, Status* status) noexcept nogil:
    cdef Identity* identity = handle_identify(variable, status) if begin_call(variable, "the handle", status) else NULL
    if identity != NULL:
        counter_store(&identity.is_frozen, not is_trainable)


cdef public CBool TFC_IsRecording(EagerContext* context, Handle* const* inputs, int count) noexcept nogil:
    cdef Status ignored = status_ok()
    cdef bint is_valid = context != NULL and check_handles(inputs, count, "inputs", &ignored)
    status_clear(&ignored)
    return is_valid and observers_follow(context, <Handle**>inputs, count)


cdef public void TFC_ApplyCustomGradient(EagerContext* context, Handle* const* inputs, int input_count,
                                         Handle* const* results, Handle** outputs, int output_count,
                                         GradientCallback callback, void* data, DataDeleter delete_data,
                                         Status* status) noexcept nogil:
    cdef CustomGradient* gradient
    status_clear(status)
    clear_handles(outputs, output_count)
    gradient = custom_gradient_new(callback, data, delete_data, status)
    if (gradient != NULL and not_null(context, "the context", status)
            and not_null(<void*>callback, "the function", status)
            and check_handles(inputs, input_count, "inputs", status)
            and check_handles(results, output_count, "results", status)
            and check_array(outputs, output_count, "outputs", status) and output_count > 0):
        custom_gradient_record(context, gradient, <Handle**>inputs, input_count, <Handle**>results, outputs,
                               output_count, status)
    object_release(gradient)


cdef public Accumulator* TFC_NewForwardAccumulator(EagerContext* context, Status* status) noexcept nogil:
    return accumulator_new(context, status) if begin_call(context, "the context", status) else NULL


cdef public void TFC_DeleteForwardAccumulator(Accumulator* accumulator) noexcept nogil:
    observer_delete(<Observer*>accumulator)


cdef public void TFC_ForwardAccumulatorStart(Accumulator* accumulator, Status* status) noexcept nogil:
    if begin_call(accumulator, "the accumulator", status):
        observer_start(&accumulator.observer, status)


cdef public void TFC_ForwardAccumulatorStop(Accumulator* accumulator, Status* status) noexcept nogil:
    if begin_call(accumulator, "the accumulator", status) and observer_stop(&accumulator.observer, status):
        identity_map_sweep(&accumulator.tangents)


cdef public void TFC_ForwardAccumulatorWatch(Accumulator* accumulator, Handle* primal, Handle* tangent,
                                             Status* status) noexcept nogil:
    if begin_call(accumulator, "the accumulator", status):
        accumulator_watch(accumulator, primal, tangent, status)


cdef public Handle* TFC_ForwardAccumulatorJVP(const Accumulator* accumulator, Handle* tensor,
                                              Status* status) noexcept nogil:
    if begin_call(accumulator, "the accumulator", status) and not_null(tensor, "the tensor handle", status):
        return <Handle*>object_retain(accumulator_tangent(accumulator, tensor))
    return NULL
