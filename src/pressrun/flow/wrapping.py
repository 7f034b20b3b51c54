"""Finds the room that floating pictures, boxes and tables leave for a line."""

from collections.abc import Sequence

from pressrun.flow.boxes import CannotSet, Obstacle

# A gap that is narrower takes no text.
_NARROWEST = 100
# A gap between that and this may or may not take a short word.
_SURELY_WIDE = 1200


def free_room(
    obstacles: Sequence[Obstacle], top: int, height: int, left: int, right: int
) -> tuple[int, int, int, bool, bool]:
    """The top, left and right of the first room for a line.

    Then whether there is more room to the right, and whether an outline leaves more than its box does.
    """
    while True:
        met = [each for each in obstacles if each.top < top + height and each.bottom > top]
        gaps, is_vague = [(left, right)], any(each.has_outline for each in met)
        for obstacle in sorted(met, key=lambda each: each.sides != "none"):
            gaps = [part for gap in gaps for part in _beside(obstacle, *gap)]
        if gaps == [(left, right)]:
            return top, left, right, False, False
        if gaps := [gap for gap in gaps if gap[1] - gap[0] >= _NARROWEST]:
            if gaps[0][1] - gaps[0][0] < _SURELY_WIDE:
                raise CannotSet("it has text in a narrow gap beside a picture or box: wrap it top and bottom")
            return top, *gaps[0], len(gaps) > 1, is_vague
        if is_vague:
            raise CannotSet("it has text that wraps tightly around a picture: choose Square")
        top = min(each.bottom for each in met)


def _beside(obstacle: Obstacle, left: int, right: int) -> list[tuple[int, int]]:
    if obstacle.left >= right or obstacle.right <= left:
        return [(left, right)]
    gaps = {"left": (left, obstacle.left), "right": (obstacle.right, right)}
    if obstacle.sides == "largest":
        return [max(gaps.values(), key=lambda gap: gap[1] - gap[0])]
    return [gap for side, gap in gaps.items() if obstacle.sides in (side, "both") and gap[1] > gap[0]]
