cimport cython
from libc.stdint cimport int64_t
from libtfc cimport (TF_AddControlInput, TF_AddInput, TF_AddInputList, TF_Buffer, TF_DeleteGraph,
                     TF_DeleteImportGraphDefOptions, TF_FinishOperation, TF_GraphGetOpDef, TF_GraphGetTensorNumDims,
                     TF_GraphGetTensorShape, TF_GraphImportGraphDef, TF_GraphNextOperation, TF_GraphOperationByName,
                     TF_GraphToGraphDef, TF_ImportGraphDefOptions, TF_ImportGraphDefOptionsSetPrefix, TF_Input,
                     TF_NewGraph, TF_NewImportGraphDefOptions, TF_NewOperation, TF_OperationDescription,
                     TF_OperationGetControlInputs, TF_OperationInput, TF_OperationName, TF_OperationNumControlInputs,
                     TF_OperationNumControlOutputs, TF_OperationNumInputs, TF_OperationNumOutputs, TF_OperationOpType,
                     TF_OperationOutputNumConsumers, TF_OperationOutputType, TF_SetAttrValueProto, TFC_AddGradients)

from tfc._bindings.attributes cimport read_attributes, set_attribute
from tfc._bindings.scratch cimport Array, Buffer, decode, encode
from tfc._bindings.status cimport Status

from tfc._attr_values import encode_attributes
from tfc._creation import constant
from tfc._dtypes import value_dtype
from tfc._specs import format_shape
from tfc.errors import InvalidArgumentError, NotFoundError


cdef Operation wrap_operation(Graph graph, TF_Operation* pointer):
    cdef Operation operation = Operation.__new__(Operation)
    operation.graph = graph
    operation.pointer = pointer
    return operation


cdef Output wrap_output(Graph graph, TF_Output value):
    cdef Output output = Output.__new__(Output)
    output.graph = graph
    output.value = value
    return output


cdef member_of(Graph graph, member, type kind):
    if not isinstance(member, kind):
        raise TypeError(f"expected an {kind.__name__} or its name, got {type(member).__name__}")
    if member.graph is not graph:
        raise InvalidArgumentError(f"{member.name!r} belongs to another graph")
    return member


cdef Operation operation_in(Graph graph, key):
    return graph.operation(key) if isinstance(key, str) else member_of(graph, key, Operation)


cdef Output output_in(Graph graph, key):
    return graph.output(key) if isinstance(key, str) else member_of(graph, key, Output)


cdef bytes unused_name(Graph graph, str op_type):
    stem = op_type.lstrip("_")
    cdef bytes name = encode(stem)
    while TF_GraphOperationByName(graph.pointer, name) != NULL:
        graph.last_suffixes[stem] = graph.last_suffixes.get(stem, 0) + 1
        name = encode(f"{stem}_{graph.last_suffixes[stem]}")
    return name


cdef list outputs_in(Graph graph, keys):
    return [output_in(graph, key) for key in (keys if isinstance(keys, (list, tuple)) else [keys])]


cdef Array output_array(list outputs):
    cdef Array array = Array(len(outputs), sizeof(TF_Output))
    for index in range(len(outputs)):
        (<TF_Output*>array.data)[index] = (<Output>outputs[index]).value
    return array


cdef add_argument(TF_OperationDescription* description, argument):
    if isinstance(argument, Output):
        TF_AddInput(description, (<Output>argument).value)
        return
    cdef Array outputs = output_array(argument)
    TF_AddInputList(description, <TF_Output*>outputs.data, len(argument))


cdef discard(TF_OperationDescription* description):
    """Only finishing frees a description, so this makes sure that finishing fails."""
    cdef Status status = Status()
    TF_SetAttrValueProto(description, "_discarded", <const char*>b"\x18\x00", 2, status.pointer)
    TF_SetAttrValueProto(description, "_discarded", <const char*>b"\x18\x01", 2, status.pointer)
    TF_FinishOperation(description, status.pointer)


cdef class Graph:
    """A set of uniquely named operations, for a Session to run. Several threads may use one at once."""

    def __cinit__(self):
        self.last_suffixes = {}
        self.pointer = TF_NewGraph()
        if self.pointer == NULL:
            raise MemoryError

    def __init__(self):
        pass  # Without this, arguments would be ignored.

    def __dealloc__(self):
        TF_DeleteGraph(self.pointer)

    def __repr__(self):
        return f"<tfc.Graph of {len(self.operations())} operations>"

    @classmethod
    def from_graph_def(cls, serialized):
        """Make a graph of the bytes of a binary GraphDef."""
        graph = cls()
        graph.import_graph_def(serialized)
        return graph

    def to_graph_def(self):
        """Return the bytes of a binary GraphDef."""
        cdef Status status = Status()
        cdef Buffer serialized = Buffer()
        with nogil:
            TF_GraphToGraphDef(self.pointer, serialized.pointer, status.pointer)
        status.raise_if_failed()
        return serialized.read()

    def import_graph_def(self, serialized, *, prefix=""):
        """Add all the nodes of a binary GraphDef, or none. With a prefix, "x" becomes "prefix/x"."""
        cdef bytes data = serialized if type(serialized) is bytes else bytes(memoryview(serialized))
        cdef bytes encoded_prefix = encode(prefix)
        cdef Status status = Status()
        cdef TF_Buffer buffer = TF_Buffer(<const char*>data, len(data), NULL)
        cdef TF_ImportGraphDefOptions* options = TF_NewImportGraphDefOptions()
        if options == NULL:
            raise MemoryError
        TF_ImportGraphDefOptionsSetPrefix(options, encoded_prefix)
        with nogil:
            TF_GraphImportGraphDef(self.pointer, &buffer, options, status.pointer)
            TF_DeleteImportGraphDefOptions(options)
        status.raise_if_failed()

    def operations(self):
        """List the operations in the order they were added."""
        cdef size_t position = 0
        cdef TF_Operation* pointer = TF_GraphNextOperation(self.pointer, &position)
        operations = []
        while pointer != NULL:
            operations.append(wrap_operation(self, pointer))
            pointer = TF_GraphNextOperation(self.pointer, &position)
        return operations

    def operation(self, name):
        """Return the operation of that name, or raise NotFoundError."""
        cdef TF_Operation* pointer = TF_GraphOperationByName(self.pointer, encode(name))
        if pointer == NULL:
            raise NotFoundError(f"the graph has no operation {name!r}")
        return wrap_operation(self, pointer)

    def output(self, str name not None):
        """Return the tensor called "node:index", or just "node" for index 0, or raise NotFoundError."""
        node, colon, index = name.partition(":")
        cdef Operation operation = self.operation(node)
        cdef int count = TF_OperationNumOutputs(operation.pointer)
        if (colon and not index.isdecimal()) or int(index or 0) >= count:
            raise NotFoundError(f"the graph has no tensor {name!r}; the number of outputs of {node!r} is {count}")
        return wrap_output(self, TF_Output(operation.pointer, int(index or 0)))

    def add_operation(self, op_type, inputs=(), attrs=None, *, name=None, control_inputs=()):
        """Add an operation of a type such as "MatMul", and return it. On failure the graph stays as it was.

        `inputs` has an Output or a name for each argument of the op, or a list of them where the op takes a list.
        `attrs` holds the attributes that neither follow from the inputs nor keep their defaults. The default name is
        the type, with a number if that is taken. The operation runs only after its `control_inputs`.

        >>> graph.add_operation("MatMul", [x, weights], {"transpose_b": True}).outputs[0]
        """
        cdef Status status = Status()
        cdef Buffer op_def = Buffer()
        cdef bytes encoded_type = encode(op_type)
        TF_GraphGetOpDef(self.pointer, encoded_type, op_def.pointer, status.pointer)
        status.raise_if_failed()
        attributes = encode_attributes(op_type, op_def.read(), attrs or {})
        arguments = [
            [output_in(self, each) for each in key] if isinstance(key, (list, tuple)) else output_in(self, key)
            for key in inputs
        ]
        awaited = [operation_in(self, key) for key in control_inputs]
        cdef bytes encoded_name = unused_name(self, op_type) if name is None else encode(name)
        cdef TF_OperationDescription* description = TF_NewOperation(self.pointer, encoded_type, encoded_name)
        if description == NULL:
            raise MemoryError
        try:
            for argument in arguments:
                add_argument(description, argument)
            for operation in awaited:
                TF_AddControlInput(description, (<Operation>operation).pointer)
            for attribute, value in attributes.items():
                set_attribute(description, encode(attribute), value, status.pointer)
                status.raise_if_failed()
        except BaseException:
            discard(description)
            raise
        cdef TF_Operation* pointer = TF_FinishOperation(description, status.pointer)
        status.raise_if_failed()
        return wrap_operation(self, pointer)

    def placeholder(self, dtype, shape=None, *, name=None):
        """Add an input and return its Output. None is an unknown size, or in place of the shape an unknown rank."""
        return self.add_operation("Placeholder", attrs={"dtype": dtype, "shape": shape}, name=name).outputs[0]

    def constant(self, value, dtype=None, *, name=None):
        """Add a copy of a value, converted as by tfc.constant, and return its Output."""
        tensor = constant(value, dtype)
        return self.add_operation("Const", attrs={"dtype": tensor.dtype, "value": tensor}, name=name).outputs[0]

    def gradients(self, ys, xs, grad_ys=None, *, prefix=None):
        """Add operations for the gradient of the sum of `ys`, and return a list with its Output for each of `xs`.

        Each argument is an Output, a name or a list of them. `grad_ys` weights the elements of `ys`. An x that no y
        depends on gets None. The new names start with the prefix, which must be unused; by default it is "gradients",
        with a number if that is taken. On failure the graph stays as it was.
        """
        cdef Status status = Status()
        cdef list targets = outputs_in(self, ys), sources = outputs_in(self, xs)
        cdef list weights = targets if grad_ys is None else outputs_in(self, grad_ys)
        cdef int target_count = len(targets), source_count = len(sources)
        if len(weights) != target_count:
            raise ValueError(f"there are {target_count} ys, but {len(weights)} grad_ys")
        cdef Array y = output_array(targets), dy = output_array(weights), x = output_array(sources)
        cdef Array storage = Array(source_count, sizeof(TF_Output))
        cdef TF_Output* dx = <TF_Output*>storage.data
        cdef TF_Output* seeds = NULL if grad_ys is None else <TF_Output*>dy.data
        cdef bytes encoded_prefix = b"" if prefix is None else encode(prefix)
        cdef const char* scope = NULL if prefix is None else <char*>encoded_prefix
        with nogil:
            TFC_AddGradients(self.pointer, scope, <TF_Output*>y.data, seeds, target_count, <TF_Output*>x.data, dx, NULL,
                             source_count, status.pointer)
        status.raise_if_failed()
        return [None if dx[index].oper == NULL else wrap_output(self, dx[index]) for index in range(source_count)]


@cython.final
cdef class Operation:
    """A node, which keeps its graph alive."""

    def __init__(self):
        raise TypeError("operations come from a Graph")

    def __eq__(self, other):
        return isinstance(other, Operation) and self.pointer == (<Operation>other).pointer

    def __hash__(self):
        return <size_t>self.pointer >> 4

    def __repr__(self):
        return f"<tfc.Operation {self.name!r} of type {self.type}>"

    @property
    def name(self):
        return decode(TF_OperationName(self.pointer))

    @property
    def type(self):
        """The op that it runs, such as "MatMul"."""
        return decode(TF_OperationOpType(self.pointer))

    @property
    def inputs(self):
        """The outputs that feed it, with lists flattened."""
        return [
            wrap_output(self.graph, TF_OperationInput(TF_Input(self.pointer, index)))
            for index in range(TF_OperationNumInputs(self.pointer))
        ]

    @property
    def control_inputs(self):
        """The operations that it waits for."""
        cdef int count = TF_OperationNumControlInputs(self.pointer)
        cdef Array storage = Array(count, sizeof(TF_Operation*))
        TF_OperationGetControlInputs(self.pointer, <TF_Operation**>storage.data, count)
        return [wrap_operation(self.graph, (<TF_Operation**>storage.data)[index]) for index in range(count)]

    @property
    def outputs(self):
        return [
            wrap_output(self.graph, TF_Output(self.pointer, index))
            for index in range(TF_OperationNumOutputs(self.pointer))
        ]

    @property
    def attrs(self):
        """A new dict of all its attributes. Strings are bytes, shapes are tuples, and a function is its name."""
        return read_attributes(self.pointer)

    @property
    def _has_consumers(self):
        """Whether another operation reads one of its outputs or waits for it."""
        for index in range(TF_OperationNumOutputs(self.pointer)):
            if TF_OperationOutputNumConsumers(TF_Output(self.pointer, index)) > 0:
                return True
        return TF_OperationNumControlOutputs(self.pointer) > 0


@cython.final
cdef class Output:
    """A tensor of a graph, which it keeps alive. It has a value only during a run."""

    def __init__(self):
        raise TypeError("outputs come from a Graph")

    def __eq__(self, other):
        return isinstance(other, Output) and self.value.oper == (<Output>other).value.oper and self.index == other.index

    def __hash__(self):
        return (<size_t>self.value.oper >> 4) + self.value.index

    def __repr__(self):
        return f"<tfc.Output {self.name!r}: {self.dtype} {format_shape(self.shape)}>"

    @property
    def operation(self):
        return wrap_operation(self.graph, self.value.oper)

    @property
    def index(self):
        """Its place among the operation's outputs."""
        return self.value.index

    @property
    def name(self):
        """As "node:index"."""
        return f"{self.operation.name}:{self.value.index}"

    @property
    def dtype(self):
        return value_dtype(<int>TF_OperationOutputType(self.value))

    @property
    def shape(self):
        """As far as it is known before a run: a tuple with None for an unknown size, or None for an unknown rank."""
        cdef Status status = Status()
        cdef int rank = TF_GraphGetTensorNumDims(self.graph.pointer, self.value, status.pointer)
        status.raise_if_failed()
        if rank < 0:
            return None
        cdef Array storage = Array(rank, sizeof(int64_t))
        cdef int64_t* sizes = <int64_t*>storage.data
        TF_GraphGetTensorShape(self.graph.pointer, self.value, sizes, rank, status.pointer)
        status.raise_if_failed()
        return tuple([<object>sizes[axis] if sizes[axis] >= 0 else None for axis in range(rank)])
