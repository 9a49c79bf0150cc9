import pytest
from tensorflow.core.framework.api_def_pb2 import ApiDef
from tensorflow.core.framework.kernel_def_pb2 import KernelList
from tensorflow.core.framework.op_def_pb2 import OpList
from tensorflow.core.framework.types_pb2 import DT_FLOAT, DT_STRING

from support.client import Code
from support.compare import fails_with

OPS = OpList(
    op=[
        {
            "name": "Mix",
            "input_arg": [{"name": "a", "description": "goes with `b`"}, {"name": "b"}],
            "output_arg": [{"name": "c"}],
            "attr": [{"name": "n", "default_value": {"i": 1}, "description": "how often"}, {"name": "rate"}],
            "summary": "Mixes `a`.",
            "description": "At length.",
        }
    ]
)

OVERRIDES = [
    "",
    "op { graph_op_name: 'Absent' visibility: SKIP }",
    r"""op { graph_op_name: "Mix"  # A comment.
      visibility: HIDDEN endpoint { name: "math." 'mix' deprecated: true } endpoint < name: "blend" >
      in_arg { name: "b" rename_to: "other" description: "\101\x42\n\"" }, arg_order: ["b", "a"];
      attr { name: "n" default_value { i: -0x10 } }
      attr { name: "rate" default_value { list { f: [1e-3, 2.5f] } } } }""",
    """op { graph_op_name: "Mix" out_arg { name: "c" rename_to: "sum" }
    description: <<END
Gives "`c`"

in two parts.
END
    description_prefix: "Before." }
    op { graph_op_name: "Mix" description_prefix: "First." description_suffix: "After." summary: "Short." }""",
]


def take(lib, buffer, message_type):
    message = message_type.FromString(lib.read_buffer(buffer))
    lib.TF_DeleteBuffer(buffer)
    return message


def new_map(lib):
    with lib.buffer(OPS.SerializeToString()) as ops:
        return lib.TF_NewApiDefMap(ops)


@pytest.fixture
def api_defs(either_lib):
    pointer = new_map(either_lib)
    yield pointer
    either_lib.TF_DeleteApiDefMap(pointer)


@pytest.mark.parametrize("text", OVERRIDES, ids=["none", "absent op", "syntax", "prose"])
def test_api_def_is_what_tensorflow_gives(lib, reference, text):
    def merged(lib):
        pointer = new_map(lib)
        lib.TF_ApiDefMapPut(pointer, text.encode(), len(text))
        api_def = take(lib, lib.TF_ApiDefMapGet(pointer, b"Mixture", 3), ApiDef)
        lib.TF_DeleteApiDefMap(pointer)
        return api_def

    assert merged(lib) == merged(reference)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (b"op { nonsense: 1 }", Code.INVALID_ARGUMENT),
        (b"op { visibility: LOUD }", Code.INVALID_ARGUMENT),
        (b"op { summary: 'open }", Code.INVALID_ARGUMENT),
        (b"op {", Code.INVALID_ARGUMENT),
        (b"op { graph_op_name: 'Mix' in_arg { name: 'c' } }", Code.FAILED_PRECONDITION),
        (b"op { graph_op_name: 'Mix' arg_order: ['a', 'a'] }", Code.FAILED_PRECONDITION),
    ],
)
def test_mistaken_override_is_refused(either_lib, api_defs, text, code):
    with fails_with(code):
        either_lib.TF_ApiDefMapPut(api_defs, text, len(text))


def test_absent_op_is_null_and_reading_ends_overriding(either_lib, api_defs):
    assert either_lib.TF_ApiDefMapGet(api_defs, b"Absent", 6) is None
    with fails_with(Code.FAILED_PRECONDITION):
        either_lib.TF_ApiDefMapPut(api_defs, b"", 0)


def test_kernels_are_listed_with_their_dtypes(either_lib):
    kernels = take(either_lib, either_lib.TF_GetRegisteredKernelsForOp(b"Softmax"), KernelList).kernel
    on_cpu = [kernel for kernel in kernels if kernel.device_type == "CPU"]
    dtypes = {dtype for kernel in on_cpu for dtype in kernel.constraint[0].allowed_values.list.type}
    assert {(kernel.op, kernel.constraint[0].name) for kernel in on_cpu} == {("Softmax", "T")}
    assert DT_FLOAT in dtypes
    assert DT_STRING not in dtypes
    assert not take(either_lib, either_lib.TF_GetRegisteredKernelsForOp(b"Nonesuch"), KernelList).kernel


def test_list_of_all_kernels_has_only_ops_that_run(lib):
    ops = {kernel.op for kernel in take(lib, lib.TF_GetAllRegisteredKernels(), KernelList).kernel}
    assert {"MatMul", "Placeholder", "PartitionedCall"} <= ops
    assert "TPUExecute" not in ops
