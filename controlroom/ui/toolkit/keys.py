"""Actions, the keys that they are bound to, and the guard against a held key.

Four places mean the same in any table: `typing` is a text box, `moving` is every list and dialog, `reading`
is every page of long text, and `anywhere` is every page that does not keep the keys to itself.
"""

import difflib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from controlroom.ui.toolkit.clock import Clock

Hint = tuple[str, str]  # key and label

REPEAT_SECONDS = 0.8  # longer than a keyboard waits before it repeats a held key
_SENT_AS = {"ctrl+h": "backspace", "ctrl+i": "tab", "ctrl+m": "enter"}


class KeyRefused(Exception):
    """A key or click cannot act just now. The message tells the user why."""


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    place: str
    keys: tuple[str, ...]
    label: str
    help: str
    writes: bool = False  # refused under --read-only
    once: bool = False  # a held or doubled key counts once


class RepeatGuard:
    """Keeps a held or doubled key from acting twice. A click counts as a key named `click`."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._key = ""
        self._spent = False
        self._spent_at = 0.0

    def begin(self, key: str, *, may_be_repeat: bool = True) -> bool:
        """Notes the key that is now handled. Returns whether it only repeats one that is spent."""
        recent = self._clock.steady() - self._spent_at < REPEAT_SECONDS
        repeated = may_be_repeat and self._spent and key == self._key and recent
        self._key, self._spent = key, False
        if repeated:
            self.spend()
        return repeated

    def spend(self) -> None:
        """The key that is being handled does nothing more until it has been let go."""
        self._spent, self._spent_at = True, self._clock.steady()


class Keymap:
    """A table of actions, with other keys for those that the user has rebound."""

    def __init__(self, actions: Iterable[Action], rebound: Mapping[str, str]) -> None:
        self.actions = {action.name: action for action in actions}
        self.rebound = rebound
        self.problems: list[str] = []
        own = {name: tuple(map(_as_sent, keys.replace(", ", " ").split())) for name, keys in rebound.items()}
        for name, keys in own.items():
            if problem := self._problem(name, keys):
                self.problems.append(problem)
            else:
                self.actions[name] = replace(self.actions[name], keys=keys)
        for name in own.keys() & self.actions.keys():
            self._take_keys(self.actions[name])

    def find(self, key: str, *places: str) -> Action | None:
        """The key's action in the first of those places that has one."""
        found = (a for place in places for a in self.actions.values() if a.place == place and key in a.keys)
        return next(found, None)

    def key(self, name: str) -> str:
        """How to tell the user to do it."""
        keys = self.actions[name].keys
        if keys or name == "palette":
            return keys[0].replace("escape", "esc") if keys else ""
        return self.key("palette")

    def _problem(self, name: str, keys: tuple[str, ...]) -> str | None:
        """Why an action cannot have those keys."""
        if name not in self.actions:
            close = difflib.get_close_matches(name, self.actions, n=1)
            return f"keys.{name} is no action" + (f"; did you mean {close[0]}?" if close else "")
        for key in keys:
            if not _is_key(key):
                return f"keys.{name}: {key!r} is no key; write it like x, f5 or ctrl+x"
            if key in _SENT_AS:
                return f"keys.{name}: terminals send {key} as {_SENT_AS[key]}"
            if self.actions[name].place in ("typing", "menu") and (len(key) == 1 or key == "space"):
                return f"keys.{name}: in the text box that key types; use one like ctrl+x"
        return None

    def _take_keys(self, winner: Action) -> None:
        """Takes an action's keys from all that could be meant by them at the same time."""
        for other in self.actions.values():
            places = {other.place, winner.place}
            meet = len(places) == 1 or (places & {"moving", "anywhere"} and not places & {"typing", "menu"})
            meet = meet and places != {"reading", "anywhere"}
            if other is not winner and meet and set(other.keys) & set(winner.keys):
                left = tuple(key for key in other.keys if key not in winner.keys)
                self.actions[other.name] = replace(other, keys=left)
                if not left:
                    self.problems.append(f"keys.{winner.name} leaves {other.name} without a key")


def key_for(character: str) -> str:
    """The key that types a character. An input method's full-width ？ and ： come from the keys ? and :."""
    if unicodedata.east_asian_width(character) == "F":
        character = unicodedata.normalize("NFKC", character)
    return {" ": "space", "。": "."}.get(character, character)


def _as_sent(key: str) -> str:
    """A key as Textual names it: `shift+a` is `A`, and `Ctrl+X` is `ctrl+x`."""
    if len(key) == 1:
        return key_for(key)
    last = key.lower().removeprefix("shift+")
    return last.upper() if len(last) == 1 and last.isalpha() else key.lower()


def _is_key(key: str) -> bool:
    named = ("enter", "escape", "space", "tab", "backspace", "delete", "insert", "home", "end")
    moves = ("up", "down", "left", "right", "pageup", "pagedown")
    last = key.removeprefix("ctrl+").removeprefix("shift+")
    if len(last) == 1:
        return last == key or last.isalpha()  # what a sign with ctrl or shift sends depends on the keyboard
    return last in named or last in moves or (last[:1] == "f" and last[1:].isdigit())
