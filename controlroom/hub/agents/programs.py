"""Operations for a program on the command driver, which must itself tell what a CLI would show."""

import time
from dataclasses import dataclass

from controlroom.api import public
from controlroom.api.programs import AskPermission, AwaitMail, FetchedMessage, FetchMail, Permission, Report
from controlroom.drivers.reporting import ReportingDriver
from controlroom.errors import Refused
from controlroom.hub.callers import Caller
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.mail.delivery import MailDelivery
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.model.mail import frame
from controlroom.model.records import USER, Decision
from controlroom.model.text import one_line
from controlroom.rules.delivery import may_start

HEARD_EVERY = 1.0  # seconds between updates of `heard_at` while prose streams, as each is journalled


@dataclass
class ProgramOperations:
    store: Store
    scheduler: Scheduler
    drivers: DriverTable
    delivery: MailDelivery

    @AwaitMail.handler
    async def await_mail(self, caller: Caller, request: AwaitMail) -> None:
        if isinstance(driver := self.drivers.get(caller.key), ReportingDriver):
            driver.rest()
        await self.scheduler.until(lambda: may_start(self.store.room, caller.key))

    @FetchMail.handler
    def fetch_mail(self, caller: Caller, request: FetchMail) -> list[FetchedMessage]:
        mail = self.delivery.take_mail(caller.key)
        if mail and isinstance(driver := self.drivers.get(caller.key), ReportingDriver):
            driver.work(for_user=any(m.sender == USER and m.kind == "text" for m in mail))
        return [{**public.message(m), "task": m.task, "framed": frame(m)} for m in mail]

    @Report.handler
    def report(self, caller: Caller, request: Report) -> None:
        driver = self._driver(caller)
        if not request.more or time.time() - driver.feed.agent.heard_at > HEARD_EVERY:
            driver.feed.update(heard_at=time.time())
        if request.text is not None:
            driver.say(request.text, more=request.more)
        if request.running is not None:
            driver.run(one_line(request.running, 200), failed=request.failed)
        if request.context is not None:
            driver.feed.update(context_tokens=request.context[0], context_window=request.context[1])
        if request.idle:
            driver.rest()

    @AskPermission.handler
    async def ask_permission(self, caller: Caller, request: AskPermission) -> Permission:
        prompt = Decision(
            kind="permission",
            summary=f"{request.tool}  {request.details}" if request.syntax != "diff" else request.tool,
            details=request.details,
            syntax=request.syntax,
            tool=request.tool,
            fingerprint=f"{request.tool}\0{request.details}",
        )
        answer = await self._driver(caller).ask(prompt)
        return {"allow": answer.allow, "reason": answer.reason}

    def _driver(self, caller: Caller) -> ReportingDriver:
        if not isinstance(driver := self.drivers.get(caller.key), ReportingDriver):
            raise Refused('That is only for an agent with cli = "command"')
        return driver
