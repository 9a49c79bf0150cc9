# What gradient rules are written against. The same calls add nodes to a graph or execute eager ops.
#
# Nothing here needs its result checked. After a failure the builder does no more, and gives terms and drafts that can
# be passed on like any other. Terms last until the builder is cleared.

from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport Attr, AttrMap, FunctionRef
from tfc._runtime.core.base cimport Arena, Slice, Vector, slice_of
from tfc._runtime.core.public_types cimport TF_OK, TF_Code, TF_DataType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.graph.attr_builder cimport AttrBuilder
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.tracing.tracer cimport Site


# A tensor in a formula. A gradient may be sparse: then it is zero but in the listed rows, which may repeat.
cdef struct Term:
    Builder* builder
    Handle* handle  # NULL if the rule did not ask for the value to be kept.
    const Tensor* tensor  # What is known now. In a graph any size or the rank may be UNKNOWN, and the data NULL.
    Term* rows  # NULL if it is dense. Else an int64 vector, with one element for each row of this term,
    Term* whole_shape  # and the int64 shape of the tensor that it is part of.

# An op that is being put together. Attributes that follow from the inputs need not be given.
cdef struct Draft:
    Builder* builder
    OpType type
    Vector inputs  # Of Handle*.
    AttrBuilder attrs
    AttrMap inherited  # For those that are still open in the end.
    int output_count  # Once it is finished.
    Draft* previous
    Handle* few_inputs[6]
    Attr few_attrs[6]
    int64_t few_values[24]

cdef struct Builder:
    Site site
    Status* status
    Arena arena
    Vector retained
    Draft* last_draft
    Term failed_term
    Tensor failed_tensor
    Draft failed_draft

# The status must be OK. The builder must not move.
cdef extern void builder_start(Builder* self, Site site, Status* status) noexcept nogil

# Frees all that it holds, and leaves it ready for use.
cdef extern void builder_clear(Builder* self) noexcept nogil

cdef inline bint builder_is_ok(const Builder* self) noexcept nogil:
    return self.status.code == TF_OK

# Fails unless it has already, and gives a term to go on with.
cdef extern Term* builder_refuse(Builder* self, TF_Code code, const char* reason) noexcept nogil

# Zeroed memory that lasts as terms do, or NULL.
cdef extern void* builder_array(Builder* self, size_t count, size_t item_size) noexcept nogil

# Retains the handle. NULL stands for a failure that has set the status.
cdef extern Term* term_of_handle(Builder* builder, Handle* handle) noexcept nogil

# Good only for its dtype and its shape. The tensor must outlive it.
cdef extern Term* term_of_description(Builder* builder, const Tensor* tensor) noexcept nogil

# The elements are copied. With NULL for them, numbers are zero and strings empty.
cdef extern Term* term_constant(Builder* builder, TF_DataType dtype, const Shape* shape,
                                const void* elements) noexcept nogil

# Names an op, or a function.
cdef extern Draft* draft_new(Builder* builder, const char* name) noexcept nogil

# Inputs come in the signature's order, a list's one by one. NULL is skipped. These return their first argument.
cdef extern Draft* draft_give(Draft* draft, Term* input) noexcept nogil
cdef extern Draft* draft_give_several(Draft* draft, Term** inputs, int count) noexcept nogil

# The attribute's type is the one that the op declares. `count` is ignored unless that is a list. Ints, bools and dtypes
# are given as int64_t, strings as Slice, and the rest as float, Shape and FunctionRef. Arrays are copied, but not what
# they point to.
cdef extern Draft* draft_set(Draft* draft, const char* name, const void* values, int count) noexcept nogil

# The first output, or for an op without any a term that must not be used.
cdef extern Term* draft_finish(Draft* draft) noexcept nogil

# Output `index` of the op whose first output this is.
cdef inline Term* nth(Term* first, int index) noexcept nogil:
    return first + index if first.handle != NULL else first

cdef inline Draft* draft(const char* name, Term* a, Term* b=NULL, Term* c=NULL, Term* d=NULL,
                         Term* e=NULL, Term* f=NULL) noexcept nogil:
    cdef (Term*)[6] inputs = [a, b, c, d, e, f]
    return draft_give_several(draft_new(a.builder, name), inputs, 6)

# The first output of an op that needs no attributes.
cdef inline Term* apply(const char* name, Term* a, Term* b=NULL, Term* c=NULL, Term* d=NULL,
                        Term* e=NULL) noexcept nogil:
    return draft_finish(draft(name, a, b, c, d, e))

# Also for a bool or a dtype.
cdef inline Draft* with_int(Draft* draft, const char* name, int64_t value) noexcept nogil:
    return draft_set(draft, name, &value, 1)

cdef inline Draft* with_float(Draft* draft, const char* name, float value) noexcept nogil:
    return draft_set(draft, name, &value, 1)

# The text must last until the draft is finished.
cdef inline Draft* with_string(Draft* draft, const char* name, const char* text) noexcept nogil:
    cdef Slice value = slice_of(text)
    return draft_set(draft, name, &value, 1)

cdef inline Draft* with_function(Draft* draft, const char* name, const char* function_name) noexcept nogil:
    cdef FunctionRef value = FunctionRef(slice_of(function_name), AttrMap(NULL, 0))
    return draft_set(draft, name, &value, 1)
