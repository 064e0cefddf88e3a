"""The session of one CLI: its turns, and the requests that it waits on."""

import asyncio
import base64
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from controlroom.drivers import jsonrpc
from controlroom.drivers.acp.keeper.calls import SERVER, Json
from controlroom.drivers.acp.keeper.opening import error_text, open_session
from controlroom.drivers.acp.keeper.record import Record, new_id
from controlroom.drivers.acp.keeper.updates import Updates
from controlroom.drivers.acp.wire import Call, Event, Order, Prompt
from controlroom.drivers.jsonrpc import LinePeer, Reply
from controlroom.errors import Refused

INVALID_PARAMS = -32602
MISFITS = (KeyError, TypeError, AttributeError, ValueError)  # what a message of another shape raises here
# Events of our own, which wait their turn behind the updates that came before a reply.
_OPENED, _REPLIED = "controlroom/opened", "controlroom/replied"
_FORGOTTEN = "[controlroom] You were sent this earlier, and that turn was cut short. Later words come first."
_CUT_SHORT = {
    "max_tokens": "The reply reached its limit of tokens",
    "max_turn_requests": "The turn reached its limit of requests",
    "refusal": "The model refused to go on",
}


class OpenRequest(NamedTuple):
    id: int | str
    call: Call
    options: dict[str, str]  # by kind


class Session:
    """One turn at a time, since a second prompt cancels the first on some CLIs."""

    def __init__(self, order: Order, record: Record, updates: Updates, on_change: Callable[[], None]) -> None:
        self.phase: Literal["starting", "idle", "working"] = "starting"
        self.requests: dict[str, OpenRequest] = {}
        self.commands: list[Json] = []
        self.doubt = False
        self._order, self._record, self._updates, self._on_change = order, record, updates, on_change
        self._brief = order["brief"]
        self._forgotten = Path(order["record"]).with_suffix(".forgotten")
        self._id, self._takes_images = "", False
        self._cli: LinePeer
        self._tasks: asyncio.TaskGroup
        self._garbled = False  # it was reported for this turn
        # Of the present turn:
        self._sent = ""
        self._unread: list[str] = []
        self._declined: list[str] = []  # the reason for each refusal, which may be empty
        self._interrupted = False

    async def run(self, cli: LinePeer) -> None:
        """Returns when the CLI's output ends."""
        self._cli = cli
        async with asyncio.TaskGroup() as self._tasks:
            self._tasks.create_task(self._open())
            async for event in cli.events():
                self.doubt = False
                try:
                    self._handle(event)
                except MISFITS as error:
                    self._report_garbled(f"{event.method} of an unknown shape ({error!r})")
                    if event.id is not None:
                        cli.refuse(event.id, INVALID_PARAMS, "Invalid params")
                self._on_change()

    def prompt(self, prompt: Prompt) -> None:
        """Starts a turn. Call it only while the session is idle."""
        text = prompt["text"]
        images = [self._image(path) for path in prompt.get("images", ()) if self._takes_images]
        self.phase, self._unread, self._interrupted = "working", prompt.get("mail", []), False
        self._garbled, self._sent = False, ""
        self._updates.start_turn()
        by_user, typed = prompt.get("by_user", False), prompt.get("typed", False)
        if held := prompt.get("held", ""):
            self._record.add(kind="told", text=held)
        self._record.add(kind="told", text=text, mail=self._unread, by_user=by_user, typed=typed)
        if not prompt.get("command"):
            if text.lstrip().startswith(("/", "$", "!")):  # or the CLI would run it
                text = f"The user writes: {text}"
            self._sent = _paragraphs(self._take_forgotten(), held, text)
            text, self._brief = _paragraphs(self._brief, self._sent), ""
        self._send([{"type": "text", "text": text}, *images])

    def answer(self, ref: str, *, allow: bool, reason: str = "", typed: bool = False) -> None:
        request = self.requests.get(ref)
        if request is None:
            raise Refused("It is no longer waiting for that")
        option = request.options.get("allow_once" if allow else "reject_once")
        if allow and option is None:
            raise Refused(f"{self._order['title']} offers no way to allow this only once")
        del self.requests[ref]
        self._select(request.id, option)
        if not allow:
            self._declined.append(reason)
        self._record.add(kind="answered", id=ref, allow=allow, typed=typed)

    def interrupt(self) -> None:
        if self.phase != "working":
            raise Refused("It is not in a turn")
        self._interrupted = True
        self._cli.notify("session/cancel", {"sessionId": self._id})
        self._cancel_requests()

    async def _open(self) -> None:
        try:
            opened = await open_session(self._cli, self._order)
        except EOFError:
            return
        except MISFITS as error:
            raise Refused(
                f"{self._order['title']} opened no session that is understood ({error!r})"
            ) from None
        self._id, self._takes_images = opened.event["session"], opened.takes_images
        if opened.lost:
            self._record.add(kind="note", text=f"{opened.lost}, so it starts a new one")
        self._record.add(**opened.event)
        self._cli.add_event(jsonrpc.Event(_OPENED, {}))

    def _send(self, blocks: list[Json]) -> None:
        async def await_reply() -> None:
            reply = await self._cli.request("session/prompt", {"sessionId": self._id, "prompt": blocks})
            if reply is not None:
                self._cli.add_event(jsonrpc.Event(_REPLIED, {"reply": reply}))

        self._tasks.create_task(await_reply())

    def _handle(self, event: jsonrpc.Event) -> None:
        if event.method == _OPENED:
            self.phase = "idle"
        elif event.method == _REPLIED:
            self._replied(event.params["reply"])
        elif event.method == jsonrpc.UNREADABLE:
            self.doubt = self.phase == "working"
            self._report_garbled(event.params["text"])
        elif event.method == "session/update":
            self._update(event.params["update"], event.params["sessionId"])
        elif event.id is not None and event.method == "session/request_permission":
            self._asked(event.id, event.params)
        elif event.id is not None:
            self._cli.refuse(event.id, jsonrpc.NO_SUCH_METHOD, "Method not found")

    def _update(self, update: Json, session: str) -> None:
        if update["sessionUpdate"] == "available_commands_update":
            self.commands = [each for each in update["availableCommands"] if " " not in each["name"]]
        elif self.phase != "starting" and session == self._id:  # before that, it replays its history
            self._note_read()
            self._updates.take(update)

    def _asked(self, id: int | str, params: Json) -> None:
        self._note_read()
        call = self._updates.asked_about(params["toolCall"])
        # Where a kind repeats, the last is the plain one, and an earlier one also switches the CLI's mode.
        options = {option["kind"]: option["optionId"] for option in params["options"]}
        is_ours = call.get("mcp") in [[SERVER, tool] for tool in self._order["tools"]]
        if self._interrupted and self.phase == "working":
            self._select(id, None)
        elif is_ours and "allow_once" in options:
            self._select(id, options["allow_once"])
        else:
            self.requests[new_id()] = OpenRequest(id, call, options)

    def _select(self, id: int | str, option: str | None) -> None:
        outcome = {"outcome": "cancelled"} if option is None else {"outcome": "selected", "optionId": option}
        self._cli.post({"id": id, "result": {"outcome": outcome}})

    def _cancel_requests(self) -> None:
        for request in self.requests.values():
            self._select(request.id, None)
        self.requests.clear()

    def _replied(self, reply: Reply) -> None:
        self._note_read()
        self._cancel_requests()
        self._updates.end_turn()
        ended = self._ending(reply)
        is_cut_short = self._interrupted or "error" in ended
        declined, self._declined = self._declined, []
        # A refusal carries no reason, and some CLIs end the turn on one, so the turn goes on with a prompt.
        if not is_cut_short and (any(declined) or (declined and not self._updates.last_words)):
            text = " ".join(["I declined your last request.", *filter(None, declined)])
            self._record.add(kind="note", text=text)
            self._send([{"type": "text", "text": text}])
            return
        if is_cut_short and self._order["forgets"] and self._sent and not self._updates.used_a_tool:
            with suppress(OSError):
                self._forgotten.write_text(self._sent, encoding="utf-8", errors="replace")
        self.phase = "idle"
        self._record.add(**ended)

    def _ending(self, reply: Reply) -> Event:
        ended = Event(kind="ended", interrupted=self._interrupted)
        match reply:
            case {"result": {"usage": {"totalTokens": int(tokens)}}}:
                self._record.add(kind="used", tokens=tokens)
        match reply:
            case _ if self._interrupted:
                pass
            case {"error": dict(error)}:
                ended["error"] = error_text(error)
                if isinstance(error.get("code"), int):
                    ended["code"] = error["code"]
            case {"result": {"stopReason": str(reason)}} if reason in _CUT_SHORT:
                self._record.add(kind="note", text=_CUT_SHORT[reason])
            case {"result": {"stopReason": str()}}:
                ended["text"] = self._updates.last_words
            case _:
                self._report_garbled("the end of a turn with no stopReason")
        return ended

    def _note_read(self) -> None:
        if self._unread:
            self._record.add(kind="read", mail=self._unread)
            self._unread = []

    def _take_forgotten(self) -> str:
        """What the CLI dropped from its history. It is in a file, so that it outlasts an idle shutdown."""
        try:
            text = self._forgotten.read_text(encoding="utf-8")
        except FileNotFoundError:
            return ""
        self._forgotten.unlink()
        earlier = text.removeprefix(_FORGOTTEN).strip()
        return f"{_FORGOTTEN}\n{earlier}"

    def _report_garbled(self, text: str) -> None:
        if not self._garbled:
            self._garbled = True
            self._record.add(kind="garbled", text=text[:500])

    def _image(self, path: str) -> Json:
        try:
            data = base64.b64encode(Path(path).read_bytes()).decode()
        except OSError as error:
            raise Refused(f"{path} cannot be read: {error.strerror}") from None
        kind = os.path.splitext(path)[1].lower().removeprefix(".").replace("jpg", "jpeg")
        return {"type": "image", "mimeType": f"image/{kind}", "data": data}


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
