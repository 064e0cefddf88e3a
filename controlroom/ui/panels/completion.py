"""The menu that completes `/command` and `@file` in the chat's text box."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from rich.cells import cell_len

from controlroom.api.conversations import FindFiles, ListCommands, SlashCommand
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.toolkit.lines import Line, brief, cell, fit, tinted
from controlroom.ui.toolkit.textbox import TextBox

ROWS = 8
_COMMAND = re.compile(r"/[^\s/]*")
_FILE = re.compile(r"(?<![!-~])@[^\s@]*$")  # Chinese has no space before it, and an address has a letter


class Offer(NamedTuple):
    word: str  # what goes in the text box
    hint: str = ""
    description: str = ""


class Completion:
    """Only a command that was picked here runs. Any other text that starts with `/` is a message."""

    def __init__(self, box: TextBox, hub: HubRequests, changed: Callable[[], None]) -> None:
        """`changed` is called when an answer of the hub's has changed the menu."""
        self._box, self._hub, self._changed = box, hub, changed
        self.picked = ""  # the command that the text starts with, with its slash
        self._agent = ""
        self._word = ""  # before the cursor, when the menu was opened
        self._at = 0
        self._commands: list[SlashCommand] | None = None  # None until the hub first answers
        self._files: list[str] = []

    @property
    def offers(self) -> list[Offer]:
        """Empty while the menu is closed."""
        word = self._word
        if not word or word != self._word_at_cursor():
            return []
        query = word[1:].lower()
        if word.startswith("@"):
            mentions = (f'@"{path}"' if " " in path else f"@{path}" for path in self._files)
            return [Offer(mention) for mention in mentions if query in mention.lower()]
        fitting = [command for command in self._commands or [] if query in command["name"].lower()]
        fitting.sort(key=lambda c: (c["name"].lower() != query, not c["name"].lower().startswith(query)))
        return [Offer(f"/{c['name']}", c["arguments"], c["description"]) for c in fitting]

    @property
    def awaits_commands(self) -> bool:
        return self._word.startswith("/") and self._word == self._word_at_cursor() and self._commands is None

    @property
    def typed_in_full(self) -> bool:
        """Whether the selected offer is just what was typed."""
        return self._selected(self.offers).word == self._word

    def edited(self, agent: str | None) -> None:
        if self._box.text.split(maxsplit=1)[:1] != [self.picked] or not self._box.text.startswith("/"):
            self.picked = ""
        before, self._word, self._at = self._word, self._word_at_cursor() if agent else "", 0
        if agent and self._word.startswith("@"):
            self._hub.ask(
                FindFiles(agent=agent, query=self._word[1:]), then=partial(self._got_files, self._word)
            )
        elif agent and self._word and not (before.startswith("/") and agent == self._agent):
            if agent != self._agent:
                self._agent, self._commands = agent, None
            self._hub.ask(ListCommands(agent=agent), then=self._got_commands, failed=self._got_commands)

    def close(self) -> None:
        self._word = ""

    def move(self, steps: int) -> None:
        self._at = (self._at + steps) % len(self.offers)

    def pick(self) -> None:
        """Puts the selected offer in place of the word before the cursor."""
        word = self._selected(self.offers).word
        row, column = self._box.cursor_location
        start = column - len(self._word)
        gap = " " if self._box.document[row][:start][-1:].strip() else ""  # a CLI finds no mention without it
        self._box.selection = self._box.selection._replace(start=(row, start))
        self._box.type(f"{gap}{word} ")
        if word.startswith("/"):
            self.picked = word
        self.close()

    def lines(self, width: int, height: int) -> list[Line]:
        if self.awaits_commands:
            return [((" Asking for its commands…", "muted"),)] if height else []
        offers, height = self.offers, min(height, ROWS)
        if not offers or not height:
            return []
        at = offers.index(self._selected(offers))
        first = max(0, at - height + 1)
        column = min(max(cell_len(brief(offer.word)) for offer in offers), width // 2)
        lines: list[Line] = []
        for number, offer in enumerate(offers[first : first + height], first):
            about = brief(f"{offer.hint} {offer.description}" if number == at else offer.description)
            word = cell(brief(offer.word), column) if offer.word.startswith("/") else brief(offer.word)
            line = fit((("▌" if number == at else " ", "accent"), (word, ""), (f"  {about}", "muted")), width)
            lines.append(tinted(line, "selected") if number == at else line)
        return lines

    def _selected(self, offers: list[Offer]) -> Offer:
        return offers[min(self._at, len(offers) - 1)]

    def _word_at_cursor(self) -> str:
        row, column = self._box.cursor_location
        before = self._box.document[row][:column]
        found = (_COMMAND.fullmatch(before) if row == 0 else None) or _FILE.search(before[-500:])
        return found[0] if found else ""

    def _got_commands(self, commands: list[SlashCommand] | None = None) -> None:
        self._commands = commands or []
        self._changed()

    def _got_files(self, word: str, paths: list[str]) -> None:
        if word == self._word:
            self._files = paths
            self._changed()
