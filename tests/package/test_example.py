import pytest

from support.command import DIGITS, ROOT, attempt, compiled


@pytest.fixture(scope="module", params=["classify.c", "classify_portable.c"])
def classify(request, tmp_path_factory):
    return compiled(DIGITS / request.param, tmp_path_factory.mktemp("example"), "-std=c99", "-pedantic")


def test_classifies_the_samples_in_an_empty_environment(classify):
    done = attempt("env", "-i", classify, DIGITS / "model", DIGITS / "samples.txt")

    *_, answers, _, summary = done.stdout.splitlines()
    assert answers.split()[::2] == list("0123456789")
    assert (summary, done.stderr, done.returncode) == ("10 of 10 correct", "", 0)


def test_reports_an_absent_model(classify, tmp_path):
    done = attempt(classify, tmp_path / "absent", DIGITS / "samples.txt")
    assert done.returncode == 1
    assert str(tmp_path / "absent") in done.stderr


@pytest.mark.parametrize("source", ["eager/fibonacci.c", "unified/polynomial.c", "devices/logging_device.c"])
def test_is_strict_c99_and_writes_no_errors(source, tmp_path):
    done = attempt(compiled(ROOT / "examples" / source, tmp_path, "-std=c99", "-pedantic"))
    assert (done.stderr, done.returncode) == ("", 0)
