"""What docs/c-api.md lists as refused, or as an XLA switch without effect, behaves so."""

import ctypes

import numpy as np
import pytest

from support.client import Code, Graph, Session, session_options
from support.refusals import REASONS
from tools.c_interface import Named, PointerTo, read_interface
from tools.jobs import ROOT

FUNCTIONS = read_interface(ROOT / "include").functions
STATUS = PointerTo(Named("TSL_Status"), const=False)


@pytest.fixture
def status(lib):
    status = lib.TF_NewStatus()
    lib.TF_SetStatus(status, Code.DATA_LOSS, b"stale")
    yield status
    lib.TF_DeleteStatus(status)


@pytest.mark.parametrize("name", sorted(REASONS.keys() - {"TF_FinishWhileHelper"}))
def test_refusal_gives_its_reason_and_an_empty_result_whatever_the_arguments(lib, status, name):
    kinds = list(FUNCTIONS[name].parameters.values())

    result = getattr(lib, name)(*(status if kind == STATUS else 0 for kind in kinds))

    if isinstance(result, ctypes.Structure):
        assert not any(bytes(result))
    else:
        assert result == b"" if name == "TF_ServerTarget" else not result
    expected = (Code.UNIMPLEMENTED, REASONS[name]) if STATUS in kinds else (Code.DATA_LOSS, "stale")
    assert (lib.TF_GetCode(status), lib.TF_Message(status).decode()) == expected


def test_function_of_no_header_is_refused(lib, status):
    ctypes.CDLL(lib.path).TF_FinishWhileHelper(None, ctypes.c_void_p(status), None)

    assert (lib.TF_GetCode(status), lib.TF_Message(status).decode()) == (
        Code.UNIMPLEMENTED,
        REASONS["TF_FinishWhileHelper"],
    )


def test_xla_switches_change_nothing(lib):
    graph = Graph(lib)
    total = graph.add("AddV2", graph.constant(np.float32(1)), graph.constant(np.float32(2)))
    lib.TF_SetXlaAutoJitMode(b"2")
    lib.TF_SetXlaMinClusterSize(1)
    lib.TF_SetXlaConstantFoldingDisabled(1)
    before = [switch(1) for switch in (lib.TF_SetTfXlaCpuGlobalJit, lib.TF_SetXlaEnableLazyCompilation) * 2]

    with session_options(lib) as options:
        lib.TF_EnableXLACompilation(options, 1)
        session = Session(graph, lib.TF_NewSession(graph.pointer, options))

    assert [*before, lib.TF_GetXlaAutoJitEnabled(), lib.TF_GetXlaConstantFoldingDisabled()] == [0] * 6
    assert session.run([total]) == [3]
