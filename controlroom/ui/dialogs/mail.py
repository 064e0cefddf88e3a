"""A message with its replies, something that an agent said, or an alert with its fixes."""

from controlroom.api.fixes import SavedRequest
from controlroom.api.room import Dismiss
from controlroom.api.screen import MessageText, PackedRecord, Thread
from controlroom.errors import Refused
from controlroom.model.records import Alert, Entry, Message, StreamItem
from controlroom.ui import words
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState, unpacked
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.dialog import Dialog, DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, brief, chop, date_time, hanging, joined, wrap
from controlroom.ui.toolkit.prose import markdown
from controlroom.ui.toolkit.questions import Reader
lazy from controlroom.api.files import FilesNamed

TEXT_LIMIT = 20_000  # characters of one item that a stream shows; of a message, it holds no more


def text_of(item: StreamItem) -> str:
    return item.message if isinstance(item, Alert) else item.text


def show(dialogs: DialogStack, state: RoomState, hub: HubRequests, item: StreamItem) -> None:
    if isinstance(item, Alert):
        AlertDialog(dialogs, state, hub, item).open()
    elif isinstance(item, Message):
        ThreadDialog(dialogs, state, hub, item).open()
    else:
        _EntryReader(dialogs, state, item).open()


def copy(ui: ViewContext, hub: HubRequests, item: StreamItem) -> None:
    if isinstance(item, Message) and len(item.text) > TEXT_LIMIT:
        hub.ask(MessageText(id=item.id), then=ui.copy)
    else:
        ui.copy(text_of(item))


def apply_fix(ui: ViewContext, hub: HubRequests, alert: Alert, index: int) -> None:
    ui.require_writable()
    fix = alert.fixes[index]

    def report(result: object) -> None:
        note = result.get("note") if isinstance(result, dict) else None
        ui.tell(note or f"Done: {fix['label']}")

    hub.ask(SavedRequest(fix=fix), then=report)


class _EntryReader(Reader):
    """Something that an agent said or ran."""

    def __init__(self, dialogs: DialogStack, state: RoomState, entry: Entry) -> None:
        super().__init__(dialogs, f"{words.who(state.room, entry.agent)} · {date_time(entry.time)}")
        self._entry = entry
        if entry.kind == "ran":
            self.show(lambda width: chop(entry.text, width), entry.text)
        else:
            self.show(lambda width: markdown(entry.text, width, dialogs.ui.theme), entry.text)

    def named_files(self) -> FilesNamed:
        return FilesNamed(text=self._entry.text, agent=self._entry.agent)


class ThreadDialog(Dialog):
    def __init__(self, dialogs: DialogStack, state: RoomState, hub: HubRequests, message: Message) -> None:
        super().__init__(dialogs, f"Message {message.id}")
        self._state, self._hub = state, hub
        self._opened = message
        self._messages = [message]
        hub.ask(Thread(id=message.id), then=self._fill)

    def agent(self) -> str:
        return self._opened.sender if self._opened.sender in self._state.room.agents else self._opened.to

    def named_files(self) -> FilesNamed:
        return FilesNamed(text="\n".join(message.text for message in self._messages), agent=self.agent())

    def hints(self) -> list[Hint]:
        return self.ui.hints("back", "down", "up", "view", "copy")

    def version(self) -> object:
        return self._messages

    def content(self, width: int) -> list[Line]:
        lines: list[Line] = []
        for message in self._messages:
            route = (
                f"{words.who(self._state.room, message.sender)} → {words.who(self._state.room, message.to)}"
            )
            kind = brief(message.kind) + (", automatic" if message.automatic else "")
            parts = [
                (route, "bold+accent"),
                (kind, ""),
                words.receipt(message),
                (date_time(message.time), "muted"),
            ]
            lines += [(), joined(parts)] if lines else [joined(parts)]
            if message.why:
                lines += wrap(message.why, width, "bad" if message.state == "failed" else "muted")
            lines += markdown(message.text or message.summary, width, self.ui.theme)
        return lines

    def do_copy(self) -> None:
        copy(self.ui, self._hub, self._opened)

    def _fill(self, rows: list[PackedRecord]) -> None:
        self._messages = [record for record in unpacked(rows) if isinstance(record, Message)]


class AlertDialog(Dialog):
    place = "stream"
    widest = 90

    def __init__(self, dialogs: DialogStack, state: RoomState, hub: HubRequests, alert: Alert) -> None:
        super().__init__(dialogs, f"Alert · {alert.code}")
        self._state, self._hub, self._alert = state, hub, alert

    def agent(self) -> str | None:
        return self._alert.agent

    def version(self) -> object:
        return None

    def border(self) -> str:
        return "bad"

    def content(self, width: int) -> list[Line]:
        return [*wrap(self._alert.message, width), ((date_time(self._alert.time), "muted"),)]

    def foot(self, width: int) -> list[Line]:
        if self._alert.id not in self._state.room.alerts:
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
        return fixes + self.ui.hints("dismiss", "open_pane", "back")

    def press(self, key: str) -> bool:
        fixes = {str(index + 1): index for index in range(len(self._alert.fixes))}
        if key in fixes:
            if self._alert.id not in self._state.room.alerts:
                raise Refused("This alert has cleared")
            self.ui.repeats.spend()
            self.close()
            apply_fix(self.ui, self._hub, self._alert, fixes[key])
        return key in fixes

    def do_fix(self) -> None:
        if len(self._alert.fixes) != 1:
            raise Refused("A digit picks a fix" if self._alert.fixes else "This alert has no fix by key")
        self.press("1")

    def do_dismiss(self) -> None:
        self.close()
        self._hub.ask(Dismiss(id=self._alert.id), done="Dismissed")
