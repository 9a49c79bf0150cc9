"""Loops that TF_NewWhile and TF_FinishWhile build."""

import ctypes

from support.client import Graph, Output, StatusError


class Part(Graph):
    """A graph that belongs to a loop."""

    def __init__(self, lib, pointer):
        self.lib, self.pointer, self._count = lib, pointer, 0

    def __del__(self):
        pass


def name_of(lib, output):
    return f"{lib.TF_OperationName(output.oper).decode()}:{output.index}"


def add_loop(graph, initial, condition, body, name=b"loop", reuses_inputs=False):
    """The two functions take a graph and the variables' names. None leaves a result unset."""
    lib, count = graph.lib, len(initial)
    inputs, outputs = graph.outputs(initial), (Output * count)()
    params = lib.TF_NewWhile(graph.pointer, inputs, count)
    if reuses_inputs:
        ctypes.memset(inputs, 0, ctypes.sizeof(inputs))
    part = Part(lib, params.cond_graph)
    if test := condition(part, *(name_of(lib, output) for output in params.cond_inputs[:count])):
        params.cond_output = part.output(test)
    part = Part(lib, params.body_graph)
    for i, result in enumerate(body(part, *(name_of(lib, output) for output in params.body_inputs[:count]))):
        params.body_outputs[i] = part.output(result)
    params.name = name
    with_status(lib, lambda status: lib.TF_FinishWhile(ctypes.byref(params), status, outputs))
    return [name_of(lib, output) for output in outputs]


def with_status(lib, call):
    status = lib.TF_NewStatus()
    call(status)
    code, message = lib.TF_GetCode(status), lib.TF_Message(status).decode()
    lib.TF_DeleteStatus(status)
    if code:
        raise StatusError(code, message)
