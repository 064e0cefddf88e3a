"""The project's git repository, and the branch that changes are for."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host import paths
from controlroom.host.git import Checkout
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note
from controlroom.model.records import Agent

_CHECKED_OUT = Note[str]("target")  # the branch that the project was on at `up`


@dataclass
class Repository:
    store: Store
    project: Project

    def open(self) -> Checkout:
        """The project's own checkout. This blocks."""
        return Checkout.find(self.project.path, self.project.env)

    def project_in(self, main: Checkout, tree: Checkout) -> Path:
        """A worktree's copy of the project's folder."""
        return tree.root / self.project.path.relative_to(main.root)

    def forget_target(self) -> None:
        self.store.remember(_CHECKED_OUT, None)

    async def target(self, main: Checkout) -> str | None:
        """The user's branch: the one in the config, or the first that the project was on since `up`."""
        if named := self.project.config.merge.into:
            return named
        known = self.store.recall(_CHECKED_OUT)
        if known and await asyncio.to_thread(main.tip, known):
            return known
        present = await asyncio.to_thread(main.branch)
        self.store.remember(_CHECKED_OUT, present)
        return present

    async def target_of(self, main: Checkout, agent: Agent) -> str:
        """The branch that an agent's changes are for."""
        lead = self.store.room.agents.get(agent.parent or "")
        target = lead.branch if lead and lead.branch else await self.target(main)
        if target is None:
            raise Refused(
                f"the project is on no branch. Check one out, or set merge.into in {paths.CONFIG_NAME}"
            )
        return target

    async def head(self, main: Checkout) -> str:
        """The commit that new work starts from, and that work is merged once it has."""
        target = await self.target(main)
        head = await asyncio.to_thread(main.commit, f"refs/heads/{target}" if target else "HEAD")
        if head is None:
            raise Refused(f"{main.root} has no commit yet" + (f" on {target}" if target else ""))
        return head


def require_tip(main: Checkout, branch: str | None) -> str:
    tip = branch and main.tip(branch)
    if not tip:
        raise Refused(f"there is no branch {branch}")
    return tip
