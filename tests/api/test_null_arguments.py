"""No function of the headers crashes on a NULL pointer or a negative count."""

import ctypes
import faulthandler
import mmap
import os
import re
import resource
import signal
import sys
from typing import NamedTuple

import numpy as np
import pytest

from support.arguments import INTERFACE, STATUS, Arguments, is_pointer, null
from support.client import Code, prototypes
from support.eager import Context, fails, pointers
from support.refusals import REASONS
from tools.c_interface import Named, PointerTo

ABOUT_A_STATUS = re.compile(r"TF_(\w+Status(FromIOError)?|\w+Payload|GetCode|Message)")
SECONDS_UNTIL_HUNG = 60

# With nothing but NULLs, these still give a result, or leave the status OK or unchanged. Builders fail when finished.
NEED_NO_POINTER = re.compile(
    r"TF_(NewBufferFromString|GetCode|Message|GetTempFileName|TensorIsAligned|NewOperation(Locked)?|NewAttrBuilder"
    r"|FunctionImportFunctionDef|FunctionDebugString|Delete(Deprecated)?Session|Reset|NewDeprecatedSession"
    r"|New(OpDefinition|(Async)?Kernel)Builder|ShapeInferenceContext(Scalar|VectorFromSize)|OpKernel\w+_Failure"
    r"|NewEagerExecutionContext)|TFE_(NewContext|ContextGetDevicePlacementPolicy)"
)
# Every pointer of these is needed, so each NULL must be reported.
NEED_EVERY_POINTER = re.compile(r"TF_(OperationGetAttr\w+|GraphGet\w+|TryEvaluateConstant)")


class Call(NamedTuple):
    function: str
    count: int
    nulls: tuple[str, ...] = ()
    array_of_nulls: str = ""


def nullable(function):
    parameters = INTERFACE.functions[function].parameters.items()
    return tuple(
        name for name, kind in parameters if is_pointer(kind) and (kind != STATUS or ABOUT_A_STATUS.fullmatch(function))
    )


def calls_of(function):
    parameters, names = INTERFACE.functions[function].parameters, nullable(function)
    has_count = "num_retvals" in parameters or {Named("int"), Named("size_t")} & {
        kind for kind in parameters.values() if isinstance(kind, Named)
    }
    for count in (1, 0, -1) if has_count else (1,):
        yield from (Call(function, count, nulls) for nulls in dict.fromkeys([names, *zip(names)]))
        if has_count and function != "TF_DeleteShapeAndTypeListArray":  # It frees the array.
            yield Call(function, count)
    for name, kind in parameters.items():
        if isinstance(kind, PointerTo) and isinstance(kind.target, PointerTo) and "_Delete" not in function:
            yield Call(function, 1, array_of_nulls=name)


def make(lib, call):
    parameters, valid = INTERFACE.functions[call.function].parameters, Arguments(lib, call.function)
    arguments = {
        name: null(kind) if name in call.nulls else valid.value(name, kind, call.count)
        for name, kind in parameters.items()
    }
    if call.array_of_nulls:
        arguments[call.array_of_nulls] = pointers([None] * 4)

    result = getattr(lib, call.function)(*arguments.values())

    if call.count != 1 or not call.nulls or NEED_NO_POINTER.fullmatch(call.function):
        return
    all_are_null = call.nulls == nullable(call.function)
    if STATUS in parameters.values() and not ABOUT_A_STATUS.fullmatch(call.function):
        if all_are_null or NEED_EVERY_POINTER.fullmatch(call.function):
            assert lib.TF_Message(valid.object("TSL_Status")) not in (b"", b"stale")
    elif all_are_null and not isinstance(result, ctypes.Structure):
        assert result in (None, 0, -1, b"")


def failures_in_children(lib, calls, folder):
    """One child makes call after call. If it dies, the next goes on from the call after."""
    position, failures = ctypes.c_int.from_buffer(mmap.mmap(-1, 4)), []
    while position.value < len(calls):
        if (child := os.fork()) == 0:
            try:
                faulthandler.disable()
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                os.chdir(folder)
                os.environ["TEST_TMPDIR"] = str(folder)
                for call in calls[position.value :]:
                    signal.alarm(SECONDS_UNTIL_HUNG)
                    make(lib, call)
                    position.value += 1
            except Exception as error:
                print(calls[position.value], repr(error), file=sys.stderr, flush=True)
            finally:
                os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if position.value < len(calls):
            failures.append(f"{calls[position.value]}: {signal.strsignal(-code) if code < 0 else 'see stderr'}")
            position.value += 1
    return failures


def test_every_function_survives_nulls_and_bad_counts(lib, tmp_path):
    """test_refusals.py has the functions that ignore their arguments."""
    functions = [name for name in INTERFACE.functions if nullable(name) and name not in REASONS]
    assert len(functions) > 500

    failures = failures_in_children(lib, [call for name in functions for call in calls_of(name)], tmp_path)

    assert not failures, "\n".join(failures)


def test_a_null_status_reads_as_a_failure(lib):
    assert (lib.TF_GetCode(None), lib.TF_Message(None)) == (Code.INVALID_ARGUMENT, b"the status is NULL")


@pytest.mark.parametrize(
    "name", [name for name in prototypes() if re.match("TFE_OpSetAttr.*(List|String|Func|Tensor)", name)]
)
def test_a_null_attribute_is_reported(lib, name):
    _, parameters, takes_status = prototypes()[name]
    rest = [None if kind is ctypes.c_void_p else 1 for kind in parameters[2 : -1 if takes_status else None]]
    with Context(lib) as context:
        op = context.op("Neg", np.float32(1))
        with fails(Code.INVALID_ARGUMENT, "NULL"):
            getattr(lib, name)(op, b"_note", *rest)
            context.execute(op)
