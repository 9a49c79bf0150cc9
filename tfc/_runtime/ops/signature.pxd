# Checking a node against its op's signature. Failures are TF_INVALID_ARGUMENT.

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport Arena, Slice
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.op_def cimport NO_ATTR, ArgDef, ArgDefs, OpDef
from tfc._runtime.ops.kernel cimport Kernel
from tfc._runtime.ops.registry cimport OpType


# Makes completing attributes quicker, for a signature that will be used often.
cdef extern void signature_prepare(OpDef* op, Arena* arena) noexcept nogil

# Gives the declared attributes in the signature's order, validated and with defaults filled in, followed by the
# undeclared ones. The rest of this module takes attributes in that form.
cdef extern bint signature_complete_attrs(const OpDef* op, AttrMap given, AttrMap* complete, Arena* arena,
                                          Status* status) noexcept nogil

cdef inline AttrMap declared_attrs(const OpDef* op, AttrMap complete) noexcept nogil:
    return AttrMap(items=complete.items, count=op.attr_count)

# The number of tensors in one argument, and the type of one of them.
cdef inline int arg_length(const ArgDef* arg, AttrMap attrs) noexcept nogil:
    if arg.number_attr != NO_ATTR:
        return <int>attrs.items[arg.number_attr].values.ints[0]
    return 1 if arg.type_list_attr == NO_ATTR else attrs.items[arg.type_list_attr].count

cdef inline TF_DataType arg_dtype(const ArgDef* arg, AttrMap attrs, int index) noexcept nogil:
    if arg.type_list_attr != NO_ATTR and arg.number_attr == NO_ATTR:
        return <TF_DataType>attrs.items[arg.type_list_attr].values.ints[index]
    return arg.dtype if arg.type_attr == NO_ATTR else <TF_DataType>attrs.items[arg.type_attr].values.ints[0]

# The position of the named argument's first tensor among all, and its length. False if there is no such argument.
cdef extern bint args_find(ArgDefs args, AttrMap attrs, Slice name, int* start, int* length) noexcept nogil

# The number of tensors in all the arguments.
cdef inline int args_length(ArgDefs args, AttrMap attrs) noexcept nogil:
    cdef int i, total = 0
    for i in range(args.count):
        total += arg_length(&args.items[i], attrs)
    return total

# Fills in the types of that many tensors, as tensors without data or shape.
cdef extern void args_describe(ArgDefs args, AttrMap attrs, Tensor* tensors) noexcept nogil

# Checks the number and the dtypes of the tensors.
cdef extern bint args_check(ArgDefs args, AttrMap attrs, Tensor** tensors, int count, Status* status) noexcept nogil

# The attribute that Kernel.types constrains, and its dtype. NO_ATTR and 0 if the op has none.
cdef extern int signature_main_attr(const OpDef* op) noexcept nogil
cdef extern TF_DataType signature_main_dtype(const OpDef* op, AttrMap attrs) noexcept nogil

# The op's kernel, if it has one for these attributes.
cdef extern const Kernel* kernel_for(const OpType* type, AttrMap attrs) noexcept nogil
