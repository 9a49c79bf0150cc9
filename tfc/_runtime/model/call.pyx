from tfc._runtime.core.base cimport Arena
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.named_list cimport NamedList, named_list_find, named_list_suggest
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_text
from tfc._runtime.core.status cimport Status, arena_new, status_fail, status_prefix
from tfc._runtime.core.tensor cimport Tensor, tensor_share
from tfc._runtime.graph.graph cimport TF_Output
from tfc._runtime.graph.request cimport Request, request_of
from tfc._runtime.model.signatures cimport ModelSignature, TensorSpec, tensor_spec_at, tensor_spec_check_usable
from tfc._runtime.plan.session cimport Session, session_run


cdef struct SignatureCall:
    const ModelSignature* signature
    Arena* scratch
    Status* status
    Tensor** given  # For each of the signature's inputs, a value or NULL.
    Tensor** echoes  # For each output, the fed value that it is, or NULL. A session refuses to fetch a feed.
    Tensor** feed_values
    Request request


cdef bint check_count(const NamedList* specs, NamedTensors tensors, const char* role, Status* status) noexcept nogil:
    if tensors.names != NULL or tensors.count == specs.count or tensors.count == 0:
        return True
    status_fail(status, TF_INVALID_ARGUMENT, "without names, the number of %ss must be %d, not %d", role, specs.count,
                tensors.count)
    return named_list_suggest(specs, "signature", status)


cdef int find_spec(const NamedList* specs, NamedTensors tensors, int position, const char* role,
                   Status* status) noexcept nogil:
    """The index of the one that a client means at a position of its arrays, or -1."""
    cdef int index = position
    if tensors.names != NULL:
        if tensors.names[position] == NULL:
            status_fail(status, TF_INVALID_ARGUMENT, "the name of %s %d is NULL", role, position)
            return -1
        index = named_list_find(specs, tensors.names[position])
    if index < 0:
        status_fail(status, TF_INVALID_ARGUMENT, "no %s '%s'", role, tensors.names[position])
        named_list_suggest(specs, "signature", status)
    return index


cdef bint check_value(const TensorSpec* spec, const Tensor* value, Status* status) noexcept nogil:
    cdef Shape merged = spec.shape
    if value == NULL:
        return status_fail(status, TF_INVALID_ARGUMENT, "the tensor for input '%s' is NULL", spec.name)
    if value.dtype != spec.dtype:
        return status_fail(status, TF_INVALID_ARGUMENT, "input '%s': expected %s, got %s", spec.name,
                           dtype_name(spec.dtype), dtype_name(value.dtype))
    return shape_merge(&merged, &value.shape) or status_fail(
        status, TF_INVALID_ARGUMENT, "input '%s': expected shape %s, got %s", spec.name, shape_text(&spec.shape).chars,
        shape_text(&value.shape).chars)


cdef bint place_inputs(SignatureCall* self, NamedTensors inputs) noexcept nogil:
    cdef const NamedList* specs = &self.signature.inputs
    cdef const TensorSpec* spec
    cdef int i, index
    self.given = <Tensor**>arena_new(self.scratch, specs.count, sizeof(Tensor*), self.status)
    if self.given == NULL or not check_count(specs, inputs, "input", self.status):
        return False
    for i in range(inputs.count):
        index = find_spec(specs, inputs, i, "input", self.status)
        if index < 0:
            return False
        spec = tensor_spec_at(specs, index)
        if self.given[index] != NULL:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "input '%s' is given twice", spec.name)
        if not (tensor_spec_check_usable(spec, self.status) and check_value(spec, inputs.values[i], self.status)):
            return False
        self.given[index] = inputs.values[i]
    return True


cdef bint choose_feeds(SignatureCall* self) noexcept nogil:
    """In the signature's order, so that one plan serves every order of names."""
    cdef const NamedList* specs = &self.signature.inputs
    cdef TF_Output* feeds = <TF_Output*>arena_new(self.scratch, specs.count, sizeof(TF_Output), self.status)
    cdef const TensorSpec* spec
    cdef int i
    self.request.feeds = feeds
    self.feed_values = <Tensor**>arena_new(self.scratch, specs.count, sizeof(Tensor*), self.status)
    if feeds == NULL or self.feed_values == NULL:
        return False
    for i in range(specs.count):
        spec = tensor_spec_at(specs, i)
        if self.given[i] != NULL:
            feeds[self.request.feed_count] = spec.output
            self.feed_values[self.request.feed_count] = self.given[i]
            self.request.feed_count += 1
        elif not spec.has_default:
            return tensor_spec_check_usable(spec, self.status) and status_fail(
                self.status, TF_INVALID_ARGUMENT, "missing input '%s'", spec.name)
    return True


cdef bint choose_fetches(SignatureCall* self, NamedTensors outputs) noexcept nogil:
    cdef const NamedList* specs = &self.signature.outputs
    cdef TF_Output* fetches = <TF_Output*>arena_new(self.scratch, outputs.count, sizeof(TF_Output), self.status)
    cdef const TensorSpec* spec
    cdef int i, index
    self.request.fetches = fetches
    self.echoes = <Tensor**>arena_new(self.scratch, outputs.count, sizeof(Tensor*), self.status)
    if fetches == NULL or self.echoes == NULL or not check_count(specs, outputs, "output", self.status):
        return False
    if outputs.count == 0:
        status_fail(self.status, TF_INVALID_ARGUMENT, "a run needs at least one output")
        return named_list_suggest(specs, "signature", self.status)
    for i in range(outputs.count):
        index = find_spec(specs, outputs, i, "output", self.status)
        if index < 0:
            return False
        spec = tensor_spec_at(specs, index)
        if not tensor_spec_check_usable(spec, self.status):
            return False
        if spec.same_input >= 0:
            self.echoes[i] = self.given[spec.same_input]
        if self.echoes[i] == NULL:
            fetches[self.request.fetch_count] = spec.output
            self.request.fetch_count += 1
    return True


cdef void insert_echoes(SignatureCall* self, Tensor* results, int count) noexcept nogil:
    """Spreads the fetched results, which come first, to their places."""
    cdef int i, unplaced = self.request.fetch_count
    for i in reversed(range(count)):
        if self.echoes[i] == NULL:
            unplaced -= 1
            results[i] = results[unplaced]
        else:
            tensor_share(&results[i], self.echoes[i])


cdef bint signature_call(const ModelSignature* signature, Session* session, NamedTensors inputs, NamedTensors outputs,
                         Tensor* results, Arena* scratch, Status* status) noexcept nogil:
    cdef SignatureCall self = SignatureCall(signature=signature, scratch=scratch, status=status, given=NULL,
                                            echoes=NULL, feed_values=NULL,
                                            request=request_of(NULL, 0, NULL, 0, NULL, 0))
    if not (place_inputs(&self, inputs) and choose_feeds(&self) and choose_fetches(&self, outputs)):
        return status_prefix(status, "signature '%s'", signature.key)
    if not session_run(session, &self.request, self.feed_values, results, session.engine.config.timeout_ms, NULL,
                       status):
        return False
    insert_echoes(&self, results, outputs.count)
    return True
