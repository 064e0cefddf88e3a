"""The secret by which the hub knows each run of an agent."""

import secrets
from dataclasses import dataclass

from controlroom.hub.agents.roster import running_members
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note
from controlroom.model.records import Agent

TOKEN = Note[str]("token")  # of an agent's present run
SPENT_TOKENS = Note[dict[str, str | None]]("spent_tokens")  # of runs that ended since `down`, with their pane


@dataclass
class Tokens:
    store: Store

    def issue(self, agent: str) -> str:
        token = secrets.token_urlsafe(24)
        self.store.remember(TOKEN.of(agent), token)
        return token

    def of(self, agent: str) -> str | None:
        return self.store.recall(TOKEN.of(agent))

    def holder(self, token: str) -> Agent | None:
        for agent in running_members(self.store.room):
            known = self.store.recall(TOKEN.of(agent.key))
            if known and secrets.compare_digest(known.encode(), token.encode(errors="replace")):
                return agent
        return None

    def revoke(self, agent: Agent) -> None:
        if token := self.store.recall(TOKEN.of(agent.key)):
            spent = self.store.recall(SPENT_TOKENS) or {}
            self.store.remember(SPENT_TOKENS, spent | {token: agent.pane})
            self.store.remember(TOKEN.of(agent.key), None)
