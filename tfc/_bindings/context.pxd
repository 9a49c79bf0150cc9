from libtfc cimport TFE_Context


# The one context of all Python's ops. It is synchronous, and lasts as long as the process, since tensors may.
cdef TFE_Context* context
