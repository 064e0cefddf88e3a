"""The skills and slash commands that Codex's app-server can run. Its others exist only in its pane."""

from controlroom.api.conversations import SlashCommand
from controlroom.drivers.codex.rpc import Server
from controlroom.drivers.codex.wire import Payload, Thread
from controlroom.errors import Refused

BUILT_IN: tuple[SlashCommand, ...] = (
    {"name": "compact", "description": "Summarize the conversation, to free its context", "arguments": ""},
    {"name": "review", "description": "Review the uncommitted changes", "arguments": "[what to review]"},
)


class _Skill(Payload):
    name: str
    path: str
    description: str = ""
    enabled: bool = True


async def listed(server: Server, thread: Thread) -> list[SlashCommand]:
    skills = await _skills(server, thread)
    return [*(SlashCommand(name=s.name, description=s.description, arguments="") for s in skills), *BUILT_IN]


async def run_built_in(server: Server, thread: Thread, name: str, arguments: str) -> bool:
    """Returns whether it is one."""
    if name == "compact":
        await server.call("thread/compact/start", threadId=thread.id)
    elif name == "review":
        target = (
            {"type": "custom", "instructions": arguments} if arguments else {"type": "uncommittedChanges"}
        )
        await server.call("review/start", threadId=thread.id, target=target)
    return name in ("compact", "review")


async def skill_input(server: Server, thread: Thread, name: str, arguments: str) -> list[dict[str, str]]:
    """What a turn is given to run a skill."""
    for skill in await _skills(server, thread):
        if skill.name == name:
            text = f"${name} {arguments}".rstrip()
            return [{"type": "text", "text": text}, {"type": "skill", "name": name, "path": skill.path}]
    raise Refused(f"it has no command /{name}")


async def _skills(server: Server, thread: Thread) -> list[_Skill]:
    reply = await server.call("skills/list", cwds=[thread.cwd], forceReload=True)
    skills = map(_Skill.model_validate, reply["data"][0]["skills"])
    taken = {command["name"] for command in BUILT_IN}
    return [skill for skill in skills if skill.enabled and skill.name not in taken]
