"""What a native message says: plain text, or the CLI's own JSON, which is put into a readable line."""

import hashlib
import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from controlroom.drivers.claude.teams.files import safe_name
from controlroom.drivers.claude.tools import Call
from controlroom.model.mail import ids_in
from controlroom.model.records import HUB
from controlroom.model.text import one_line, plain

_KIND = re.compile(r"[a-z]+(_[a-z]+)+")
_RECEIVED = re.compile(r"([^\n<]*:\n)?<teammate-message ")
_BLOCK = re.compile(r'<teammate-message((?: [\w-]+="[^"]*")*)>\n?(.*?)\n?</teammate-message>', re.DOTALL)
_PLAN_VERDICT = re.compile(r"\[Plan (Approved|Rejected)\] ")
_decode = json.JSONDecoder().raw_decode


@dataclass(frozen=True, slots=True)
class Content:
    text: str
    kind: str = "text"
    fields: dict[str, object] = field(default_factory=dict)

    def word(self, name: str) -> str:
        value = self.fields.get(name)
        return str(value) if isinstance(value, str | int) else ""

    @property
    def at(self) -> float | None:
        try:
            return datetime.fromisoformat(self.word("timestamp")).timestamp()
        except ValueError, OverflowError:
            return None

    @property
    def is_bad_news(self) -> bool:
        """Protocol traffic that the user should see unfolded."""
        return self.kind == "shutdown_rejected" or self.word("idleReason") == "failed"

    @property
    def call(self) -> Call:
        """What a permission request is for."""
        given = self.fields.get("input")
        return Call(self.word("tool_name"), given if isinstance(given, dict) else {})

    def digest(self, sender: str, to: str) -> str:
        """The same in an inbox and in either transcript, which space and escape the text differently."""
        if self.kind == "text" and _PLAN_VERDICT.match(self.text):  # its receipt will look like a verdict
            return content_of(self.text, received=True).digest(sender, to)
        if self.kind == "plan_approval_response":
            essence = str(self.fields.get("approved"))
        elif self.kind != "text" and self.word("timestamp"):
            essence = " ".join(map(self.word, ("timestamp", "requestId", "taskId")))
        else:
            essence = "".join(plain(self.text).split()).replace("\\", "")
        named = "\n".join((sender, to, self.kind, essence))
        return hashlib.sha256(named.encode(errors="replace")).hexdigest()[:16]

    @property
    def line(self) -> str | None:
        """Protocol traffic in words; None for anything else."""
        word = self.word
        match self.kind:
            case "idle_notification" if word("idleReason") == "failed":
                return _said("failed", word("failureReason"))
            case "idle_notification":
                return _said("is idle", word("result") or word("summary"))
            case "task_assignment":
                return _said(f"task #{word('taskId')}", word("subject"))
            case "task_completed":
                return _said(f"completed task #{word('taskId')}", word("taskSubject"))
            case "shutdown_request":
                return _said("asks it to shut down", word("reason"))
            case "shutdown_approved":
                return "agrees to shut down"
            case "shutdown_rejected":
                return _said("refuses to shut down", word("reason"))
            case "teammate_terminated":
                return one_line(word("message"), 200)
            case "permission_request":
                return _said("asks permission", self.call.line)
            case "permission_response":
                return "permission given" if word("subtype") == "success" else "permission denied"
            case "plan_approval_request":
                return _said("submits a plan", word("planContent").lstrip("# "))
            case "plan_approval_response" if self.fields.get("approved"):
                return "plan approved"
            case "plan_approval_response":
                return _said("plan rejected", word("feedback"))
        return None


def _said(what: str, words: str) -> str:
    return one_line(f"{what}: {words}" if words else what, 200)


def content_of(text: str, *, received: bool = False) -> Content:
    """As `received` in a transcript, the CLI may have added instructions, or put the JSON into prose."""
    if received and (verdict := _PLAN_VERDICT.match(text)):
        fields = {"approved": verdict[1] == "Approved", "feedback": text[verdict.end() :]}
        return Content(text, "plan_approval_response", fields)
    if (start := text.lstrip()).startswith("{"):
        with suppress(ValueError, RecursionError):
            fields, end = _decode(start)
            kind = fields.get("type")
            if isinstance(kind, str) and _KIND.fullmatch(kind):
                found = Content(start[:end], kind, fields)
                if not start[end:].strip() or (received and kind == "shutdown_request"):
                    return found
    return Content(text)


def is_ours(sender: str, text: str) -> bool:
    """Whether this is mail that the hub carries, and so has a record of."""
    return sender == HUB and bool(ids_in(text))


def received_in(prompt: str) -> Iterator[tuple[str, str, Content]]:
    """The sender, summary and content of each message in a prompt that the CLI made of an agent's mail."""
    if _RECEIVED.match(prompt):
        for attributes, body in _BLOCK.findall(prompt):
            named = {
                name: html.unescape(value) for name, value in re.findall(r'([\w-]+)="([^"]*)"', attributes)
            }
            text = re.sub(r"<\\(/?teammate-message)", r"<\1", body)
            if sender := safe_name(named.get("teammate_id", "")):
                yield sender, named.get("summary", ""), content_of(text, received=True)
