import ctypes
import re

import numpy as np
import pytest

from support.client import Code, prototypes
from support.eager import fails
from support.refusals import REASONS

NAMES = [
    name
    for name in prototypes()
    if re.match("TFE_|TF_.*ShapeAndTypeList|TFC_.*(DL|Device|Unobserved)", name) and name not in REASONS
]


def nulls(parameters):
    """Counts are 1, so that what they count is missed."""
    return [
        None if kind is ctypes.c_void_p else kind() if issubclass(kind, ctypes.Structure) else 1 for kind in parameters
    ]


@pytest.mark.parametrize("name", sorted(name for name in NAMES if prototypes()[name][2] and name != "TFE_NewContext"))
def test_a_call_with_a_status_refuses_nulls(lib, name):
    with fails(Code.INVALID_ARGUMENT):
        getattr(lib, name)(*nulls(prototypes()[name][1][:-1]))


def test_the_other_calls_give_nothing(lib):
    for name in NAMES:
        _, parameters, takes_status = prototypes()[name]
        if not takes_status and not re.search("New|FromDLPack|GetDevicePlacementPolicy", name):
            assert getattr(lib, name)(*nulls(parameters)) in (None, 0, -1), name


@pytest.mark.parametrize("name", [name for name in NAMES if re.match("TFE_OpSetAttr.*(List|String|Func|Tensor)", name)])
def test_a_null_attribute_is_reported(tfc_ctx, name):
    op, (_, parameters, takes_status) = tfc_ctx.op("Neg", np.float32(1)), prototypes()[name]
    with fails(Code.INVALID_ARGUMENT, "NULL"):
        getattr(tfc_ctx.lib, name)(op, b"_note", *nulls(parameters[2 : -1 if takes_status else None]))
        tfc_ctx.execute(op)
