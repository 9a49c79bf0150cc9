from libc.float cimport DBL_MAX
from libc.math cimport fmax, fmin
from libc.stdint cimport uint64_t
from libc.string cimport strlen

from tfc._runtime.core.base cimport (
    WIRE_FIXED64, HashMap, Mutex, Slice, WireWriter, arena_alloc, arena_copy, arena_free, hash_map_free, hash_map_get,
    hash_map_put, hash_map_remove, memory_alloc_zeroed, memory_free, mutex_lock, mutex_unlock, slice_make, slice_of,
    wire_append, wire_put_bytes, wire_put_number, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.public_types cimport TF_ALREADY_EXISTS, TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, arena_new, arena_text, status_fail


cdef enum:
    LEAST, GREATEST, COUNT, SUM, SUM_OF_SQUARES

cdef enum:
    HISTOGRAM_FIRST_STATISTIC = 1
    HISTOGRAM_LIMITS = 6
    HISTOGRAM_COUNTS = 7

cdef Mutex names_lock
cdef HashMap metrics_by_name


cdef bint set_limits(Metric* self, const Buckets* buckets, Status* status) noexcept nogil:
    cdef double limit = buckets.scale
    cdef int i
    if buckets.count < 1:
        return status_fail(status, TF_INVALID_ARGUMENT, "a sampler cannot have %d buckets", buckets.count)
    self.limits = <double*>arena_new(&self.arena, <size_t>buckets.count + 1, sizeof(double), status)
    if self.limits == NULL:
        return False
    for i in range(buckets.count):
        if not limit < DBL_MAX or (i > 0 and limit <= self.limits[i - 1]):
            return status_fail(status, TF_INVALID_ARGUMENT, "the buckets' limits must be finite and rise, but limit %d "
                               "is %g", i, limit)
        self.limits[i] = limit
        limit *= buckets.growth
    self.limits[buckets.count], self.bucket_count = DBL_MAX, <size_t>buckets.count + 1
    return True


cdef bint claim_name(Metric* self, Status* status) noexcept nogil:
    mutex_lock(&names_lock)
    try:
        if hash_map_get(&metrics_by_name, self.name) != NULL:
            return status_fail(status, TF_ALREADY_EXISTS, "there is already a metric named '%s'", self.name.data)
        return allocated(hash_map_put(&metrics_by_name, self.name, self), status)
    finally:
        mutex_unlock(&names_lock)


cdef void free_metric(Metric* self) noexcept nogil:
    cdef size_t i
    for i in range(self.cells.capacity):
        if self.cells.entries[i].value != NULL:
            wire_writer_free(&(<MetricCell*>self.cells.entries[i].value).text)
    hash_map_free(&self.cells)
    arena_free(&self.arena)
    memory_free(self)


cdef Metric* metric_new(const char* name, const Buckets* buckets, Status* status) noexcept nogil:
    cdef Metric* self = <Metric*>memory_alloc_zeroed(1, sizeof(Metric))
    if not allocated(self != NULL, status):
        return NULL
    self.name = slice_make(arena_text(&self.arena, slice_of(name), status), strlen(name))
    if self.name.data != NULL and (buckets == NULL or set_limits(self, buckets, status)) and claim_name(self, status):
        return self
    free_metric(self)
    return NULL


cdef void metric_delete(Metric* self) noexcept nogil:
    if self == NULL:
        return
    mutex_lock(&names_lock)
    hash_map_remove(&metrics_by_name, self.name)
    mutex_unlock(&names_lock)
    free_metric(self)


cdef MetricCell* add_cell(Metric* self, Slice key) noexcept nogil:
    cdef MetricCell* cell = <MetricCell*>arena_alloc(&self.arena, 1,
                                                     sizeof(MetricCell) + self.bucket_count * sizeof(double))
    key.data = arena_copy(&self.arena, key)
    if cell == NULL or key.data == NULL or not hash_map_put(&self.cells, key, cell):
        return NULL
    cell.metric, cell.counts = self, <double*>(cell + 1)
    cell.statistics[<int>LEAST], cell.statistics[<int>GREATEST] = DBL_MAX, -DBL_MAX
    return cell


cdef MetricCell* metric_cell(Metric* self, const char** labels) noexcept nogil:
    cdef WireWriter key = wire_writer()
    cdef MetricCell* cell = NULL
    cdef int i
    for i in range(MAX_LABELS):
        wire_put_bytes(&key, 1, slice_of(labels[i]))
    if not key.out_of_memory:
        mutex_lock(&self.lock)
        cell = <MetricCell*>hash_map_get(&self.cells, wire_written(&key))
        cell = add_cell(self, wire_written(&key)) if cell == NULL else cell
        mutex_unlock(&self.lock)
    wire_writer_free(&key)
    return cell


cdef void cell_set_text(MetricCell* cell, Slice text) noexcept nogil:
    cdef WireWriter other = wire_writer()
    wire_append(&other, text)
    if not other.out_of_memory:
        mutex_lock(&cell.metric.lock)
        cell.text, other = other, cell.text
        mutex_unlock(&cell.metric.lock)
    wire_writer_free(&other)


cdef void cell_add_sample(MetricCell* cell, double value) noexcept nogil:
    cdef double* statistics = cell.statistics
    cdef size_t middle, bucket = 0, last = cell.metric.bucket_count - 1
    while bucket < last:
        middle = (bucket + last) // 2
        if value < cell.metric.limits[middle]:
            last = middle
        else:
            bucket = middle + 1
    mutex_lock(&cell.metric.lock)
    cell.counts[bucket] += 1
    statistics[<int>LEAST] = fmin(statistics[<int>LEAST], value)
    statistics[<int>GREATEST] = fmax(statistics[<int>GREATEST], value)
    statistics[<int>COUNT] += 1
    statistics[<int>SUM] += value
    statistics[<int>SUM_OF_SQUARES] += value * value
    mutex_unlock(&cell.metric.lock)


cdef void write_histogram(WireWriter* writer, const MetricCell* cell) noexcept nogil:
    cdef size_t size = cell.metric.bucket_count * sizeof(double)
    cdef int i
    for i in range(SUM_OF_SQUARES + 1):
        wire_put_number(writer, HISTOGRAM_FIRST_STATISTIC + i, WIRE_FIXED64, (<const uint64_t*>cell.statistics)[i])
    wire_put_bytes(writer, HISTOGRAM_LIMITS, slice_make(cell.metric.limits, size))
    wire_put_bytes(writer, HISTOGRAM_COUNTS, slice_make(cell.counts, size))


cdef void cell_write(WireWriter* writer, MetricCell* cell) noexcept nogil:
    mutex_lock(&cell.metric.lock)
    if cell.metric.limits == NULL:
        wire_append(writer, wire_written(&cell.text))
    else:
        write_histogram(writer, cell)
    mutex_unlock(&cell.metric.lock)
