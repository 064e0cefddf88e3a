"""Joins the CLI, the pane and the hub."""

import asyncio
import os
from contextlib import suppress
from typing import Any, cast

from controlroom.drivers import jsonrpc
from controlroom.drivers.acp.keeper.pane import Pane
from controlroom.drivers.acp.keeper.record import Record
from controlroom.drivers.acp.keeper.session import Session
from controlroom.drivers.acp.keeper.updates import Updates
from controlroom.drivers.acp.wire import BUSY, TRUST, Call, Event, Order, Prompt, Request, State
from controlroom.drivers.jsonrpc import LINE_LIMIT, LinePeer
from controlroom.errors import Refused
from controlroom.model.text import one_line, plain

REFUSED = 2
HELD_SECONDS = 1  # that typed words wait for the hub's held mail
EXIT_SECONDS = 3
UNSENT_LIMIT = 1 << 20  # bytes; a hub that falls further behind is dropped, and starts over
_HINTS = {"starting": "Starting…", "idle": "Enter sends", "working": "Working… Esc interrupts"}


def run(order: Order) -> str | None:
    """Returns why it failed, if it did."""
    pane = Pane()
    with pane.opened():
        return asyncio.run(Keeper(order, pane).run())


class Keeper:
    def __init__(self, order: Order, pane: Pane) -> None:
        self._order, self._pane = order, pane
        self._record = Record(order["record"], pane.show)
        self._updates = Updates(order, self._record, self._prose_grew)
        self._session = Session(order, self._record, self._updates, self._publish)
        self._hub: LinePeer | None = None
        self._told: State | None = None  # what the hub has, but for the prose
        self._trusted = asyncio.Event()
        self._refused_trust = False
        self._typed = asyncio.Queue[str]()
        self._sending = False  # typed words are waiting for their turn
        self._idle = asyncio.Event()

    async def run(self) -> str | None:
        await asyncio.start_unix_server(self._serve, self._order["socket"], limit=LINE_LIMIT)
        asyncio.get_running_loop().add_reader(0, self._pane.read, self._entered, self._cancelled)
        typing = asyncio.create_task(self._send_typed())
        self._publish()
        env = dict(os.environ)
        if trust := self._order["trust"]:
            await self._trusted.wait()
            if self._refused_trust:
                return None
            env |= trust["env"]
        failure = await self._run_cli(env)
        typing.cancel()
        self._updates.end_prose()
        self._record.add(kind="failed", text=failure)
        return failure

    async def _run_cli(self, env: dict[str, str]) -> str:
        """Returns why it ended."""
        order, pipe, failure = self._order, asyncio.subprocess.PIPE, ""
        try:
            with open(order["errors"], "wb") as errors:
                cli = await asyncio.create_subprocess_exec(
                    *order["argv"], stdin=pipe, stdout=pipe, stderr=errors, env=env, limit=LINE_LIMIT
                )
        except OSError as error:
            return f"{order['argv'][0]} cannot be started: {error.strerror}"
        assert cli.stdout and cli.stdin
        try:
            await self._session.run(LinePeer(cli.stdout, cli.stdin))
        except* Refused as refusals:
            failure = one_line(str(refusals.exceptions[0]), 400)
        with suppress(ProcessLookupError, TimeoutError):
            if failure:
                cli.terminate()
            await asyncio.wait_for(cli.wait(), EXIT_SECONDS)
        with suppress(ProcessLookupError):
            cli.kill()
        return failure or f"{order['title']} ended with status {cli.returncode}{_last_error(order['errors'])}"

    def _state(self) -> State:
        session = self._session
        requests = [Request(ref=ref, call=each.call) for ref, each in session.requests.items()]
        if self._order["trust"] and not self._trusted.is_set():
            question = self._order["trust"]["question"]
            call = Call(tool="Trust", subject=question.split("\n")[0], details=question, syntax="text")
            requests = [Request(ref=TRUST, call=call)]
        names = [command["name"] for command in session.commands]
        return State(
            size=self._record.size,
            phase=session.phase,
            doubt=session.doubt,
            requests=requests,
            activity=self._updates.activity,
            prose_id=self._updates.prose_id,
            prose="",
            compact=next((name for name in ("compact", "compress") if name in names), ""),
        )

    def _publish(self) -> None:
        self._record.flush()
        if self._record.is_behind:  # the hub must not get a state without what led up to it
            asyncio.get_running_loop().call_later(1, self._publish)
            return
        state = self._state()
        if state != self._told:
            self._told = state
            whole = state.copy()
            whole["prose"] = self._updates.prose
            self._notify("changed", dict(whole))
        waiting = " Your words are sent when it is free." if self._sending else ""
        self._pane.set_footer(_HINTS[state["phase"]] + waiting, next(iter(state["requests"]), None))
        if state["phase"] == "idle":
            self._idle.set()

    def _prose_grew(self, more: str) -> None:
        if self._state() == self._told:  # otherwise it goes with the new state
            self._notify("prose", {"more": more})
        self._pane.add_prose(more)

    def _notify(self, method: str, params: dict[str, object]) -> None:
        if self._hub and self._hub.unsent_bytes > UNSENT_LIMIT:
            self._hub.close()
        elif self._hub:
            self._hub.notify(method, params)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self._hub:
            self._hub.close()
        hub = self._hub = LinePeer(reader, writer)
        self._told = None
        self._publish()
        with suppress(asyncio.CancelledError):  # the keeper is ending
            async for event in hub.events():
                if event.id is not None:
                    self._answer_hub(hub, event.id, event.method, event.params)
        hub.close()

    def _answer_hub(self, hub: LinePeer, id: int | str, method: str, params: dict[str, Any]) -> None:
        result: dict[str, object] = {}
        try:
            match method:
                case "prompt" if self._session.phase != "idle" or self._sending:
                    return hub.refuse(id, BUSY, "it is in the middle of a turn")
                case "prompt":
                    self._session.prompt(cast(Prompt, params))
                case "answer":
                    self._answer(params["ref"], allow=params["allow"], reason=params["reason"])
                case "interrupt":
                    self._session.interrupt()
                case "inspect":
                    result = {"commands": self._session.commands, "draft": self._sending or self._pane.draft}
                case _:
                    return hub.refuse(id, jsonrpc.NO_SUCH_METHOD, "Stop and resume it first")
        except Refused as error:
            return hub.refuse(id, REFUSED, str(error))
        hub.post({"id": id, "result": result})
        return self._publish()

    def _answer(self, ref: str, *, allow: bool, reason: str = "", typed: bool = False) -> None:
        if ref == TRUST and not self._trusted.is_set():
            self._refused_trust = not allow
            self._trusted.set()
            self._record.add(kind="answered", id=ref, allow=allow, typed=typed)
        else:
            self._session.answer(ref, allow=allow, reason=reason, typed=typed)

    def _entered(self) -> None:
        text, self._pane.draft = self._pane.draft.strip(), ""
        if self._pane.asking and text in ("1", "2"):
            try:
                self._answer(self._pane.asking, allow=text == "1", typed=True)
            except Refused as error:
                self._pane.show(Event(kind="note", text=str(error)))
        elif text:
            self._sending = True
            self._typed.put_nowait(text)
        self._publish()

    def _cancelled(self) -> None:
        if self._pane.asking == TRUST:
            self._answer(TRUST, allow=False, typed=True)
        elif self._session.phase == "working":
            self._session.interrupt()
        else:
            self._pane.draft = ""
        self._publish()

    async def _send_typed(self) -> None:
        while True:
            text = await self._typed.get()
            while self._session.phase != "idle":
                self._idle.clear()
                await self._idle.wait()
            prompt = Prompt(text=text, by_user=True, typed=True, command=text.startswith("/"))
            if self._hub and not prompt["command"]:
                with suppress(TimeoutError):
                    reply = await asyncio.wait_for(self._hub.request("held", {}), HELD_SECONDS)
                    prompt.update(cast(Prompt, (reply or {}).get("result") or {}))
            self._session.prompt(prompt)
            self._sending = not self._typed.empty()
            self._publish()


def _last_error(path: str) -> str:
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - 4000))
        lines = [line for line in plain(file.read().decode(errors="replace")).split("\n") if line.strip()]
    errors = [line for line in lines if "error" in line.lower() or "unknown" in line.lower()]
    return f": {one_line((errors or lines)[-1], 300)}" if lines else ""
