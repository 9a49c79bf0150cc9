"""The functions that tfc refuses, each with its reason."""

from tools.api_states import REFUSED, states
from tools.entry_points import runtime_source

REASONS = {name: state.reason for name, state in states(runtime_source()).items() if state.kind == REFUSED}
