# How ops reach the objects that hold state.

from libc.stdint cimport uintptr_t

from tfc._runtime.core.attribute cimport attrs_fingerprint
from tfc._runtime.core.base cimport Fingerprint, fingerprint_add, fingerprint_start, slice_make, slice_of
from tfc._runtime.core.objects cimport Object, ObjectKind
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.resources cimport ResourceFactory, resources_obtain
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.ops.kernel cimport OpContext


# The object behind input 0, or NULL with TF_INVALID_ARGUMENT if it is of another kind. `what` names the kind.
cdef inline void* input_resource(OpContext* ctx, ObjectKind kind, const char* what) noexcept nogil:
    cdef Object* instance = (<Object**>ctx.inputs[0].data)[0] if ctx.inputs[0].size > 0 else NULL
    if instance != NULL and instance.kind == kind:
        return instance
    status_fail(ctx.status, TF_INVALID_ARGUMENT, "the resource handle does not refer to %s", what)
    return NULL


# Hands the reference to output 0. False if it is NULL.
cdef inline bint output_resource(OpContext* ctx, void* instance) noexcept nogil:
    (<void**>ctx.outputs[0].data)[0] = instance
    return instance != NULL


# The state that this node keeps from run to run, as resources_obtain gives it. Eager ops have no names of their own,
# so the kernel and the attributes tell nodes apart too.
cdef inline void* node_resource(OpContext* ctx, ObjectKind kind, ResourceFactory create) noexcept nogil:
    cdef Fingerprint container = fingerprint_start()
    fingerprint_add(&container, <uintptr_t>ctx.kernel)
    attrs_fingerprint(ctx.attrs, &container)
    return resources_obtain(ctx.resources, kind, slice_make(&container, sizeof(container)), slice_of(ctx.node_name),
                            create, ctx.status)
