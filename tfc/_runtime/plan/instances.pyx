from libc.stdint cimport uintptr_t

from tfc._runtime.core.attribute cimport AttrMap, attrs_fingerprint
from tfc._runtime.core.base cimport (
    Arena, Fingerprint, Slice, arena_adopt, arena_empty, arena_free, fingerprint_add, fingerprint_start, hash_map_get,
    hash_map_put, hash_map_reserve, slice_make,
)
from tfc._runtime.core.status cimport allocated, arena_new
from tfc._runtime.formats.graph_def cimport FunctionBody
from tfc._runtime.graph.function_operations cimport TypeFinder, function_operations
from tfc._runtime.graph.request cimport Request
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.ops.signature cimport declared_attrs
from tfc._runtime.plan.engine cimport Engine
from tfc._runtime.plan.inlining cimport Callee, find_node_type
from tfc._runtime.plan.ir cimport Ir


cdef struct Instance:
    Fingerprint key
    Request request


cdef bint find_type(void* ir, Slice name, OpType* type) noexcept nogil:
    return find_node_type(<Ir*>ir, name, type)


cdef const Request* instance_obtain(Ir* ir, const Callee* callee, const FunctionBody* body) noexcept nogil:
    cdef AttrMap attrs = declared_attrs(&callee.function.signature, callee.attrs)
    cdef Engine* engine = ir.run.engine
    cdef Fingerprint key = fingerprint_start()
    cdef Arena arena = arena_empty()
    cdef Instance* instance
    fingerprint_add(&key, <uintptr_t>callee.function)
    attrs_fingerprint(attrs, &key)
    instance = <Instance*>hash_map_get(&engine.instances, slice_make(&key, sizeof(key)))
    if instance != NULL:
        return &instance.request
    instance = <Instance*>arena_new(&arena, 1, sizeof(Instance), ir.status)
    if not (instance != NULL and allocated(hash_map_reserve(&engine.instances, 1), ir.status)
            and function_operations(callee.function, body, attrs, TypeFinder(find_type, ir), &instance.request, &arena,
                                    ir.status) != NULL):
        arena_free(&arena)
        return NULL
    instance.key = key
    hash_map_put(&engine.instances, slice_make(&instance.key, sizeof(key)), instance)
    arena_adopt(&engine.instance_memory, &arena)
    return &instance.request
