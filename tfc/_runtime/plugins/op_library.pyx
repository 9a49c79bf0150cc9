from posix.dlfcn cimport dlsym

from tfc._runtime.core.base cimport (
    Mutex, Slice, memory_alloc_zeroed, memory_free, mutex_lock, mutex_unlock, wire_put_bytes,
)
from tfc._runtime.core.public_types cimport TF_OK, TF_UNIMPLEMENTED
from tfc._runtime.core.status cimport Status, allocated, status_fail, status_pass_on, status_prefix
from tfc._runtime.formats.fields cimport OP_LIST_OP
from tfc._runtime.optimizers.plugin cimport GraphInitializer, optimizer_register
from tfc._runtime.plugins.linking cimport check_free_of_tensorflow, link_plugin


cdef extern from * nogil:
    """
    static _Thread_local void *library_in_progress;
    """
    void* library_in_progress

ctypedef void (*Initializer)() noexcept nogil

cdef Mutex loading
cdef OpLibrary* libraries


cdef void note_outcome(OpLibrary* library, const Status* outcome) noexcept nogil:
    if library.failure.code == TF_OK:
        status_pass_on(outcome, &library.failure)


cdef void library_note_op(Slice op_def, const Status* outcome) noexcept nogil:
    cdef OpLibrary* library = <OpLibrary*>library_in_progress
    if library != NULL:
        note_outcome(library, outcome)
        if outcome.code == TF_OK:
            wire_put_bytes(&library.ops, OP_LIST_OP, op_def)


cdef void library_note_kernel(const Status* outcome) noexcept nogil:
    cdef OpLibrary* library = <OpLibrary*>library_in_progress
    if library != NULL:
        note_outcome(library, outcome)
        library.has_kernels = True


cdef OpLibrary* find_loaded(const void* handle, const void* initializer) noexcept nogil:
    cdef OpLibrary* library = libraries
    while library != NULL and library.handle != handle and (initializer == NULL or library.initializer != initializer):
        library = library.next
    return library


cdef void initialize(OpLibrary* library) noexcept nogil:
    """dlsym also finds the TF_InitKernel of a library that this one needs, which may have run."""
    cdef void* initializer = dlsym(library.handle, "TF_InitKernel")
    if dlsym(library.handle, "SE_InitPlugin") != NULL:
        status_fail(&library.failure, TF_UNIMPLEMENTED, "it adds a device, but tfc runs only on the CPU")
        return
    if initializer != NULL and not library.has_kernels and find_loaded(NULL, initializer) == NULL:
        (<Initializer>initializer)()
    library.initializer = initializer
    if (library.ops.bytes.count == 0 and not library.has_kernels and library.failure.code == TF_OK
            and graph_initializer(library) == NULL):
        check_free_of_tensorflow(library.handle, &library.failure)


cdef GraphInitializer graph_initializer(const OpLibrary* library) noexcept nogil:
    return <GraphInitializer>dlsym(library.handle, "TF_InitGraph")


cdef bint add_optimizer(OpLibrary* library, Status* status) noexcept nogil:
    if graph_initializer(library) == NULL or library.has_optimizer:
        return True
    library.has_optimizer = optimizer_register(graph_initializer(library), status)
    return library.has_optimizer


cdef OpLibrary* load(const char* path, Status* status) noexcept nogil:
    cdef OpLibrary* library = <OpLibrary*>memory_alloc_zeroed(1, sizeof(OpLibrary))
    cdef OpLibrary* earlier = NULL
    global libraries, library_in_progress
    if not allocated(library != NULL, status):
        return NULL
    library_in_progress = library
    library.handle = link_plugin(path, status)
    if library.handle != NULL:
        earlier = find_loaded(library.handle, NULL)
    if library.handle == NULL or earlier != NULL:
        memory_free(library)
        return earlier
    initialize(library)
    library.next, libraries = libraries, library
    return library


cdef OpLibrary* op_library_load(const char* path, Status* status) noexcept nogil:
    global library_in_progress
    cdef void* outer = library_in_progress  # One library may load another.
    cdef OpLibrary* library
    cdef bint succeeded
    if outer == NULL:
        mutex_lock(&loading)
    library = load(path, status)
    library_in_progress = outer
    succeeded = (library != NULL and status_pass_on(&library.failure, status)
                 and allocated(not library.ops.out_of_memory, status) and add_optimizer(library, status))
    if outer == NULL:
        mutex_unlock(&loading)
    return library if succeeded or status_prefix(status, "library '%s'", path) else NULL
