import pytest

from support.eager import Context


@pytest.fixture
def ctx(either_lib):
    with Context(either_lib) as context:
        yield context


@pytest.fixture
def tfc_ctx(lib):
    """For what TensorFlow lacks, or does worse."""
    with Context(lib) as context:
        yield context
