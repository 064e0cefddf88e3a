"""Getting an agent ready to start: its folder, token, environment and brief."""

import os
from dataclasses import dataclass
from typing import cast

from controlroom.api.request import Request
from controlroom.drivers import relay
from controlroom.drivers.base import Launch
from controlroom.drivers.vendors import VENDORS
from controlroom.host import paths
from controlroom.host.programs import search_path
from controlroom.hub.agents import briefs
from controlroom.hub.agents.roster import Roster
from controlroom.hub.agents.tokens import Tokens
from controlroom.hub.agents.tool_listener import ToolListener
from controlroom.hub.decisions.grants import Grants
from controlroom.hub.project import Project
from controlroom.hub.serving.arguments import Arguments
from controlroom.hub.storage.store import Store
from controlroom.hub.worktrees.pool import WorktreePool
from controlroom.model.states import Role


@dataclass
class Launches:
    store: Store
    project: Project
    worktrees: WorktreePool
    tokens: Tokens
    roster: Roster
    tools: ToolListener
    grants: Grants

    async def prepare(self, key: str, *, fresh: bool) -> Launch:
        room = self.store.room
        spec = self.project.spec(room.agents[key])
        self.roster.check(spec)
        cwd, writable = str(self.project.folder_of(spec)), []
        root = self.project.path
        env = self.project.env
        if spec.worktree:
            placement = await self.worktrees.place(room.agents[key], spec)
            root, cwd, writable = placement.project, placement.cwd, placement.writable
            env |= placement.env
        by_mcp = VENDORS[spec.cli].uses_mcp
        if by_mcp:
            await self.tools.served()
        self.project.require_up()
        token = self.tokens.issue(key)
        same = room.agents[key].cli == spec.cli and not fresh
        self.store.update(
            room.agents[key], cwd=cwd, cli=spec.cli, session=room.agents[key].session if same else None
        )
        if not same:
            self.store.update(room.agents[key], error=None)  # a new conversation has nothing to continue
        self.store.update(room.agents[key], pinned=self.roster.pinned(room.agents[key], spec))
        rules = self.grants.to_hand(room.agents[key])
        self.grants.note_held(room.agents[key], rules)
        excluded, model_args = spec.exclude_instructions, VENDORS[spec.cli].model_args
        return Launch(
            title=f"{room.info.name}-{key}",
            cwd=cwd,
            env=env
            | {
                paths.TOKEN_VARIABLE: token,
                paths.PROJECT_VARIABLE: str(self.project.path),
                "PATH": f"{self.project.folder / 'bin'}{os.pathsep}{search_path()}",
            },
            brief=briefs.for_agent(room, self.project.config, room.agents[key], by_mcp=by_mcp),
            tools=_tool_guide(room.agents[key].role) if by_mcp else {},
            tool_server=relay.command(str(self.tools.url_file)),
            folder=paths.private_dir(self.project.folder / "agents" / key),
            resume=room.agents[key].session,
            args=[*(model_args(spec.model) if model_args and spec.model else ()), *spec.args],
            command=spec.command,
            teams=spec.teams,
            exclude_instructions=excluded and [os.path.normpath(root / path) for path in excluded],
            writable=writable,
            rules=rules,
        )


def _tool_guide(role: Role) -> dict[str, str]:
    kinds = cast(list[type[Request[object]]], Request.__subclasses__())
    tools = sorted((kind for kind in kinds if role in kind.TOOL_FOR), key=lambda kind: kind.OP)
    return {Arguments(kind).typed_signature(): kind.described() for kind in tools}
