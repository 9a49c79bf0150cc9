from support.command import ROOT, attempt, compiled


def test_eager_and_traced_results_agree(tmp_path):
    done = attempt(compiled(ROOT / "examples/unified/polynomial.c", tmp_path, "-std=c99", "-pedantic"))
    assert (done.stdout, done.stderr, done.returncode) == ("op by op: 12\nas a function: 12\n", "", 0)
