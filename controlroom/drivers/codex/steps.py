"""A rollout file as a conversation to read."""

import json
import re
import shlex
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from controlroom.api.conversations import Step, new_step
from controlroom.drivers.codex import rollout
from controlroom.drivers.codex.home import codex_home
from controlroom.drivers.codex.notes import rollout_of
from controlroom.drivers.codex.wire import misfit, script_of
from controlroom.drivers.paging import JsonLines, told
from controlroom.drivers.ports import Port
from controlroom.model.mail import ids_in
from controlroom.model.records import HUB, USER, Agent
from controlroom.model.text import one_line

_HEAD = 200  # bytes of a line that hold its type and its payload's
_WANTED = re.compile(
    rb'"payload": ?\{"type": ?"(item_completed|task_complete|turn_aborted|(agent_)?message)"'
)
_THREAD_ID = re.compile(r"[0-9a-f-]+")


class _Model(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _Part(_Model):
    type: str = ""
    text: str = ""
    path: str = ""


class _Change(_Model):
    type: str = "update"
    content: str = ""  # of a file that is added or deleted
    unified_diff: str = ""
    move_path: str | None = None


class _ToolResult(_Model):
    content: list[_Part] = []


class _Error(_Model):
    message: str = ""


class _Question(_Model):
    title: str


class _Item(_Model):
    type: str
    id: str = ""
    content: list[_Part] = []
    text: str = ""
    questions: list[_Question] | None = None
    status: str = "completed"
    command: list[str] = []
    aggregated_output: str | None = None
    exit_code: int | None = None
    changes: dict[str, _Change] = {}
    stderr: str | None = None
    tool: str = ""
    arguments: object = None
    result: _ToolResult | str | None = None
    error: _Error | None = None
    query: str = ""
    kind: object = None
    agent_path: str = ""
    agent_thread_id: str = ""


class _Payload(_Model):
    type: str
    item: _Item | None = None
    error: _Error | None = None
    role: str = ""
    author: str = ""
    content: list[_Part] = []


class _Row(_Model):
    timestamp: datetime
    payload: _Payload


def conversation(port: Port, agent: Agent, subagent: str) -> JsonLines | None:
    """`subagent` is the id of its thread."""
    thread = subagent or agent.session or ""
    if not _THREAD_ID.fullmatch(thread):
        return None
    known = rollout_of(port, agent.key)
    path = Path(known) if known.endswith(f"{thread}.jsonl") else rollout.find(codex_home(port.env), thread)
    return JsonLines(path, steps_of) if path else None


def steps_of(line: bytes) -> Iterator[Step]:
    if not _WANTED.search(line, 0, _HEAD):
        return
    try:
        row = _Row.model_validate_json(line)
    except ValidationError as error:
        if error.errors()[0]["type"] != "json_invalid":  # a process that is killed may leave half a line
            yield new_step("note", f"A line is not understood ({misfit(error)})", 0, failed=True)
        return
    payload, time = row.payload, row.timestamp.timestamp()
    if payload.item:
        yield from _item(payload.item, time)
    elif payload.error:
        yield new_step("note", f"API error: {payload.error.message}", time, failed=True)
    elif payload.type == "turn_aborted":
        yield new_step("note", "Interrupted", time)
    elif payload.type == "agent_message":  # between a thread and its sub-agents
        yield new_step("told", _text(payload.content).strip(), time, by=payload.author.rpartition("/")[2])
    elif payload.role == "user" and _is_held_mail(_text(payload.content), line):
        yield from told(_text(payload.content), time, HUB)


def _is_held_mail(text: str, line: bytes) -> bool:
    """Held mail is injected, and so has no item. Any other prompt is here too, marked as the user's text."""
    return bool(ids_in(text)) and b'"user.text"' not in line


def _item(item: _Item, time: float) -> Iterator[Step]:
    failed = item.status != "completed" or bool(item.exit_code)
    outcome = "" if item.status in ("completed", "failed") else item.status.capitalize()
    match item.type:
        case "UserMessage":
            yield from told(_text(item.content), time, USER)
        case "AgentMessage" | "Plan":
            asked = [question.title for question in item.questions or []]
            if words := (item.text or _text(item.content) or "\n".join(asked)).strip():
                yield new_step("said", words, time)
        case "CommandExecution":
            script = script_of(shlex.join(item.command))
            yield new_step("ran", one_line(script), time, detail=script, syntax="shell", call=item.id)
            yield new_step("result", item.aggregated_output or outcome, time, call=item.id, failed=failed)
        case "FileChange":
            line = one_line("edit " + ", ".join(path.rpartition("/")[2] for path in item.changes))
            diff = "\n".join(_diff(path, change) for path, change in item.changes.items())
            yield new_step("ran", line, time, detail=diff, syntax="diff", call=item.id)
            yield new_step("result", item.stderr or outcome, time, call=item.id, failed=failed)
        case "McpToolCall" | "DynamicToolCall" | "CollabAgentToolCall":
            arguments = json.dumps(item.arguments, indent=2, ensure_ascii=False) if item.arguments else ""
            yield new_step("ran", one_line(f"{item.tool} {arguments}"), time, detail=arguments, call=item.id)
            yield new_step("result", _answer(item) or outcome, time, call=item.id, failed=failed)
        case "WebSearch":
            yield new_step("ran", one_line(f"search {item.query}"), time)
        case "SubAgentActivity" if item.kind == "started":
            line = one_line(f"start sub-agent {item.agent_path.rpartition('/')[2]}")
            yield new_step("ran", line, time, subagent=item.agent_thread_id)
        case "ContextCompaction":
            yield new_step("note", "Context compacted", time)


def _text(parts: list[_Part]) -> str:
    return "\n".join(part.text for part in parts if part.text)


def _answer(item: _Item) -> str:
    if item.error:
        return item.error.message
    return _text(item.result.content) if isinstance(item.result, _ToolResult) else item.result or ""


def _diff(path: str, change: _Change) -> str:
    sign = "-" if change.type == "delete" else "+"
    lines = change.unified_diff.splitlines() or [sign + line for line in change.content.splitlines()]
    return "\n".join([f"--- {path}", f"+++ {change.move_path or path}", *lines])
