# Named numbers, texts and histograms that clients keep. Any thread may use them.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Arena, HashMap, Mutex, Slice, WireWriter
from tfc._runtime.core.status cimport Status


cdef enum:
    MAX_LABELS = 4

cdef struct Buckets "TFE_MonitoringBuckets":
    double scale
    double growth
    int count

cdef struct Metric:
    Mutex lock  # For the map, and for all of a cell but its number.
    Arena arena
    Slice name
    HashMap cells  # By their labels' values.
    double* limits  # For a sampler, the end of each bucket.
    size_t bucket_count

cdef struct MetricCell:
    Metric* metric
    int64_t number  # A counter.
    WireWriter text
    double statistics[5]  # As the first fields of a HistogramProto.
    double* counts

# With buckets, a sampler. TF_ALREADY_EXISTS while another has the name.
cdef extern Metric* metric_new(const char* name, const Buckets* buckets, Status* status) noexcept nogil
cdef extern void metric_delete(Metric* self) noexcept nogil

# Takes MAX_LABELS values, where NULL counts as empty. NULL if memory runs out.
cdef extern MetricCell* metric_cell(Metric* self, const char** labels) noexcept nogil

# Keeps the old text if memory runs out.
cdef extern void cell_set_text(MetricCell* cell, Slice text) noexcept nogil
cdef extern void cell_add_sample(MetricCell* cell, double value) noexcept nogil

# A sampler's HistogramProto, or else the text.
cdef extern void cell_write(WireWriter* writer, MetricCell* cell) noexcept nogil
