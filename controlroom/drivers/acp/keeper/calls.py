"""Reading the protocol's tool calls, which each CLI fills in differently."""

import json
import os
from typing import Any

from controlroom.drivers.acp.wire import Call, Order
from controlroom.drivers.edit_context import hunks

SERVER = "controlroom"
Json = dict[str, Any]
_FOLDER_KEYS = ("cwd", "workdir", "directory")
_HARMLESS_KEYS = ("command", "description", "timeout")


def merged(known: Json, update: Json) -> Json:
    """An update has only what changed, and a request may have less of the input than the call had."""
    call = known | {key: value for key, value in update.items() if value is not None}
    for key in ("rawInput", "_meta"):
        if isinstance(known.get(key), dict) and isinstance(update.get(key), dict):
            call[key] = known[key] | update[key]
    return call


def describe(call: Json, order: Order) -> Call:
    title, kind = str(call.get("title") or ""), call.get("kind") or "other"
    mcp = _mcp_tool(call, order)
    if kind == "execute" and not mcp:
        return _command(call, title, order["usual_note"])
    diffs = [part for part in call.get("content") or [] if part["type"] == "diff"]
    if diffs and not mcp:
        paths = [str(diff["path"]) for diff in diffs]
        edit = Call(
            tool="Edit", subject=", ".join(paths), details="".join(map(_unified, diffs)), syntax="diff"
        )
        if kind == "edit":
            edit["paths"] = [*paths, *(str(place["path"]) for place in call.get("locations") or [])]
        return edit
    given = _json(call["rawInput"]) if call.get("rawInput") else ""
    if mcp:
        details = "\n".join(filter(None, [given or title, text_of(call)]))
        shown = Call(tool=".".join(mcp), subject=given or title, details=details, syntax="text", mcp=mcp)
        shown["abridged"] = "rawInput" not in call
        return shown
    details = "\n".join(filter(None, [title, given, text_of(call)]))
    tool = "Tool" if kind == "other" else str(kind).capitalize()
    places = ", ".join(str(place["path"]) for place in call.get("locations") or [])
    subject = places if places and kind in ("read", "edit") else title
    return Call(tool=tool, subject=subject, details=details, syntax="text", abridged="rawInput" not in call)


def text_of(call: Json) -> str:
    parts = [part["content"] for part in call.get("content") or [] if part["type"] == "content"]
    return "\n".join(part["text"] for part in parts if part["type"] == "text")


def has_failed(call: Json) -> bool:
    match call:
        case {"rawOutput": {"metadata": {"exit": int(status)}}}:
            return status != 0
    return call.get("status") == "failed"


def _command(call: Json, title: str, usual_note: str) -> Call:
    given, note = dict(call.get("rawInput") or {}), text_of(call)
    is_exact = isinstance(given.get("command"), str)
    command = given["command"] if is_exact else title
    others = {key: value for key, value in given.items() if value and not _is_usual(key, value)}
    if not is_exact and "command" in given:
        others["command"] = given["command"]
    if usual_note and note.startswith(usual_note):
        is_exact, note = True, note.removeprefix(usual_note).strip()
    remarks = [*(f"{key} {_json(value)}" for key, value in others.items()), *note.splitlines()]
    details = "\n".join([command, *(f"# {remark}" for remark in remarks)])
    shown = Call(tool="Shell", subject=command, details=details, syntax="shell", abridged=not is_exact)
    if is_exact and not others:
        shown["command"] = command
    return shown


def _is_usual(key: str, value: object) -> bool:
    return key in _HARMLESS_KEYS or (key in _FOLDER_KEYS and value == os.getcwd())


def _mcp_tool(call: Json, order: Order) -> list[str] | None:
    match call:
        case {"_meta": {"gemini-cli": {"mcp": {"server_name": str(server), "tool_name": str(tool)}}}}:
            return [server, tool]
        case {"_meta": {"toolName": str(name)}}:
            prefix, *mcp = name.split("__", 2)
            return mcp if prefix == "mcp" and len(mcp) == 2 else None
    # A model can choose a later title, as by a file's name, but the first is the tool's own name.
    names = {order["tool_prefix"] + tool: tool for tool in order["tools"]}
    if call.get("kind", "other") == "other" and call.get("title") == call["firstTitle"] in names:
        return [SERVER, names[call["firstTitle"]]]
    return None


def _unified(diff: Json) -> str:
    before, after = diff.get("oldText") or "", diff["newText"]
    body = "" if before == after else hunks(before, after)
    if body is None:  # too long to compare, so both are shown whole
        rows = [*(f"-{line}" for line in before.split("\n")), *(f"+{line}" for line in after.split("\n"))]
        body = "\n".join(rows)
    return f"--- {diff['path'] if before else '/dev/null'}\n+++ {diff['path']}\n{body}\n"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
