from tfc._runtime.core.base cimport Slice
from tfc._runtime.formats.text_schema cimport TextType


# A message in protobuf's text format, ending in a NUL, for memory_free. NULL if memory runs out. `length` may be NULL.
# A field that the schema lacks appears as a comment.
cdef extern char* text_print(Slice proto, TextType type, size_t* length) noexcept nogil
