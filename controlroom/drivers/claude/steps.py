"""A transcript as a conversation to read."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from controlroom.api.conversations import Step, new_step
from controlroom.drivers.claude import transcript
from controlroom.drivers.claude.formats import Format, NotUnderstood, is_torn
from controlroom.drivers.claude.home import claude_home
from controlroom.drivers.claude.notes import HOME, PROGRESS, TRANSCRIPT
from controlroom.drivers.claude.receipts import context_of, is_fetch_line
from controlroom.drivers.claude.rows import Block, Row, as_typed
from controlroom.drivers.claude.tools import Call
from controlroom.drivers.paging import JsonLines, told
from controlroom.drivers.ports import Port
from controlroom.model.mail import ids_in
from controlroom.model.records import HUB, USER, Agent

_ENVELOPE = re.compile(r"<(teammate-message|cross-session-message)\b([^>]*)>\n?(.*?)\n?</\1>", re.DOTALL)
_SENDER = re.compile(r'(?:teammate_id|from-name)="([^"]*)"')
_SUMMARY = re.compile(r"<task-notification>.*?<summary>(.*?)</summary>", re.DOTALL)
_SHELL = re.compile(r"</?bash-(?:input|stdout|stderr)>")


class _Subagent(Format):
    tool_use_id: str = ""  # of the call that started it


def conversation(port: Port, agent: Agent, subagent: str) -> JsonLines | None:
    """`subagent` is the id of the tool call that started it."""
    path = _transcript_of(port, agent)
    if path and subagent:
        path = _subagent_transcript(path, subagent)
    return JsonLines(path, steps_of) if path else None


def _transcript_of(port: Port, agent: Agent) -> Path | None:
    followed = (port.recall(PROGRESS.of(agent.key)) or {}).get("path")
    if followed and agent.live:
        return Path(followed)
    if agent.session and agent.role != "teammate":
        usual = claude_home(port.env)
        home = Path(port.recall(HOME.of(f"{agent.key}:{usual}")) or usual)
        return transcript.locate(home, agent.cwd, agent.session)
    last = port.recall(TRANSCRIPT.of(agent.key))
    return Path(last) if last else None


def _subagent_transcript(parent: Path, call: str) -> Path | None:
    folder = parent.parent if parent.parent.name == "subagents" else parent.with_suffix("") / "subagents"
    for file in folder.glob("*.meta.json"):
        with suppress(OSError, ValidationError):
            if _Subagent.model_validate_json(file.read_bytes()).tool_use_id == call:
                return file.with_name(file.name.replace(".meta.json", ".jsonl"))
    return None


def steps_of(line: bytes) -> Iterator[Step]:
    if not transcript.is_wanted(line):
        return
    try:
        row = Row.model_validate_json(line)
    except ValidationError as error:
        if not is_torn(error):
            yield new_step("note", f"A line is not understood ({NotUnderstood(error)})", 0, failed=True)
        return
    if row.type == "assistant":
        yield from _reply(row)
    elif row.command:
        yield new_step("told", row.command, row.at, by=USER)
    elif row.command_output is not None:
        if row.command_output:
            yield new_step("note", row.command_output, row.at)
    elif row.type == "user":
        yield from (_result(block, row.at) for block in row.blocks("tool_result"))
        yield from _prompt(row)
    elif row.attachment and row.attachment.type == "queued_command":
        yield from _prompt(row)
    elif ids_in(context_of(row)):
        yield from told(context_of(row), row.at, HUB)
    elif row.subtype == "compact_boundary":
        yield new_step("note", "Conversation compacted", row.at)
    elif row.blocked:
        yield new_step("note", row.text, row.at, failed=True)


def _reply(row: Row) -> Iterator[Step]:
    if row.is_api_error_message:
        yield new_step("note", row.text, row.at, failed=True)
    elif row.text.strip() and row.message and row.message.model != "<synthetic>":
        yield new_step("said", row.text.strip(), row.at)
    for block in row.blocks("tool_use"):
        call = Call(block.name, block.input)
        detail, syntax = call.details()
        subagent = block.id if block.name == "Agent" else ""
        yield new_step(
            "ran", call.line, row.at, detail=detail, syntax=syntax, call=block.id, subagent=subagent
        )


def _result(block: Block, time: float) -> Step:
    parts = block.content if isinstance(block.content, list) else [block.content or ""]
    text = "\n".join(map(_part_of_result, parts))
    return new_step("result", text, time, call=block.tool_use_id, failed=bool(block.is_error))


def _part_of_result(part: object) -> str:
    match part:
        case {"text": str(text)}:
            return text
        case {"type": str(kind)}:
            return f"[{kind}]"
    return str(part)


def _prompt(row: Row) -> Iterator[Step]:
    text = as_typed(row.text)
    origin = row.attachment.origin if row.attachment else row.origin
    if not text or row.is_compact_summary or (row.is_meta and not origin and not row.hook_feedback):
        return
    if origin and origin.kind == "human":
        yield from told(text, row.at, HUB if is_fetch_line(text) else USER)
    elif text.startswith("[Request interrupted by user"):
        yield new_step("note", "Interrupted", row.at)
    elif finished := _SUMMARY.match(text):
        yield new_step("note", finished[1], row.at)
    elif text.startswith("<bash-input>"):
        yield new_step("told", f"!{_SHELL.sub('', text)}", row.at, by=USER)
    elif text.startswith("<bash-"):
        yield new_step("result", _SHELL.sub("", text), row.at)
    elif envelopes := _ENVELOPE.findall(text):
        for _, attributes, words in envelopes:
            sender = _SENDER.search(attributes)
            yield from told(words, row.at, sender[1] if sender else "")
    else:
        yield from told(text, row.at, "a hook" if row.hook_feedback else origin.name if origin else "")
