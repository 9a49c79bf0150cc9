"""Whatever an op or its gradient rule is given, it returns a status or a result, and stays within its memory."""

import collections
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from properties.mutations import mutated
from properties.programs import run_as_graph, run_eagerly, signature
from properties.valid_programs import FAMILIES, define_functions, record_programs
from tfc._kernels import kernels


@pytest.fixture(scope="module")
def functions(lib):
    return define_functions(lib)


@pytest.fixture(scope="module")
def valid_programs(lib, functions):
    return record_programs(lib, functions)


def listing(program):
    return "\n".join(f"#{index} = {call}" for index, call in enumerate(program))


def places_by_op(programs):
    places = collections.defaultdict(list)
    for program in programs:
        for index, call in enumerate(program):
            places[call.op].append((program, index))
    return places


def try_changed(places, seed, libraries, functions, announce):
    rng = random.Random(seed)
    program = mutated(*rng.choice(places), rng, functions)
    lib, guards_starts = rng.choice(libraries), rng.random() < 0.3
    example = f"{seed=}, on {lib.TFC_InstructionSet().decode()}, {guards_starts=}\n{listing(program)}"
    lib.begin_example(guards_starts)
    announce(f"Eagerly, {example}")
    run_eagerly(lib, program, functions, carries_tangents=rng.random() < 0.3)
    announce(f"In a graph, {example}")
    return run_as_graph(lib, program, functions, rng)


def test_every_op_has_a_program(valid_programs):
    called = {call.op for programs in valid_programs.values() for program in programs for call in program}

    assert sorted(filter(signature, kernels().keys() - called)) == []  # Other tests may have loaded plug-ins.


def test_the_programs_run_before_they_are_changed(lib, functions, valid_programs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    programs = [program for path in FAMILIES if path.parent.name == "valid" for program in valid_programs[path.stem]]

    assert [listing(each) for each in programs if not run_as_graph(lib, each, functions, random.Random(0))] == []


@pytest.mark.parametrize("family", [*(path.stem for path in FAMILIES), "fragments"])
def test_changed_calls_give_a_status_or_a_result(
    guarded_libraries, functions, valid_programs, isolation, search_settings, family
):
    @search_settings(examples=2)
    @given(st.integers(0, 2**64))
    def change_each_op_once(seed):
        for op, places in places_by_op(valid_programs[family]).items():
            try_changed(places, f"{op} {seed}", guarded_libraries, functions, isolation.announce)

    isolation.run(change_each_op_once)
