"""What the user does about work that has stalled: the keys on the watchdog's alerts."""

from collections.abc import Awaitable
from typing import Any

from controlroom.api import public
from controlroom.errors import Refused
from controlroom.hub import handoff, taskfiles, verify
from controlroom.hub.callers import Caller
from controlroom.hub.ops import op
from controlroom.model.records import USER, Agent, Message, Task, name_of
from controlroom.rules import routing
lazy from controlroom.hub.core import Hub


@op("user")
def nudge_task(hub: Hub, caller: Caller, *, id: str) -> str:
    """Reminds a task's owner of it, or in a native team with none, the lead. Returns whom."""
    room, task = hub.room, _open_task(hub, id)
    if task.status == "pending" and (holds := room.holds(task)):
        raise Refused(f"Task {task.id} is blocked: it waits for {', '.join(holds)}")
    if task.status == "pending" and not task.team:
        hub.session.require_up()
        raise Refused(f"Task {task.id} has not been handed out: {task.waiting or 'it is about to be'}")
    agent = room.agents.get(task.owner or "")
    if task.team and not (agent and agent.live):
        agent = next((a for a in room.agents.values() if a.leads == task.team), None)
    agent = _reachable(hub, agent)
    handoff.nudge(hub, task, agent.key)
    return agent.name


@op("user")
def complete_task(
    hub: Hub, caller: Caller, *, id: str, force: bool = False
) -> dict[str, Any] | Awaitable[dict[str, Any]]:
    """Marks a task complete for its owner, if it passes. With `force` it is accepted unverified."""
    task = _open_task(hub, id)
    # A team that is only watched names no check of ours.
    check = task.check if not task.team or hub.room.info.up else None
    if not force:
        holds = [f"it waits for {hold}" for hold in handoff.holds_on_completion(hub.room, task)]
        if faults := holds or taskfiles.faults(hub, task):
            anyway = f"To accept it all the same: controlroom task complete {task.key} --force"
            raise Refused(f"Task {task.id} is not complete: {'; '.join(faults)}. {anyway}")
        if check:
            verify.start_check(hub, task, USER)
            return public.task(hub.room, hub.room.tasks[task.key]) | {"note": verify.running(check, USER)}
    verified = bool(task.outputs) and not force and not task.check
    if task.team:
        return _complete_native(hub, task, verified=verified)
    return public.task(hub.room, handoff.finish(hub, task, "completed", by=USER, verified=verified))


async def _complete_native(hub: Hub, task: Task, *, verified: bool) -> dict[str, Any]:
    await verify.complete_native(hub, task, verified=verified)
    return public.task(hub.room, task) | {"status": "completed", "verified": verified}


@op("user")
def cancel_chain(hub: Hub, caller: Caller, *, id: str) -> list[str]:
    """Cancels a task, and every open one that comes after it. Returns their ids."""
    return [task.id for task in handoff.cancel_chain(hub, hub.room.own_task(id), by=USER)]


@op("user")
def nudge_request(hub: Hub, caller: Caller, *, id: str) -> None:
    """Reminds an agent of a request that it has not answered."""
    if (request := hub.room.messages.get(id)) is None or request.kind != "request":
        raise Refused(f"Message {id} is not a request that waits for an answer")
    hub.tell(
        _reachable(hub, hub.room.agents.get(request.to)).key,
        f"{name_of(request.sender)} still waits for your answer to {id} ({request.summary}). "
        f"Answer with send_message, reply_to={id}.",
    )


@op("user")
def resend(hub: Hub, caller: Caller, *, id: str) -> None:
    """Puts a message that failed back in the mail."""
    message = hub.record("message", id)
    if not isinstance(message, Message) or not message.routed or message.state != "failed":
        raise Refused(f"Message {id} is not one that controlroom failed to deliver")
    state = routing.resting_state(
        _reachable(hub, hub.room.agents.get(message.to)), message.sender, message.kind
    )
    hub.store.update(message, state=state, why="", attempts=0, attempted_at=None)


@op("user")
def manage_team(hub: Hub, caller: Caller, *, team: str, on: bool = True) -> None:
    """Lets the rules start the ready tasks of a watched team, and shut down its finished teammates."""
    led = {agent.leads for agent in hub.room.agents.values()}
    if on and team not in led:
        raise Refused(f"There is no team {team!r}")
    others = [name for name in hub.room.info.managed_teams if name != team and name in led]
    hub.store.update(hub.room.info, managed_teams=[*others, team] if on else others)


def _open_task(hub: Hub, id: str) -> Task:
    task = hub.room.find_task(id)
    if not task.open or task.archived:
        raise Refused(f"Task {task.id} is already {'gone from its list' if task.open else task.status}")
    return task


def _reachable(hub: Hub, agent: Agent | None) -> Agent:
    if agent is None:
        raise Refused("The agent that this is for is gone")
    if why := routing.why_down(hub.room, agent):
        raise Refused(f"{agent.name} cannot be reached: {why}")
    if agent.origin == "watched" and "deliver" not in agent.can:
        raise Refused(f"{agent.name} cannot be reached from here")
    return agent
