"""Who is at the other end of the hub's socket."""

from dataclasses import dataclass

from controlroom.drivers.vendors import AGENT_VARIABLES, VENDORS
from controlroom.host import paths, processes
from controlroom.hub.agents.tokens import Tokens
from controlroom.hub.callers import Caller
from controlroom.hub.storage.store import Store
from controlroom.model.records import USER


@dataclass
class CallerIdentity:
    store: Store
    tokens: Tokens

    def identify(self, pid: int) -> Caller:
        """A caller is an agent if its environment or its ancestry says so."""
        env = processes.environment(pid)
        marks = [name for name in AGENT_VARIABLES if env and name in env]
        if env and (agent := self.tokens.holder(env.get(paths.TOKEN_VARIABLE, ""))):
            return Caller(agent.key, f"it belongs to the agent {agent.name}")
        by_pid = {
            a.pid: a for a in self.store.room.agents.values() if a.live and a.pid and a.role != "subagent"
        }
        lineage = processes.ancestors(pid)
        for vendor in VENDORS.values():
            if env and vendor.pid_variable and env.get(vendor.pid_variable, "").isdecimal():
                lineage.append(int(env[vendor.pid_variable]))
        if agent := next((by_pid[above] for above in lineage if above in by_pid), None):
            return Caller(agent.key if agent.is_member else None, f"it belongs to the agent {agent.name}")
        if marks:
            return Caller(None, f"{marks[0]} is set, as in an agent's shell")
        return Caller(USER) if env else Caller(None, "its environment cannot be read")
