# OpDef: the signature of an op or of a function. What is parsed points into the message, which must outlive it.

from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport Arena, Slice
from tfc._runtime.core.public_types cimport TF_AttrType, TF_DataType
from tfc._runtime.core.status cimport Status


cdef enum:
    NO_ATTR = -1

cdef struct ArgDef:
    Slice name
    TF_DataType dtype  # Unless an attribute gives it.
    int type_attr  # These three are indexes into the op's attributes, or NO_ATTR.
    int number_attr
    int type_list_attr
    bint is_ref

cdef struct ArgDefs:
    ArgDef* items
    int count

cdef struct AttrDef:
    Slice name
    TF_AttrType type
    bint is_list
    bint has_default
    Attr default
    Attr allowed  # Empty if anything is.
    int64_t minimum  # Of an int, or of a list's length.
    # What signature_prepare has found valid, so that no use has to check it again:
    bint default_is_valid
    int64_t valid_dtypes  # A set, for an attribute that is one type.

cdef struct OpDef:
    const char* name
    Slice proto
    ArgDefs inputs
    ArgDefs outputs
    AttrDef* attrs
    int attr_count
    bint is_stateful
    # What signature_prepare has found, if it has run:
    bint has_no_lists  # Among its arguments.
    Attr* defaults  # For each attribute, as completing them gives it. NULL unless at most one lacks a valid default,
    int open_attr  # which is then this one, and is a type; else NO_ATTR.

cdef inline bint arg_is_list(const ArgDef* arg) noexcept nogil:
    return arg.number_attr != NO_ATTR or arg.type_list_attr != NO_ATTR

cdef extern bint op_def_parse(Slice proto, OpDef* op, Arena* arena, Status* status) noexcept nogil

# The attribute's index, or NO_ATTR.
cdef extern int op_def_find_attr(const OpDef* op, Slice name) noexcept nogil
