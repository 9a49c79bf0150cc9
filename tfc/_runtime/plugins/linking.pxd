# Loading a plug-in so that its calls of the C API reach this library, whether it was linked against libtfc, against
# TensorFlow or against nothing, and without putting tfc's symbols in the global scope.

from tfc._runtime.core.status cimport Status


# A handle for dlsym, or NULL. Constructors run only on success.
cdef extern void* link_plugin(const char* path, Status* status) noexcept nogil

# For a plug-in that registered nothing here. Fails if it reaches the real TensorFlow, whose C++ API it must have used.
cdef extern bint check_free_of_tensorflow(void* handle, Status* status) noexcept nogil
