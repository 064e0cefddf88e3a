"""What the coordinator says, runs, sends and receives. Its reports to the main agent stand out, whole."""

from controlroom.model import views
from controlroom.model.records import USER, Entry, Message, StreamItem
from controlroom.ui import words
from controlroom.ui.panels.stream import Stream, shortened
from controlroom.ui.toolkit.lines import Line, Span, brief, cell, hanging, joined, wrap_to
from controlroom.ui.toolkit.prose import markdown

SAID_ROWS = 3


class Coordinator(Stream):
    name = view = "coordinator"

    def heading(self) -> list[Span]:
        agent = self.room.agents.get(views.coordinator_of(self.room, self.state.chat_target) or "")
        unread = self.unread()
        name = "Coordinator" if agent is None or agent.role == "coordinator" else "Activity"
        return [(name, ""), (f"{unread} unread" if unread else "", "bold+other"), *words.state_of(agent)]

    def empty(self) -> str:
        return "What it runs, says and reports shows here." if self.state.chat_target else "Nothing yet."

    def wants(self, width: int) -> int:
        rows = self.rows_of_latest(width) if self.ui.in_sight else 0
        return rows or super().wants(width)

    def unread(self) -> int:
        seen = self.room.info.reports_seen_at
        return sum(item.time > seen and self._is_report(item) for item in self.items.values())

    def variant(self, key: str) -> object:
        return self.items[key].time > self.room.info.reports_seen_at

    def draw(self, item: StreamItem, width: int) -> list[Line]:
        when: Line = ((self.ui.clock.label(item.time) + " ", "muted"),)
        label = 14 if width >= 50 else 9
        if isinstance(item, Entry):
            verb = {"said": "says", "ran": "runs", "note": "note"}[item.kind]
            head = (*when, (cell(f"  {verb}", label), "muted"))
            rows, role = (SAID_ROWS, "") if item.kind == "said" else (1, "muted")
            agent, text = self.room.agents.get(item.agent), item.text
            if agent and item.kind == "ran":
                text = words.tool_call(text, agent.cwd)
            return hanging(head, wrap_to(text, width - 6 - label, rows, role))
        assert isinstance(item, Message)
        sent = item.sender == views.coordinator_of(self.room, self.state.chat_target)
        other = f"{'→' if sent else '←'} {words.who(self.room, item.to if sent else item.sender)}"
        if self._is_report(item):
            new = "● new" if item.time > self.room.info.reports_seen_at else ""
            head = (*when, *joined([(other, "bold+other"), (item.kind, "muted"), (new, "other")], "  "))
            report = markdown(shortened(item.text or item.summary), width - 8, self.ui.theme)
            return [head, *((("      ┃ ", "other"), *line) for line in report)]
        summary = (brief(item.summary or item.text), "muted" if item.protocol else "")
        return [(*when, (cell(other, label - 1) + " ", "accent" if sent else "good"), summary)]

    def _is_report(self, item: StreamItem) -> bool:
        if not isinstance(item, Message) or item.sender == USER:
            return False
        to = self.room.agents.get(item.to)
        return to is not None and to.role == "main"
