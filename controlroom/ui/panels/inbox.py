"""What agents said to each other, with its receipt, and every alert. The rest is folded away."""

from controlroom.model import summary
from controlroom.model.records import HUB, USER, Alert, Message, StreamItem
from controlroom.ui import words
from controlroom.ui.panels.stream import Stream
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, Span, brief, cell, hanging, spread, width_of, wrap_to

PINNED_ALERTS = 3
ALERT_ROWS = 3
FOR_USER_ROWS = 3  # of what a worker says to the user


class Inbox(Stream):
    name = view = "inbox"

    def __init__(self, dialogs: DialogStack, state: RoomState, hub: HubRequests) -> None:
        super().__init__(dialogs, state, hub)
        self.fold = True
        self._pinned: dict[str, Alert] = {}

    def heading(self) -> list[Span]:
        return [("Inbox", ""), (summary.needs(self.room)[1], "bold+bad")]

    def empty(self) -> str:
        return "What agents say to each other shows here."

    def hints(self) -> list[Hint]:
        hints = super().hints()
        label = "show all" if self.fold else "hide automatic"
        return [*hints[:-3], *((key, label) for key, _ in self.ui.hints("chatter")), *hints[-3:]]

    def wants(self, width: int) -> int:
        return len(self.keys) + ALERT_ROWS * len(self._pinned) or 1

    def item(self, key: str) -> StreamItem:
        return self._pinned.get(key) or self.items[key]

    def arrange(self, keys: list[str]) -> list[str]:
        """The latest open alerts stay at the end, in sight."""
        alerts = [a for a in self.room.alerts.values() if not a.dismissed and self._wanted(a)]
        pinned = self._pinned = {f"alert {alert.id}": alert for alert in alerts[-PINNED_ALERTS:]}
        return [key for key in keys if key not in pinned] + list(pinned)

    def variant(self, key: str) -> object:
        return min(self.height, ALERT_ROWS + 1)

    def draw(self, item: StreamItem, width: int) -> list[Line]:
        when = (self.ui.clock.label(item.time) + " ", "muted")
        if isinstance(item, Alert):
            if not item.open or item.dismissed:
                return [
                    (when, (f"! {'dismissed' if item.open else 'cleared'}: {brief(item.message)}", "muted"))
                ]
            head: Line = (when, ("! ", "bold+bad")) if width >= 56 else (("! ", "bold+bad"),)
            rows = min(ALERT_ROWS + bool(item.fixes), self.height)
            fixes = " | ".join(brief(fix["label"]) for fix in item.fixes) if rows > 1 else ""
            text = wrap_to(item.message, width - width_of(head), rows - bool(fixes), "bad")
            if fixes:
                text.append(((self.ui.keymap.key("fix") + " ", "key"), (fixes, "")))
            return hanging(head, text)
        assert isinstance(item, Message)
        if item.to == USER:
            head = (when, (f"{words.who(self.room, item.sender)} → you ", "bold+other"))
            rows = min(FOR_USER_ROWS, self.height)
            return hanging(head, wrap_to(item.text or item.summary, width - width_of(head), rows, "bold"))
        sender, to = words.who(self.room, item.sender), words.who(self.room, item.to)
        quiet = item.protocol or item.sender == HUB
        kind = "" if item.protocol or item.kind == "text" else item.kind
        gist: Line = (
            ("(automatic) " if item.automatic else "", "muted"),
            (brief(item.summary or item.text), "muted" if quiet else ""),
        )
        receipt, role = words.receipt(item)
        route_role = "muted" if quiet else "accent"
        if width < 56:
            route = f"{cell(sender, 7).rstrip()}→{cell(to, 7).rstrip()} "
            return [spread(((route, route_role), *gist), ((receipt[0], role),), width)]
        route = cell(f"{sender} → {to}", 20 if width < 86 else 28) + " "
        label = f"{kind} " if kind in ("request", "reply", "fyi") else ""
        if width >= 86:
            label = cell(brief(kind), 8)
        return [spread((when, (route, route_role), (label, "other"), *gist), ((receipt, role),), width)]

    def do_chatter(self) -> None:
        self.fold = not self.fold
        self.reload()
