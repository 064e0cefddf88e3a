"""Controls one agent through the keeper in its pane."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

from controlroom.api.conversations import SlashCommand
from controlroom.drivers.acp import prompts
from controlroom.drivers.acp.dialect import Dialect
from controlroom.drivers.acp.launch import prepare, socket_for
from controlroom.drivers.acp.reports import Reports
from controlroom.drivers.acp.wire import BUSY, Prompt, State
from controlroom.drivers.base import Answer, Driver, Ending, Launch, NotNow
from controlroom.drivers.jsonrpc import LINE_LIMIT, Event, LinePeer
from controlroom.drivers.ports import Feed
from controlroom.errors import Refused
from controlroom.model.mail import Parcel
from controlroom.model.records import Decision
from controlroom.model.states import Ability
from controlroom.model.text import one_line

EVIDENCE = "its protocol"
TOOLS_WAIT = 10  # seconds, once its session is open
CALL_TIMEOUT = 30
CONNECT_POLL = 0.02


class Unanswered(Refused):
    """The keeper did not answer. What was asked may have happened."""


class AcpDriver(Driver):
    can = ("deliver", "interrupt", "stop", "resume")

    def __init__(self, feed: Feed, dialect: Dialect) -> None:
        super().__init__(feed)
        self._dialect = dialect
        self._reports = Reports(feed, dialect)
        self._keeper: LinePeer | None = None
        self._state: State | None = None  # None while there is no connection
        self._following: asyncio.Task[None] | None = None
        self._has_tools = False
        self._tools_timer: asyncio.TimerHandle | None = None
        self._answered: set[str] = set()  # the hub closes these decisions itself

    async def launch(self, launch: Launch) -> None:
        argv, env = prepare(self.feed, launch, self._dialect)
        self.feed.port.clear("format_changed", self.feed.agent.key)
        self.feed.port.commit()  # the next hub finds the keeper by these notes
        await self.open_pane(launch, argv, env)
        self._following = self.feed.port.spawn(self._follow())

    async def attach(self) -> None:
        self._has_tools = self.feed.agent.status != "starting"
        self._following = self.feed.port.spawn(self._follow())

    def tools_listed(self) -> None:
        self._has_tools = True
        self._show_status()

    async def deliver(self, parcel: Parcel) -> None:
        if self._state is None or self._state["phase"] == "starting":
            raise NotNow("it has not finished starting")
        if self._state["phase"] == "working":
            raise NotNow("it is in the middle of a turn")
        prompt = Prompt(text=parcel.text, mail=parcel.ids, by_user=parcel.from_user)
        prompt.update(Prompt(command=parcel.command, images=list(parcel.images)))
        held = self.feed.take_held() if parcel.from_user and not parcel.command else None
        if held:
            prompt.update(Prompt(held=held.text, mail=[*held.ids, *parcel.ids]))
        try:
            await self._call("prompt", prompt, busy=NotNow)
        except Unanswered:
            pass  # its record will say whether this arrived
        except NotNow, Refused:
            self.feed.receipt(held.ids if held else [], "queued")
            raise

    async def recorded(self, parcel: Parcel) -> bool:
        """What the keeper took has had its receipt by the time that it answers."""
        try:
            await self._call("inspect", {})
        except Unanswered as error:
            raise NotNow(str(error)) from None
        self._reports.catch_up(self._state["size"] if self._state else 0)
        return False

    def carries(self, id: str) -> bool:
        return any(id in parcel.ids for parcel in self.feed.in_flight())

    def allows(self, decision: Decision, granted: Sequence[str]) -> bool:
        requests = self._state["requests"] if self._state else []
        calls = [request["call"] for request in requests if request["ref"] == decision.ref]
        return any(prompts.allows(self.feed.agent, call, granted) for call in calls)

    async def answer(self, decision: Decision, answer: Answer) -> None:
        ref = decision.ref or ""
        self._answered.add(ref)
        try:
            await self._call("answer", {"ref": ref, "allow": answer.allow, "reason": answer.reason})
        except Refused:
            self._answered.discard(ref)
            raise

    async def interrupt(self) -> None:
        if self._state is None or self._state["phase"] != "working":
            raise Refused(f"{self.feed.agent.name} is not in a turn")
        await self._call("interrupt", {})

    async def compact(self) -> None:
        if self._state is None or not self._state["compact"]:
            raise Refused(f"{self._dialect.title} offers no command to compact its conversation")
        await self._call("prompt", Prompt(text=f"/{self._state['compact']}", command=True))

    async def commands(self) -> list[SlashCommand]:
        return [
            SlashCommand(
                name=str(each["name"]),
                description=str(each.get("description") or ""),
                arguments=str((each.get("input") or {}).get("hint") or ""),
            )
            for each in (await self._call("inspect", {}))["commands"]
        ]

    async def has_draft(self) -> bool:
        try:
            return bool((await self._call("inspect", {}))["draft"])
        except Unanswered:
            return True

    async def ending(self) -> Ending:
        self._reports.catch_up()
        self.last_error = self._reports.failure
        return await super().ending()

    async def stop(self) -> None:
        await super().stop()
        self._forget_state()
        self.close()

    def close(self) -> None:
        for pending in (self._following, self._tools_timer):
            if pending:
                pending.cancel()
        if self._keeper:
            self._keeper.close()

    async def _call(
        self, method: str, params: Mapping[str, object], *, busy: type[Exception] = Refused
    ) -> dict[str, Any]:
        reply = None
        if self._keeper:
            with suppress(TimeoutError):
                reply = await asyncio.wait_for(self._keeper.request(method, params), CALL_TIMEOUT)
        if reply is None:
            raise Unanswered(f"The pane of {self.feed.agent.name} does not answer")
        if error := reply.get("error"):
            raise (busy if error["code"] == BUSY else Refused)(error["message"])
        return reply["result"] or {}

    async def _follow(self) -> None:
        """Follows the keeper for as long as it runs. It drops a hub that falls behind."""
        since = time.monotonic()
        while self.running():
            try:
                streams = await asyncio.open_unix_connection(
                    socket_for(self._reports.record), limit=LINE_LIMIT
                )
            except OSError:
                is_overdue = time.monotonic() - since > CALL_TIMEOUT
                if is_overdue:
                    self.feed.status("unknown", EVIDENCE, "its pane cannot be reached; stop and resume it")
                await asyncio.sleep(1 if is_overdue else CONNECT_POLL)
                continue
            self._keeper = LinePeer(*streams)
            async for event in self._keeper.events():
                self._handle(self._keeper, event)
            self._keeper.close()
            self._forget_state()
            since = time.monotonic()

    def _forget_state(self) -> None:
        """Closes prose that may never be finished. A keeper that is reached again takes it up."""
        state, self._state = self._state, None
        if state and state["prose"].strip():
            self.feed.said(state["prose_id"], state["prose"])

    def _handle(self, keeper: LinePeer, event: Event) -> None:
        if event.method == "held" and event.id is not None:
            held = self.feed.take_held()
            keeper.post({"id": event.id, "result": Prompt(held=held.text, mail=held.ids) if held else {}})
            return
        if event.method == "changed":
            self._state = cast(State, event.params)
            self._reports.catch_up(self._state["size"])
            self._show_requests(self._state)
            self._show_status()
        elif event.method == "prose" and self._state:
            self._state["prose"] += event.params["more"]
        if self._state and self._state["prose"].strip():
            self.feed.said(self._state["prose_id"], self._state["prose"], streaming=True)

    def _show_requests(self, state: State) -> None:
        requests = {request["ref"]: request for request in state["requests"]}
        shown = {decision.ref: decision for decision in self.feed.prompts()}
        for ref, decision in shown.items():
            if ref not in requests and ref not in self._answered:
                self.feed.withdraw(decision.id, "withdrawn")
        self._answered &= {*requests, *shown}
        for ref, request in requests.items():
            if ref not in shown and ref not in self._answered:
                decision = self.feed.ask(prompts.decision_for(self.feed.agent, request))
                if not decision.open or decision.id not in self.feed.port.room.decisions:
                    self._answered.add(ref)  # a grant allowed it, and that answer is on its way

    def _show_status(self) -> None:
        feed, state = self.feed, self._state
        if state is None:
            return
        if any(request["ref"] not in self._answered for request in state["requests"]):
            feed.status("waiting", EVIDENCE, "permission")
        elif state["doubt"]:
            feed.status("unknown", EVIDENCE, "its last output was not understood")
        elif state["phase"] == "starting":
            feed.status("starting", EVIDENCE)
        elif state["phase"] == "idle" and not self._has_tools:
            if self._tools_timer is None:
                self._tools_timer = asyncio.get_running_loop().call_later(TOOLS_WAIT, self.tools_listed)
        else:
            feed.status(state["phase"], EVIDENCE)
        can: list[Ability] = [*self.can, "compact"] if state["compact"] else list(self.can)
        feed.update(activity=one_line(state["activity"]), can=can)
        if state["phase"] != "starting":
            feed.update(heard_at=time.time())
