"""XLA's switches. XLA changes only how fast a graph runs, so a program that sets them loses nothing else."""

from tfc._runtime.api.support cimport SessionOptions


cdef public void TF_EnableXLACompilation(SessionOptions* options, unsigned char enable) noexcept nogil:
    """No effect: tfc has no XLA."""


cdef public unsigned char TF_SetXlaEnableLazyCompilation(unsigned char enable) noexcept nogil:
    """No effect: tfc has no XLA."""
    return False


cdef public unsigned char TF_SetTfXlaCpuGlobalJit(unsigned char enable) noexcept nogil:
    """No effect: tfc has no XLA."""
    return False


cdef public void TF_SetXlaAutoJitMode(const char* mode) noexcept nogil:
    """No effect: tfc has no XLA."""


cdef public unsigned char TF_GetXlaAutoJitEnabled() noexcept nogil:
    """No effect: tfc has no XLA."""
    return False


cdef public void TF_SetXlaMinClusterSize(int size) noexcept nogil:
    """No effect: tfc has no XLA."""


cdef public unsigned char TF_GetXlaConstantFoldingDisabled() noexcept nogil:
    """No effect: tfc has no XLA."""
    return False


cdef public void TF_SetXlaConstantFoldingDisabled(unsigned char disable) noexcept nogil:
    """No effect: tfc has no XLA."""
