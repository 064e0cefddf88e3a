"""Telling the room what a keeper has recorded."""

from pathlib import Path

from controlroom.drivers.acp import notes
from controlroom.drivers.acp.dialect import Dialect
from controlroom.drivers.acp.keeper.calls import SERVER
from controlroom.drivers.acp.steps import event_in, remark_on
from controlroom.drivers.acp.wire import TRUST, Call, Event, line_of
from controlroom.drivers.ports import Feed
from controlroom.drivers.talk import TALK_TOOLS, only_talks
from controlroom.model.records import Alert
from controlroom.model.states import Failure
from controlroom.model.text import one_line

# By the code of the error, which some CLIs take from HTTP.
_FAILURES: dict[int, Failure] = {
    -32000: "authentication_failed",
    400: "invalid_request",
    401: "authentication_failed",
    402: "billing_error",
    403: "authentication_failed",
    404: "model_not_found",
    429: "rate_limit",
    **dict.fromkeys(range(500, 600), "server_error"),
}


class Reports:
    def __init__(self, feed: Feed, dialect: Dialect) -> None:
        self.failure = ""  # why the keeper gave up
        self._feed, self._dialect = feed, dialect

    @property
    def record(self) -> Path:
        return Path(self._feed.port.recall(notes.RECORD.of(self._feed.agent.key)) or "")

    def catch_up(self, size: int | None = None) -> None:
        """Reports what is new in the record, up to that size. Each event is reported once, by any hub."""
        port, key = self._feed.port, notes.READ_TO.of(self._feed.agent.key)
        offset = port.recall(key) or 0
        if size is not None and size <= offset:
            return
        try:
            with self.record.open("rb") as file:
                file.seek(offset)
                news = file.read(-1 if size is None else size - offset)
        except OSError:  # the state folder was deleted; the keeper's state still says what it is doing
            return
        port.remember(key, offset + len(news))
        for line in news.splitlines():
            if event := event_in(line):
                self._report(event)

    def _report(self, event: Event) -> None:
        feed, id, at, text = self._feed, event["id"], event["time"], event.get("text", "")
        match event["kind"]:
            case "opened":
                self._opened(event)
            case "told" if "mail" in event:
                feed.turn_started(for_user=event["by_user"])
                feed.receipt(event["mail"], "delivered")
                if event["typed"]:
                    feed.user_typed(id, text, at=at, live=True)
            case "read":
                feed.receipt(event["mail"], "read")
            case "said":
                feed.said(id, text, at=at)
            case "ran":
                feed.ran(id, one_line(line_of(event["call"])), at=at, talk=_only_talks(event["call"]))
            case "result" if event["failed"]:
                feed.failed(id)
            case "answered":
                self._answered(event)
            case "used":
                self._used(event)
            case "ended":
                if remark := remark_on(event):
                    feed.note(id, remark, at=at)
                feed.update(interrupted=event["interrupted"])
                error = _FAILURES.get(event.get("code", 0), "unknown") if "error" in event else None
                feed.turn_ended(text, error=error)
            case "note":
                feed.note(id, text, at=at)
            case "garbled":
                self._garbled(text)
            case "failed":
                self.failure = text

    def _opened(self, event: Event) -> None:
        feed, dialect = self._feed, self._dialect
        if event["session"] != feed.agent.session:
            feed.update(session=event["session"], context_tokens=None, tokens_used=None, cost=None)
        feed.update(version=event["version"] or None, model=event.get("model"))
        self._used(event)
        is_untested = dialect.tested and event["version"] != dialect.tested
        feed.detail(
            dialect.title, f"{event['version']}; tested with {dialect.tested}" if is_untested else None
        )
        feed.detail("Unasked", dialect.unasked.get(event["mode"]))

    def _answered(self, event: Event) -> None:
        feed, port = self._feed, self._feed.port
        question = port.recall(notes.ASKED_TRUST.of(feed.agent.key))
        if event["id"] == TRUST and event["allow"] and question:
            port.remember(notes.TRUSTED.of(question), port.room.info.up_at)
        elif event["id"] == TRUST:  # the keeper leaves, which is no failure
            feed.update(stopping=True, stopped_by="user")
        for decision in feed.prompts():
            if decision.ref == event["id"] and event["typed"]:
                feed.withdraw(decision.id, "pane", "allow" if event["allow"] else "deny")

    def _used(self, event: Event) -> None:
        feed, agent = self._feed, self._feed.agent
        if "context" in event:
            feed.update(context_tokens=event["context"])
        if "window" in event:
            feed.update(context_window=event["window"])
        if "tokens" in event:
            feed.update(tokens_used=(agent.tokens_used or 0) + event["tokens"])
            feed.used(tokens=event["tokens"])
        if event.get("cost", 0) > (agent.cost or 0):
            feed.update(cost=event["cost"])
            feed.used(cost=event["cost"] - (agent.cost or 0))

    def _garbled(self, text: str) -> None:
        agent, dialect = self._feed.agent, self._dialect
        advice = f"Use {dialect.title} {dialect.tested}" if dialect.tested else "Check its `command`"
        message = f"{agent.name} wrote something that is not the protocol: {one_line(text, 200)}. {advice}"
        self._feed.port.alert(Alert(code="format_changed", agent=agent.key, message=message))


def _only_talks(call: Call) -> bool:
    server, tool = call.get("mcp", ["", ""])
    return (server == SERVER and tool in TALK_TOOLS) or only_talks(call.get("command", ""))
