"""Shutting down workers and teammates that are done."""

from collections.abc import Hashable, Iterator

from controlroom.api import agents
from controlroom.api.fixes import fix
from controlroom.model.records import Agent
from controlroom.model.room import Room
from controlroom.rules import native, overloads
from controlroom.rules.actions import Action, Set, Stop
from controlroom.rules.alerts import AlertCause
from controlroom.rules.clock import Clock


def stop_finished(room: Room, clock: Clock) -> Iterator[Action | AlertCause]:
    """Stops each that has been done for `idle_shutdown` seconds. In an unmanaged team, alerts instead."""
    leads, grace = native.live_leads(room), room.info.idle_shutdown
    for agent in room.agents.values():
        stops_at = None
        lead = leads.get(agent.team)
        ours = agent.is_supervised and room.info.up
        if (ours or lead) and _is_spare(room, agent):
            if lead and not native.is_managed(room, lead):
                yield _idle_teammate(agent, grace)
            else:
                left = clock.left(clock.since(countdown(agent)), grace)
                if left > 0:
                    stops_at = clock.now + left
                else:
                    clock.wake_in(1)
                    yield Stop(agent.key)
        # Once set, the time moves by more than rounding only when the machine has slept.
        if abs((stops_at or 0) - (agent.stops_at or 0)) > 0.5:
            yield Set(agent, stops_at=stops_at)


def countdown(agent: Agent) -> Hashable:
    """The condition by which the clock times an agent's idle shutdown."""
    return "done", agent.key, agent.since


def _is_spare(room: Room, agent: Agent) -> bool:
    if overloads.is_retried(room, agent):
        return False
    return agent.status == "idle" and not agent.pinned and not agent.stopping and room.done(agent)


def _idle_teammate(agent: Agent, grace: float) -> AlertCause:
    text = f"{agent.name} is idle and has nothing left to do. Shut it down, or pin it"
    fixes = [fix(f"Shut {agent.name} down", agents.Stop(agent=agent.key)), native.manage_fix(agent.team)]
    return AlertCause("teammate_idle", grace, text, agent.key, fixes=fixes if "stop" in agent.can else [])
