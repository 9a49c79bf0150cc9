import tensorflow as tf

from properties.operands import YES, each, f32, floats, for_each, i32, i64, text

X, RATE, ROWS = floats(3, 2), f32(0.5), i32([2, 0, 2])
KEYS, VALUES = text([b"a", b"b", b"c"]), i64([1, 2, 3])
TABLE = {"key_dtype": tf.string, "value_dtype": i64}
OPTIMIZERS = {  # How many variables each takes, and what follows them.
    "GradientDescent": (1, [RATE, X]),
    "Adagrad": (2, [RATE, X]),
    "AdagradV2": (2, [RATE, RATE, X]),
    "Momentum": (2, [RATE, X, RATE]),
    "KerasMomentum": (2, [RATE, X, RATE]),
    "Adam": (3, [*[RATE] * 6, X]),
    "RMSProp": (3, [*[RATE] * 4, X]),
}


def variable_for(op, name):
    return op.held(X, "resource" if "Resource" in name or "Var" in name.replace("IsVariable", "") else "reference")


def on_variable(names, *inputs):
    return for_each(names)(lambda op, name: op(name, variable_for(op, name), *inputs))


def both_kinds(stem, endings):
    return " ".join(f"{stem}{ending} Resource{stem}{ending}" for ending in endings.split())


@for_each(
    both_kinds("Apply", "GradientDescent Adagrad AdagradV2 Momentum Adam RMSProp") + " ResourceApplyKerasMomentum"
)
def optimizers(op, name):
    count, rest = OPTIMIZERS[name.partition("Apply")[2]]
    op(name, *(variable_for(op, name) for _ in range(count)), *rest)


def temporary(op):
    variable = op("TemporaryVariable", shape=[3, 2], dtype=f32, var_name="t")
    op("DestroyTemporaryVariable", op("Assign", variable, X), var_name="t")


@for_each(
    "HashTable HashTableV2 AnonymousHashTable MutableHashTable MutableHashTableV2 AnonymousMutableHashTable "
    "MutableHashTableOfTensors MutableHashTableOfTensorsV2 AnonymousMutableHashTableOfTensors"
)
def tables(op, name):
    version = "V2" if "V2" in name or "Anonymous" in name else ""
    values = VALUES.repeat(2).reshape(3, 2) if "Tensors" in name else VALUES
    table = op(name, **TABLE, **({"value_shape": [2]} if "Tensors" in name else {}))
    for writer in ["LookupTableImport", "LookupTableInsert"] if "Mutable" in name else ["InitializeTable"]:
        op(writer + version, table, KEYS, values)
    if "Mutable" in name and version:
        op("LookupTableRemoveV2", table, KEYS[:1])
    op("LookupTableFind" + version, table, KEYS, values[0])
    op("LookupTableSize" + version, table)
    op("LookupTableExport" + version, table, Tkeys=tf.string, Tvalues=i64)


@for_each("HashTable HashTableV2")
def vocabularies(op, name):
    op("WriteFile", text(b"words"), text(b"a\t1\nb\t2\n"))
    reader = name.replace("HashTable", "InitializeTableFromTextFile")
    op(reader, op(name, **TABLE), text(b"words"), key_index=0, value_index=1)


def stack(op):
    handle = op("StackV2", i32(3), elem_type=f32)
    op("StackPushV2", handle, X)
    op("StackPopV2", handle, elem_type=f32)
    op("StackCloseV2", handle)


def written_array(op):
    array, flow = op("TensorArrayV3", i32(3), dtype=f32, dynamic_size=True)
    flow = op("TensorArrayWriteV3", array, i32(1), X, flow)
    op("TensorArrayReadV3", array, i32(1), flow, dtype=f32)
    op("TensorArraySizeV3", array, flow)
    op("TensorArrayGradV3", array, flow, source="g")


def scattered_array(op):
    array, flow = op("TensorArrayV3", i32(3), dtype=f32)
    op("TensorArrayGatherV3", array, i32([2, 0]), op("TensorArrayScatterV3", array, i32([1, 0, 2]), X, flow), dtype=f32)


def split_array(op):
    array, flow = op("TensorArrayV3", i32(2), dtype=f32)
    op("TensorArrayConcatV3", array, op("TensorArraySplitV3", array, X, i64([1, 2]), flow), dtype=f32)
    op("TensorArrayCloseV3", array)


def reserved_list(op):
    items = op("TensorListReserve", i32([2]), i32(3), element_dtype=f32)
    op("TensorListElementShape", items, shape_type=i32)
    op("TensorListLength", items)
    op("TensorListStack", items, i32([2]), element_dtype=f32)


FORMULAS = [
    *on_variable("AssignAdd AssignSub AssignAddVariableOp AssignSubVariableOp", X),
    *on_variable("IsVariableInitialized VarIsInitializedOp VariableShape DestroyResourceOp"),
    *on_variable(both_kinds("Scatter", "Add Sub Mul Div Max Min Update"), ROWS, X),
    *on_variable(both_kinds("ScatterNd", "Add Sub Max Min Update"), ROWS[:, None], X),
    *on_variable(both_kinds("StridedSlice", "Assign"), i32([0]), i32([3]), i32([2]), X[:2]),
    lambda op: op("DisableCopyOnRead", op.held(X, "resource")),
    lambda op: op("Assign", op("Variable", shape=[3, 2], dtype=f32), X),
    lambda op: op("OptionalHasValue", op("OptionalNone")),
    *each("LoopCond", YES),
    *each("Merge", [X]),
    *optimizers,
    *tables,
    *vocabularies,
    *[temporary, stack, written_array, scattered_array, split_array, reserved_list],
]
