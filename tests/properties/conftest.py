"""The searches are the same in every run. TFC_SEARCH=N makes them N times as long, from new seeds."""

import os

import hypothesis
import pytest
from hypothesis.internal.conjecture import providers

from properties.guarded import GuardedLibrary, Isolation


@pytest.fixture(scope="session")
def guarded_libraries(libraries, tmp_path_factory):
    """One for each instruction set, best first."""
    found = []
    with pytest.MonkeyPatch.context() as patch:
        for isa, library in libraries.items():
            patch.setenv("TFC_ISA", isa)
            found.append(GuardedLibrary(library.path, tmp_path_factory.mktemp(f"guarded_{isa}")))
            assert found[-1].TFC_InstructionSet().decode() == isa
    return found


@pytest.fixture
def isolation(tmp_path):
    return Isolation(tmp_path)


@pytest.fixture
def search_settings(monkeypatch):
    # Hypothesis would mix in the literals of every module that is loaded, so examples would depend on the other tests.
    monkeypatch.setattr(providers, "_get_local_constants", providers.Constants)
    factor = int(os.getenv("TFC_SEARCH", "1"))
    return lambda examples: hypothesis.settings(
        max_examples=examples * factor,
        derandomize=factor == 1,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=[hypothesis.HealthCheck.too_slow],
    )
