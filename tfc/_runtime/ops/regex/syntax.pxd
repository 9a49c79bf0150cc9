# TensorFlow's patterns are in RE2's syntax. This rewrites them in PCRE2's, and refuses what RE2 refuses.

from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.core.status cimport Status
from tfc._runtime.ops.regex.characters cimport Dialect


# Also counts the capturing groups. The caller checks the writer's memory.
cdef extern bint regex_translate(Slice pattern, Dialect dialect, WireWriter* translated, int* group_count,
                                 Status* status) noexcept nogil
