# Lists that a counted loop reads or writes item by item, as rows of dense tensors. A list qualifies only if none of the
# ops that go could have failed.

from libc.stdint cimport int64_t

from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.plan.ir cimport Node, Value
from tfc._runtime.plan.loops.counted_loop cimport CountedLoop, Port


# Turns each read of an unstacked tensor at a counter into a sequence port.
cdef extern bint find_sequences(CountedLoop* loop) noexcept nogil

# Makes a collected port of a carried list that the passes fill, and that the later nodes only stack or read items of.
# The body's result for it becomes the item.
cdef extern bint collect_list(CountedLoop* loop, int variable, Node** later, size_t later_count) noexcept nogil

# Has the list's readers replaced by rows of the step's output.
cdef extern bint replace_list_readers(CountedLoop* loop, const Port* port, Value* rows) noexcept nogil

# The item's shape with a new first axis. False if there can be no such tensor.
cdef extern bint stacked_shape(const Tensor* item, int64_t count, Shape* shape) noexcept nogil
