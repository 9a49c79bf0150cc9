"""Batch inference on Ray Data. It needs the `ray` extra."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

import ray
from numpy.typing import NDArray

import tfc

__all__ = ["Predictor"]

_Batch = Mapping[str, NDArray[Any]]


class Predictor:
    """A class for `Dataset.map_batches` that adds a column for each of a model's outputs.

    Ray makes one instance in each worker, which loads the model and gives it a thread for each of the worker's CPUs.
    `path` must be readable there. `path`, `tags`, `inputs` and `outputs` are those of `tfc.load`, and `signature` is a
    key of `Model.signatures`. An input is read from the column of its name, unless `columns` maps it to another.

    >>> dataset.map_batches(Predictor, fn_constructor_args=["/models/digits"], num_cpus=2, batch_size=256)
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        tags: str | Iterable[str] | None = None,
        *,
        signature: str | None = None,
        columns: Mapping[str, str] | None = None,
        inputs: str | Iterable[str] | None = None,
        outputs: str | Iterable[str] | None = None,
    ) -> None:
        cpus = ray.get_runtime_context().get_assigned_resources().get("CPU", 0)  # type: ignore[no-untyped-call]
        model = tfc.load(path, tags, threads=max(int(cpus), 1), inputs=inputs, outputs=outputs)
        self._signature = model._signature(signature)
        self._columns = dict(columns or {})

    def __call__(self, batch: _Batch) -> _Batch:
        if absent := set(self._columns.values()) - batch.keys():
            raise ValueError(f"no column {min(absent)!r}; the dataset has: {', '.join(batch)}")
        if taken := self._signature.outputs.keys() & batch.keys():
            raise ValueError(f"the output {min(taken)!r} would replace the column of that name; rename the column")
        columns = {name: name for name in self._signature.inputs if name in batch} | self._columns
        results = self._signature({name: batch[column] for name, column in columns.items()})
        rows = len(next(iter(batch.values())))
        for name, result in results.items():
            if result.shape[:1] != (rows,):
                raise ValueError(f"the output {name!r} has shape {result.shape}, but the batch has {rows} rows")
        return {**batch, **{name: result.numpy() for name, result in results.items()}}
