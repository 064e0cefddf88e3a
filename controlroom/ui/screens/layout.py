"""Where each panel goes at a given size. Pure."""

import math
from collections.abc import Mapping, Sequence

from controlroom.ui.toolkit.box import Box

WIDE = 110
NARROW = 70
FRAMED = 3  # the least height that shows content; below it a panel is its title alone

_WEIGHTS = {"decisions": 6, "agents": 3, "tasks": 3, "chat": 4, "coordinator": 2, "inbox": 1.5}


def widths(width: int, zoomed: bool = False) -> dict[str, int]:
    """Each panel's width, which does not depend on what it holds."""
    left = width * 46 // 100
    if zoomed or width < NARROW:
        return dict.fromkeys(_WEIGHTS, width)
    sizes = dict.fromkeys(_WEIGHTS, width - left) | {"chat": left, "coordinator": left}
    return sizes if width >= WIDE else sizes | {"decisions": width}


def arrange(
    area: Box,
    wants: Mapping[str, int],
    active: str,
    zoomed: bool = False,
    *,
    spare: str = "chat",
    report: bool = False,
) -> dict[str, Box]:
    """`wants` is the height at which each panel would show all that it has.

    Of the chat and the Coordinator panel, `spare` gets the rows that neither wants. With an unread
    `report`, the latter has as good a claim to rows as the chat.
    """
    if zoomed or area.height < len(_WEIGHTS) + FRAMED - 1:
        return {active: area}
    roomy = area.width >= WIDE and area.height >= 30
    weights = _WEIGHTS if roomy else _WEIGHTS | {active: 10}
    if area.width < NARROW:
        weights = _WEIGHTS | {"agents": 5, "chat": 2} | {active: 10}
        return _stack(area, list(_WEIGHTS), wants, weights, active, spare="tasks")
    boxes = {}
    right = ["decisions", "agents", "tasks", "inbox"]
    if area.width < WIDE:
        most = area.height - 6 if active == "decisions" else area.height * 2 // 5
        height = min(wants["decisions"], max(FRAMED, min(most, area.height // 2 + 1)))
        boxes[right.pop(0)] = area._replace(height=height)
        area = area._replace(y=area.y + height, height=area.height - height)
    split = widths(area.width)["chat"]
    if report:
        weights = weights | {"coordinator": max(weights["chat"], weights["coordinator"])}
    boxes |= _stack(area._replace(width=split), ["chat", "coordinator"], wants, weights, active, spare)
    rest = area._replace(x=area.x + split, width=area.width - split)
    return boxes | _stack(rest, right, wants, weights, active, spare="inbox")


def _stack(
    area: Box,
    names: Sequence[str],
    wants: Mapping[str, int],
    weights: Mapping[str, float],
    active: str,
    spare: str,
) -> dict[str, Box]:
    """Deals rows to those that want more, by weight. What nobody wants goes to `spare`."""
    heights = dict.fromkeys(names, 1)
    left = area.height - len(names)

    def cost(name: str) -> int:
        return FRAMED - 1 if heights[name] == 1 else 1

    def claim(name: str) -> float:
        """Lower goes first. In one column, frames around a single row would crowd out what matters."""
        if heights[name] == 1 and (name == active or len(names) < len(_WEIGHTS)):
            return -math.inf if name == active else -weights[name]
        counted = FRAMED + 2 if heights[name] == 1 else heights[name]
        return max(counted, FRAMED) / weights[name]

    while left:
        able = [name for name in names if cost(name) <= left] or list(names)
        hungry = [name for name in able if heights[name] < wants[name]]
        name = min(hungry, key=claim, default=spare if spare in able else able[0])
        rows = min(left, cost(name))
        heights[name] += rows
        left -= rows
    boxes = {}
    y = area.y
    for name in names:
        boxes[name] = area._replace(y=y, height=heights[name])
        y += heights[name]
    return boxes
