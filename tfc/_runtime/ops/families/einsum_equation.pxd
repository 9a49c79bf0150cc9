# Einsum's equations, with each axis given a label: a number from 0, in the order of first appearance.

from libc.stdint cimport int64_t, uint8_t

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.shape cimport MAX_RANK, Shape
from tfc._runtime.core.status cimport Status


cdef enum:
    MAX_EINSUM_INPUTS = 2
    MAX_LABELS = MAX_EINSUM_INPUTS * MAX_RANK

cdef struct Subscripts:
    int rank
    uint8_t labels[MAX_RANK]

# An ellipsis stands for one label per axis. Those are shared from the right, as in broadcasting, and an input's axis
# may have size 1 where its label is larger; all other axes have their label's size. Labels may repeat, in the output
# too, and each one in the output is in some input.
cdef struct EinsumEquation:
    int input_count
    Subscripts inputs[MAX_EINSUM_INPUTS]
    Subscripts output
    int label_count
    int64_t sizes[MAX_LABELS]

# Checks the text against the inputs' shapes. Unknown dimensions may leave sizes UNKNOWN. An ellipsis over an input
# of unknown rank gets no labels, and makes the output's rank UNKNOWN if that has an ellipsis too.
cdef extern bint einsum_equation_parse(Slice text, const Shape** shapes, int input_count, EinsumEquation* equation,
                                       Status* status) noexcept nogil
