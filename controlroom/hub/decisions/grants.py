"""What the user has allowed in advance, and which running agents have been given it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from controlroom.api.grants import GrantList, GrantRow, ListGrants, RevokeGrant
from controlroom.drivers.vendors import VENDORS
from controlroom.errors import Refused
from controlroom.host.paths import CONFIG_NAME
from controlroom.hub.callers import Caller
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note
from controlroom.model.records import Agent, Decision


class Grant(TypedDict):
    id: str | None  # None for one from the config
    rule: str  # for an exact call, its summary
    fingerprint: str | None  # set for an exact call
    template: str | None
    agent: str | None


_GIVEN = Note[list[Grant]]("grants")
_LAST_ID = Note[int]("last_grant")
_HELD = Note[dict[str, list[str]]]("rules_held")  # by agent: all that its latest process was given
_FIRST_RELEASE = Note[list[list[str]]]("always")  # its exact grants, each as [agent, fingerprint]


@dataclass
class Grants:
    store: Store
    project: Project

    def __post_init__(self) -> None:
        if earlier := self.store.recall(_FIRST_RELEASE):
            for agent, fingerprint in earlier:
                self._add("A call that was allowed always", fingerprint, None, agent)
            self.store.remember(_FIRST_RELEASE, None)

    def allow_exactly(self, decision: Decision) -> None:
        self._add(decision.summary, decision.fingerprint, None, decision.agent)

    def allows_exactly(self, decision: Decision) -> bool:
        wanted = (decision.agent, decision.fingerprint)
        return bool(decision.fingerprint) and any(
            (grant["agent"], grant["fingerprint"]) == wanted for grant in self._given()
        )

    def forget_exact_calls(self) -> None:
        self._keep([grant for grant in self._given() if not grant["fingerprint"]])

    def check_rules(self, decision: Decision, rules: list[str]) -> None:
        """Refuses rules that the agent which asks could not use."""
        agent = self.store.room.agents.get(decision.agent)
        check_rule = VENDORS[agent.cli].check_rule if agent and decision.takes_rules else None
        if check_rule is None:
            raise Refused(f"{decision.agent} takes no rules. Only this exact call can be allowed always")
        if not rules:
            raise Refused(f"No rule is suggested for decision {decision.id}. Write one, or allow it once")
        for rule in rules:
            check_rule(rule)

    def allow_rules(self, agent: Agent, rules: Sequence[str]) -> None:
        """For every worker of the agent's template, or else for that agent."""
        for rule in rules:
            self._add(rule, None, agent.template, None if agent.template else agent.key)

    def rules_for(self, agent: Agent) -> list[str]:
        if not agent.is_member:
            return []
        grants = [*self._from_config(), *self._given()]
        rules = [grant["rule"] for grant in grants if not grant["fingerprint"] and _is_for(grant, agent)]
        return list(dict.fromkeys(rules))

    def to_hand(self, agent: Agent, *, adding: Sequence[str] = ()) -> list[str]:
        """The rules to give an agent's CLI as it starts, or with an answer that allows."""
        if not agent.is_member or not VENDORS[agent.cli].keeps_rules:
            return []
        return list(dict.fromkeys([*self.rules_for(agent), *adding]))

    def held_by(self, agent: Agent) -> list[str]:
        return (self.store.recall(_HELD) or {}).get(agent.key, [])

    def note_held(self, agent: Agent, rules: list[str]) -> None:
        """Records all the rules that an agent's CLI now has."""
        rules = list(dict.fromkeys(rules))
        if rules == self.held_by(agent):
            return
        held = (self.store.recall(_HELD) or {}) | {agent.key: rules}
        kept = {key: given for key, given in held.items() if given and key in self.store.room.agents}
        self.store.remember(_HELD, kept or None)

    @ListGrants.handler
    def list_grants(self, caller: Caller, request: ListGrants) -> GrantList:
        rows = [self._row(grant) for grant in [*self._given(), *self._from_config()]]
        for agent in self._running():
            granted = self.rules_for(agent)
            rows += [
                GrantRow(
                    id=None, kind="revoked", rule=rule, template=None, agent=agent.key, held_by=[agent.key]
                )
                for rule in self.held_by(agent)
                if rule not in granted
            ]
        return {"grants": rows}

    @RevokeGrant.handler
    def revoke_grant(self, caller: Caller, request: RevokeGrant) -> str:
        id = request.id.removeprefix("#")
        grant = next((grant for grant in self._given() if grant["id"] == id), None)
        if grant is None:
            raise Refused(f"There is no grant {id}. `controlroom grants` lists them")
        self._keep([other for other in self._given() if other != grant])
        words = f"Grant {id} is revoked"
        if grant | {"id": None} in self._from_config():
            return f"{words}, but `allow` in {CONFIG_NAME} gives the same rule"
        if holders := self._holders(grant):
            return f"{words}. Still held, until stopped, by {', '.join(holders)}"
        return words

    def _given(self) -> list[Grant]:
        return self.store.recall(_GIVEN) or []

    def _keep(self, grants: list[Grant]) -> None:
        self.store.remember(_GIVEN, grants or None)

    def _add(self, rule: str, fingerprint: str | None, template: str | None, agent: str | None) -> None:
        grant = Grant(id=None, rule=rule, fingerprint=fingerprint, template=template, agent=agent)
        if not any(other | {"id": None} == grant for other in self._given()):
            number = (self.store.recall(_LAST_ID) or 0) + 1
            self.store.remember(_LAST_ID, number)
            grant["id"] = str(number)
            self._keep([*self._given(), grant])

    def _from_config(self) -> list[Grant]:
        config = self.project.config
        scopes = [
            *((spec, None, name) for name, spec in config.agents.items()),
            *((spec, name, None) for name, spec in config.templates.items()),
        ]
        return [
            Grant(id=None, rule=rule, fingerprint=None, template=template, agent=agent)
            for spec, template, agent in scopes
            for rule in spec.allow
        ]

    def _running(self) -> list[Agent]:
        return [agent for agent in self.store.room.agents.values() if agent.live]

    def _holders(self, grant: Grant) -> list[str]:
        return [a.key for a in self._running() if _is_for(grant, a) and grant["rule"] in self.held_by(a)]

    def _row(self, grant: Grant) -> GrantRow:
        row = GrantRow(
            id=grant["id"],
            kind="rule" if grant["id"] else "config",
            rule=grant["rule"],
            template=grant["template"],
            agent=grant["agent"],
            held_by=self._holders(grant),
        )
        if grant["fingerprint"]:
            row["kind"] = "exact"
        return row


def _is_for(grant: Grant, agent: Agent) -> bool:
    return grant["template"] == agent.template if agent.template else grant["agent"] == agent.key
