"""Where each key and click goes. They are handled one at a time, in order, so none can go astray."""

from __future__ import annotations

from textual.events import Key

from controlroom.errors import Refused
from controlroom.ui.actions import PANELS, PLACES, Action, key_for
from controlroom.ui.commands import Commands
from controlroom.ui.dialogs.base import Filter, Prompt
from controlroom.ui.widgets import TextBox
lazy from controlroom.ui.desk import Desk

REPEAT_SECONDS = 0.8  # longer than a keyboard waits before it repeats a held key
PASTE_LIMIT = 200_000  # characters; each key takes seconds in a text box that holds a million
# What these keys mean with alt in a text box.
_WITH_ALT = {"enter": "ctrl+j", "backspace": "ctrl+w", "d": "alt+delete", "delete": "alt+delete"}
_WITH_ALT |= {"b": "ctrl+left", "left": "ctrl+left", "f": "ctrl+right", "right": "ctrl+right"}
_WHILE_TYPING = ("back", "next_panel", "previous_panel", "palette", "leave", "page_up", "page_down")
_AFTER_ESCAPE = (*PANELS, *_WHILE_TYPING, "up", "down", "filter", "zoom", "alerts", "help")


class Keyboard:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.commands = Commands(desk)
        self._key = ""
        self._spent: tuple[str, float] = ("", 0.0)
        self._clicked = (0, 0, 0.0)  # where and when
        self._selected = False  # by that click

    def once(self) -> None:
        """The key that is being handled does nothing more until it has been let go."""
        self._spent = (self._key, self.desk.clock.steady())

    async def press(self, event: Key) -> None:
        if not event.key.startswith("alt+"):
            await self._press(event)
            return
        inner = Key(event.key.removeprefix("alt+"), event.character)
        if self.desk.box and inner.key in _WITH_ALT:
            await self._press(Key(_WITH_ALT[inner.key], None))
        elif self.desk.box and not self._leaves_box(key := _name(inner)):
            self.desk.complain(f"alt+{key} does nothing here; {self.desk.keymap.key('back')} alone leaves")
        else:
            await self._press(Key("escape", None))
            await self._press(inner)

    def _leaves_box(self, key: str) -> bool:
        """Alt and a key look like esc and that key. They count as such only where nothing can be lost."""
        front, action = self.desk.front, self.desk.keymap.find(key, "moving", "room")
        unsent = isinstance(front, Prompt) and not isinstance(front, Filter) and front.text
        return action is not None and action.name in _AFTER_ESCAPE and not unsent

    async def _press(self, event: Key) -> None:
        self._key = key = _name(event)
        self.desk.flash, self._selected = None, False
        try:
            typed = len(key) == 1 and self.desk.box is not None
            if (
                not typed
                and key == self._spent[0]
                and self.desk.clock.steady() - self._spent[1] < REPEAT_SECONDS
            ):
                self.once()
                if self.desk.dialogs or self.desk.panel.keys:
                    raise Refused("A held or doubled key counts once. Let go, then press it again")
                return
            self._spent = ("", 0.0)
            await self._route(key, event)
        except Refused as error:
            self.desk.complain(str(error))

    def paste(self, text: str) -> None:
        if (box := self.desk.box) is None:
            self.desk.complain(f"Nothing was pasted. {self.desk.keymap.key('chat')} goes to the text box")
        elif len(text) > PASTE_LIMIT:
            self.desk.complain(f"Nothing was pasted: it is over {PASTE_LIMIT:,} characters. Put it in a file")
        else:
            box.type(text)
            self._edited(box)

    async def click(self, x: int, y: int) -> None:
        desk, dialogs, now = self.desk, [*self.desk.dialogs], self.desk.clock.steady()
        (was_x, was_y, then), self._clicked = self._clicked, (x, y, now)
        slip = max(abs(x - was_x), abs(y - was_y)) if now - then < REPEAT_SECONDS else None
        selected, self._selected, self._key = self._selected, False, "click"
        if slip in (0, 1) and self._spent[0] == "click" and self._spent[1] >= then:
            self.once()
            return
        desk.flash = None
        try:
            if selected and slip == 0:  # selecting may have moved the row away from the pointer
                self.run(desk.keymap.actions["details"])
            else:
                await self._click(*desk.app.board.at(x, y))
        except Refused as error:
            desk.complain(str(error))
        if desk.dialogs != dialogs:
            self.once()

    def wheel(self, x: int, y: int, steps: int) -> None:
        self._selected = False
        if self.desk.dialogs:
            self.desk.dialogs[-1].move(steps * 3)
        elif panel := self.desk.panels.get(self.desk.app.board.at(x, y)[0]):
            panel.move(steps)

    def run(self, action: Action) -> None:
        desk = self.desk
        if not desk.may(action):
            raise Refused("This screen is read-only")
        if action.once:
            self.once()
        method = getattr(desk.front, f"do_{action.name}", None) or getattr(
            self.commands, f"do_{action.name}", None
        )
        if action.name in PANELS:
            desk.activate(action.name)
        elif method is None:
            raise Refused(f"There is no {action.label} here")
        else:
            desk.front.stale = True
            method()

    async def _click(self, name: str, column: int, row: int) -> None:
        desk = self.desk
        if name == "dialog":
            if key := desk.dialogs[-1].click(column, row):
                await self._route(key, Key(key, None))
        elif desk.dialogs:
            if not desk.front.typing:
                desk.dialogs[-1].close()
        elif panel := desk.panels.get(name):
            item = panel.in_sight[row] if 0 <= row < len(panel.in_sight) else None
            again = panel is desk.panel and item is not None and item == panel.selected and not panel.typing
            desk.activate(name, typing=item is None)
            if again:
                self.run(desk.keymap.actions["details"])
            elif item:
                panel.select(item)
                self._selected = True

    async def _route(self, key: str, event: Key) -> None:
        desk, keymap = self.desk, self.desk.keymap
        if desk.dialogs and desk.dialogs[-1].press(key):
            return
        if box := desk.box:
            await self._type(box, key, event)
        elif action := keymap.find(key, desk.front.place, "moving", *["room"] * (not desk.dialogs)):
            self.run(action)
        elif desk.dialogs:
            if key not in keymap.actions["leave"].keys + keymap.actions["help"].keys:
                raise Refused(f"{key} does nothing here; {keymap.key('back')} closes this")
            self.commands.do_back()
        elif action := keymap.find(key, "decisions", "agents", "tasks", "stream"):
            number = f" ({keymap.key(action.place)})" if action.place in PANELS else ""
            raise Refused(f"{key} ({action.label}) works in {PLACES[action.place]}{number}")
        elif key != "ctrl+q":  # the way back from an agent's pane, pressed once more
            raise Refused(f"{key} does nothing here; {keymap.key('help')} lists the keys")

    async def _type(self, box: TextBox, key: str, event: Key) -> None:
        desk = self.desk
        action = None if _types(event) else desk.keymap.find(key, "typing", "moving", "room")
        name = action.name if action else ""
        if _types(event):
            box.type(event.character or "")
        elif name == "newline":
            box.type("\n")
        elif desk.dialogs and name in ("back", "leave"):
            self.commands.do_back()
        elif (
            action
            and not desk.dialogs
            and (action.place == "typing" or name in _WHILE_TYPING)
            and key not in ("ctrl+u", "ctrl+d")
        ):
            self.run(action)
        else:
            await box.edit_key(key)
        self._edited(box)

    def _edited(self, box: TextBox) -> None:
        desk = self.desk
        if box is desk.composer:
            desk.outside.draft_changed()
        elif desk.dialogs and box is desk.box:
            dialog = desk.dialogs[-1]
            if not isinstance(dialog, Prompt) or dialog.text != box.text:
                dialog.edited(box.text)


def _name(event: Key) -> str:
    """A key as the action table writes it."""
    return key_for(event.character) if event.character and _types(event) else event.key


def _types(event: Key) -> bool:
    """Python does not call the full-width space printable."""
    return event.is_printable or event.character == "\u3000"
