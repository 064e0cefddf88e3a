"""Where each key goes. Keys are handled one at a time, to their end, so that none can go astray."""

import re

from textual.events import Key

from controlroom.ui.actions import PANELS, PLACES
from controlroom.ui.runner import ActionRunner
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.keys import KeyRefused, key_for
from controlroom.ui.toolkit.listing import ListView
from controlroom.ui.toolkit.questions import Prompt
from controlroom.ui.toolkit.textbox import TextBox
from controlroom.ui.toolkit.view import View
from controlroom.ui.toolkit.widget_page import PageStack, WidgetPage

PASTE_LIMIT = 200_000  # characters; each key takes seconds in a text box that holds a million
# A terminal with kitty's keyboard protocol reports these by themselves, ahead of the key that they go with.
_MODIFIER = re.compile(r"(.*\+)?(\w+_(shift|control|alt|super|hyper|meta|lock))")
# What these keys mean with alt in a text box.
_WITH_ALT = {"enter": "ctrl+j", "backspace": "ctrl+w", "d": "alt+delete", "delete": "alt+delete"}
_WITH_ALT |= {"b": "ctrl+left", "left": "ctrl+left", "f": "ctrl+right", "right": "ctrl+right"}
_WHILE_TYPING = ("back", "next_panel", "previous_panel", "palette", "leave", "clear", "page_up", "page_down")
_AFTER_ESCAPE: tuple[str, ...] = (*PANELS, *_WHILE_TYPING, "up", "down", "filter", "zoom", "alerts", "help")
_AFTER_ESCAPE += ("next_room", "previous_room", "rooms", "sign_in")


class Keyboard:
    def __init__(self, ui: ViewContext, pages: PageStack, runner: ActionRunner) -> None:
        self._ui, self._pages, self._runner = ui, pages, runner

    async def press(self, event: Key) -> None:
        if _MODIFIER.fullmatch(event.key):
            return
        if not event.key.startswith("alt+"):
            await self._press(event)
            return
        inner = Key(event.key.removeprefix("alt+"), event.character)
        typing = self._pages.top.text_box is not None
        if typing and inner.key in _WITH_ALT:
            await self._press(Key(_WITH_ALT[inner.key], None))
        elif typing and not self._leaves_box(_name(inner)):
            back = self._ui.keymap.key("back")
            raise KeyRefused(f"alt+{_name(inner)} does nothing here; {back} alone leaves")
        else:
            await self._press(Key("escape", None))
            await self._pages.settle()
            await self._press(inner)

    def paste(self, text: str) -> None:
        page = self._pages.top
        if page.text_box is None:
            raise KeyRefused(f"Nothing was pasted. {self._ui.keymap.key('chat')} goes to the text box")
        if len(text) > PASTE_LIMIT:
            raise KeyRefused(f"Nothing was pasted: it is over {PASTE_LIMIT:,} characters. Put it in a file")
        page.text_box.type(text)
        page.front.edited(page.text_box.text)

    async def route(self, event: Key) -> None:
        """Gives a key to the dialog in front, the text box, or the action that it stands for."""
        page, key = self._pages.top, _name(event)
        if page.dialogs.top and page.dialogs.top.press(key):
            return
        if box := page.text_box:
            front, before = page.front, box.text
            await self._type(box, event)
            if page.front is front and box.text != before:
                front.edited(box.text)
            return
        shared = page.front.shared_places if isinstance(page.front, WidgetPage) else ()
        places = [page.front.place, *shared, "moving"]
        if not page.keeps_keys:
            places.append("anywhere")
        action = self._ui.keymap.find(key, *places)
        for_widget = not (action and self._runner.handles(action))
        if for_widget and await self._press_in_widget(key, action.name if action else ""):
            return
        if action:
            self._runner.run(action)
        else:
            self._stray(key)

    def _leaves_box(self, key: str) -> bool:
        """Alt and a key look like esc and that key. They count as such only where nothing can be lost."""
        front, action = self._pages.top.front, self._ui.keymap.find(key, "moving", "anywhere")
        at_risk = isinstance(front, WidgetPage) or (isinstance(front, Prompt) and front.holds_unsent_text)
        return action is not None and action.name in _AFTER_ESCAPE and not at_risk

    async def _press(self, event: Key) -> None:
        page = self._pages.top
        self._ui.flash = None
        typed = _types(event) and page.text_box is not None
        if not self._ui.repeats.begin(_name(event), may_be_repeat=not typed):
            await self.route(event)
        elif not isinstance(page.front, ListView) or page.front.keys:
            raise KeyRefused("A held or doubled key counts once. Let go, then press it again")

    async def _press_in_widget(self, key: str, action: str = "") -> bool:
        front = self._pages.top.front
        return isinstance(front, WidgetPage) and await front.press_widget_key(key, action)

    def _stray(self, key: str) -> None:
        """Says why a key does nothing here. The keys for leaving and for help close what is open."""
        keymap = self._ui.keymap
        if self._pages.top.keeps_keys:
            if not any(key in keymap.actions[name].keys for name in ("leave", "clear", "help")):
                raise KeyRefused(f"{key} does nothing here; {keymap.key('back')} closes this")
            self._runner.run(keymap.actions["back"])
        elif action := keymap.find(key, "decisions", "agents", "tasks", "stream"):
            number = f" ({keymap.key(action.place)})" if action.place in PANELS else ""
            raise KeyRefused(f"{key} ({action.label}) works in {PLACES[action.place]}{number}")
        elif key != "ctrl+q":  # the way back from an agent's pane, pressed once more
            raise KeyRefused(f"{key} does nothing here; {keymap.key('help')} lists the keys")

    async def _type(self, box: TextBox, event: Key) -> None:
        if _types(event):
            box.type(event.character or "")
            return
        page, keymap, key = self._pages.top, self._ui.keymap, event.key
        own = keymap.find(key, page.front.typing_place if isinstance(page.front, View) else page.front.place)
        action = keymap.find(key, "typing", "moving", "anywhere")
        name = action.name if action else ""
        acts_in_chat = action is not None and (action.place == "typing" or name in _WHILE_TYPING)
        if own:
            self._runner.run(own)
        elif name == "newline":
            box.type("\n")
        elif page.keeps_keys and name in ("back", "leave", "clear"):
            self._runner.run(keymap.actions["back"])
        elif action and acts_in_chat and not page.keeps_keys and key not in ("ctrl+u", "ctrl+d"):
            self._runner.run(action)
        elif not await self._press_in_widget(key):
            await box.edit_key(key)


def _name(event: Key) -> str:
    """A key as the action table writes it."""
    return key_for(event.character) if event.character and _types(event) else event.key


def _types(event: Key) -> bool:
    """Python does not call the full-width space printable."""
    return event.is_printable or event.character == "\u3000"
