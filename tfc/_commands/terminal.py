"""Text for a terminal, on which a model's names must not act as control codes."""

import sys
from collections.abc import Iterator, Sequence
from typing import Self

from tfc._printable import printable

_BAR_WIDTH = 30


def table(rows: Sequence[Sequence[str]], right_aligned: int = 0) -> Iterator[str]:
    """The lines of a table, whose first `right_aligned` columns are numbers."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell.rjust(widths[i]) if i < right_aligned else cell.ljust(widths[i]) for i, cell in enumerate(row))
        yield "  ".join(padded).rstrip()


class ProgressBar:
    """Draws on stderr if that is a terminal, and erases itself on leaving a `with` block."""

    def __init__(self, title: str) -> None:
        self._title, self._filled, self._is_shown = title, -1, sys.stderr.isatty()

    def __enter__(self) -> Self:
        self.update(0)
        return self

    def update(self, fraction: float) -> None:
        if (filled := int(min(fraction, 1) * _BAR_WIDTH)) != self._filled:
            self._filled = filled
            self._draw(f"{self._title} [{'#' * filled:.<{_BAR_WIDTH}}]")

    def __exit__(self, *exception: object) -> None:
        self._draw("")

    def _draw(self, line: str) -> None:
        if self._is_shown:
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
