# Matching one pattern against a series of subjects, on one thread.

from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.core.status cimport Status
from tfc._runtime.ops.regex.compiled cimport CompiledRegex


cdef enum:
    REGEX_GROUPS = 10  # The whole match, and the groups that a rewrite can name.

cdef struct Matcher:
    CompiledRegex* regex
    CompiledRegex* stray_bytes_regex  # Compiled once a subject needs it.
    void* limits
    void* match_data
    Status* status
    Slice subject  # Valid UTF-8. Offsets refer to this.
    WireWriter repaired  # Holds the subject if it has stray bytes, and is otherwise empty.
    int groups_set  # By the last match; 0 if there was none.
    const size_t* offsets  # The start and the end of each.

# It needs closing even if this fails.
cdef extern bint matcher_open(Matcher* matcher, Slice pattern, Status* status) noexcept nogil
cdef extern void matcher_close(Matcher* matcher) noexcept nogil

cdef extern bint matcher_set_subject(Matcher* matcher, Slice subject) noexcept nogil

# Looks for the first match from a character's offset on, or for one that covers all of that. Finding none is no
# failure; too much backtracking is TF_RESOURCE_EXHAUSTED.
cdef extern bint matcher_search(Matcher* matcher, size_t start, bint whole) noexcept nogil

# Appends the original bytes of a part of the subject.
cdef extern void matcher_copy(const Matcher* matcher, size_t begin, size_t end, WireWriter* text) noexcept nogil
