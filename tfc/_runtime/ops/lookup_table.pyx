from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport (
    HashEntry, HashMap, Slice, copy_bytes, counter_load, counter_store, hash_map_empty, hash_map_free, hash_map_get,
    hash_map_put, hash_map_remove, hash_map_reserve, lock_alone, lock_release, lock_shared, memory_alloc_zeroed,
    memory_free, parallel_for, slice_equal, slice_make, slice_width,
)
from tfc._runtime.core.dtype cimport dtype_is_plain, dtype_name, dtype_size
from tfc._runtime.core.objects cimport OBJECT_TABLE, object_new, object_release
from tfc._runtime.core.public_types cimport (
    TF_ABORTED, TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_STRING, TF_Code, TF_DataType, TF_TString,
    TF_TString_Dealloc, TF_TString_GetDataPointer, TF_TString_GetSize,
)
from tfc._runtime.core.shape cimport Shape, shape_of_vector, shape_size
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport (
    Tensor, copy_elements, string_assign, tensor_allocate_data, tensor_element, tensor_int,
)


cdef enum:
    LOOKUP_COST = 60

cdef struct Lookup:
    const LookupTable* table
    const Tensor* keys
    const Tensor* defaults
    Tensor* values
    Status* status


cdef Slice bytes_at(TF_DataType dtype, const void* element) noexcept nogil:
    if dtype == TF_STRING:
        return slice_make(TF_TString_GetDataPointer(<const TF_TString*>element),
                          TF_TString_GetSize(<const TF_TString*>element))
    return slice_make(element, dtype_size(dtype))


cdef Slice key_at(const Tensor* keys, int64_t index) noexcept nogil:
    return bytes_at(keys.dtype, tensor_element(keys, index))


cdef int64_t value_size(const LookupTable* self) noexcept nogil:
    return shape_size(&self.type.value_shape)


cdef void free_entry(const LookupTable* self, void* entry) noexcept nogil:
    cdef int64_t i
    for i in range(0 if entry == NULL or dtype_is_plain(self.type.value_dtype) else value_size(self)):
        if self.type.value_dtype == TF_STRING:
            TF_TString_Dealloc(<TF_TString*>entry + i)
        else:
            object_release((<void**>entry)[i])
    memory_free(entry)


cdef void free_entries(const LookupTable* self, HashMap* entries) noexcept nogil:
    cdef size_t i
    for i in range(entries.capacity):
        free_entry(self, entries.entries[i].value)
    hash_map_free(entries)


cdef void finalize(void* instance) noexcept nogil:
    free_entries(<LookupTable*>instance, &(<LookupTable*>instance).entries)


cdef void* lookup_new(Slice name, Status* status) noexcept nogil:
    return object_new(sizeof(LookupTable), OBJECT_TABLE, finalize, status)


cdef bint lookup_settle_type(LookupTable* self, const TableType* type, Status* status) noexcept nogil:
    if not counter_load(&self.has_type):
        lock_alone(&self.lock)
        if not self.has_type:
            self.type = type[0]
            counter_store(&self.has_type, True)
        lock_release(&self.lock)
    return (self.type.key_dtype == type.key_dtype and self.type.value_dtype == type.value_dtype) or status_fail(
        status, TF_INVALID_ARGUMENT, "the table maps %s to %s, not %s to %s", dtype_name(self.type.key_dtype),
        dtype_name(self.type.value_dtype), dtype_name(type.key_dtype), dtype_name(type.value_dtype))


cdef int64_t lookup_size(LookupTable* self) noexcept nogil:
    cdef int64_t size
    lock_shared(&self.lock)
    size = self.entries.count
    lock_release(&self.lock)
    return size


cdef bint check_filled(const LookupTable* self, TF_Code code, Status* status) noexcept nogil:
    return self.is_filled or self.type.is_mutable or status_fail(status, code, "the table has not been initialised")


cdef bint find_range(const Lookup* lookup, size_t begin, size_t end) noexcept nogil:
    cdef int64_t size = value_size(lookup.table)
    cdef int64_t default_step = size if lookup.table.type.is_mutable and lookup.defaults.size > size else 0
    cdef const void* value
    cdef size_t i
    for i in range(begin, end):
        value = hash_map_get(&lookup.table.entries, key_at(lookup.keys, i))
        if value == NULL:
            value = tensor_element(lookup.defaults, i * default_step)
        if not copy_elements(lookup.values.dtype, tensor_element(lookup.values, i * size), value, size, lookup.status):
            return False
    return True


cdef void find_numbers(void* lookup, size_t begin, size_t end, int thread) noexcept nogil:
    find_range(<const Lookup*>lookup, begin, end)


cdef bint lookup_find(LookupTable* self, const Tensor* keys, const Tensor* defaults, Tensor* values, int threads,
                      Status* status) noexcept nogil:
    cdef Lookup lookup = Lookup(table=self, keys=keys, defaults=defaults, values=values, status=status)
    cdef bint succeeded
    lock_shared(&self.lock)
    succeeded = check_filled(self, TF_FAILED_PRECONDITION, status)
    if succeeded and dtype_is_plain(values.dtype):
        parallel_for(threads, keys.size, LOOKUP_COST, find_numbers, &lookup)
    elif succeeded:
        succeeded = find_range(&lookup, 0, keys.size)
    lock_release(&self.lock)
    return succeeded


cdef bint export_entries(const LookupTable* self, Tensor* keys, Tensor* values, Status* status) noexcept nogil:
    cdef const Shape* value_shape = &self.type.value_shape
    cdef int64_t row = 0, size = value_size(self)
    cdef const HashEntry* entry
    cdef size_t i
    keys.shape = values.shape = shape_of_vector(self.entries.count)
    values.shape.rank += value_shape.rank
    copy_bytes(&values.shape.dims[1], value_shape.dims, value_shape.rank * sizeof(int64_t))
    if not (tensor_allocate_data(keys, status) and tensor_allocate_data(values, status)):
        return False
    for i in range(self.entries.capacity):
        entry = &self.entries.entries[i]
        if entry.value == NULL:
            continue
        if keys.dtype != TF_STRING:
            copy_bytes(tensor_element(keys, row), entry.key.data, entry.key.size)
        elif not string_assign(<TF_TString*>keys.data + row, entry.key, status):
            return False
        if not copy_elements(values.dtype, tensor_element(values, row * size), entry.value, size, status):
            return False
        row += 1
    return True


cdef bint lookup_export(LookupTable* self, Tensor* keys, Tensor* values, Status* status) noexcept nogil:
    cdef bint succeeded
    lock_shared(&self.lock)
    succeeded = check_filled(self, TF_ABORTED, status) and export_entries(self, keys, values, status)
    lock_release(&self.lock)
    return succeeded


cdef char* add_entry(const LookupTable* self, HashMap* entries, Slice key, Status* status) noexcept nogil:
    """With a value of zeros."""
    cdef size_t value_bytes = value_size(self) * dtype_size(self.type.value_dtype)
    cdef char* entry = <char*>memory_alloc_zeroed(1, value_bytes + key.size + 1)
    if not allocated(entry != NULL and hash_map_reserve(entries, 1), status):
        memory_free(entry)
        return NULL
    copy_bytes(entry + value_bytes, key.data, key.size)
    hash_map_put(entries, slice_make(entry + value_bytes, key.size), entry)
    return entry


cdef bint report_conflict(const Tensor* keys, int64_t index, Status* status) noexcept nogil:
    cdef Slice key = key_at(keys, index)
    if keys.dtype == TF_STRING:
        return status_fail(status, TF_FAILED_PRECONDITION, "the key '%.*s' is given two different values",
                           slice_width(key), key.data)
    return status_fail(status, TF_FAILED_PRECONDITION, "the key %ld is given two different values",
                       tensor_int(keys, index))


cdef bint put_entries(const LookupTable* self, HashMap* entries, const Tensor* keys, const Tensor* values,
                      Status* status) noexcept nogil:
    cdef int64_t i, size = value_size(self)
    cdef const void* value
    cdef void* entry
    for i in range(keys.size):
        value = tensor_element(values, i * size)
        entry = hash_map_get(entries, key_at(keys, i))
        if entry == NULL:
            entry = add_entry(self, entries, key_at(keys, i), status)
        elif not (self.type.is_mutable or slice_equal(bytes_at(values.dtype, entry), bytes_at(values.dtype, value))):
            return report_conflict(keys, i, status)
        if entry == NULL or not copy_elements(values.dtype, entry, value, size, status):
            return False
    return True


cdef bint lookup_fill(LookupTable* self, const Tensor* keys, const Tensor* values, Status* status) noexcept nogil:
    cdef HashMap entries = hash_map_empty()
    cdef bint succeeded = (allocated(hash_map_reserve(&entries, keys.size), status)
                           and put_entries(self, &entries, keys, values, status))
    lock_alone(&self.lock)
    if succeeded and (self.type.is_mutable or not self.is_filled):
        self.entries, entries = entries, self.entries
        self.is_filled = True
    elif succeeded and entries.count != self.entries.count:
        succeeded = status_fail(status, TF_FAILED_PRECONDITION, "the table was already initialised with other data")
    lock_release(&self.lock)
    free_entries(self, &entries)
    return succeeded


cdef bint lookup_insert(LookupTable* self, const Tensor* keys, const Tensor* values, Status* status) noexcept nogil:
    cdef bint succeeded
    lock_alone(&self.lock)
    succeeded = put_entries(self, &self.entries, keys, values, status)
    lock_release(&self.lock)
    return succeeded


cdef void lookup_remove(LookupTable* self, const Tensor* keys) noexcept nogil:
    cdef void* entry
    cdef int64_t i
    lock_alone(&self.lock)
    for i in range(keys.size):
        entry = hash_map_get(&self.entries, key_at(keys, i))
        hash_map_remove(&self.entries, key_at(keys, i))
        free_entry(self, entry)
    lock_release(&self.lock)
