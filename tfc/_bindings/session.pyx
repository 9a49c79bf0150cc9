cimport cython
from libtfc cimport (TF_Buffer, TF_CloseSession, TF_DataTypeSize, TF_DeleteSession, TF_DeleteSessionOptions,
                     TF_DeleteTensor, TF_LoadSessionFromSavedModel, TF_NewSession, TF_NewSessionOptions, TF_Operation,
                     TF_Output, TF_Session, TF_SessionOptions, TF_SessionRun, TF_Tensor, TF_TensorByteSize,
                     TF_TensorData, TF_TensorType, TFC_NamedOutput, TFC_SaveSession, TFC_SessionOptionsConfineFiles,
                     TFC_SessionOptionsSetThreads, TFC_SignatureDefinition, TFE_NewTensorHandle, TFE_TensorHandle)

from tfc._bindings.arrays cimport copy_of_handle
from tfc._bindings.graph cimport Graph, operation_in, output_in
from tfc._bindings.scratch cimport Array, Buffer, encode
from tfc._bindings.status cimport Status, check_status, shared_status
from tfc._bindings.tensor cimport Tensor, tensor_of_handle

import operator
import os

from tfc.errors import CancelledError


cdef class Options:
    """Owns a TF_SessionOptions."""

    cdef TF_SessionOptions* pointer

    def __cinit__(self, threads, confine_files):
        cdef Status status = Status()
        if threads is not None and not 0 < operator.index(threads) < 2**31:
            raise ValueError(f"threads must be a positive number or None, got {threads}")
        self.pointer = TF_NewSessionOptions()
        if self.pointer == NULL:
            raise MemoryError
        TFC_SessionOptionsSetThreads(self.pointer, threads or 0, status.pointer)
        status.raise_if_failed()
        if confine_files is True:
            TFC_SessionOptionsConfineFiles(self.pointer, NULL, status.pointer)
        elif confine_files is not False:
            folder = os.fsencode(confine_files)
            if b"\0" in folder:
                raise ValueError(f"the folder {confine_files!r} holds a NUL")
            TFC_SessionOptionsConfineFiles(self.pointer, folder, status.pointer)
        status.raise_if_failed()

    def __dealloc__(self):
        TF_DeleteSessionOptions(self.pointer)


@cython.no_gc_clear  # __dealloc__ needs the status.
cdef class SessionOwner:
    """Owns a TF_Session. Each run holds a reference to this, so the session is deleted only after the last."""

    cdef TF_Session* pointer
    cdef Graph graph
    cdef Status status  # Made beforehand, since __dealloc__ must not fail.

    def __cinit__(self, Graph graph not None):
        self.graph = graph
        self.status = Status()

    def __dealloc__(self):
        if self.pointer != NULL:
            TF_DeleteSession(self.pointer, self.status.pointer)


@cython.final
cdef class CallMemory:
    """Keeps the strings and arrays that it gives for as long as it lives."""

    cdef list kept

    def __cinit__(self):
        self.kept = []

    cdef const char* path(self, path) except NULL:
        if b"\0" in (encoded := os.fsencode(path)):
            raise ValueError(f"a path cannot hold a NUL: {path!r}")
        self.kept.append(encoded)
        return <bytes>encoded

    cdef const char* text(self, text) except NULL:
        cdef bytes encoded = encode(text)
        self.kept.append(encoded)
        return <char*>encoded

    cdef void* array(self, count, size_t item_size) except? NULL:
        cdef Array array = Array(count, item_size)
        self.kept.append(array)
        return array.data

    cdef const char** texts(self, list texts) except? NULL:
        cdef const char** items = <const char**>self.array(len(texts), sizeof(char*))
        for index, text in enumerate(texts):
            items[index] = self.text(text)
        return items

    cdef TFC_NamedOutput* named_outputs(self, Graph graph, dict outputs) except? NULL:
        cdef TFC_NamedOutput* items = <TFC_NamedOutput*>self.array(len(outputs), sizeof(TFC_NamedOutput))
        for index, (name, key) in enumerate(outputs.items()):
            items[index].name = self.text(name)
            items[index].output = output_in(graph, key).value
        return items


cdef restore(SessionOwner owner, Options options, folder, list tags):
    cdef CallMemory memory = CallMemory()
    cdef const char* path = memory.path(folder)
    cdef const char** tag_array = memory.texts(tags)
    cdef int count = len(tags)
    with nogil:
        owner.pointer = TF_LoadSessionFromSavedModel(options.pointer, NULL, path, tag_array, count, owner.graph.pointer,
                                                     NULL, owner.status.pointer)


cdef class Runner:
    """A session, which any thread may run or close at any time.

    With a folder, the empty graph receives the SavedModel's that has these tags.
    """

    cdef SessionOwner owner  # None once closed.

    def __cinit__(self, Graph graph not None, threads, folder=None, tags=(), *, confine_files=False):
        cdef Options options = Options(threads, confine_files)
        self.owner = SessionOwner(graph)
        if folder is None:
            self.owner.pointer = TF_NewSession(graph.pointer, options.pointer, self.owner.status.pointer)
        else:
            restore(self.owner, options, folder, list(tags))
        self.owner.status.raise_if_failed()

    cdef SessionOwner open_session(self):
        if self.owner is None:
            raise CancelledError("the session or model has been closed")
        return self.owner

    @property
    def graph(self):
        return self.open_session().graph

    def output(self, key):
        return output_in(self.graph, key)

    def save(self, folder, list signatures not None, list tags not None):
        """As TFC_SaveSession. A signature is a key, a dict of inputs and a dict of outputs."""
        cdef SessionOwner session = self.open_session()
        cdef CallMemory memory = CallMemory()
        cdef Status status = Status()
        cdef const char* path = memory.path(folder)
        cdef const char** tag_array = memory.texts(tags)
        cdef int count = len(signatures), tag_count = len(tags)
        cdef TFC_SignatureDefinition* definitions = <TFC_SignatureDefinition*>memory.array(
            count, sizeof(TFC_SignatureDefinition))
        for index, (key, inputs, outputs) in enumerate(signatures):
            definitions[index].key = memory.text(key)
            definitions[index].inputs = memory.named_outputs(session.graph, inputs)
            definitions[index].outputs = memory.named_outputs(session.graph, outputs)
            definitions[index].num_inputs, definitions[index].num_outputs = len(inputs), len(outputs)
        with nogil:
            TFC_SaveSession(session.pointer, path, definitions, count, tag_array, tag_count, status.pointer)
        status.raise_if_failed()

    def close(self):
        cdef SessionOwner owner = self.owner
        self.owner = None
        if owner is not None:
            with nogil:
                TF_CloseSession(owner.pointer, owner.status.pointer)
            owner.status.raise_if_failed()


cdef Array output_array(Graph graph, list keys):
    cdef Array array = Array(len(keys), sizeof(TF_Output))
    for index in range(len(keys)):
        (<TF_Output*>array.data)[index] = output_in(graph, keys[index]).value
    return array


cdef bint shares_numbers(const TF_Tensor* tensor, TF_Tensor** others, int count) noexcept:
    cdef size_t address = <size_t>TF_TensorData(tensor)
    for index in range(count):
        if address - <size_t>TF_TensorData(others[index]) < TF_TensorByteSize(others[index]):
            return TF_DataTypeSize(TF_TensorType(tensor)) > 0
    return False


@cython.final
cdef class Step:
    """A run with its names resolved. It does not keep the graph of a closed session alive."""

    cdef Runner runner
    cdef Array feeds, fetches, targets
    cdef int feed_count, fetch_count, target_count
    cdef list sources  # For each result, its place among the feeds followed by the fetches.

    def __cinit__(self, Runner runner not None, list feeds not None, list fetches not None, list targets not None):
        cdef Graph graph = runner.graph
        places = {output: index for index, output in enumerate(feeds)}
        computed = [output for output in dict.fromkeys(fetches) if output not in places]  # C refuses to fetch a feed.
        places.update({output: len(feeds) + index for index, output in enumerate(computed)})
        self.sources = [places[output] for output in fetches]
        self.runner = runner
        self.feed_count, self.fetch_count, self.target_count = len(feeds), len(computed), len(targets)
        self.feeds = output_array(graph, feeds)
        self.fetches = output_array(graph, computed)
        self.targets = Array(len(targets), sizeof(TF_Operation*))
        for index in range(len(targets)):
            (<TF_Operation**>self.targets.data)[index] = operation_in(graph, targets[index]).pointer

    def run(self, list values not None):
        """Take a Tensor for each feed, and return one for each fetch. No result shares numbers with a feed."""
        return self.run_with(values, NULL, NULL)

    def metadata(self, list values not None, bytes options not None):
        """Run with serialized RunOptions, and return only the serialized RunMetadata."""
        cdef TF_Buffer run_options = TF_Buffer(<const char*>options, len(options), NULL)
        cdef Buffer metadata = Buffer()
        self.run_with(values, &run_options, metadata.pointer)
        return metadata.read()

    cdef list run_with(self, list values, const TF_Buffer* options, TF_Buffer* metadata):
        cdef SessionOwner session = self.runner.open_session()
        cdef Array storage = Array(self.feed_count + self.fetch_count, sizeof(TF_Tensor*))
        cdef TF_Tensor** tensors = <TF_Tensor**>storage.data
        cdef Status status = Status()
        cdef list results = []
        cdef int index
        try:
            for index in range(self.feed_count):
                tensors[index] = (<Tensor?>values[index]).resolve()
            if self.fetch_count or self.target_count:
                with nogil:
                    TF_SessionRun(session.pointer, options, <TF_Output*>self.feeds.data, tensors, self.feed_count,
                                  <TF_Output*>self.fetches.data, tensors + self.feed_count, self.fetch_count,
                                  <const TF_Operation**>self.targets.data, self.target_count, metadata, status.pointer)
                status.raise_if_failed()
            for index in self.sources:
                results.append(result_of(tensors[index], shares_numbers(tensors[index], tensors, self.feed_count)))
        finally:
            for index in range(self.feed_count + self.fetch_count):
                TF_DeleteTensor(tensors[index])
        return results


cdef Tensor result_of(const TF_Tensor* tensor, bint needs_copy):
    cdef TFE_TensorHandle* handle = TFE_NewTensorHandle(tensor, shared_status)
    check_status(shared_status)
    cdef Tensor shared = tensor_of_handle(handle)
    return tensor_of_handle(copy_of_handle(shared.handle)) if needs_copy else shared
