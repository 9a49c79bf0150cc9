"""The nodes of a model that touch files, as far as that can be told without running them."""

import functools
import os
from pathlib import Path

from tfc._needed_nodes import Node, Program
from tfc._wire import Message

_PATH_INPUTS = {
    "CreateSummaryFileWriter": (1,),
    "InitializeTableFromTextFile": (1,),
    "InitializeTableFromTextFileV2": (1,),
    "MergeV2Checkpoints": (0, 1),
    "ReadFile": (0,),
    "RestoreV2": (0,),
    "SaveV2": (0,),
    "TFRecordDataset": (0,),
    "TFRecordDatasetV2": (0,),
    "WriteFile": (0,),
}
_FILE_STREAM = b"file://"

# Field numbers.
_FUNCTION_NODES = 3
_NODE_NAME, _NODE_OP, _NODE_INPUTS, _NODE_ATTRS = 1, 2, 3, 5
_ATTR_STRING, _ATTR_TENSOR = 2, 8
_TENSOR_STRINGS = 8


@functools.cache
def _body(program: Program, function: str | None) -> dict[str, Message]:
    if function is None:
        return program.nodes
    return {node.string(_NODE_NAME): node for node in program.functions[function].messages(_FUNCTION_NODES)}


def _attr(node: Message, name: str) -> Message:
    return node.map(_NODE_ATTRS).get(name, Message(b""))


def _constant_strings(node: Message | None) -> list[bytes]:
    if node is None or node.string(_NODE_OP) != "Const":
        return []
    return _attr(node, "value").message(_ATTR_TENSOR).byte_strings(_TENSOR_STRINGS)


def paths_touched(program: Program, node: Node) -> list[bytes | None]:
    """None stands for paths that are known only when the node runs."""
    body = _body(program, node.function)
    if node.op == "PrintV2":
        streams = _attr(body[node.name], "output_stream").byte_strings(_ATTR_STRING)
        return [stream.removeprefix(_FILE_STREAM) for stream in streams if stream.startswith(_FILE_STREAM)]
    paths: list[bytes | None] = []
    for index, tensor in enumerate(body[node.name].strings(_NODE_INPUTS) if node.op in _PATH_INPUTS else ()):
        if index in _PATH_INPUTS[node.op]:
            paths += _constant_strings(body.get(tensor.partition(":")[0])) or [None]
    return paths


def is_inside(path: bytes, folder: Path | None) -> bool:
    if folder is None or b"\0" in path:
        return False
    return Path(os.path.realpath(os.fsdecode(path))).is_relative_to(os.path.realpath(folder))
