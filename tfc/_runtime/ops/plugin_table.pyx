from libc.stdint cimport int64_t, uint32_t

from tfc._runtime.core.attribute cimport Attr, AttrMap, attrs_find
from tfc._runtime.core.base cimport (
    Fingerprint, Mutex, Slice, WireWriter, counter_add, counter_load, fingerprint_add_bytes, fingerprint_start,
    mutex_lock, mutex_unlock, pointer_load, pointer_publish, slice_equal, slice_is, slice_of, wire_put_bytes,
)
from tfc._runtime.core.public_types cimport TF_ALREADY_EXISTS, TF_ATTR_STRING, TF_ATTR_TYPE
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.formats.fields cimport OP_LIST_OP
from tfc._runtime.formats.op_def cimport NO_ATTR, OpDef, op_def_find_attr
from tfc._runtime.ops.kernel cimport Kernel
from tfc._runtime.ops.registry cimport registry_has


cdef extern from *:
    """
    int64_t plugin_kernel_count;
    """

cdef enum:
    CHAINS = 256

cdef void* op_chains[CHAINS]
cdef void* kernel_chains[CHAINS]
cdef Mutex adding


cdef void** chain_of(void** chains, Slice op_name) noexcept nogil:
    cdef Fingerprint hashed = fingerprint_start()
    fingerprint_add_bytes(&hashed, op_name)
    return &chains[hashed.low % CHAINS]


cdef PluginEntry* next_named(void** link, Slice op_name) noexcept nogil:
    cdef PluginEntry* entry = <PluginEntry*>pointer_load(link)
    while entry != NULL and not slice_equal(entry.op_name, op_name):
        entry = <PluginEntry*>pointer_load(&entry.next)
    return entry


cdef PluginKernel* first_kernel(Slice op_name) noexcept nogil:
    return <PluginKernel*>next_named(chain_of(kernel_chains, op_name), op_name)


cdef PluginKernel* next_kernel(PluginKernel* kernel) noexcept nogil:
    return <PluginKernel*>next_named(&kernel.entry.next, kernel.entry.op_name)


cdef void append(void** chains, PluginEntry* entry) noexcept nogil:
    cdef void** link = chain_of(chains, entry.op_name)
    while pointer_publish(link, entry) != entry:
        link = &(<PluginEntry*>link[0]).next


cdef const PluginOp* plugin_op_named(Slice name) noexcept nogil:
    return <const PluginOp*>next_named(chain_of(op_chains, name), name)


cdef bint plugin_has_kernels(Slice op_name) noexcept nogil:
    return counter_load(&plugin_kernel_count) != 0 and first_kernel(op_name) != NULL


cdef bint plugin_table_add_op(PluginOp* op, Status* status) noexcept nogil:
    cdef bint is_new
    mutex_lock(&adding)
    is_new = not registry_has(op.entry.op_name)
    if is_new:
        append(op_chains, &op.entry)
    mutex_unlock(&adding)
    return is_new or status_fail(status, TF_ALREADY_EXISTS, "there already is an op of this name")


cdef bint lists(const Attr* allowed, int64_t dtype) noexcept nogil:
    cdef int i
    for i in range(allowed.count):
        if allowed.values.ints[i] == dtype:
            return True
    return False


cdef bint constraints_exclude(const Attr* a, const Attr* b) noexcept nogil:
    cdef int i
    for i in range(a.count):
        if lists(b, a.values.ints[i]):
            return False
    return slice_equal(a.name, b.name)


cdef bint kernels_clash(const PluginKernel* a, const PluginKernel* b) noexcept nogil:
    cdef int i, j
    for i in range(a.constraints.count):
        for j in range(b.constraints.count):
            if constraints_exclude(&a.constraints.items[i], &b.constraints.items[j]):
                return False
    return a.priority == b.priority and slice_equal(a.label, b.label) and slice_equal(a.device, b.device)


cdef bint plugin_table_add_kernel(PluginKernel* kernel, Status* status) noexcept nogil:
    cdef PluginKernel* other
    mutex_lock(&adding)
    other = first_kernel(kernel.entry.op_name)
    while other != NULL and not kernels_clash(kernel, other):
        other = next_kernel(other)
    if other == NULL:
        append(kernel_chains, &kernel.entry)
        counter_add(&plugin_kernel_count, 1)
    mutex_unlock(&adding)
    return other == NULL or status_fail(status, TF_ALREADY_EXISTS,
                                        "another kernel has the same device, dtypes, label and priority")


cdef bint meets(const Attr* allowed, const OpDef* op, AttrMap attrs) noexcept nogil:
    cdef const Attr* attr = attrs_find(attrs, allowed.name)
    cdef int i, index = op_def_find_attr(op, allowed.name)
    if attr == NULL and index != NO_ATTR and op.attrs[index].has_default:
        attr = &op.attrs[index].default
    if attr == NULL:
        return False
    for i in range(attr.count):
        if attr.type != TF_ATTR_TYPE or not lists(allowed, attr.values.ints[i]):
            return False
    return True


cdef bint serves(const PluginKernel* kernel, const OpDef* op, AttrMap attrs, Slice label) noexcept nogil:
    cdef int i
    for i in range(kernel.constraints.count):
        if not meets(&kernel.constraints.items[i], op, attrs):
            return False
    return slice_equal(kernel.label, label) and (slice_is(kernel.device, "CPU") or slice_is(kernel.device, "DEFAULT"))


cdef int64_t preference(const PluginKernel* kernel) noexcept nogil:
    """A kernel for any device comes after every one for the CPU."""
    return kernel.priority - (0 if slice_is(kernel.device, "CPU") else <int64_t>1 << 33)


cdef const Kernel* plugin_kernel_search(const OpDef* op, AttrMap attrs, bint has_own_kernel) noexcept nogil:
    cdef PluginKernel* kernel = first_kernel(slice_of(op.name))
    cdef PluginKernel* best = NULL
    cdef const Attr* asked = attrs_find(attrs, slice_of("_kernel"))
    cdef Slice label = slice_of("")
    if asked != NULL and asked.type == TF_ATTR_STRING and asked.count == 1:
        label = asked.values.strings[0]
    while kernel != NULL:
        if serves(kernel, op, attrs, label) and (best == NULL or preference(kernel) > preference(best)):
            best = kernel
        kernel = next_kernel(kernel)
    if best == NULL or (has_own_kernel and label.size == 0 and preference(best) <= 0):
        return NULL
    return &best.entry.kernel


cdef void write_entries(WireWriter* writer, uint32_t field, void** chains, const char* op_name) noexcept nogil:
    cdef PluginEntry* entry
    cdef int i
    for i in range(CHAINS):
        entry = <PluginEntry*>pointer_load(&chains[i])
        while entry != NULL:
            if op_name == NULL or slice_is(entry.op_name, op_name):
                wire_put_bytes(writer, field, entry.proto)
            entry = <PluginEntry*>pointer_load(&entry.next)


cdef void plugin_ops_write(WireWriter* writer) noexcept nogil:
    write_entries(writer, OP_LIST_OP, op_chains, NULL)


cdef void plugin_kernels_write(WireWriter* writer, const char* op_name) noexcept nogil:
    write_entries(writer, KERNEL_LIST_KERNEL, kernel_chains, op_name)
