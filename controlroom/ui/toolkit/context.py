"""What all views on one screen share."""

import asyncio
from collections.abc import Callable

from controlroom.ui.toolkit import theme
from controlroom.ui.toolkit.clock import Clock
from controlroom.ui.toolkit.keys import Action, Hint, Keymap, KeyRefused, RepeatGuard
from controlroom.ui.toolkit.lines import Span, brief

FLASH_SECONDS = 5.0


class ViewContext:
    """The theme, the keys, the clock, the clipboard and the line of feedback. Views call it `ui`."""

    def __init__(
        self,
        keymap: Keymap,
        clock: Clock,
        *,
        read_only: bool,
        copy: Callable[[str], None],
        redraw_soon: Callable[[], None],
    ) -> None:
        self.keymap, self.clock, self.read_only = keymap, clock, read_only
        self.copy, self.redraw_soon = copy, redraw_soon
        self.theme = theme.load("dark")
        self.repeats = RepeatGuard(clock)
        self.in_sight = False  # whether the first frame has been drawn
        self.flash: Span | None = None
        self._flash_timer: asyncio.TimerHandle | None = None

    def may(self, action: Action) -> bool:
        return not (self.read_only and action.writes)

    def require_writable(self) -> None:
        if self.read_only:
            raise KeyRefused("This screen is read-only")

    def hints(self, *names: str) -> list[Hint]:
        """The key and label of each of those actions that the user can take here."""
        actions = (self.keymap.actions[name] for name in names)
        return [(self.keymap.key(a.name), a.label) for a in actions if a.keys and self.may(a)]

    def tell(self, text: str, role: str = "good") -> None:
        """Shows a line in place of the footer, until the next key or for a few seconds."""
        self.flash = (brief(text, 600), role)
        if self._flash_timer:
            self._flash_timer.cancel()
        seconds = FLASH_SECONDS + len(text) / 30
        self._flash_timer = asyncio.get_running_loop().call_later(seconds, self._end_flash)
        self.redraw_soon()

    def complain(self, text: str) -> None:
        self.tell(text, "other")

    def _end_flash(self) -> None:
        self.flash = None
        self.redraw_soon()
