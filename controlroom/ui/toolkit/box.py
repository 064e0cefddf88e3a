"""A rectangle of terminal cells."""

from typing import NamedTuple


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def meets(self, other: Box) -> bool:
        across = self.x < other.x + other.width and other.x < self.x + self.width
        return across and self.y < other.y + other.height and other.y < self.y + self.height
