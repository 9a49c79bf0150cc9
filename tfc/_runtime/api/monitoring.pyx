"""Counters, gauges and samplers. The header has a type for each kind and number of labels, and all are one Metric."""

from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport begin_call, buffer_fill
from tfc._runtime.core.base cimport (
    WireWriter, counter_add, counter_load, counter_store, memory_alloc, memory_free, slice_of, wire_writer,
)
from tfc._runtime.core.metrics cimport (
    Buckets, Metric, MetricCell, cell_add_sample, cell_set_text, cell_write, metric_cell, metric_delete, metric_new,
)
from tfc._runtime.core.public_types cimport CBool, TF_Buffer
from tfc._runtime.core.status cimport Status, not_null, status_clear, status_ok


cdef extern from "api/public_headers.h":
    ctypedef struct TFE_MonitoringCounterCell
    ctypedef struct TFE_MonitoringCounter0
    ctypedef struct TFE_MonitoringCounter1
    ctypedef struct TFE_MonitoringCounter2
    ctypedef struct TFE_MonitoringIntGaugeCell
    ctypedef struct TFE_MonitoringIntGauge0
    ctypedef struct TFE_MonitoringIntGauge1
    ctypedef struct TFE_MonitoringIntGauge2
    ctypedef struct TFE_MonitoringStringGaugeCell
    ctypedef struct TFE_MonitoringStringGauge0
    ctypedef struct TFE_MonitoringStringGauge1
    ctypedef struct TFE_MonitoringStringGauge2
    ctypedef struct TFE_MonitoringStringGauge3
    ctypedef struct TFE_MonitoringStringGauge4
    ctypedef struct TFE_MonitoringBoolGaugeCell
    ctypedef struct TFE_MonitoringBoolGauge0
    ctypedef struct TFE_MonitoringBoolGauge1
    ctypedef struct TFE_MonitoringBoolGauge2
    ctypedef struct TFE_MonitoringSamplerCell
    ctypedef struct TFE_MonitoringSampler0
    ctypedef struct TFE_MonitoringSampler1
    ctypedef struct TFE_MonitoringSampler2


cdef Metric* new_metric(const char* name, Status* status) noexcept nogil:
    return metric_new(name, NULL, status) if begin_call(name, "the name", status) else NULL


cdef Metric* new_sampler(const char* name, const Buckets* buckets, Status* status) noexcept nogil:
    if begin_call(name, "the name", status) and not_null(buckets, "the buckets", status):
        return metric_new(name, buckets, status)
    return NULL


cdef MetricCell* cell_of(void* metric, const char* a=NULL, const char* b=NULL, const char* c=NULL,
                         const char* d=NULL) noexcept nogil:
    cdef (const char*)[4] labels = [a, b, c, d]
    return NULL if metric == NULL else metric_cell(<Metric*>metric, labels)


cdef int64_t number_in(const void* cell) noexcept nogil:
    return 0 if cell == NULL else counter_load(&(<const MetricCell*>cell).number)


cdef void set_number(void* cell, int64_t value) noexcept nogil:
    if cell != NULL:
        counter_store(&(<MetricCell*>cell).number, value)


cdef void read_into(void* cell, TF_Buffer* buffer) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    cdef Status ignored = status_ok()
    if cell != NULL:
        cell_write(&writer, <MetricCell*>cell)
        buffer_fill(buffer, &writer, &ignored)
    status_clear(&ignored)


cdef public void TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringCounterCell* cell, int64_t value) noexcept nogil:
    if cell != NULL and value > 0:
        counter_add(&(<MetricCell*>cell).number, value)


cdef public int64_t TFE_MonitoringCounterCellValue(TFE_MonitoringCounterCell* cell) noexcept nogil:
    return number_in(cell)


cdef public void TFE_MonitoringIntGaugeCellSet(TFE_MonitoringIntGaugeCell* cell, int64_t value) noexcept nogil:
    set_number(cell, value)


cdef public int64_t TFE_MonitoringIntGaugeCellValue(TFE_MonitoringIntGaugeCell* cell) noexcept nogil:
    return number_in(cell)


cdef public void TFE_MonitoringBoolGaugeCellSet(TFE_MonitoringBoolGaugeCell* cell, CBool value) noexcept nogil:
    set_number(cell, value)


cdef public CBool TFE_MonitoringBoolGaugeCellValue(TFE_MonitoringBoolGaugeCell* cell) noexcept nogil:
    return number_in(cell) != 0


cdef public void TFE_MonitoringStringGaugeCellSet(TFE_MonitoringStringGaugeCell* cell,
                                                  const char* value) noexcept nogil:
    if cell != NULL:
        cell_set_text(<MetricCell*>cell, slice_of(value))


cdef public void TFE_MonitoringStringGaugeCellValue(TFE_MonitoringStringGaugeCell* cell,
                                                    TF_Buffer* buffer) noexcept nogil:
    read_into(cell, buffer)


cdef public void TFE_MonitoringSamplerCellAdd(TFE_MonitoringSamplerCell* cell, double value) noexcept nogil:
    if cell != NULL:
        cell_add_sample(<MetricCell*>cell, value)


cdef public void TFE_MonitoringSamplerCellValue(TFE_MonitoringSamplerCell* cell, TF_Buffer* buffer) noexcept nogil:
    read_into(cell, buffer)


cdef public Buckets* TFE_MonitoringNewExponentialBuckets(double scale, double growth_factor,
                                                         int bucket_count) noexcept nogil:
    cdef Buckets* buckets = <Buckets*>memory_alloc(sizeof(Buckets))
    if buckets != NULL:
        buckets[0] = Buckets(scale, growth_factor, bucket_count)
    return buckets


cdef public void TFE_MonitoringDeleteBuckets(Buckets* buckets) noexcept nogil:
    memory_free(buckets)


cdef public TFE_MonitoringCounter0* TFE_MonitoringNewCounter0(
        const char* name, Status* status, const char* description) noexcept nogil:
    return <TFE_MonitoringCounter0*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteCounter0(TFE_MonitoringCounter0* counter) noexcept nogil:
    metric_delete(<Metric*>counter)


cdef public TFE_MonitoringCounterCell* TFE_MonitoringGetCellCounter0(TFE_MonitoringCounter0* counter) noexcept nogil:
    return <TFE_MonitoringCounterCell*>cell_of(counter)


cdef public TFE_MonitoringCounter1* TFE_MonitoringNewCounter1(
        const char* name, Status* status, const char* description, const char* label1) noexcept nogil:
    return <TFE_MonitoringCounter1*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteCounter1(TFE_MonitoringCounter1* counter) noexcept nogil:
    metric_delete(<Metric*>counter)


cdef public TFE_MonitoringCounterCell* TFE_MonitoringGetCellCounter1(
        TFE_MonitoringCounter1* counter, const char* label1) noexcept nogil:
    return <TFE_MonitoringCounterCell*>cell_of(counter, label1)


cdef public TFE_MonitoringCounter2* TFE_MonitoringNewCounter2(
        const char* name, Status* status, const char* description, const char* label1,
        const char* label2) noexcept nogil:
    return <TFE_MonitoringCounter2*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteCounter2(TFE_MonitoringCounter2* counter) noexcept nogil:
    metric_delete(<Metric*>counter)


cdef public TFE_MonitoringCounterCell* TFE_MonitoringGetCellCounter2(
        TFE_MonitoringCounter2* counter, const char* label1, const char* label2) noexcept nogil:
    return <TFE_MonitoringCounterCell*>cell_of(counter, label1, label2)


cdef public TFE_MonitoringIntGauge0* TFE_MonitoringNewIntGauge0(
        const char* name, Status* status, const char* description) noexcept nogil:
    return <TFE_MonitoringIntGauge0*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteIntGauge0(TFE_MonitoringIntGauge0* gauge) noexcept nogil:
    metric_delete(<Metric*>gauge)


cdef public TFE_MonitoringIntGaugeCell* TFE_MonitoringGetCellIntGauge0(TFE_MonitoringIntGauge0* gauge) noexcept nogil:
    return <TFE_MonitoringIntGaugeCell*>cell_of(gauge)


cdef public TFE_MonitoringIntGauge1* TFE_MonitoringNewIntGauge1(
        const char* name, Status* status, const char* description, const char* label1) noexcept nogil:
    return <TFE_MonitoringIntGauge1*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteIntGauge1(TFE_MonitoringIntGauge1* gauge) noexcept nogil:
    metric_delete(<Metric*>gauge)


cdef public TFE_MonitoringIntGaugeCell* TFE_MonitoringGetCellIntGauge1(
        TFE_MonitoringIntGauge1* gauge, const char* label1) noexcept nogil:
    return <TFE_MonitoringIntGaugeCell*>cell_of(gauge, label1)


cdef public TFE_MonitoringIntGauge2* TFE_MonitoringNewIntGauge2(
        const char* name, Status* status, const char* description, const char* label1,
        const char* label2) noexcept nogil:
    return <TFE_MonitoringIntGauge2*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteIntGauge2(TFE_MonitoringIntGauge2* gauge) noexcept nogil:
    metric_delete(<Metric*>gauge)


cdef public TFE_MonitoringIntGaugeCell* TFE_MonitoringGetCellIntGauge2(
        TFE_MonitoringIntGauge2* gauge, const char* label1, const char* label2) noexcept nogil:
    return <TFE_MonitoringIntGaugeCell*>cell_of(gauge, label1, label2)


cdef public TFE_MonitoringStringGauge0* TFE_MonitoringNewStringGauge0(
        const char* name, Status* status, const char* description) noexcept nogil:
    return <TFE_MonitoringStringGauge0*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteStringGauge0(TFE_MonitoringStringGauge0* gauge) noexcept nogil:
    metric_delete(<Metric*>gauge)


cdef public TFE_MonitoringStringGaugeCell* TFE_MonitoringGetCellStringGauge0(
        TFE_MonitoringStringGauge0* gauge) noexcept nogil:
    return <TFE_MonitoringStringGaugeCell*>cell_of(gauge)


cdef public TFE_MonitoringStringGauge1* TFE_MonitoringNewStringGauge1(
        const char* name, Status* status, const char* description, const char* label1) noexcept nogil:
    return <TFE_MonitoringStringGauge1*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteStringGauge1(TFE_MonitoringStringGauge1* gauge) noexcept nogil:
    metric_delete(<Metric*>gauge)


cdef public TFE_MonitoringStringGaugeCell* TFE_MonitoringGetCellStringGauge1(
        TFE_MonitoringStringGauge1* gauge, const char* label1) noexcept nogil:
    return <TFE_MonitoringStringGaugeCell*>cell_of(gauge, label1)


cdef public TFE_MonitoringStringGauge2* TFE_MonitoringNewStringGauge2(
        const char* name, Status* status, const char* description, const char* label1,
        const char* label2) noexcept nogil:
    return <TFE_MonitoringStringGauge2*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteStringGauge2(TFE_MonitoringStringGauge2* gauge) noexcept nogil:
    metric_delete(<Metric*>gauge)


cdef public TFE_MonitoringStringGaugeCell* TFE_MonitoringGetCellStringGauge2(
        TFE_MonitoringStringGauge2* gauge, const char* label1, const char* label2) noexcept nogil:
    return <TFE_MonitoringStringGaugeCell*>cell_of(gauge, label1, label2)


cdef public TFE_MonitoringStringGauge3* TFE_MonitoringNewStringGauge3(
        const char* name, Status* status, const char* description, const char* label1, const char* label2,
        const char* label3) noexcept nogil:
    return <TFE_MonitoringStringGauge3*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteStringGauge3(TFE_MonitoringStringGauge3* gauge) noexcept nogil:
    metric_delete(<Metric*>gauge)


cdef public TFE_MonitoringStringGaugeCell* TFE_MonitoringGetCellStringGauge3(
        TFE_MonitoringStringGauge3* gauge, const char* label1, const char* label2, const char* label3) noexcept nogil:
    return <TFE_MonitoringStringGaugeCell*>cell_of(gauge, label1, label2, label3)


cdef public TFE_MonitoringStringGauge4* TFE_MonitoringNewStringGauge4(
        const char* name, Status* status, const char* description, const char* label1, const char* label2,
        const char* label3, const char* label4) noexcept nogil:
    return <TFE_MonitoringStringGauge4*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteStringGauge4(TFE_MonitoringStringGauge4* gauge) noexcept nogil:
    metric_delete(<Metric*>gauge)


cdef public TFE_MonitoringStringGaugeCell* TFE_MonitoringGetCellStringGauge4(
        TFE_MonitoringStringGauge4* gauge, const char* label1, const char* label2, const char* label3,
        const char* label4) noexcept nogil:
    return <TFE_MonitoringStringGaugeCell*>cell_of(gauge, label1, label2, label3, label4)


cdef public TFE_MonitoringBoolGauge0* TFE_MonitoringNewBoolGauge0(
        const char* name, Status* status, const char* description) noexcept nogil:
    return <TFE_MonitoringBoolGauge0*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteBoolGauge0(TFE_MonitoringBoolGauge0* gauge) noexcept nogil:
    metric_delete(<Metric*>gauge)


cdef public TFE_MonitoringBoolGaugeCell* TFE_MonitoringGetCellBoolGauge0(
        TFE_MonitoringBoolGauge0* gauge) noexcept nogil:
    return <TFE_MonitoringBoolGaugeCell*>cell_of(gauge)


cdef public TFE_MonitoringBoolGauge1* TFE_MonitoringNewBoolGauge1(
        const char* name, Status* status, const char* description, const char* label1) noexcept nogil:
    return <TFE_MonitoringBoolGauge1*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteBoolGauge1(TFE_MonitoringBoolGauge1* gauge) noexcept nogil:
    metric_delete(<Metric*>gauge)


cdef public TFE_MonitoringBoolGaugeCell* TFE_MonitoringGetCellBoolGauge1(
        TFE_MonitoringBoolGauge1* gauge, const char* label1) noexcept nogil:
    return <TFE_MonitoringBoolGaugeCell*>cell_of(gauge, label1)


cdef public TFE_MonitoringBoolGauge2* TFE_MonitoringNewBoolGauge2(
        const char* name, Status* status, const char* description, const char* label1,
        const char* label2) noexcept nogil:
    return <TFE_MonitoringBoolGauge2*>new_metric(name, status)


cdef public void TFE_MonitoringDeleteBoolGauge2(TFE_MonitoringBoolGauge2* gauge) noexcept nogil:
    metric_delete(<Metric*>gauge)


cdef public TFE_MonitoringBoolGaugeCell* TFE_MonitoringGetCellBoolGauge2(
        TFE_MonitoringBoolGauge2* gauge, const char* label1, const char* label2) noexcept nogil:
    return <TFE_MonitoringBoolGaugeCell*>cell_of(gauge, label1, label2)


cdef public TFE_MonitoringSampler0* TFE_MonitoringNewSampler0(
        const char* name, Buckets* buckets, Status* status, const char* description) noexcept nogil:
    return <TFE_MonitoringSampler0*>new_sampler(name, buckets, status)


cdef public void TFE_MonitoringDeleteSampler0(TFE_MonitoringSampler0* sampler) noexcept nogil:
    metric_delete(<Metric*>sampler)


cdef public TFE_MonitoringSamplerCell* TFE_MonitoringGetCellSampler0(TFE_MonitoringSampler0* sampler) noexcept nogil:
    return <TFE_MonitoringSamplerCell*>cell_of(sampler)


cdef public TFE_MonitoringSampler1* TFE_MonitoringNewSampler1(
        const char* name, Buckets* buckets, Status* status, const char* description, const char* label1) noexcept nogil:
    return <TFE_MonitoringSampler1*>new_sampler(name, buckets, status)


cdef public void TFE_MonitoringDeleteSampler1(TFE_MonitoringSampler1* sampler) noexcept nogil:
    metric_delete(<Metric*>sampler)


cdef public TFE_MonitoringSamplerCell* TFE_MonitoringGetCellSampler1(
        TFE_MonitoringSampler1* sampler, const char* label1) noexcept nogil:
    return <TFE_MonitoringSamplerCell*>cell_of(sampler, label1)


cdef public TFE_MonitoringSampler2* TFE_MonitoringNewSampler2(
        const char* name, Buckets* buckets, Status* status, const char* description, const char* label1,
        const char* label2) noexcept nogil:
    return <TFE_MonitoringSampler2*>new_sampler(name, buckets, status)


cdef public void TFE_MonitoringDeleteSampler2(TFE_MonitoringSampler2* sampler) noexcept nogil:
    metric_delete(<Metric*>sampler)


cdef public TFE_MonitoringSamplerCell* TFE_MonitoringGetCellSampler2(
        TFE_MonitoringSampler2* sampler, const char* label1, const char* label2) noexcept nogil:
    return <TFE_MonitoringSamplerCell*>cell_of(sampler, label1, label2)
