"""Naming an agent that was found running."""

import re
from itertools import count

from controlroom.drivers.ports import Port
from controlroom.model.records import HUB, USER
from controlroom.model.text import one_line


def free_name(port: Port, wanted: str, own: str | None) -> str:
    """That name or, where another agent than `own` has it, that name with a number."""
    wanted = one_line(wanted, 60).replace("/", "-") or "agent"
    if own and re.fullmatch(rf"{re.escape(wanted)}(-\d+)?", own):
        return own
    names = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if name not in port.room.agents and name not in (USER, HUB))
