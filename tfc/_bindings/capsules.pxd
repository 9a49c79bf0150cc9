# Between handles and DLPack's capsules. Refusals raise BufferError, and `copy` is True, False or None as in the array
# API standard.
#
# No deleter here touches Python: an export holds only the library's own reference to the data. So a consumer may call
# it from any thread, without the GIL, and after the interpreter has ended.

from libtfc cimport TFE_TensorHandle


cdef capsule_of_handle(TFE_TensorHandle* handle, bint is_versioned, copy)

# Consumes a capsule of either kind, unless it is refused. The caller deletes the handle.
cdef TFE_TensorHandle* handle_of_capsule(capsule, copy) except NULL
