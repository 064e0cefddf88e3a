"""A keeper's record as the steps of a conversation."""

import json
from pathlib import Path

from controlroom.api.conversations import Step, new_step
from controlroom.drivers.acp import notes
from controlroom.drivers.acp.wire import Event, line_of
from controlroom.drivers.paging import JsonLines, told
from controlroom.drivers.ports import Port
from controlroom.model.records import USER, Agent
from controlroom.model.text import one_line


def conversation(port: Port, agent: Agent) -> JsonLines | None:
    record = port.recall(notes.RECORD.of(agent.key))
    return JsonLines(Path(record), _steps_of) if record else None


def event_in(line: bytes) -> Event | None:
    """None for a line that was cut off when its keeper was killed."""
    try:
        event: Event = json.loads(line)
    except ValueError:
        return None
    return event


def remark_on(ended: Event) -> str:
    """What there is to say about the end of a turn."""
    if "error" in ended:
        return f"API error: {one_line(ended['error'], 400)}"
    return "Interrupted" if ended["interrupted"] else ""


def _steps_of(line: bytes) -> list[Step]:
    event = event_in(line)
    if event is None:
        return []
    text, time = event.get("text", ""), event["time"]
    match event["kind"]:
        case "told":
            return told(text, time, USER)
        case "said":
            return [new_step("said", text, time)]
        case "ran":
            call = event["call"]
            text = one_line(line_of(call))
            return [
                new_step("ran", text, time, detail=call["details"], syntax=call["syntax"], call=event["id"])
            ]
        case "result":
            return [new_step("result", text, time, call=event["id"], failed=event["failed"])]
        case "note" | "failed":
            return [new_step("note", text, time)]
        case "ended" if remark_on(event):
            return [new_step("note", remark_on(event), time)]
    return []
