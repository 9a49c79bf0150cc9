from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.text_schema cimport TextType


# Serializes a message that is in protobuf's text format. A string may also be the lines between "<<END" and "END", for
# any word END, as in TensorFlow's ApiDef files. A mistake is TF_INVALID_ARGUMENT, with its line.
cdef extern bint text_parse(Slice text, TextType type, WireWriter* proto, Status* status) noexcept nogil
