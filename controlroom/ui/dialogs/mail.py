"""A message with its replies, something that an agent said, or an alert with its fixes."""

from __future__ import annotations

from typing import Any

from controlroom.errors import Refused
from controlroom.model.records import Alert, Message, StreamItem, unpack
from controlroom.ui import words
from controlroom.ui.dialogs.base import Dialog, Reader
from controlroom.ui.lines import Line, brief, chop, date_time, hanging, joined, wrap
from controlroom.ui.prose import markdown
from controlroom.ui.view import Hint
lazy from controlroom.ui.desk import Desk

TEXT_LIMIT = 20_000  # characters of one item that a stream shows; of a message, it holds no more


def text_of(item: StreamItem) -> str:
    return item.message if isinstance(item, Alert) else item.text


def show(desk: Desk, item: StreamItem) -> None:
    if isinstance(item, Alert):
        AlertDialog(desk, item).open()
    elif isinstance(item, Message):
        Thread(desk, item).open()
    else:
        reader = Reader(desk, f"{words.who(desk.room, item.agent)} · {date_time(item.time)}")
        reader.show(item.text, chop if item.kind == "ran" else lambda text, w: markdown(text, w, desk.theme))
        reader.open()


def copy(desk: Desk, item: StreamItem) -> None:
    if isinstance(item, Message) and len(item.text) > TEXT_LIMIT:
        desk.call("message_text", {"id": item.id}, then=desk.copy)
    else:
        desk.copy(text_of(item))


def apply_fix(desk: Desk, fix: dict[str, Any]) -> None:
    if desk.read_only:
        raise Refused("This screen is read-only")

    def report(result: object) -> None:
        note = result.get("note") if isinstance(result, dict) else None
        desk.tell(note or f"Done: {fix['label']}")

    desk.call(fix["op"], fix["args"], then=report)


class Thread(Dialog):
    def __init__(self, desk: Desk, message: Message) -> None:
        super().__init__(desk, f"Message {message.id}")
        self._opened = message
        self._messages = [message]
        desk.start(self._load())

    def agent(self) -> str:
        return self._opened.sender if self._opened.sender in self.room.agents else self._opened.to

    def version(self) -> object:
        return self._messages

    def content(self, width: int) -> list[Line]:
        lines: list[Line] = []
        for message in self._messages:
            route = f"{words.who(self.room, message.sender)} → {words.who(self.room, message.to)}"
            kind = brief(message.kind) + ", automatic" * message.automatic
            parts = [
                (route, "bold+accent"),
                (kind, ""),
                words.receipt(message),
                (date_time(message.time), "muted"),
            ]
            lines += [(), joined(parts)] if lines else [joined(parts)]
            if message.why:
                lines += wrap(message.why, width, "warn")
            lines += markdown(message.text or message.summary, width, self.desk.theme)
        return lines

    def do_copy(self) -> None:
        copy(self.desk, self._opened)

    async def _load(self) -> None:
        rows = await self.desk.link.call("thread", id=self._opened.id)
        self._messages = [m for table, _, data in rows if isinstance(m := unpack(table, data), Message)]


class AlertDialog(Dialog):
    place = "stream"
    widest = 90

    def __init__(self, desk: Desk, alert: Alert) -> None:
        super().__init__(desk, f"Alert · {alert.code}")
        self._alert = alert

    def agent(self) -> str | None:
        return self._alert.agent

    def version(self) -> object:
        return None

    def border(self) -> str:
        return "bad"

    def content(self, width: int) -> list[Line]:
        return [*wrap(self._alert.message, width), ((date_time(self._alert.time), "muted"),)]

    def foot(self, width: int) -> list[Line]:
        if self._alert.id not in self.room.alerts:
            return [(), (("It has cleared.", "good"),)]
        fixes = enumerate(self._alert.fixes, 1)
        rows = [
            row
            for n, fix in fixes
            for row in hanging(((f"{n} ", "key"),), wrap(brief(fix["label"]), width - 2))
        ]
        return [(), *rows] if rows else []

    def hints(self) -> list[Hint]:
        fixes = [(str(n), brief(fix["label"], 30)) for n, fix in enumerate(self._alert.fixes, 1)]
        return fixes + self.keys_for("dismiss", "open_pane", "back")

    def press(self, key: str) -> bool:
        fixes = {str(n): fix for n, fix in enumerate(self._alert.fixes, 1)}
        if key in fixes:
            if self._alert.id not in self.room.alerts:
                raise Refused("This alert has cleared")
            self.desk.keyboard.once()
            self.close()
            apply_fix(self.desk, fixes[key])
        return key in fixes

    def do_fix(self) -> None:
        if len(self._alert.fixes) != 1:
            raise Refused("A digit picks a fix" if self._alert.fixes else "This alert has no fix by key")
        self.press("1")

    def do_dismiss(self) -> None:
        self.close()
        self.desk.call("dismiss", {"id": self._alert.id}, done="Dismissed")
