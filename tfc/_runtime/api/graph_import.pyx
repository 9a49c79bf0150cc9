from tfc._runtime.api.support cimport buffer_bytes, check_array
from tfc._runtime.core.base cimport (
    Slice, Vector, arena_copy, arena_free, copy_bytes, memory_alloc_zeroed, memory_free, slice_of, vector_free,
    vector_push, vector_push_pointer,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_Buffer
from tfc._runtime.core.status cimport Status, allocated, either, not_null, status_clear, status_fail
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output
from tfc._runtime.graph.import_options cimport ImportOptions, ImportResults, InputMapping
from tfc._runtime.graph.importer cimport graph_import


cdef public ImportOptions* TF_NewImportGraphDefOptions() noexcept nogil:
    return <ImportOptions*>memory_alloc_zeroed(1, sizeof(ImportOptions))


cdef public void TF_DeleteImportGraphDefOptions(ImportOptions* options) noexcept nogil:
    if options != NULL:
        arena_free(&options.strings)
        vector_free(&options.mappings)
        vector_free(&options.control_dependencies)
        vector_free(&options.return_outputs)
        vector_free(&options.return_operations)
        memory_free(options)


cdef Slice keep(ImportOptions* options, const char* text) noexcept nogil:
    cdef const char* copy = arena_copy(&options.strings, slice_of(text))
    options.is_incomplete |= copy == NULL
    return slice_of(either(copy == NULL, "", copy))


cdef void add_name(ImportOptions* options, Vector* names, const char* name, int index,
                   TF_Output replacement) noexcept nogil:
    cdef InputMapping* added = <InputMapping*>vector_push(names, sizeof(InputMapping))
    options.is_incomplete |= added == NULL
    if added != NULL:
        added[0] = InputMapping(name=keep(options, name).data, index=index, replacement=replacement)


cdef public void TF_ImportGraphDefOptionsSetPrefix(ImportOptions* options, const char* prefix) noexcept nogil:
    if options != NULL:
        options.prefix = keep(options, prefix)


cdef public void TF_ImportGraphDefOptionsSetDefaultDevice(ImportOptions* options, const char* device) noexcept nogil:
    if options != NULL:
        options.default_device = keep(options, device)


cdef public void TF_ImportGraphDefOptionsSetUniquifyNames(ImportOptions* options, unsigned char on) noexcept nogil:
    if options != NULL:
        options.uniquifies_names = on


cdef public void TF_ImportGraphDefOptionsSetUniquifyPrefix(ImportOptions* options, unsigned char on) noexcept nogil:
    if options != NULL:
        options.uniquifies_prefix = on


cdef public void TF_ImportGraphDefOptionsSetValidateColocationConstraints(ImportOptions* options,
                                                                          unsigned char on) noexcept nogil:
    if options != NULL:
        options.ignores_colocations = not on


cdef public void TF_ImportGraphDefOptionsAddInputMapping(ImportOptions* options, const char* name, int index,
                                                         TF_Output replacement) noexcept nogil:
    if index == CONTROL_SLOT:
        replacement.index = CONTROL_SLOT
    if options != NULL:
        add_name(options, &options.mappings, name, index, replacement)


cdef public void TF_ImportGraphDefOptionsRemapControlDependency(ImportOptions* options, const char* name,
                                                                Operation* replacement) noexcept nogil:
    if options != NULL:
        add_name(options, &options.mappings, name, CONTROL_SLOT, TF_Output(replacement, CONTROL_SLOT))


cdef public void TF_ImportGraphDefOptionsAddControlDependency(ImportOptions* options,
                                                              Operation* operation) noexcept nogil:
    if options != NULL:
        options.is_incomplete |= not vector_push_pointer(&options.control_dependencies, operation)


cdef public void TF_ImportGraphDefOptionsAddReturnOutput(ImportOptions* options, const char* name,
                                                         int index) noexcept nogil:
    if options != NULL:
        add_name(options, &options.return_outputs, name, index, TF_Output(NULL, 0))


cdef public void TF_ImportGraphDefOptionsAddReturnOperation(ImportOptions* options, const char* name) noexcept nogil:
    if options != NULL:
        add_name(options, &options.return_operations, name, CONTROL_SLOT, TF_Output(NULL, 0))


cdef public int TF_ImportGraphDefOptionsNumReturnOutputs(const ImportOptions* options) noexcept nogil:
    return 0 if options == NULL else <int>options.return_outputs.count


cdef public int TF_ImportGraphDefOptionsNumReturnOperations(const ImportOptions* options) noexcept nogil:
    return 0 if options == NULL else <int>options.return_operations.count


cdef public void TF_DeleteImportGraphDefResults(ImportResults* results) noexcept nogil:
    if results != NULL:
        arena_free(&results.arena)
        memory_free(results)


cdef public void TF_ImportGraphDefResultsReturnOutputs(ImportResults* results, int* count,
                                                       TF_Output** outputs) noexcept nogil:
    if count != NULL:
        count[0] = 0 if results == NULL else results.output_count
    if outputs != NULL:
        outputs[0] = NULL if results == NULL else results.outputs


cdef public void TF_ImportGraphDefResultsReturnOperations(ImportResults* results, int* count,
                                                          Operation*** operations) noexcept nogil:
    if count != NULL:
        count[0] = 0 if results == NULL else results.operation_count
    if operations != NULL:
        operations[0] = NULL if results == NULL else results.operations


cdef public void TF_ImportGraphDefResultsMissingUnusedInputMappings(ImportResults* results, int* count,
                                                                    const char*** names, int** indexes) noexcept nogil:
    if count != NULL:
        count[0] = 0 if results == NULL else results.missing_count
    if names != NULL:
        names[0] = NULL if results == NULL else results.missing_names
    if indexes != NULL:
        indexes[0] = NULL if results == NULL else results.missing_indexes


cdef public ImportResults* TF_GraphImportGraphDefWithResults(Graph* graph, const TF_Buffer* graph_def,
                                                             const ImportOptions* options,
                                                             Status* status) noexcept nogil:
    cdef ImportResults* results = <ImportResults*>memory_alloc_zeroed(1, sizeof(ImportResults))
    status_clear(status)
    if (allocated(results != NULL, status) and not_null(graph, "the graph", status)
            and not_null(graph_def, "the GraphDef", status)
            and graph_import(graph, buffer_bytes(graph_def), options, results, status)):
        return results
    TF_DeleteImportGraphDefResults(results)
    return NULL


cdef public void TF_GraphImportGraphDef(Graph* graph, const TF_Buffer* graph_def, const ImportOptions* options,
                                        Status* status) noexcept nogil:
    TF_DeleteImportGraphDefResults(TF_GraphImportGraphDefWithResults(graph, graph_def, options, status))


cdef public void TF_GraphImportGraphDefWithReturnOutputs(Graph* graph, const TF_Buffer* graph_def,
                                                         const ImportOptions* options, TF_Output* outputs, int count,
                                                         Status* status) noexcept nogil:
    cdef ImportResults* results
    if (count != TF_ImportGraphDefOptionsNumReturnOutputs(options)
            or TF_ImportGraphDefOptionsNumReturnOperations(options)):
        status_fail(status, TF_INVALID_ARGUMENT, "the options must ask for %d outputs and for no operations", count)
        return
    if not check_array(outputs, count, "outputs", status):
        return
    results = TF_GraphImportGraphDefWithResults(graph, graph_def, options, status)
    if results != NULL:
        copy_bytes(outputs, results.outputs, count * sizeof(TF_Output))
    TF_DeleteImportGraphDefResults(results)
