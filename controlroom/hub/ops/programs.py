"""Operations for a program on the command driver, which must itself tell what a CLI would show."""

import time
from typing import Any, Literal

from controlroom.api import public
from controlroom.drivers.command import CommandDriver
from controlroom.errors import Refused
from controlroom.hub.callers import Caller
from controlroom.hub.ops import op
from controlroom.hub.ops.messages import take_mail
from controlroom.model.mail import frame
from controlroom.model.records import USER, Decision
from controlroom.model.text import one_line
from controlroom.rules.delivery import may_start
lazy from controlroom.hub.core import Hub


@op("agent", waits=True)
async def await_mail(hub: Hub, caller: Caller) -> None:
    """Ends the program's turn, and returns once there is mail that wakes it."""
    if isinstance(driver := hub.driver(caller.key), CommandDriver):
        driver.rest()
    await hub.until(lambda: may_start(hub.room, caller.key))


@op("agent")
def fetch_mail(hub: Hub, caller: Caller) -> list[dict[str, Any]]:
    mail = take_mail(hub, caller.key)
    if mail and isinstance(driver := hub.driver(caller.key), CommandDriver):
        driver.work(for_user=any(m.sender == USER and m.kind == "text" for m in mail))
    return [public.message(m) | {"task": m.task, "framed": frame(m)} for m in mail]


@op("agent")
def report(
    hub: Hub,
    caller: Caller,
    *,
    text: str | None = None,
    more: bool = False,
    running: str | None = None,
    context: tuple[int, int] | None = None,
    idle: bool = False,
) -> None:
    """Shows what the program says or runs. With `more`, the next text continues this one."""
    driver = _driver(hub, caller)
    driver.feed.update(heard_at=time.time())
    if text is not None:
        driver.say(text, more=more)
    if running is not None:
        driver.run(one_line(running, 200))
    if context is not None:
        driver.feed.update(context_tokens=context[0], context_window=context[1])
    if idle:
        driver.rest()


@op("agent", waits=True)
async def ask_permission(
    hub: Hub, caller: Caller, *, tool: str, details: str, syntax: Literal["text", "shell", "diff"] = "shell"
) -> dict[str, Any]:
    """Waits until the user allows or denies something."""
    request = Decision(
        kind="permission",
        summary=f"{tool}  {details}" if syntax != "diff" else tool,
        details=details,
        syntax=syntax,
        tool=tool,
        fingerprint=f"{tool}\0{details}",
    )
    answer = await _driver(hub, caller).ask(request)
    return {"allow": answer.allow, "reason": answer.reason}


def _driver(hub: Hub, caller: Caller) -> CommandDriver:
    if not isinstance(driver := hub.driver(caller.key), CommandDriver):
        raise Refused('That is only for an agent with cli = "command"')
    return driver
