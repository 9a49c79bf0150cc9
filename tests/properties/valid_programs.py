"""At least one program for each op, by family: the cases of the gradient rules, and the formulas of valid/."""

import runpy
from pathlib import Path

import numpy as np

from properties.operands import FUNCTIONS, YES, floats
from properties.programs import Call, Recorder, Result, define_function

HERE = Path(__file__).parent
FAMILIES = sorted([*(HERE.parent / "gradients/cases").glob("*.py"), *(HERE / "valid").glob("*.py")])
# Alone these cannot run, so their calls are not valid to begin with.
FRAGMENTS = [
    *([Call(name, [floats(3)], {})] for name in ["Exit", "RefExit", "NextIteration", "RefNextIteration"]),
    *([Call(name, [floats(3)], {"frame_name": "loop"})] for name in ["Enter", "RefEnter"]),
    *([Call(name, [floats(3), np.asarray(YES)], {})] for name in ["Switch", "RefSwitch"]),
    *([Call(name, [], {"dtype": np.float32, "shape": [3]})] for name in ["Placeholder", "PlaceholderV2"]),
    *(
        [Call("Stack", [], {"elem_type": np.float32}), Call(name, [Result(0), *inputs], attrs)]
        for name, inputs, attrs in [
            ("StackPush", [floats(3)], {}),
            ("StackPop", [], {"elem_type": np.float32}),
            ("StackClose", [], {}),
        ]
    ),
    [Call("RefMerge", [[floats(3)]], {})],
]


def define_functions(lib):
    return {name: define_function(lib, name, *definition) for name, definition in FUNCTIONS.items()}


def record_programs(lib, functions):
    rng = np.random.default_rng(0)

    def record(formula, inputs=()):
        op = Recorder(lib, functions)
        formula(op, *(op.held(varied.draw(rng), varied.holder) for varied in inputs))
        return op.calls

    def read(path):
        module = runpy.run_path(path)
        cases = [record(case.formula, case.inputs) for case in module.get("CASES", [])]
        return cases + [record(formula) for formula in module.get("FORMULAS", [])]

    return {path.stem: read(path) for path in FAMILIES} | {"fragments": FRAGMENTS}
