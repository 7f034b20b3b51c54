"""Matrices and upright boxes, in the points of a page. It imports no PDF library."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Matrix = tuple[float, float, float, float, float, float]
IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)

# A line of text is taken to reach from its baseline to this share of its size, about as high as a capital.
TEXT_HEIGHT_EM = 0.66
TOUCHING_PT = 1.25  # With a smaller gap, the tails of one line reach into the next.
STAMP_SIZE_RATIO = 3  # Text this many times as large as other text may lie on it.
LARGER = 1.2  # Text this many times as large as other text stands out from it.


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def shared_with(self, other: "Box") -> "Box":
        """The part that lies in both. Its width or height is negative if they lie apart."""
        return Box(
            max(self.left, other.left),
            max(self.bottom, other.bottom),
            min(self.right, other.right),
            min(self.top, other.top),
        )

    def contains(self, other: "Box") -> bool:
        """Within half a point, since a box often ends exactly where its text does."""
        left, bottom, right, top = other
        return min(left - self.left, bottom - self.bottom, self.right - right, self.top - top) > -0.5


def multiplied(first: Sequence[float], then: Matrix) -> Matrix:
    a, b, c, d, e, f = first
    g, h, i, j, k, m = then
    return (a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, e * g + f * i + k, e * h + f * j + m)


def angle_of(matrix: Matrix) -> int:
    """By how many whole degrees it turns, from 0 to 359."""
    return round(math.degrees(math.atan2(matrix[1], matrix[0]))) % 360


def is_tilted(angle: int) -> bool:
    """Whether it is slanted, but by too little for a watermark or a ribbon."""
    return 0 < min(angle % 90, -angle % 90) <= 10


def placed(left: float, bottom: float, right: float, top: float, matrix: Matrix) -> Box:
    """The smallest box around a rectangle that `matrix` moves, scales or turns."""
    a, b, c, d, e, f = matrix
    xs = sorted((a * left, a * right)), sorted((c * bottom, c * top))
    ys = sorted((b * left, b * right)), sorted((d * bottom, d * top))
    return Box(
        xs[0][0] + xs[1][0] + e, ys[0][0] + ys[1][0] + f, xs[0][1] + xs[1][1] + e, ys[0][1] + ys[1][1] + f
    )


def overlapping(boxes: Sequence[tuple[float, float, float, float]]) -> Iterator[tuple[int, int]]:
    """The pairs of boxes that overlap, or that touch above and below, as indexes from the page's top down."""
    reaching: list[tuple[float, float, float, int]] = []  # The boxes above that reach down to this one.
    tops, last_top = [box[3] for box in boxes], None
    for index in sorted(range(len(boxes)), key=tops.__getitem__, reverse=True):
        left, bottom, right, top = boxes[index]
        if top != last_top:
            reaching, last_top = [above for above in reaching if above[0] < top], top
        for _, other_left, other_right, other in reaching:
            if other_left < right and left < other_right:
                yield min(index, other), max(index, other)
        reaching.append((bottom - TOUCHING_PT, left + 0.5, right - 0.5, index))
