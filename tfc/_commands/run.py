"""`tfc run`: one run of a model, from files to a file."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfc._bindings.tensor import Tensor
from tfc._commands.array_files import check_writable, read_npy, write_npz
from tfc._dtypes import NARROW_FLOATS, DType
from tfc._model import load
from tfc._signature import Signature


def _sole_input(signature: Signature) -> str:
    if len(signature.inputs) != 1:
        raise ValueError(
            f"say which input each file is, as NAME=FILE; the model has: {', '.join(signature.inputs) or 'none'}"
        )
    return next(iter(signature.inputs))


def load_signature(
    model_path: Path,
    tags: list[str] | None,
    key: str | None,
    fetches: list[str],
    confine_files: bool | Path,
    threads: int | None = None,
) -> Signature:
    signature = load(model_path, tags, threads=threads, confine_files=confine_files)._signature(key)
    if not (fetches or signature.outputs):
        raise ValueError("the model declares no outputs; choose tensors of its graph with --fetch")
    return signature


def arrays_by_name(inputs: list[tuple[str | None, NDArray[Any]]], signature: Signature) -> dict[str, NDArray[Any]]:
    arrays = {}
    for given_name, array in inputs:
        name = given_name or _sole_input(signature)
        if name in arrays:
            raise ValueError(f"input {name!r} is given twice")
        arrays[name] = array
    return arrays


def _storable(name: str, tensor: Tensor) -> NDArray[Any]:
    """The same values, in a dtype that plain NumPy reads back without a pickle."""
    try:
        array = tensor.numpy()
    except ValueError as error:
        raise ValueError(f"output {name!r}: {error}") from None
    if tensor.dtype is DType.string:
        if any(text.endswith(b"\0") for text in array.flat):
            raise ValueError(f"output {name!r}: a string ends in a NUL byte, which an .npz file would lose")
        return array.astype(np.bytes_)
    return array.astype(np.float32) if tensor.dtype in NARROW_FLOATS else array


def run(
    model_path: Path,
    input_files: list[tuple[str | None, Path]],
    output_file: Path,
    fetches: list[str],
    tags: list[str] | None,
    signature_key: str | None,
    confine_files: bool | Path,
) -> None:
    check_writable(output_file)
    inputs = [(name, read_npy(file)) for name, file in input_files]
    signature = load_signature(model_path, tags, signature_key, fetches, confine_files)
    arrays = arrays_by_name(inputs, signature)
    results = signature._select(arrays, fetches)(arrays)
    write_npz(output_file, {name: _storable(name, tensor) for name, tensor in results.items()})
