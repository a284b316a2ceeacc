"""Which strided views of a buffer share a byte.

Each view is first wrapped in a box, with the buffer seen as rows of one length. Boxes that miss each other settle
most pairs, and a view that fills its box needs no more. The rest go to numpy's exact solver.
"""

import collections
from dataclasses import dataclass
from math import prod
from types import SimpleNamespace

import numpy as np

_MOST_WORK = 100_000
"""Candidate solutions for one pair. The problem is NP-complete, though real views need only a handful."""


@dataclass(frozen=True)
class View:
    """A strided view of a buffer, in bytes. The last dimension is the bytes of one element."""

    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def of_elements(base: int, offset: int, shape: list[int], strides: list[int], element_bytes: int) -> "View":
        """A view given in elements. Only `base` is in bytes. Dimensions that go nowhere are left out."""
        moving = [(size, stride) for size, stride in zip(shape, strides, strict=True) if size > 1 and stride]
        sizes = (*(size for size, _ in moving), element_bytes)
        return View(base + offset * element_bytes, sizes, (*(stride * element_bytes for _, stride in moving), 1))

    @property
    def end(self) -> int:
        return self.offset + sum((size - 1) * stride for size, stride in self._dimensions) + 1

    @property
    def row_bytes(self) -> int | None:
        """The stride that first leaves a gap; None if the view is contiguous."""
        covered = 1
        for size, stride in self._dimensions:
            if stride > covered:
                return stride
            covered += (size - 1) * stride
        return None

    def box(self, row_bytes: int) -> tuple[int, int, int, int]:
        """The first row and column, and one beyond the last of each."""
        column = self.offset % row_bytes
        width = sum((size - 1) * stride for size, stride in self._dimensions if stride % row_bytes) + 1
        left, right = (column, column + width) if column + width <= row_bytes else (0, row_bytes)
        return self.offset // row_bytes, left, (self.end - 1) // row_bytes + 1, right

    def fills_box(self, row_bytes: int) -> bool:
        top, left, bottom, right = self.box(row_bytes)
        return self._touches_no_byte_twice and prod(self.shape) == (bottom - top) * (right - left)

    def shares_a_byte_with(self, other: "View") -> bool | None:
        """Whether the two views share a byte. None if that is too hard to tell."""
        try:
            return np.shares_memory(self._as_array(), other._as_array(), max_work=_MOST_WORK)  # type: ignore[arg-type]
        except np.exceptions.TooHardError:
            return None

    @property
    def _dimensions(self) -> list[tuple[int, int]]:
        """Size and stride, the finest first."""
        return sorted(zip(self.shape, self.strides, strict=True), key=lambda dimension: dimension[1])

    @property
    def _touches_no_byte_twice(self) -> bool:
        covered = 1
        for size, stride in self._dimensions:
            if size > 1 and stride < covered:
                return False
            covered += (size - 1) * stride
        return True

    def _as_array(self) -> SimpleNamespace:
        """At a made-up address, which the solver never reads. It must not be 0."""
        layout = {"shape": self.shape, "strides": self.strides, "typestr": "|u1", "data": (1 + self.offset, True)}
        return SimpleNamespace(__array_interface__=layout | {"version": 3})


def usual_row_bytes(views: list[View]) -> int:
    """The row length that suits most views of one buffer. With none that has gaps, the buffer is one row."""
    rows = collections.Counter(filter(None, (view.row_bytes for view in views)))
    return rows.most_common(1)[0][0] if rows else max(view.end for view in views)
