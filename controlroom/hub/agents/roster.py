"""The room's own agents, as the config and the templates describe them."""

from dataclasses import dataclass, replace

from controlroom.drivers.vendors import VENDORS
from controlroom.errors import Refused
from controlroom.host.programs import find_program
from controlroom.hub.alerts import Alerts
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note
from controlroom.model.records import Agent
from controlroom.model.room import Room
from controlroom.model.states import Role
from controlroom.rules import routing
lazy from controlroom.config import Config, Template

PINNED_IN_CONFIG = Note[bool]("pinned_in_config")  # what an agent's `pinned` last said


@dataclass
class Roster:
    store: Store
    project: Project
    alerts: Alerts

    def enlist(
        self, name: str, spec: Template, *, role: Role, parent: str | None, template: str | None = None
    ) -> Agent:
        """Adds an agent that has yet to be started, or updates one from the config."""
        agent = self.store.room.agents.get(name)
        if agent is not None and not agent.is_supervised and agent.live:
            raise Refused(
                f"A running agent is already named {name}. End or rename it, or choose another name"
            )
        if agent is None or not agent.is_supervised or (agent.cli != spec.cli and not agent.live):
            agent = Agent(name=name, cli=spec.cli, status="stopped", why="not started", pinned=spec.pinned)
        agent = replace(
            agent,
            role=role,
            parent=parent,
            template=template,
            peers=spec.peers,
            description=spec.description,
            specialist=spec.dir is not None,
            fresh=spec.fresh,
            pinned=self.pinned(agent, spec),
            can=agent.can or ["stop", "resume"],
        )
        self.store.put(agent)
        return agent

    def pinned(self, agent: Agent, spec: Template) -> bool:
        """The config's value when that has changed, and otherwise what the user last chose."""
        before = self.store.recall(PINNED_IN_CONFIG.of(agent.key)) or False
        self.store.remember(PINNED_IN_CONFIG.of(agent.key), spec.pinned or None)
        return spec.pinned if spec.pinned != before else agent.pinned

    def check(self, spec: Template) -> None:
        """Refuses at once an agent that could not start."""
        self.project.require_up()
        self.project.folder_of(spec)
        program = VENDORS[spec.cli].program
        if program and not find_program(program):
            raise Refused(f"`{program}` is not installed, or not on the PATH of the shell that ran `up`")

    def follow_config(self, config: Config, without: tuple[str, ...]) -> None:
        """Brings the agents' records in line with the config. An adopted lead stands in for its role."""
        adopted = {a.role: a.key for a in self.store.room.agents.values() if a.is_adopted and a.live}
        adopted.pop("worker", None)
        wanted = {n: a for n, a in config.agents.items() if a.role not in adopted and a.role not in without}

        def stand_in(name: str | None) -> str | None:
            return name if name is None or name in wanted else adopted.get(config.agents[name].role)

        for agent in list(self.store.room.agents.values()):
            known = agent.template in config.templates if agent.template else agent.name in wanted
            if agent.is_supervised and not agent.live and not known and not agent.worktree:
                self.store.drop(agent)
            elif (
                agent.is_supervised
                and agent.status == "dead"
                and not routing.stays_dead(self.store.room, agent)
            ):
                self.store.update(agent, status="stopped", stopped_by="down", why="")
                self.alerts.clear("agent_died", agent.key)
        for name, spec in wanted.items():
            self.enlist(name, spec, role=spec.role, parent=stand_in(config.parent_of(name)))
        coordinator, main = self.store.room.with_role("coordinator"), self.store.room.with_role("main")
        for agent in list(self.store.room.agents.values()):
            if agent.is_member and agent.role != "main" and agent.parent not in self.store.room.agents:
                lead = main if agent.role == "coordinator" else coordinator
                self.store.put(replace(agent, parent=lead.key if lead else None))


def running_members(room: Room) -> list[Agent]:
    """The live agents that belong to the room, whether it started or adopted them."""
    return [agent for agent in room.agents.values() if agent.is_member and agent.live]
