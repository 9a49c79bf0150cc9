from support.command import ROOT, attempt, compiled


def test_the_child_works_whatever_other_threads_were_doing(tmp_path):
    program = compiled(ROOT / "tests/c/api/test_fork.c", tmp_path, f"-I{ROOT}/tests/c", "-pthread")
    done = attempt(program)
    assert (done.returncode, done.stderr) == (0, "")
