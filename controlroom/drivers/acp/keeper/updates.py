"""Turning the stream of a session's updates into prose, tool calls and usage."""

from collections.abc import Callable
from typing import Any

from controlroom.drivers.acp.keeper import calls
from controlroom.drivers.acp.keeper.calls import Json
from controlroom.drivers.acp.keeper.record import Record, new_id
from controlroom.drivers.acp.wire import Call, Event, Order, line_of

RESULT_LIMIT = 100_000  # characters of a tool's output that are kept


class Updates:
    def __init__(self, order: Order, record: Record, on_prose: Callable[[str], None]) -> None:
        self.prose_id, self.prose = new_id(), ""
        self.last_words = ""  # its prose since the last tool call
        self.used_a_tool = False
        self._order, self._record, self._on_prose = order, record, on_prose
        self._calls: dict[str, Json] = {}  # by the CLI's id, which need not be unique for long
        self._running: dict[str, tuple[str, str]] = {}  # those in the record: our id, and their line

    @property
    def activity(self) -> str:
        return next((line for _, line in reversed(self._running.values())), "")

    def take(self, update: Json) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}} if text:
                self.prose += text
                self._on_prose(text)
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self._follow(update)
            case {"sessionUpdate": "usage_update", "used": int(used), "size": int(size)}:
                event = Event(kind="used", window=size)
                if used:  # OpenCode says 0 after a cancel or an error
                    event["context"] = used
                match update:
                    case {"cost": {"amount": int(cost) | float(cost), "currency": "USD"}}:
                        event["cost"] = cost
                self._record.add(**event)
            case {"_meta": {"usage": {"totalTokens": int(tokens)}}}:
                self._record.add(kind="used", context=tokens, tokens=tokens)

    def asked_about(self, update: Json) -> Call:
        """The call that a request for permission is about."""
        call = calls.describe(self._merge(update), self._order)
        self._begin(update["toolCallId"], call)
        return call

    def end_prose(self) -> None:
        if self.prose.strip():
            self.last_words = self.prose
            self._record.add(kind="said", id=self.prose_id, text=self.prose)
        self.prose_id, self.prose = new_id(), ""

    def start_turn(self) -> None:
        self.end_prose()
        self.last_words, self.used_a_tool = "", False

    def end_turn(self) -> None:
        self.end_prose()
        self._calls.clear()
        self._running.clear()

    def _merge(self, update: Json) -> dict[str, Any]:
        name = update.get("title") if update.get("sessionUpdate") == "tool_call" else None
        known = self._calls.get(update["toolCallId"], {"firstTitle": name})
        call = self._calls[update["toolCallId"]] = calls.merged(known, update)
        return call

    def _follow(self, update: Json) -> None:
        """A call that is still pending may have no input yet, so it is recorded once it runs."""
        id = update["toolCallId"]
        if id not in self._calls and not update.get("title"):  # an afterthought on one that has ended
            return
        call = self._merge(update)
        if call.get("status", "pending") == "pending":
            return
        if id not in self._running:
            self._begin(id, calls.describe(call, self._order))
        if call["status"] in ("completed", "failed"):
            ours, _ = self._running.pop(id)
            del self._calls[id]
            text = calls.text_of(call)[:RESULT_LIMIT]
            self._record.add(kind="result", id=ours, text=text, failed=calls.has_failed(call))

    def _begin(self, id: str, call: Call) -> None:
        if id not in self._running:
            self.end_prose()
            self.last_words, self.used_a_tool = "", True
            self._running[id] = new_id(), line_of(call)
            self._record.add(kind="ran", id=self._running[id][0], call=call)
