"""Follow each page from top to bottom, as a reader would. Its snippets must work, and print what it says."""

import re
import shutil
from pathlib import Path

import pytest

import tfc
from manual.props import PROPS
from support.command import ROOT
from support.manual import PAGES, shell, snippet_with, snippets

# These tables name a snippet by its page and some of its words.
# Each line of an excerpt stands, in the same order, in a file that other tests run.
EXCERPTS = {
    ("docs/adding-ops.md", "softmax_shape"): "tfc/_runtime/ops/families/softmax.pyx",
    ("docs/adding-ops.md", "mul_rule"): "tfc/_runtime/autodiff/rules/arithmetic.pyx",
    ("docs/adding-ops.md", "check_op"): "tests/ops/test_softmax.py",
    ("docs/saving.md", "TFC_SaveSession"): "examples/training/train.c",
    ("docs/scaling-out.md", "map_batches"): "examples/ray/classify_dataset.py",
}
# This file runs the snippet, and has the same words.
RUN_ELSEWHERE = {
    ("README.md", "pip install"): ".ci/run",
    ("docs/clients.md", "essentia_tensorflow.libs"): "tests/clients/test_essentia.py",
    ("docs/clients.md", "node_modules"): "tests/clients/test_tfjs_node.py",
    ("docs/platforms.md", "tools.emulate"): ".ci/run",
    ("docs/scaling-out.md", "run_locally.py"): "tests/python/test_ray.py",
    ("docs/wheels.md", "wheels/build.sh"): ".ci/run",
}
NOT_RUN = {
    ("docs/clients.md", "cargo run"): "the page says that it was read from the crate's source",
    ("docs/clients.md", "go build"): "the page says that it was read from the bindings' source",
    ("docs/performance.md", "compare.py"): "it needs three other engines and a quiet machine",
    ("docs/platforms.md", "CC=aarch64"): "it replaces the library under test",
}
# What must hold at the end of a page that shows no output.
OUTCOMES = {
    "docs/python-models.md": lambda reader: "serving_default" in reader.printed,
    "docs/saving.md": lambda reader: (
        tfc.load(reader.folder / "square")([3]).numpy().tolist() == [9]
        and not tfc.load(reader.folder / "unbiased").variables[-1].numpy().any()
    ),
}


class Reader:
    """Has a method for each language. A comment at the end of a snippet is the last line that it prints."""

    def __init__(self, folder):
        self.folder, self.python_so_far, self.printed = folder, "", None

    def _run(self, script, ending=None):
        code, self.printed = shell(script, self.folder)
        assert code == 0, self.printed
        if ending and (comment := re.search(r"  # (.*\n)\Z", ending)):
            assert f"\n{self.printed}".endswith(f"\n{comment[1]}")

    def sh(self, code):
        self._run(code, ending=code)

    def console(self, code):
        for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", code, re.MULTILINE):
            assert shell(command, self.folder) == (int("tfc: error: " in expected), expected)

    def text(self, code):
        assert self.printed == code

    def c(self, code):
        (self.folder / "snippet.c").write_text(code)
        self._run("cc -std=c99 -pedantic -Wall -Wextra -Werror snippet.c $(tfc config --cflags --libs) && ./a.out")

    def python(self, code):
        self.python_so_far += code
        (self.folder / "snippet.py").write_text(self.python_so_far)
        self._run("python snippet.py", ending=code)

    def pycon(self, code):
        self.python_so_far += code
        (self.folder / "snippet.txt").write_text(self.python_so_far)
        self._run("python -m doctest snippet.txt")

    def cmake(self, code):
        start = "cmake_minimum_required(VERSION 3.19)\nproject(snippet C)\nadd_executable(program program.c)\n"
        (self.folder / "CMakeLists.txt").write_text(start + code)
        self._run("cmake -B built -DCMAKE_PREFIX_PATH=$HOME/tfc && cmake --build built && built/program")


def snippets_to_follow(page):
    others = {snippet_with(words, page) for other, words in EXCERPTS | RUN_ELSEWHERE | NOT_RUN if other == page}
    return [snippet for snippet in snippets(page) if snippet.code not in others]


@pytest.mark.parametrize("page", list(filter(snippets_to_follow, PAGES)))
def test_following_a_page(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    usual_folder = tmp_path / Path(page).parent if page.startswith("examples/") else tmp_path
    reader = Reader(PROPS[page](tmp_path) if page in PROPS else usual_folder)
    for language, code in snippets_to_follow(page):
        getattr(reader, language)(code)
    assert page not in OUTCOMES or OUTCOMES[page](reader)


@pytest.mark.parametrize(("page", "words"), EXCERPTS)
def test_an_excerpt_is_as_in_its_file(page, words):
    rest = map(str.strip, (ROOT / EXCERPTS[page, words]).read_text().splitlines())
    lines = map(str.strip, snippet_with(words, page).splitlines())
    assert [line for line in lines if line and line not in rest] == []


@pytest.mark.parametrize(("page", "words"), RUN_ELSEWHERE)
def test_what_is_said_to_run_elsewhere_is_there(page, words):
    assert words in (ROOT / RUN_ELSEWHERE[page, words]).read_text()


def test_the_readmes_first_screen_has_a_c_program_a_python_call_and_dlpack():
    screen = "".join((ROOT / "README.md").read_text().splitlines(keepends=True)[:40])
    assert all(snippet_with(words, "README.md") in screen for words in ("int main", "cc digit.c", "from_dlpack"))
