from support.command import ROOT, attempt, compiled


def test_prints_fibonacci_numbers(tmp_path):
    done = attempt(compiled(ROOT / "examples/eager/fibonacci.c", tmp_path, "-std=c99", "-pedantic"))
    assert (done.stdout, done.stderr, done.returncode) == ("F(10) = 55\nF(50) = 12586269025\n", "", 0)
