# Where random ops get their generators.

from libc.stdint cimport uint64_t

from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.philox cimport Philox


# A stateful op's, from its attributes seed and seed2. The node's next run in this session starts so many blocks on.
cdef extern bint random_stream_reserve(OpContext* ctx, uint64_t blocks, Philox* generator) noexcept nogil

# A stateless op's, from an input that passed the check.
cdef extern bint check_seed_input(OpContext* ctx, int index) noexcept nogil
cdef extern Philox input_as_generator(const OpContext* ctx, int index) noexcept nogil
