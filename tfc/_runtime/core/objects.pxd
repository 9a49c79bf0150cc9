# Reference counting. A counted struct has an Object as its first member.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport (
    counter_add, counter_drop_unless_last, counter_load, memory_alloc_zeroed, memory_free,
)
from tfc._runtime.core.status cimport Status, allocated


cdef enum ObjectKind:
    OBJECT_INTERNAL  # Never an element of a tensor.
    OBJECT_VARIABLE
    OBJECT_TENSOR_LIST
    OBJECT_TENSOR_ARRAY
    OBJECT_STACK
    OBJECT_TABLE
    OBJECT_RANDOM_STREAM
    OBJECT_SUMMARY_WRITER
    OBJECT_DATASET
    OBJECT_ITERATOR
    OBJECT_OPTIONAL
    OBJECT_SEED_GENERATOR

# Releases what the object holds, but not its own memory. Must cope with fields that are still zero.
ctypedef void (*Finalizer)(void* instance) noexcept nogil

cdef struct Object:
    int64_t references
    ObjectKind kind
    Finalizer finalize  # May be NULL.

# `size` zeroed bytes with one reference.
cdef inline void* object_new(size_t size, ObjectKind kind, Finalizer finalize, Status* status) noexcept nogil:
    cdef Object* instance = <Object*>memory_alloc_zeroed(1, size)
    if allocated(instance != NULL, status):
        instance[0] = Object(references=1, kind=kind, finalize=finalize)
    return instance

# These two ignore NULL.
cdef inline void* object_retain(const void* instance) noexcept nogil:
    if instance != NULL:
        counter_add(&(<Object*>instance).references, 1)
    return <void*>instance

cdef inline void object_release(void* instance) noexcept nogil:
    cdef Object* header = <Object*>instance
    if header != NULL and (object_is_unshared(header) or counter_add(&header.references, -1) == 0):
        if header.finalize != NULL:
            header.finalize(instance)
        memory_free(instance)

# False, keeping the reference, if it is the last.
cdef inline bint object_release_if_shared(void* instance) noexcept nogil:
    return counter_drop_unless_last(&(<Object*>instance).references)

cdef inline bint object_is_unshared(const void* instance) noexcept nogil:
    return counter_load(&(<Object*>instance).references) == 1
