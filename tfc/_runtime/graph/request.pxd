# What one run asks of a graph, and the operations that this takes.

from tfc._runtime.core.base cimport HashMap, Slice, Vector, slice_make
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output


cdef struct Request:
    const TF_Output* feeds
    int feed_count
    const TF_Output* fetches
    int fetch_count
    const Operation** targets
    int target_count
    # Operations that an earlier part of a partial run has already run.
    const Operation** finished
    int finished_count

# A zeroed one is safe to free.
cdef struct Selection:
    Vector operations  # In the graph's order.
    HashMap feeds  # For selection_feed.
    HashMap seen

cdef inline Request request_of(const TF_Output* feeds, int feed_count, const TF_Output* fetches, int fetch_count,
                               const Operation* const* targets, int target_count) noexcept nogil:
    return Request(feeds=feeds, feed_count=feed_count, fetches=fetches, fetch_count=fetch_count,
                   targets=<const Operation**>targets, target_count=target_count, finished=NULL, finished_count=0)

# Checks what a client passed, before anything is read through it.
cdef extern bint request_check(const Graph* graph, const Request* request, Status* status) noexcept nogil

# Fails if it has neither a fetch nor a target.
cdef extern bint request_check_purpose(const Request* request, Status* status) noexcept nogil

# Finds the operations that the fetches and targets depend on, going no further back than the feeds.
# The request must outlive the selection.
cdef extern bint request_select(const Request* request, Selection* selection, Status* status) noexcept nogil

# The request's entry for this output, or NULL if it is not fed.
cdef extern const TF_Output* selection_feed(const Selection* selection, const TF_Output* output) noexcept nogil

cdef extern void selection_free(Selection* selection) noexcept nogil

# Keys for hash maps, valid for as long as what they point at.
cdef inline Slice output_key(const TF_Output* output) noexcept nogil:
    return slice_make(output, sizeof(Operation*) + sizeof(int))  # Without the padding.

cdef inline Slice operation_key(const Operation* operation) noexcept nogil:
    return slice_make(&operation.id, sizeof(size_t))
