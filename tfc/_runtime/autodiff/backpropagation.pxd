# Reverse mode: from a tape's targets back to its sources.

from tfc._runtime.autodiff.builder cimport Builder, Term
from tfc._runtime.autodiff.tape cimport Tape


cdef struct Question:
    Term** targets
    Term** seeds  # The gradient of each target. The array or any entry may be NULL, for ones.
    int target_count
    Term** sources
    int source_count

# Gives a term of `builder` for each source: NULL if it is unconnected, and perhaps sparse. A tape that is not
# persistent is spent by this, and lets go of each record as soon as it has been used.
cdef extern Term** backpropagate(Tape* tape, Builder* builder, Question question) noexcept nogil
