# The loop that all elementwise ops share. It does the broadcasting and the threading, and hands an op's own loop
# short dense arrays.

from libc.stdint cimport int64_t

from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.elementwise cimport Formula
from tfc._runtime.ops.kernel cimport OpContext, OpFunction
from tfc._runtime.ops.numbers cimport Complex128


cdef enum:
    MAX_TILE_INPUTS = 3
    TILE_ELEMENTS = 512
    LARGEST_NUMBER_SIZE = 16

# Rough cycles per element.
cdef enum:
    CHEAP_ELEMENT = 1
    COSTLY_ELEMENT = 20

cdef struct Tile:
    const OpContext* ctx
    int variant  # The kernel's.
    TF_DataType dtype  # The last input's.
    size_t count  # From 1 to TILE_ELEMENTS.
    void* inputs[MAX_TILE_INPUTS]
    void* output  # May be one of the inputs.
    const char* error  # A loop sets this to fail the op with TF_INVALID_ARGUMENT.

ctypedef void (*TileLoop)(Tile* tile) noexcept nogil

# Fills output 0 from inputs that broadcast to its shape. Unless all are plain, tiles are single elements and come
# in order on the calling thread, so the loop may set the status.
cdef extern bint map_tiles(OpContext* ctx, Tensor** inputs, int input_count, TileLoop loop, size_t cost) noexcept nogil

# The same, except that float32 goes to the kernel's formula if it has one.
cdef extern bint map_elements(OpContext* ctx, Tensor** inputs, int input_count, TileLoop loop,
                              size_t cost) noexcept nogil

# The shape function of ops whose inputs all broadcast together.
cdef extern bint broadcast_inputs_shape(OpContext* ctx) noexcept nogil

# The shape function of ops whose inputs all have one shape.
cdef extern bint equal_inputs_shape(OpContext* ctx) noexcept nogil

ctypedef Complex128 (*ComplexPairFunction)(int variant, Complex128 a, Complex128 b) noexcept nogil

# A tile loop over two complex inputs of either precision.
cdef extern void map_complex_pairs(Tile* tile, ComplexPairFunction function) noexcept nogil

# define_op for an op that works in place, on widened numbers.
cdef extern void define_elementwise(const char* name, OpFunction infer, OpFunction compute, int64_t types, int variant,
                                    Formula formula) noexcept nogil
