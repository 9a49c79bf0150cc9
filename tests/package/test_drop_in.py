"""Programs find an installed tfc as they would find libtensorflow."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest
import tensorflow as tf

import tfc
from support.command import DIGITS, ROOT, Command, attempt, output_of

TENSORFLOW = Path(tf.__file__).resolve().parent
WHEEL_LIBRARIES = [TENSORFLOW / "libtensorflow_framework.so.2", TENSORFLOW / "libtensorflow_cc.so.2"]
SOURCES = [DIGITS / "classify_portable.c", Path(__file__).with_name("which_library.c")]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and moved to another."""
    folder = tmp_path_factory.mktemp("drop_in")
    Command(folder)("install", "first", "--framework-names")
    return (folder / "first").rename(folder / "moved here")


def build(program, *flags):
    output_of("cc", "-fPIE", "-pie", *SOURCES, *flags, "-ldl", "-o", program)
    return program


def classify(program, *settings):
    """The files that served the program, and its output."""
    done = attempt("env", "-i", *settings, program, DIGITS / "model", DIGITS / "samples.txt")
    assert (done.returncode, done.stderr) == (0, "")
    lines = done.stdout.splitlines()
    assert lines[-1] == "10 of 10 correct"
    return [Path(line) for line in lines[:2]]


def versions_needed(program):
    return set(re.findall(r" U TF_\w+@(\S+)", output_of("nm", "--dynamic", program)))


def test_program_built_against_tensorflows_wheel_switches_by_library_path_alone(prefix, tmp_path):
    # The default linker takes several times as long over TensorFlow's symbols.
    linking = ["-fuse-ld=gold", *WHEEL_LIBRARIES, f"-Wl,--enable-new-dtags,-rpath,{TENSORFLOW}"]
    program = build(tmp_path / "program", f"-I{TENSORFLOW / 'include'}", *linking)

    assert versions_needed(program) == {"tensorflow"}
    assert f"=> {WHEEL_LIBRARIES[1]} " in output_of("env", "-i", "/usr/bin/ldd", program)
    assert classify(program, f"LD_LIBRARY_PATH={prefix}/lib/tfc-framework") == [prefix / "lib/libtfc.so"] * 2


def test_program_built_against_the_c_packages_names_switches_by_library_path_alone(prefix, tmp_path):
    """The wheel has no libtensorflow.so.2, so the linker gets empty functions under its soname and version."""
    names = set(re.findall(r"\b(TF_\w+)\(", SOURCES[0].read_text()))
    (tmp_path / "empty.c").write_text("".join(f"void {name}(void) {{}}\n" for name in names))
    (tmp_path / "versions").write_text("VERS_1.0 { global: TF_*; };")
    options = f"-Wl,-soname,libtensorflow.so.2,--version-script={tmp_path / 'versions'}"
    output_of("cc", "-shared", "-fPIC", options, tmp_path / "empty.c", "-o", tmp_path / "libtensorflow.so")
    program = build(tmp_path / "program", f"-I{TENSORFLOW / 'include'}", f"-L{tmp_path}", "-ltensorflow")

    assert versions_needed(program) == {"VERS_1.0"}
    assert classify(program, f"LD_LIBRARY_PATH={prefix}/lib") == [prefix / "lib/libtfc.so"] * 2


def test_each_of_tensorflows_functions_has_both_versions_at_one_address():
    exports = output_of("nm", "--dynamic", "--defined-only", tfc.get_library())

    default = set(re.findall(r"^(\w+) T ((?!TFC_)\w+)@@VERS_1\.0$", exports, re.MULTILINE))

    assert default == set(re.findall(r"^(\w+) T (\w+)@tensorflow$", exports, re.MULTILINE))
    assert {"TF_Version", "_ZN10tensorflow30TFE_CallDLManagedTensorDeleterEPv"} <= {name for _, name in default}


def test_framework_folder_serves_the_linker_too(prefix, tmp_path):
    folder = prefix / "lib/tfc-framework"
    program = build(
        tmp_path / "program", f"-I{prefix}/include", f"-L{folder}", "-ltensorflow", "-ltensorflow_framework"
    )

    assert classify(program, f"LD_LIBRARY_PATH={folder}") == [prefix / "lib/libtfc.so"] * 2


@pytest.mark.parametrize(("package", "version"), [("tensorflow", tf.__version__), ("tfc", tfc.__version__)])
def test_pkg_config(prefix, tmp_path, package, version):
    query = ["env", f"PKG_CONFIG_PATH={prefix}/lib/pkgconfig", "pkg-config", package]

    program = build(tmp_path / "program", *shlex.split(output_of(*query, "--cflags", "--libs")))

    assert classify(program, f"LD_LIBRARY_PATH={prefix}/lib") == [prefix / "lib/libtfc.so"] * 2
    assert output_of(*query, "--modversion") == f"{version}\n"


def test_cmake(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.19)
        project(classify C)
        foreach(version 999 0.0.1...0.0.2 0.0.1...<{tfc.__version__})
          find_package(tfc ${{version}} QUIET)
          if(tfc_FOUND)
            message(FATAL_ERROR "accepted ${{version}}")
          endif()
        endforeach()
        find_package(tfc 0.0.1 REQUIRED)
        find_package(tfc {tfc.__version__} EXACT REQUIRED)
        add_executable(classify "{SOURCES[0]}" "{SOURCES[1]}")
        set_target_properties(classify PROPERTIES POSITION_INDEPENDENT_CODE ON)
        target_link_libraries(classify PRIVATE tfc::tfc ${{CMAKE_DL_LIBS}})
    """)

    output_of("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path / "build")

    assert classify(tmp_path / "build/classify") == [prefix / "lib/libtfc.so"] * 2


@pytest.mark.parametrize("order", ["use_tfc(); use_tensorflow()", "use_tensorflow(); use_tfc()"])
def test_process_is_shared_with_tensorflow(prefix, order):
    script = f"""if True:
        import ctypes

        def use_tfc():
            import tfc
            assert ctypes.CDLL("libtensorflow.so.2").TFC_Version
            assert (tfc.constant([1, 2]) * 3).numpy().tolist() == [3, 6]

        def use_tensorflow():
            import tensorflow as tf
            assert tf.function(lambda x: x * 2)(tf.constant([1, 2])).numpy().tolist() == [2, 4]

        {order}; {order}
        print("done")
    """
    settings = {"LD_LIBRARY_PATH": f"{prefix}/lib", "PYTHONPATH": str(ROOT)}

    assert output_of(sys.executable, "-c", script, env=os.environ | settings) == "done\n"
