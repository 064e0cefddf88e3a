"""Every action, once. Keys, the footer, help, the palette and docs/keys.md all come from this table.

An action is carried out by the method `do_<name>` of the dialog or panel in front, else of `Commands`.
"""

import difflib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace

PANELS = ("chat", "decisions", "agents", "tasks", "coordinator", "inbox")

PLACES = {
    "decisions": "Decisions",
    "agents": "Agents",
    "tasks": "Tasks",
    "stream": "Chat, Coordinator and Inbox",
    "typing": "In the chat's text box",
    "moving": "In every panel and dialog",
    "room": "Anywhere",
}
_SENT_AS = {"ctrl+h": "backspace", "ctrl+i": "tab", "ctrl+m": "enter"}


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    place: str
    keys: tuple[str, ...]
    label: str
    help: str
    writes: bool = False  # refused under --read-only
    once: bool = False  # a held or doubled key counts once


def _in(place: str, *rows: tuple[str, str, str, str, str]) -> list[Action]:
    """Rows are name, keys, flags (w: writes, 1: once), label and help."""
    return [
        Action(name, place, tuple(keys.split()), label, help, "w" in flags, "1" in flags)
        for name, keys, flags, label, help in rows
    ]


ACTIONS = [
    *_in(
        "decisions",
        ("approve", "a", "w1", "approve", "Approve, or take the default; opens what needs reading first"),
        ("deny", "d", "w1", "deny", "Deny, with an optional reason"),
        ("always", "A", "w1", "always", "Allow this exact call for this agent until the room goes down"),
        ("history", "h", "", "history", "Show answered decisions"),
    ),
    *_in(
        "agents",
        ("peek", "space", "", "peek", "Watch its pane, read-only"),
        ("instruct", "m", "w", "message", "Send it one direct instruction"),
        ("stop", "x", "w1", "shut down", "Shut it down; a busy one asks first"),
        ("resume", "r", "w", "resume", "Resume it with its conversation"),
        ("interrupt", "i", "w1", "interrupt", "Interrupt its turn"),
        ("pin", "p", "w", "pin", "Pin or unpin: a pinned worker is not shut down when idle"),
        ("diff", "D", "", "diff", "Show the diff of its worktree"),
        ("chat_with", "t", "w", "talk to", "Make it the agent that the chat goes to"),
        ("adopt", "+", "w", "adopt", "Adopt a running agent into the room"),
        ("compact", "", "w", "compact", "Compact its context"),
    ),
    *_in(
        "tasks",
        ("fold", "f", "", "fold", "Fold or unfold finished tasks"),
        ("nudge", "n", "w1", "nudge", "Remind its owner"),
        ("complete", "C", "w1", "complete", "Mark it complete"),
        ("release", "R", "w1", "release", "Let the tasks that wait for it start"),
        ("cancel", "x", "w1", "cancel", "Cancel it"),
    ),
    *_in(
        "stream",
        ("by_agent", "f", "", "by agent", "Show one agent's traffic only"),
        ("chatter", ".", "", "chatter", "Fold or unfold protocol chatter"),
        ("fix", "a", "w1", "fix", "Apply an alert's fix"),
        ("dismiss", "d", "w1", "dismiss", "Dismiss an alert"),
    ),
    *_in(
        "typing",
        ("send", "enter", "w", "send", "Send"),
        ("newline", "ctrl+j shift+enter", "", "new line", "Start a new line; so does alt+enter"),
        ("editor", "ctrl+g", "", "editor", "Write in $EDITOR"),
        ("earlier", "up", "", "earlier", "On the first line, recall an earlier message"),
        ("later", "down", "", "later", "On the last line, recall a later message"),
    ),
    *_in(
        "moving",
        ("down", "j down", "", "down", "Move down"),
        ("up", "k up", "", "up", "Move up"),
        ("page_down", "pagedown ctrl+d", "", "page down", "Move a page down"),
        ("page_up", "pageup ctrl+u", "", "page up", "Move a page up"),
        ("first", "g home", "", "top", "Go to the top"),
        ("last", "G end", "", "end", "Go to the end, and follow a stream again"),
        ("details", "enter", "", "details", "Open details"),
        ("open_pane", "o", "w", "open pane", "Go to the agent's pane; ctrl+q comes back"),
        ("copy", "y", "", "copy", "Copy the text"),
        ("back", "escape", "", "back", "Leave the text box, dialog, filter or zoom"),
    ),
    *_in(
        "room",
        *((name, str(n), "", name, f"Go to {name.title()}") for n, name in enumerate(PANELS, 1)),
        ("next_panel", "tab", "", "next panel", "Go to the next panel"),
        ("previous_panel", "shift+tab", "", "previous panel", "Go to the previous panel"),
        ("filter", "/", "", "filter", "Filter the panel; in a stream, search its whole history"),
        ("zoom", "z", "", "zoom", "Give the panel the whole screen, or take it back"),
        ("alerts", "!", "", "alerts", "List the open alerts"),
        ("digest", "w", "", "digest", "Show what happened while you were away"),
        ("stop_done", "X", "w1", "shut down done", "Shut down every worker that is done"),
        ("teams", "T", "", "teams", "Open a native team, live or left over"),
        ("start_room", "U", "w1", "start the room", "Start or resume the room"),
        ("doctor", "", "", "doctor", "Doctor: check the set-up"),
        ("add_task", "", "w", "add a task", "Add a task"),
        ("pipeline", "", "w", "run a pipeline", "Run a pipeline"),
        ("theme", "", "", "theme", "Switch between the dark and light themes"),
        ("stop_room", "", "w", "stop the room", "Stop the room, workers first"),
        ("palette", ": ctrl+p", "", "commands", "Find an action by name"),
        ("help", "?", "", "keys", "List the keys"),
        ("leave", "q ctrl+c", "", "leave", "Leave; the team keeps working"),
    ),
]


class Keymap:
    """The table with the user's own keys, from `[keys]` in controlroom.toml."""

    def __init__(self, rebound: Mapping[str, str] | None = None) -> None:
        self.actions = {action.name: action for action in ACTIONS}
        self.problems: list[str] = []
        own = {
            name: tuple(map(_as_sent, keys.replace(", ", " ").split()))
            for name, keys in (rebound or {}).items()
        }
        for name, keys in own.items():
            if name not in self.actions:
                close = difflib.get_close_matches(name, self.actions, n=1)
                self.problems.append(
                    f"keys.{name} is no action" + (f"; did you mean {close[0]}?" if close else "")
                )
            elif odd := [key for key in keys if not _is_key(key)]:
                self.problems.append(f"keys.{name}: {odd[0]!r} is no key; write it like x, f5 or ctrl+x")
            elif taken := [key for key in keys if key in _SENT_AS]:
                self.problems.append(f"keys.{name}: terminals send {taken[0]} as {_SENT_AS[taken[0]]}")
            elif self.actions[name].place == "typing" and any(
                len(key) == 1 or key == "space" for key in keys
            ):
                self.problems.append(f"keys.{name}: in the text box that key types; use one like ctrl+x")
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

    def _take_keys(self, winner: Action) -> None:
        """Takes an action's keys from all that could be meant by them at the same time."""
        for other in self.actions.values():
            places = {other.place, winner.place}
            meet = len(places) == 1 or (places & {"moving", "room"} and "typing" not in places)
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
