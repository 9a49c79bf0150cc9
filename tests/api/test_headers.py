"""The public headers stand alone, and a program cannot tell them from TensorFlow's."""

import importlib.util
import re
import subprocess
from pathlib import Path

import pytest

import tfc

HERE = Path(__file__).parent
OURS = HERE.parent.parent / "include"
THEIRS = Path(importlib.util.find_spec("tensorflow").origin).parent / "include"

HEADERS = sorted(str(path.relative_to(OURS)) for path in OURS.rglob("*.h"))
TENSORFLOW_HEADERS = [header for header in HEADERS if not header.startswith("tfc/")]
INCLUDE_ALL = "".join(f'#include "{header}"\n' for header in TENSORFLOW_HEADERS)
# Of the headers for device plug-ins, which TensorFlow's kernels.h includes and tfc does not have.
DEVICE_MACROS = {
    "TENSORFLOW_C_EXPERIMENTAL_STREAM_EXECUTOR_STREAM_EXECUTOR_H_",
    "TENSORFLOW_CORE_COMMON_RUNTIME_NEXT_PLUGGABLE_DEVICE_C_TF_RENDEZVOUS_C_API_H_",
    "TENSORFLOW_TSL_PLATFORM_PLATFORM_H_",
    "TSL_IS_IN_OSS",
}
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
SANITIZED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def run(*command, stdin=""):
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def gcc(source, include, *flags):
    """Some of TensorFlow's headers are valid only as C++."""
    needs_cpp = include == THEIRS and "tensorflow/c/eager/" in source
    language = ("g++", "-xc++", "-std=c++17") if needs_cpp else ("gcc", "-xc", "-std=c99")
    return run(*language, f"-I{include}", *flags, "-", stdin=source)


@pytest.fixture
def output_of(tmp_path):
    def build_and_run(source, include, *flags):
        gcc(source, include, *flags, "-o", tmp_path / "program")
        return run(tmp_path / "program").splitlines()

    return build_and_run


def program_printing(expressions):
    statements = "".join(f'printf("%s = %ld\\n", "{value}", (long)({value}));\n' for value in expressions)
    return f"#include <stddef.h>\n#include <stdio.h>\n{INCLUDE_ALL}int main(void) {{\n{statements}}}\n"


def definitions(keyword, include):
    """The body of each of the API's enums, structs or unions, by its keyword and tag."""
    pattern = rf"\b((?:{keyword}) (?:TFE?_|TP_|TSL_|TString)\w+) \{{((?:[^{{}}]|\{{[^{{}}]*\}})*)\}}"
    return dict(re.findall(pattern, gcc(INCLUDE_ALL, include, "-E", "-P")))


def member_names(body):
    members = re.sub(r"\{.*?\}|\[.*?\]|\s*(=[^;]*)?(?=;)", "", body, flags=re.DOTALL).split(";")[:-1]
    return [(re.search(r"\(\*(\w+)\)", member) or re.search(r"(\w+)$", member))[1] for member in members]


@pytest.mark.parametrize("language", [("gcc", "-xc", "-std=c99"), ("g++", "-xc++", "-std=c++17")], ids=["c", "c++"])
@pytest.mark.parametrize("header", HEADERS)
def test_header_compiles_alone_and_twice(header, language):
    source = f'#include "{header}"\n' * 2 + "int main(void) { return 0; }\n"

    run(*language, *STRICT, f"-I{OURS}", "-fsyntax-only", "-", stdin=source)


@pytest.mark.parametrize("header", TENSORFLOW_HEADERS)
def test_header_defines_tensorflows_macros_and_include_guards(header):
    def macros(include):
        defined = gcc(f'#include "{header}"\n', include, "-E", "-dM")
        return set(re.findall(r"^#define ((?:TFE?|TSL|TENSORFLOW|XLA)_\w+)", defined, re.MULTILINE)) - DEVICE_MACROS

    variables_in_tensorflow = {"TF_InputRange_Args_STRUCT_SIZE"}
    assert macros(OURS) - variables_in_tensorflow == macros(THEIRS) != set()


def test_constants_have_tensorflows_values(output_of):
    theirs = definitions("enum", THEIRS)
    enums = definitions("enum", OURS)
    constants = [name for enum in enums for name in re.findall(r"(?:^|,)\s*(\w+)", theirs[enum])]
    constants += [name.replace("TSL_", "TF_") for name in constants if name.startswith("TSL_")]
    constants += ["TF_TString_SmallCapacity", "TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE", "sizeof(TF_Bool)"]
    constants += ["TF_InputRange_Args_STRUCT_SIZE", "offsetof(TF_InputRange_Args, stop)"]
    source = program_printing(constants + [f"sizeof({enum})" for enum in enums])

    values = output_of(source, OURS)

    assert values == output_of(source, THEIRS)
    assert {"TF_FLOAT = 1", "TF_UNAUTHENTICATED = 16", "TF_ATTR_FUNC = 8", "TF_TSTR_VIEW = 3"} <= set(values)


def test_structs_have_tensorflows_layout(output_of):
    theirs = definitions("struct|union", THEIRS)
    measures = []
    for struct in definitions("struct|union", OURS):
        measures += [f"sizeof({struct})", f"__alignof__({struct})"]
        for member in member_names(theirs[struct]):
            measures += [f"offsetof({struct}, {member})", f"sizeof((({struct} *)0)->{member})"]
    source = program_printing(measures)

    layout = output_of(source, OURS)

    assert layout == output_of(source, THEIRS)
    assert {"sizeof(struct TF_TString) = 24", "offsetof(struct TF_Buffer, data_deallocator) = 16"} <= set(layout)


def test_members_and_typedefs_have_tensorflows_types():
    """Offsets and sizes would not tell an int from a float, or one callback from another."""
    typedefs = re.findall(r"^typedef [^{;]*\b(?:TFE?|TSL)_[^{;]*;", gcc(INCLUDE_ALL, OURS, "-E", "-P"), re.MULTILINE)
    checks = "#include <type_traits>\n" + "\n".join(typedefs)
    for struct, body in definitions("struct|union", OURS).items():
        keyword, name = struct.split()
        checks += f"\n{keyword} our_{name} {{{body}}};"
        for member in member_names(body) if "{" not in body else []:
            checks += f"\nstatic_assert(std::is_same_v<decltype(our_{name}::{member}), decltype({name}::{member})>);"

    gcc(INCLUDE_ALL + checks.replace("_Bool", "bool"), THEIRS, "-fsyntax-only")

    assert "TSL_PayloadVisitor" in checks
    assert "TF_Buffer::data_deallocator" in checks


def test_each_header_declares_the_functions_that_tensorflows_does():
    def declared(source, include):
        return set(re.findall(r"\b(TFE?_\w+)\(", gcc(source, include, "-E", "-P")))

    everything = declared(INCLUDE_ALL, OURS)
    for header in TENSORFLOW_HEADERS:
        source = f'#include "{header}"\n'
        assert declared(source, THEIRS) & everything <= declared(source, OURS), header
    assert "TF_NewServer" in everything


def test_functions_have_tensorflows_prototypes(tmp_path):
    gcc(INCLUDE_ALL, OURS, "-fsyntax-only", "-aux-info", tmp_path / "prototypes")
    prototypes = re.findall(r"\*/ ((?:extern|static) [^(]*\b(TFE?_\w+) \(.*?;)", (tmp_path / "prototypes").read_text())
    checks = "using namespace tensorflow;\n"
    for prototype, name in prototypes:
        if name == "TFE_GetTaskStates":  # TensorFlow's takes a C++ reference.
            prototype = prototype.replace("TF_Buffer *", "TF_Buffer &")
        if name == "TFE_MonitoringStringGaugeCellValue":  # TensorFlow's returns a const void, which compilers warn of.
            prototype = prototype.replace("void", "const void")
        checks += f"{prototype.replace(f'{name} (', f'our_{name} (')}\ndecltype(our_{name}) *as_{name} = {name};\n"

    gcc(INCLUDE_ALL + checks, THEIRS, "-fsyntax-only")

    assert {"TF_SessionRun", "TF_NewTensor", "TF_TString_Copy"} <= {name for _, name in prototypes}


def test_functions_have_c_linkage_and_default_visibility_in_cpp(tmp_path):
    includes = "".join(f'#include "{header}"\n' for header in HEADERS)
    gcc(includes, OURS, "-fsyntax-only", "-aux-info", tmp_path / "prototypes")
    names = set(re.findall(r"\*/ extern [^(]*\b(TF[CE]?_\w+) \(", (tmp_path / "prototypes").read_text()))
    uses = "using namespace tensorflow;\n" + "".join(f"auto *use_{name} = {name};\n" for name in names)
    source = f"#pragma GCC visibility push(hidden)\n{includes}{uses}"

    run("g++", "-xc++", f"-I{OURS}", "-c", "-o", tmp_path / "uses.o", "-", stdin=source)

    symbols = run("readelf", "--symbols", "--wide", tmp_path / "uses.o")
    used = set(re.findall(r"GLOBAL +DEFAULT +UND (\w+)", symbols))
    names -= {"TF_InitGraph", "TF_InitKernel"}  # A plug-in defines them.
    in_namespace = {"TFE_GetDLDevice", "TFE_HandleToDLPack", "TFE_HandleFromDLPack", "TFE_CallDLManagedTensorDeleter"}
    assert used & names == names - in_namespace >= {"TF_Version", "TFC_Version"}
    assert used | names <= set(re.findall(r" T (\w+)", run("nm", "--dynamic", tfc.get_library())))


def test_inline_string_functions_behave_as_tensorflows(output_of):
    source = (HERE / "tstring_trace.c").read_text()

    trace = output_of(source, OURS, *STRICT, *SANITIZED)

    for step, (ours, theirs) in enumerate(zip(trace, output_of(source, THEIRS), strict=True)):
        assert ours == theirs, f"step {step}"
    assert {re.search(r"type=(\d)", line)[1] for line in trace} == set("0123")


def test_inline_string_functions_keep_the_string_when_memory_runs_out(output_of):
    source = (HERE / "tstring_out_of_memory.c").read_text()

    assert output_of(source, OURS, *STRICT, *SANITIZED) == []
