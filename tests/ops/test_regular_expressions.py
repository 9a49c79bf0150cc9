from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tfc
from support.client import Code, Library, StatusError
from support.compare import assert_close, fails_with, run_op
from support.strings import strings

SUBJECTS = strings(
    [
        *("", "a", "ab", "abab", "aXb\n", "\nb\v \t_9", "Éé ß \u212a\u017f", "漢字、\u03b1β😀", "a{,2}[:-].\\", "a\0b"),
        *("s3://bucket", "\u0378", b"a\xffb\xe2\x82", b"\x80\xc3\xa9 b"),
    ]
)
PATTERNS = [
    *("", ".", "(?s).", ".*", "b*", "a|ab", "(a)|(b)", "(a+?)(b?)", "(?U)(.+)", "^", "$", "(?m)^", "(?m)$", r"\A.|.\z"),
    *(
        r"\b",
        r"\B",
        "^*",
        r"\s",
        r"\S+",
        r"[\S]",
        r"[^\s]",
        r"\v",
        r"\w+",
        r"\W",
        r"[\W\d]",
        r"\D",
        r"(?i)\w",
        r"(?i)\W",
    ),
    *(
        "(?i)é",
        "(?i:a)x",
        "(?i)a(?-i)X",
        r"\pL",
        r"\PL",
        r"\p{^Ll}",
        r"(?i)\p{Lu}",
        r"\p{Han}",
        r"[\p{Greek}\pN]",
        r"\pC",
    ),
    *(r"\PC", r"\p{Any}", "[[:punct:]]", "[[:^alpha:]]", "[:alpha:]", "[[.a.]]", "[]a]", "[^]a]", r"[\d-x]", "[a-b-c]"),
    *(
        "[a-]",
        "a{,2}",
        "a{01}",
        "(ab){2}",
        ".{1,2}?",
        ".{2,}",
        r"\Q[:-]\E?",
        r"\Qa",
        r"\x61\x{1F600}?",
        r"\0|\12",
        r"\_",
    ),
    *("(?P<n>a)(?P<n>b)", "(?<1>a)", "(?)", "^s3://.*"),
]
REFUSED_PATTERNS = [
    *("(", ")", "[a", "[b-a]", "*", "{2}", "a**", "a*+", "a{2}{3}", "a{1001}", "a{2,1}", "(a{30}){40}", "\\", r"(a)\1"),
    *(
        "(?=a)",
        "(?<=a)b",
        "(?<!a)b>",
        "(?>a)",
        "(?#a)",
        "(?x)a",
        "(?i-)",
        "(?P=n)",
        "(*FAIL)",
        r"\Z",
        r"\h",
        r"\K",
        r"\E",
    ),
    *(
        r"\8",
        r"\xA",
        r"\x{110000}",
        r"\é",
        r"[\b]",
        r"[a-\d]",
        "[[:foo:]]",
        r"\p{Cn}",
        r"\p{greek}",
        r"\p{Foobar}",
        r"\p",
    ),
    b"\xff",
]


def replace(lib, subjects, pattern, rewrite, **attrs):
    return run_op(lib, "RegexReplace", [subjects, strings(pattern), strings(rewrite)], attrs)[0]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_patterns_mean_what_they_do_in_re2(lib, reference, pattern):
    for op, attrs in [("StaticRegexFullMatch", {}), ("StaticRegexReplace", {"rewrite": r"<\0>"})]:
        actual, expected = (run_op(one, op, [SUBJECTS], {"pattern": pattern, **attrs})[0] for one in (lib, reference))
        assert actual.tolist() == expected.tolist()


@pytest.mark.parametrize("pattern", REFUSED_PATTERNS)
def test_what_re2_refuses_is_refused_even_with_nothing_to_match(check_op, pattern):
    check_op.rejects("RegexFullMatch", strings([]), strings(pattern), match="pattern")


@pytest.mark.parametrize("replace_global", [False, True])
@pytest.mark.parametrize("rewrite", ["", r"\2\\\1", r"\3", r"<\x>", "<\\", b"\xff"])
def test_rewrites(check_op, rewrite, replace_global):
    check_op("RegexReplace", SUBJECTS.reshape(2, 7), b"(a)|(b)", strings(rewrite), replace_global=replace_global)


def test_rewrite_names_a_group_among_many(check_op):
    check_op("RegexReplace", b"abcdefghijkl", b"(.)" * 12, rb"\9\10", expected=strings("ia0"))


def test_pattern_and_rewrite_must_be_scalars(check_op):
    check_op.rejects("RegexFullMatch", b"a", strings(["a"]), match="rank")
    check_op.rejects("RegexReplace", b"a", b"a", strings(["a"]), match="rank")


def test_long_subject_is_within_the_limits(lib):
    assert replace(lib, strings("ab" * 100_000), "^(a|b)*$", r"\1") == strings("b")


def test_runaway_backtracking_ends_in_an_error(lib):
    with fails_with(Code.RESOURCE_EXHAUSTED, "backtracking"):
        replace(lib, strings("a" * 60 + "!"), "(a+)+$", "")


def test_matching_a_single_byte_is_unimplemented(lib):
    with fails_with(Code.UNIMPLEMENTED, "split a character"):
        replace(lib, strings("é"), r"\C", "")


def test_random_patterns_are_refused_or_matched_as_in_re2(lib, reference, rng):
    def outcome(library, pattern):
        try:
            return run_op(library, "RegexFullMatch", [SUBJECTS, strings(pattern)], {})[0].tolist()
        except StatusError as error:
            return error.code

    pieces = [*"ab.*+?|()[]^$-{}2,\\", "(?:", r"\w", r"\b", ".*", "{1,2}"]
    for _ in range(300):
        pattern = "".join(rng.choice(pieces, rng.integers(1, 6)))
        assert outcome(lib, pattern) == outcome(reference, pattern), pattern


def test_threads_share_more_patterns_than_are_cached(lib):
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda i: replace(lib, strings(f"<{i % 300}>"), f"<{i % 300}>", "x").item(), range(700))
        assert set(results) == {b"x"}


def test_without_pcre2_only_regular_expressions_fail(tmp_path):
    copy = tmp_path / "libtfc.so"
    copy.write_bytes(Path(tfc.get_library()).read_bytes().replace(b"libpcre2-8.so.0", b"libabsent8.so.0"))
    library = Library(copy)

    with fails_with(Code.FAILED_PRECONDITION, "install the package libpcre2-8-0"):
        replace(library, strings("a"), "a", "b")
    assert_close(run_op(library, "StringLength", [b"abc"], {})[0], np.array(3, np.int32))
