"""Carrying actions out, in a hub within the test's own process."""

import asyncio
import time

from controlroom.hub.assembly import Hub
from controlroom.hub.callers import Caller
from controlroom.hub.tasks.handoff import Handoff
from controlroom.model.records import USER, Agent


def in_hub(sandbox, scenario):
    async def run():
        hub = Hub(sandbox.project)
        hub.store.update(hub.store.room.info, up=True, alert_after=0.01)
        for name, role in [("coordinator", "coordinator"), ("api", "worker"), ("docs", "worker")]:
            hub.store.put(
                Agent(name=name, role=role, parent="coordinator" * (role == "worker") or None, status="idle")
            )
        hub.loop.restored = True
        try:
            async with asyncio.timeout(30):
                await scenario(hub, lambda op, **args: hub.operations.perform(Caller(USER), op, args))
        finally:
            hub.close()

    with sandbox.inside():
        asyncio.run(run())


async def raised(hub, code):
    while not (found := [alert for alert in hub.store.room.alerts.values() if alert.code == code]):
        hub.scheduler.wake()
        await asyncio.sleep(0.005)
    return found[0]


def test_an_action_that_fails_leaves_no_half_and_stops_no_other(sandbox, monkeypatch):
    tried, send_brief = [], Handoff.send_brief

    def fail_for_api(handoff, task):
        if task.owner == "api":
            tried.append(time.monotonic())
            raise RuntimeError("no brief")
        send_brief(handoff, task)

    async def scenario(hub, call):
        for owner in ("api", "docs"):
            call("create_task", subject="Work", owner=owner)
        assert "no brief" in (await raised(hub, "hub_error")).message
        assert (await raised(hub, "task_not_started")).task == "1"
        assert [(task.status, task.attempt) for task in hub.store.room.tasks.values()] == [
            ("pending", 0),
            ("in_progress", 1),
        ]
        assert len(tried) == 1 or tried[1] - tried[0] >= 5

    monkeypatch.setattr(Handoff, "send_brief", fail_for_api)
    in_hub(sandbox, scenario)


def test_the_keys_on_alerts_about_mail_and_chains_resolve_them(sandbox):
    async def scenario(hub, call):
        async def press(code, key=0):
            alert = await raised(hub, code)
            call(alert.fixes[key]["op"], **alert.fixes[key]["args"])
            await hub.scheduler.until(lambda: alert.id not in hub.store.room.alerts)

        request = hub.outbox.send("coordinator", "api", "request", "Which table?")
        hub.store.update(request, state="failed", attempts=3, why="it never reached the agent")
        await press("mail_failed")
        assert hub.store.room.messages[request.id].state == "queued"
        hub.delivery.receipt("api", [request.id], "read")
        await press("unanswered")
        assert f"reply_to={request.id}" in list(hub.store.room.messages.values())[-1].text

        for before in ([], ["1"], ["1"], ["2", "3"]):
            call("create_task", subject="Step", owner="docs", blocked_by=before)
        call("update_task", id="1", status="failed", reason="No")
        await press("task_failed", 1)
        assert {task.status for task in hub.store.room.tasks.values()} == {"cancelled"}

    in_hub(sandbox, scenario)
