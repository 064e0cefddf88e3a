"""Each CLI's fullest window and its reset, for the top line."""

from typing import Literal

from controlroom.model.records import Account
from controlroom.model.room import Room
from controlroom.model.usage import moment, open_windows
from controlroom.ui.toolkit.clock import Clock
from controlroom.ui.toolkit.lines import Span

WARNING = 80  # percent
WITHOUT_RESET = 2  # how many of the ways to show them, the last ones, leave the reset out
Length = Literal["long", "short", "bare"]


def gauges(room: Room, clock: Clock) -> list[list[Span]]:
    """The ways to show them, longest first. The last shows nothing."""
    lengths: tuple[Length, ...] = ("long", "short", "bare")
    accounts = [room.accounts[cli] for cli in sorted(room.accounts)]
    shown = ([_gauge(account, clock, length) for account in accounts] for length in lengths)
    return [*shown, []]


def _gauge(account: Account, clock: Clock, length: Length) -> Span:
    now = clock.now()
    if account.limited_until is not None:
        state, role, end = "limit", "bold+bad", account.limited_until
        in_full = "at its limit until"
    elif windows := open_windows(account, now):
        fullest = windows[0]
        state, end = f"{int(fullest['used_percent'])}%", fullest["resets_at"]
        role = "other" if fullest["used_percent"] >= WARNING else "muted"
        in_full = f"{state} of {fullest['name']}, resets"
    else:
        return "", ""
    clock.left(end - now)  # so that it is drawn again at the reset
    when = moment(end, now)
    words = {"long": f"{in_full} {when}", "short": f"{state} till {when}", "bare": state}
    return f"{account.cli} {words[length]}", role
