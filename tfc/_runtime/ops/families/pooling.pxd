# What poolings share with their gradients. The kernel's variant is a set of PoolingFlag.

from tfc._runtime.core.public_types cimport TF_BFLOAT16, TF_FLOAT
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.ops.bindings.pool cimport PoolGeometry
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.window cimport Window, window_kernel_axes


cdef enum PoolingFlag:
    POOLING_AVERAGE = 1 << 0  # Otherwise the maximum.
    POOLING_3D = 1 << 1
    POOLING_LIST_INPUTS = 1 << 2  # The last two inputs take the place of the attributes ksize and strides.
    POOLING_SPANS_CHANNELS = 1 << 3  # A window may cover several channels in place of several pixels.
    POOLING_IGNORES_CHANNELS = 1 << 4  # A window covers one channel, whatever ksize says.

cdef enum:
    POOLING_3D_TYPES = 1 << TF_FLOAT | 1 << TF_BFLOAT16

# Whether a shape function has what pooling_window needs.
cdef extern bint pooling_lists_are_known(OpContext* ctx) noexcept nogil

# For images of pooling_rank. Leaves in channel_stride the number of channels that a window spans.
cdef extern bint pooling_window(OpContext* ctx, const Shape* images, Window* window) noexcept nogil

# Output 0's shape from input 0's.
cdef extern bint pooling_shape(OpContext* ctx) noexcept nogil

cdef inline int pooling_rank(const OpContext* ctx) noexcept nogil:
    return 5 if ctx.kernel.variant & POOLING_3D else 4

cdef inline PoolGeometry pooling_geometry(const Window* window) noexcept nogil:
    cdef PoolGeometry geometry
    geometry.batch = window.batch
    geometry.channels = window.channels
    window_kernel_axes(window, &geometry.depth, &geometry.height, &geometry.width)
    return geometry
