"""How many workers may be working, and whether the machine has room for another."""

from controlroom.model.records import Agent, Message
from controlroom.model.room import Room
from controlroom.model.usage import limit_on
from controlroom.rules import routing, usage_limits
from controlroom.rules.clock import Clock

RESERVED_SECONDS = 10  # for which a worker that was given work keeps a slot without starting on it
SHORT_MEMORY = "memory is short, so no other worker is started"


def is_limited(agent: Agent) -> bool:
    return agent.role == "worker" and agent.is_member


def may_be_delayed(agent: Agent, message: Message) -> bool:
    """Whether it is a request from a worker's lead that has not gone out yet."""
    unsent = message.state == "queued" and message.attempted_at is None
    return unsent and message.kind == "request" and message.sender == agent.parent and is_limited(agent)


def _is_about_to_wake(room: Room, agent: Agent) -> bool:
    """Whether it has mail that starts a turn whether or not a slot is free."""
    if limit_on(room, agent):
        return False
    if usage_limits.is_due_to_go_on(room, agent):
        return True
    mail = room.mail_index.woken.get(agent.name, ())
    return any(not may_be_delayed(agent, message) for message in mail) and not routing.why_down(room, agent)


class Slots:
    """The `max_working` places for workers, in one pass of the rules. Ask for them oldest work first."""

    def __init__(self, room: Room, clock: Clock) -> None:
        self._clock, self._info = clock, room.info
        self._taken = 0
        self._older_work_waits = False
        self.admitted: set[str] = set()
        self.kept_down: list[Agent] = []  # for want of memory
        workers = [agent for agent in room.agents.values() if is_limited(agent)]
        self._any_running = any(agent.live for agent in workers)
        for agent in workers:
            if agent.status == "working" or _is_about_to_wake(room, agent):
                self._take(agent)

    def ask(self, agent: Agent) -> str | None:
        """Takes a slot for new work, or says why the work waits."""
        if not is_limited(agent) or (agent.name in self.admitted and not self._older_work_waits):
            return None
        if not agent.live and self._info.memory_short and self._any_running:
            self.kept_down.append(agent)
            return SHORT_MEMORY
        if self._older_work_waits or self._taken >= self._info.max_working:
            self._older_work_waits = True
            return f"it waits for a free slot (max_working = {self._info.max_working})"
        self._take(agent)
        return None

    def _take(self, agent: Agent) -> None:
        self.admitted.add(agent.name)
        self._any_running = True
        if self._fills_a_slot(agent):
            self._taken += 1

    def _fills_a_slot(self, agent: Agent) -> bool:
        if agent.status in ("working", "starting"):
            return True
        if agent.status == "waiting":
            return False
        return not self._clock.lasted(("slot", agent.name, agent.since), RESERVED_SECONDS)
