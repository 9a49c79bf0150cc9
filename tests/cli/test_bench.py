import json
import os
import pty
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

from support.command import DIGITS, ROOT

v1 = tf.compat.v1


@pytest.fixture
def bench(cli):
    return lambda model, arguments="": cli("bench", model, "--runs", "3", *arguments.split())


def rows(output, title):
    """The words of each line of a table, without its heading."""
    [block] = [block for block in output.split("\n\n") if block.startswith(title)]
    return [line.split() for line in block.splitlines()[2:]]


def events(file):
    return json.loads(file.read_text())["traceEvents"]


def test_the_report_adds_up(bench):
    output = bench(DIGITS / "model", "--batch 4 --threads 1 --top 1000")

    assert output.startswith("input pixels: float32 [4, 8, 8, 1], generated\nload: ")
    load, first_run, first_result = map(float, re.findall(r": ([\d.]+) ms", output))
    assert first_result == pytest.approx(load + first_run, abs=0.11)
    [[*percentiles, mean]] = [list(map(float, row)) for row in rows(output, "latency in ms, of 3 untraced runs")]
    assert percentiles == sorted(percentiles) and percentiles[0] <= mean <= percentiles[-1]
    steps, (*ops, total) = rows(output, "steps"), rows(output, "ops")
    for table in (steps, ops):
        times = [float(row[0]) for row in table]
        assert times == sorted(times, reverse=True)
        assert sum(float(row[1].rstrip("%")) for row in table) == pytest.approx(100, abs=1)
    assert (total[1], total[3:]) == ("100.0%", [str(len(steps)), "total"])
    assert {row[-1]: len(row) == 5 for row in ops}.items() >= {"FusedConvolution": True, "Softmax": False}.items()


def test_steps_in_order_are_those_of_the_trace(bench, tmp_path):
    output = bench(DIGITS / "model", "--in-order --trace trace.json")

    trace = events(tmp_path / "trace.json")
    assert [row[-1] for row in rows(output, "steps")] == [event["args"]["name"] for event in trace]
    assert trace[0]["ts"] == 0 and {event["ph"] for event in trace} == {"X"}
    assert trace[-1]["args"]["output_shapes"] == ["[1,10]"]


def test_top_limits_the_steps(bench):
    assert len(rows(bench(DIGITS / "model", "--top 2"), "steps: 2 of ")) == 2


def test_a_loop_is_not_charged_for_its_body(cli, freeze, tmp_path):
    def build():
        x = v1.placeholder(tf.float32, [64, 64], "x")
        tf.identity(tf.while_loop(lambda i, x: i < 7, lambda i, x: (i + 1, tf.tanh(x @ x)), (0, x))[1], "y")

    freeze(build)
    ops = {row[-1]: row for row in rows(cli("bench", "frozen.pb", "--runs=1", "--fetch=y", "--trace=t.json"), "ops")}

    loop = max(events(tmp_path / "t.json"), key=lambda event: event["dur"])
    assert ops["MatMul"][3] == "7"
    assert float(ops["total"][0]) == pytest.approx(loop["dur"] / 1000, abs=1e-4)


@pytest.mark.usefixtures("frozen")
@pytest.mark.parametrize(
    ("arguments", "inputs"),
    [
        ("--fetch negated", ["x: float32 [1, 2], generated"]),
        ("--shape 3,2", ["x: float32 [3, 2], generated", "y: float32 [3, 2], generated"]),
        ("-i x=x.npy --shape y=", ["x: float32 [1, 2]", "y: float32 [], generated"]),
        ("-i inner/doubled=x.npy -i y=y.npy --fetch total", ["inner/doubled: float32 [1, 2]", "y: float32 []"]),
    ],
)
def test_only_what_is_lacking_is_generated(bench, arguments, inputs):
    assert re.findall("^input (.*)", bench("frozen.pb", arguments), re.MULTILINE) == inputs


def test_generated_integers_index_the_smallest_table(bench, freeze):
    freeze(lambda: tf.gather([[1.0, 2.0]], v1.placeholder(tf.int64, [None, None], "ids")))
    assert "[2,50,2]" in bench("frozen.pb", "--shape 2,50")


def test_a_model_that_needs_no_step(bench, freeze):
    freeze(lambda: tf.add(1, 2))
    assert "steps: 0 of 0" in bench("frozen.pb")


def test_names_cannot_control_the_terminal(cli, tmp_path):
    name = 'x\x1b[2J\n"\u202e'
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [2])
        v1.saved_model.simple_save(session, str(tmp_path / "model"), {name: x}, {"y": -x})
    np.save(tmp_path / "x.npy", [1, 2])

    texts = [cli("bench", "model", "--runs=1"), cli("show", "model"), cli.error("bench", "model", "-i", "z=x.npy")]

    for text in texts:
        assert r"x\x1b[2J" in text and text.replace("\n", "").isprintable()


@pytest.mark.usefixtures("frozen")
@pytest.mark.parametrize(
    ("arguments", "cause", "code"),
    [
        ("", "input 'y' has an unknown rank; give its sizes with --shape", 1),
        ("--shape 3,5", "expected shape [?, 2], got [3, 5]", 1),
        ("--shape z=1", "the generated inputs are: x, y", 1),
        ("--shape y=1 --shape y=2", "twice", 1),
        ("-i x=x.npy -i y=y.npy --batch 2", "--batch has no effect", 1),
        ("--shape 3,2 --batch 2", "--batch has no effect", 1),
        ("--shape y=3", "node 'total'", 1),
        ("--shape 1,2 --trace absent/trace.json", "its folder does not exist", 1),
        ("--trace frozen.pb", "ends in .json", 2),
        ("--shape 1,-2", "such as 1,128", 2),
        ("--runs 0", "a positive number", 2),
        ("--top 3 --in-order", "not allowed with", 2),
    ],
)
def test_bad_input(cli, arguments, cause, code):
    assert cause in cli.error("bench", "frozen.pb", *arguments.split(), code=code)


def test_strings_are_not_generated(cli, freeze):
    freeze(lambda: tf.strings.length(v1.placeholder(tf.string, [1], "text")))
    assert "input 'text' is a string" in cli.error("bench", "frozen.pb")


def test_a_terminal_sees_progress_and_ctrl_c_leaves_nothing(tmp_path):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "tfc", "bench", DIGITS / "model", "--runs=1000000000", "--trace=trace.json"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"timing [" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stdout.read()) == (-signal.SIGINT, b"")
    os.close(screen)
    assert not list(tmp_path.iterdir())
