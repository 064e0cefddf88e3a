"""Any program in a pane. It fetches its mail and reports through the `controlroom` commands."""

import asyncio
import os
import signal
import time
from dataclasses import replace

from controlroom.drivers.base import Answer, Launch, process_of
from controlroom.drivers.ports import Feed
from controlroom.drivers.reporting import ReportingDriver
from controlroom.drivers.talk import only_talks
from controlroom.errors import Refused
from controlroom.model.records import Decision

BRIEF_VARIABLE = "CONTROLROOM_BRIEF"
NAME_VARIABLE = "CONTROLROOM_AGENT"


class CommandDriver(ReportingDriver):
    can = ("stop", "resume", "interrupt")

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed)
        self._block: str | None = None  # the id of prose that is still being written
        self._words = ""
        self._asked: dict[str, asyncio.Future[Answer]] = {}

    async def launch(self, launch: Launch) -> None:
        env = {BRIEF_VARIABLE: launch.brief, NAME_VARIABLE: self.feed.agent.name}
        await self.open_pane(launch, [*launch.command, *launch.args], env)
        if self.feed.agent.status == "starting":
            self.feed.status("unknown", "process", "it has not reported yet")

    async def attach(self) -> None:
        for prompt in self.feed.prompts():  # the program asks again once it has reconnected
            self.feed.withdraw(prompt.id, "withdrawn")

    async def interrupt(self) -> None:
        process = process_of(self.feed.agent)
        if self.feed.agent.status not in ("working", "waiting") or not process or not process.alive:
            raise Refused(f"{self.feed.agent.name} is not in the middle of anything")
        self._words = ""
        self.feed.update(interrupted=True)
        os.killpg(process.pid, signal.SIGINT)

    def work(self, *, for_user: bool) -> None:
        self._words = ""
        self.feed.turn_started(for_user=for_user)
        self.feed.status("working", "its own report")

    def rest(self) -> None:
        if self._block is not None:
            self.say("", more=False)
        self.feed.update(heard_at=time.time())
        if self.feed.agent.status != "idle":
            self.feed.status("idle", "its own report")
            self.feed.turn_ended(self._words)
        self._words = ""

    def say(self, text: str, *, more: bool) -> None:
        self._words = text if self._block is None else self._words + text
        block = self._block or str(time.time_ns())
        self.feed.said(block, self._words, streaming=more)
        self._block = block if more else None

    def run(self, activity: str, *, failed: bool = False) -> None:
        self.feed.status("working", "its own report")
        self.feed.update(activity=activity)
        id = str(time.time_ns())
        self.feed.ran(id, activity, talk=only_talks(activity))
        if failed:
            self.feed.failed(id)

    async def ask(self, request: Decision) -> Answer:
        decision = self.feed.ask(replace(request, ref=str(time.time_ns())))
        answer = self._asked[decision.id] = asyncio.Future[Answer]()
        self.feed.status("waiting", "its own report", "permission")
        try:
            return await answer
        except asyncio.CancelledError:
            self.feed.withdraw(decision.id, "withdrawn")
            raise
        finally:
            del self._asked[decision.id]
            if self.feed.agent.status == "waiting" and not self._asked:
                self.feed.status("working", "its own report")

    async def answer(self, decision: Decision, answer: Answer) -> None:
        waiting = self._asked.get(decision.id)
        if waiting is None or waiting.done():
            raise Refused(f"{self.feed.agent.name} is no longer waiting for that")
        waiting.set_result(answer)
