"""Greeting the CLI, and opening or resuming its session."""

import os
from typing import Any, NamedTuple

from controlroom import __version__
from controlroom.drivers.acp.keeper.calls import SERVER, Json
from controlroom.drivers.acp.wire import Event, Order
from controlroom.drivers.jsonrpc import Peer, Reply
from controlroom.errors import Refused

PROTOCOL = 1
NO_LOGIN = -32000


class Opened(NamedTuple):
    event: Event
    takes_images: bool
    lost: str  # why the conversation that was asked for could not be resumed


async def open_session(cli: Peer, order: Order) -> Opened:
    """Refuses with the line that the user is to see. Raises EOFError if the CLI ends."""
    client = {"name": "controlroom", "version": __version__}
    greeting = {"protocolVersion": PROTOCOL, "clientCapabilities": {}, "clientInfo": client}
    hello = _result(await cli.request("initialize", greeting), order)
    if hello.get("protocolVersion") != PROTOCOL:
        raise Refused(f"{order['title']} does not speak version {PROTOCOL} of the Agent Client Protocol")
    able = hello.get("agentCapabilities") or {}
    program, *args = order["tool_server"]
    token = {"name": order["token_variable"], "value": os.environ[order["token_variable"]]}
    server = {"name": SERVER, "command": program, "args": args, "env": [token]}
    place = {"cwd": os.getcwd(), "mcpServers": [server]}

    session, lost = None, ""
    if order["resume"] and not able.get("loadSession"):
        lost = f"{order['title']} cannot resume a conversation"
    elif order["resume"]:
        reply = await cli.request("session/load", place | {"sessionId": order["resume"]})
        if reply and "error" in reply and reply["error"].get("code") != NO_LOGIN:
            lost = f"Its conversation could not be resumed ({error_text(reply['error'])})"
        else:
            session = _result(reply, order) | {"sessionId": order["resume"]}
    if session is None:
        session = _result(await cli.request("session/new", place), order)
    event = _facts(session)
    event["version"] = str((hello.get("agentInfo") or {}).get("version") or "")
    return Opened(event, bool((able.get("promptCapabilities") or {}).get("image")), lost)


def error_text(error: Json) -> str:
    match error:
        case {"data": {"details": str(details)}}:
            return details
    return str(error.get("message"))


def _result(reply: Reply | None, order: Order) -> dict[str, Any]:
    if reply is None:
        raise EOFError
    if "error" not in reply:
        return reply["result"] or {}
    if reply["error"].get("code") == NO_LOGIN:
        raise Refused(f"{order['title']} is not logged in. {order['login']}")
    raise Refused(f"{order['title']} did not start: {error_text(reply['error'])}")


def _facts(session: Json) -> Event:
    event = Event(kind="opened", session=str(session["sessionId"]))
    for option in session.get("configOptions") or []:
        match option:
            case {"category": "model", "currentValue": str(model)}:
                event["model"] = model
    models = session.get("models") or {}
    for each in models.get("availableModels") or []:
        if each.get("modelId") == models.get("currentModelId"):
            event["model"] = str(each.get("name") or each["modelId"])
            match each:
                case {"_meta": {"contextLimit": int(window)}}:
                    event["window"] = window
    event["mode"] = str((session.get("modes") or {}).get("currentModeId") or "")
    return event
